// Rewrites that keep a program's meaning and speed, but show the analyses more
// of it.
#ifndef HEDDLE_LLVM_NORMALIZE_H
#define HEDDLE_LLVM_NORMALIZE_H

#include "heddle/LLVM/Options.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/IR/PassManager.h"

namespace heddle {

/// The functions that need to be simplified again.
using Rewritten = llvm::SmallSetVector<llvm::Function *, 8>;

/// Where a loop passes the address of a local variable to a function that only
/// reads its fields, passes the fields to a copy of that function instead:
///
///   for (j = 0; j < n; j++) column(&view, &j);  ->  column(view.data, j)
///
/// The analyses follow arguments, but not values that a loop stores. Fortran
/// passes every index and array descriptor in that way.
void passLocalsByValue(llvm::Module &M, llvm::FunctionAnalysisManager &FAM,
                       const Options &Chosen, Rewritten &Changed);

/// Withdraws the leave to fuse multiplications where the processor cannot. The
/// code then rounds in only one way, which regions can rely on.
bool dropIdleContraction(llvm::Function &F);

} // namespace heddle

#endif
