// Formulas of linear integer arithmetic, for the solver. Each product of atoms
// counts as one unknown, of which little more than its sign is known.
#ifndef HEDDLE_LLVM_SYMBOLIC_FORMULA_H
#define HEDDLE_LLVM_SYMBOLIC_FORMULA_H

#include "heddle/LLVM/Symbolic/Expr.h"
#include <vector>

namespace heddle {

using Wide = Interval::Wide;

/// The belief that Template + slack() >= 0. One that proves too strong moves on
/// to its next slack, and is given up after the last.
struct Guess {
  Expr Template;
  llvm::SmallVector<int64_t, 6> Slacks; ///< Ascending.
  unsigned Step = 0;
  /// The other half of an equality, which is given up with this one.
  Guess *Twin = nullptr;

  bool holds() const { return Step < Slacks.size(); }
  int64_t slack() const { return Slacks[Step]; }
};

struct Formula {
  enum Kind : uint8_t { Bound, All, Any };
  struct Summand {
    unsigned Unknown;
    int64_t Coefficient;
  };
  Kind Is = All;
  /// A bound says that these add up to 0 or more, with the slack of its guess.
  /// It says nothing once that guess is given up.
  llvm::ArrayRef<Summand> Summands = {};
  Wide Constant = 0;
  const Guess *Guessed = nullptr;
  llvm::ArrayRef<const Formula *> Parts = {};
};

/// Owns formulas, and the definitions of their unknowns.
class Logic {
public:
  /// Products of factors up to this are known to be no more than its square.
  static constexpr int64_t SmallFactor = 1 << 14;

  const Formula *truth() const { return &Truth; }
  /// E + Plus >= 0. An unknown expression says nothing, here and below.
  const Formula *nonNegative(Expr E, Wide Plus = 0);
  const Formula *negative(Expr E) { return nonNegative(-E, -1); }
  const Formula *zero(Expr E) { return all({nonNegative(E), nonNegative(-E)}); }
  const Formula *nonZero(Expr E) { return any({negative(E), negative(-E)}); }
  /// The guess, with Instance in the place of its template.
  const Formula *guessed(Expr Instance, const Guess &G);
  const Formula *all(llvm::ArrayRef<const Formula *> Parts);
  const Formula *any(llvm::ArrayRef<const Formula *> Parts);

  /// A conjunction whose parts are given later.
  Formula *open() { return new (Arena) Formula; }
  void fill(Formula &Opened, llvm::ArrayRef<const Formula *> Parts) {
    Opened.Parts = Parts.copy(Arena);
  }

  /// Assumed wherever the atom occurs, so some value of it must always fit.
  void define(const Atom *A, const Formula *Meaning);
  const Formula *definition(unsigned Unknown) const { return Meaning[Unknown]; }
  size_t unknowns() const { return Meaning.size(); }

private:
  unsigned unknownFor(llvm::ArrayRef<const Atom *> Factors, ExprContext &In);
  Formula *bound(Expr E, Wide Plus);
  const Formula *join(Formula::Kind Is, llvm::ArrayRef<const Formula *> Parts);

  llvm::BumpPtrAllocator Arena;
  Formula Truth{Formula::All}, Falsity{Formula::Any};
  llvm::DenseMap<llvm::ArrayRef<const Atom *>, unsigned> Unknowns;
  std::vector<const Formula *> Meaning;
  llvm::DenseMap<const Atom *, const Formula *> Definitions;
};

/// Rounded down, for a positive divisor.
inline Wide divideDown(Wide X, Wide Y) { return X / Y - (X % Y < 0); }
inline int64_t remainderOf(Wide X, int64_t Y) {
  return int64_t(X - divideDown(X, Y) * Y);
}

/// The greatest common divisor of the coefficients, the constant aside.
int64_t commonFactor(Expr E);
/// Unknown unless every coefficient is a multiple of the divisor.
Expr divideExactly(Expr E, int64_t Divisor);

} // namespace heddle

#endif
