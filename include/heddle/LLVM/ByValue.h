// Turns arguments that are passed by reference into values.
#ifndef HEDDLE_LLVM_BYVALUE_H
#define HEDDLE_LLVM_BYVALUE_H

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

} // namespace heddle

#endif
