// Proof by induction from guesses. Each rule says that some guesses must hold
// given a formula, which may itself assume guesses. Those that do not follow
// are weakened until all that are left do.
#ifndef HEDDLE_LLVM_SYMBOLIC_INDUCTION_H
#define HEDDLE_LLVM_SYMBOLIC_INDUCTION_H

#include "heddle/LLVM/Symbolic/Formula.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SmallPtrSet.h"
#include <deque>

namespace heddle {

/// Values for some atoms.
using Binding = llvm::SmallDenseMap<const Atom *, Expr, 8>;
Rewriter substitution(const Binding &Values);

/// A set of guesses about the same atoms.
class Relation {
public:
  /// Guesses E + S >= 0 for the least of the slacks S that will do.
  Guess *guess(Expr E, llvm::ArrayRef<int64_t> Slacks);
  void guessZero(Expr E);

  auto begin() { return Guesses.begin(); }
  auto end() { return Guesses.end(); }
  size_t size() const { return Guesses.size(); }
  /// The guesses with those values, as the parts of a conjunction.
  llvm::SmallVector<const Formula *> instances(Logic &Terms,
                                               const Binding &Values) const;

private:
  std::deque<Guess> Guesses;
  llvm::DenseMap<unsigned, Guess *> ByTemplate;
};

class Induction {
public:
  Induction(Logic &Terms, uint64_t &Work, uint64_t MaxWork)
      : Terms(Terms), Work(Work), MaxWork(MaxWork) {}

  /// Where Given holds, so must Instance, a bound in the place of G's template.
  void require(const Formula *Given, Guess &G, const Formula *Instance);
  void require(const Formula *Given, Guess &G, Expr Instance);
  void require(const Formula *Given, Relation &R, const Binding &Values);

  /// False if the work runs out, and then no guess is to be believed. More
  /// rules can be added afterwards.
  bool solve();

  /// The guesses that the proofs of these rest on, themselves included.
  llvm::SmallPtrSet<const Guess *, 32>
  support(llvm::ArrayRef<const Guess *> Wanted) const;

private:
  struct Goal {
    Guess *Of;
    const Formula *Bound;
    bool Proved = false;
    /// Each with the step that it was at.
    llvm::SmallVector<std::pair<const Guess *, unsigned>, 4> Premises = {};

    bool isOpen() const;
  };
  bool enforce(const Formula *Given, std::vector<Goal> &Goals);

  Logic &Terms;
  uint64_t &Work;
  uint64_t MaxWork;
  llvm::MapVector<const Formula *, std::vector<Goal>> Rules;
};

} // namespace heddle

#endif
