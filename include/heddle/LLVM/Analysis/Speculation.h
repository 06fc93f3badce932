// Which code can run for an iteration that the plain build never reaches. Such
// code is given checks, so that it stops instead of faulting, writing astray or
// going on for ever. See Emission/Hardening.h.
#ifndef HEDDLE_LLVM_ANALYSIS_SPECULATION_H
#define HEDDLE_LLVM_ANALYSIS_SPECULATION_H

#include "heddle/LLVM/Analysis/Library.h"
#include "heddle/LLVM/Analysis/Summaries.h"

namespace heddle {

/// What to check before a library call, if checks can make it safe. A read of
/// unknown length is that of a string. With MayDraw, the call may also take
/// input and random numbers, which the runtime can put back.
std::optional<LibraryModel> checkedModel(const llvm::CallBase &Call,
                                         bool MayDraw);

/// The callee, if its body can take the place of the call.
llvm::Function *inlinableCallee(const llvm::CallBase &Call);

/// Why the usual paths through the code would not get past their checks.
std::optional<Refusal> findUncheckable(llvm::ArrayRef<llvm::Instruction *> Code,
                                       bool MayDraw, Summaries &Callees);

/// For one stage, once its callees are inlined.
constexpr size_t MaxSpeculatedInstructions = 6000;

} // namespace heddle

#endif
