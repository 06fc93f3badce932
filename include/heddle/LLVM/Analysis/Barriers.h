// The instructions that must stay on their thread and in their order, whatever
// memory they touch.
#ifndef HEDDLE_LLVM_ANALYSIS_BARRIERS_H
#define HEDDLE_LLVM_ANALYSIS_BARRIERS_H

#include "heddle/LLVM/Analysis/Footprint.h"

namespace heddle {

/// The effects of I itself. For a call, only if its callee has neither a model
/// nor a summary.
Effects ownEffects(const llvm::Instruction &I);

/// The optimizer may look errno's address up far from where it is used.
bool isErrno(const llvm::Value &Pointer);
Effects errnoEffects(const llvm::Instruction &I);

/// Whether the user's flags let the optimizer change how I rounds.
bool hasLooseRounding(const llvm::Instruction &I);

/// Whether I belongs to its function's frame, and so cannot move to another.
bool changesFrame(const llvm::Instruction *I);

} // namespace heddle

#endif
