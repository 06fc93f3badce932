// Frees loops of paths that a test on entry can rule out.
#ifndef HEDDLE_LLVM_RAREPATHS_H
#define HEDDLE_LLVM_RAREPATHS_H

#include "llvm/IR/PassManager.h"

namespace heddle {

/// Where all that keeps a loop serial lies behind conditions that cannot change
/// until it has been taken, adds a copy of the loop without it:
///
///   for (...) {                        if (!verbose && size >= n)
///     if (verbose) log();                for (...) work(buffer);
///     if (size < n) grow(&buffer);     else
///     work(buffer); }                    the original
///
/// The optimizer does so only for short loops, and not for the second kind of
/// condition. If this returns true, F needs to be simplified.
bool separateRarePaths(llvm::Function &F, llvm::FunctionAnalysisManager &FAM);

} // namespace heddle

#endif
