// The steps from a module to a parallel one.
#ifndef HEDDLE_LLVM_PIPELINE_H
#define HEDDLE_LLVM_PIPELINE_H

#include "heddle/LLVM/Options.h"
#include "llvm/IR/PassManager.h"

namespace heddle {

/// Each of these returns whether it changed the module.
using Stage = bool(llvm::Module &M, llvm::FunctionAnalysisManager &FAM,
                   const Options &Chosen);

/// Keeps the functions that the user names from being inlined away.
Stage keepNamedFunctions;
/// Puts loops in the form that the analyses need.
Stage prepare;
Stage specialize;
/// Everything, from preparing to emitting.
Stage parallelize;

Stage printFootprints, printPointers, printPlans;

} // namespace heddle

#endif
