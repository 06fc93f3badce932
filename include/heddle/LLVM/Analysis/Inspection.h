// Conditions that list each iteration's memory at run time, for addresses that
// follow no formula: tables of row pointers, CSR rows, index arrays.
#ifndef HEDDLE_LLVM_ANALYSIS_INSPECTION_H
#define HEDDLE_LLVM_ANALYSIS_INSPECTION_H

#include "heddle/LLVM/Analysis/Dependence.h"

namespace heddle {

class Inspection {
public:
  Inspection(Dependences &Tests, const Atom *Counter, Expr Last)
      : Tests(Tests), Context(Last.context()), Counter(Counter), Last(Last),
        Valid(Context.constant(0)) {}

  /// Whether an inspection could find the two apart, where formulas have not.
  bool couldSeparate(const Access &A, const Access &B) const;

  /// Lists the access as each iteration's own.
  bool addByIteration(const Access &A);
  /// Lists all of it under one owner, which must be negative.
  bool addWhole(const Access &A, int64_t Owner);

  /// Holds if no write meets an interval of another owner.
  Expr condition() const;

private:
  bool addExtent(Expr Count, Expr Begin, Expr End, Expr Owner, bool Writes);

  Dependences &Tests;
  ExprContext &Context;
  const Atom *Counter;
  Expr Last, Valid;
  llvm::SmallVector<std::array<Expr, 5>, 8> Extents;
};

} // namespace heddle

#endif
