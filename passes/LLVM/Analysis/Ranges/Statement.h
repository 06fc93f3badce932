// Restates what was proved of a procedure in the terms of a scope.
#ifndef HEDDLE_LLVM_ANALYSIS_RANGES_STATEMENT_H
#define HEDDLE_LLVM_ANALYSIS_RANGES_STATEMENT_H

#include "Theorem.h"

namespace heddle::ranges {

class Statement {
public:
  /// The value in the scope of one of a procedure's inputs.
  using Inputs = llvm::function_ref<Expr(const Procedure &, unsigned)>;

  Statement(const Theorem &Proved, const Theorem::Part &Part, Inputs ValueOf,
            uint64_t FirstRank);
  /// Of each of its bytes. Unknown if it is not bounded.
  Expr addressOf(const Theorem::Range &R);
  /// That of an access at a fixed place.
  Expr addressOf(const Touch &T);

  std::vector<const Atom *> Variables;

private:
  Expr restate(Expr E, const Procedure &Of);
  Expr along(const Theorem::Limits &Limits, bool MayBeFixed);

  const Model &M;
  const Procedure &P;
  ExprContext &Context;
  Inputs ValueOf;
  uint64_t NextRank;
  Expr Precondition;
};

} // namespace heddle::ranges

#endif
