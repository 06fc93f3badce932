// Decides whether a formula implies a bound. It looks for a point that violates
// the bound, and takes in only the parts of the formula that rule out the point
// in hand, splitting into cases where such a part is a disjunction.
#ifndef HEDDLE_LLVM_SYMBOLIC_SOLVER_H
#define HEDDLE_LLVM_SYMBOLIC_SOLVER_H

#include "heddle/LLVM/Symbolic/Formula.h"
#include <memory>

namespace heddle {

class Solver {
public:
  /// Only a proof is to be relied on: a counterexample may be a spurious one.
  enum Verdict { Proved, Refuted, Undecided };

  /// The guesses in Given must not change while it is in use. Work is counted
  /// up, and each question has a limit on it.
  Solver(const Logic &Terms, const Formula *Given, uint64_t &Work);
  ~Solver();

  /// With Slack in the place of that of the bound's guess.
  Verdict implies(const Formula &Bound, Wide Slack = 0);
  /// After a proof: the guesses that it rests on.
  llvm::ArrayRef<const Guess *> premises() const { return Premises; }
  /// After a refutation: the bound's sum at the counterexample, without slack.
  double valueOf(const Formula &Bound) const;
  /// Whether that point respects the definitions of the bound's unknowns.
  bool determines(const Formula &Bound) const;

private:
  struct Case;
  /// For a proof, the case splits that it depends on.
  struct Outcome {
    Verdict Is;
    uint64_t Choices = 0;
  };

  void gather(const Formula &F, Case &In, std::vector<bool> &Seen) const;
  bool isSatisfied(const Formula &F) const;
  void locate(const Case &In);
  void notePremise(const Guess *G);
  Outcome impose(Case &In, const Formula &Bound, uint64_t Choices);
  Outcome settle(Case &In);
  Outcome search(Case &In, unsigned Depth);
  Outcome split(const Case &In, llvm::ArrayRef<const Formula *> Cases,
                uint64_t Choices, unsigned Depth);

  const Logic &Terms;
  uint64_t &Work;
  uint64_t Deadline = 0;
  std::unique_ptr<Case> Start;
  Verdict AtStart;
  std::vector<bool> DefinedAtStart, Defined;
  std::vector<double> Point;
  llvm::SmallVector<unsigned, 32> NonZero;
  llvm::SmallVector<const Guess *, 16> Premises;
  size_t PremisesAtStart = 0;
};

} // namespace heddle

#endif
