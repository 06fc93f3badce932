// Turns an expression over variables into invariant bounds, by eliminating the
// variables from the innermost outwards. For a[i*n + j] with 0 <= i < m and
// i <= j < n, the upper bound is m*n - 1, on the assumption that n >= 0.
#ifndef HEDDLE_LLVM_SYMBOLIC_BOUNDS_H
#define HEDDLE_LLVM_SYMBOLIC_BOUNDS_H

#include "heddle/LLVM/Symbolic/Condition.h"

namespace heddle {

/// Whether a bound may read an array at run time to find its extremes.
enum class Scanning : bool { Never, Allowed };

class Bounds {
public:
  /// Facts are conditions that hold wherever the expressions are evaluated.
  /// Kept, if given, is the outermost variable, and stays in the answers.
  Bounds(ExprContext &Context, llvm::ArrayRef<Expr> Facts, Scanning Scans,
         const Atom *Kept = nullptr);

  /// Inclusive, or unknown.
  Expr upper(Expr E);
  Expr lower(Expr E) { return -upper(-E); }

  /// Adds to the assumptions what makes Condition hold for all values of the
  /// variables. False if nothing plausible does.
  bool require(Expr Condition);

  /// E without the wraps that only overflow would make matter.
  Expr unwrap(Expr E);

  /// The invariant condition under which the answers so far are right.
  Expr assumptions() const { return Assumed; }

private:
  bool isSettled(const Atom *Innermost) const {
    return !Innermost || Innermost == Kept;
  }
  Expr bound(Expr E);
  Expr attempt(llvm::function_ref<Expr()> Try);
  Expr boundGiven(Expr E, Expr Fact);
  Expr withoutScans(llvm::function_ref<Expr()> Try);
  std::optional<bool> isIncreasing(Expr Coefficient);
  Expr eliminatePower(Expr E, const Atom *A);
  Expr eliminate(Expr E, const Atom *A);
  Expr eliminateChoice(Expr E, const Atom *A, Expr Coefficient);
  Expr limitsFromFacts(const Atom *A, bool Up, Expr Coefficient, Expr Rest);
  Expr ownLimit(const Atom *A, bool Up);
  Expr scan(const Atom *Load, bool Up);
  bool fits(const Atom *Wrap);

  ExprContext *Context;
  const Atom *Kept;
  llvm::SmallVector<Expr, 8> Facts;
  Scanning Scans;
  Expr Assumed;
  uint64_t Deadline = 0;
};

} // namespace heddle

#endif
