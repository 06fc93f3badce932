// How the copies in a flow fail. They have the original's failure paths, but
// none of its landing pads: every exception goes straight to the runtime.
#ifndef HEDDLE_PASSES_LLVM_EMISSION_FLOWFAILURES_H
#define HEDDLE_PASSES_LLVM_EMISSION_FLOWFAILURES_H

#include "FailureExits.h"

namespace heddle {

/// As Outliner::copy, but an invoke becomes a call, without the branch that
/// must follow it.
llvm::Instruction *copyWithoutPad(Outliner &Code, llvm::Instruction &I,
                                  llvm::BasicBlock &To);

/// Makes whatever the function's calls throw end it in heddle_flow_fail.
void stopExceptions(llvm::Function &F);

/// Goes on with the exception, if that is how the flow has ended.
void insertRethrow(const Launch &Way);

} // namespace heddle

#endif
