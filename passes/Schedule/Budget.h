// Deterministic limits on the work of a search.
#ifndef HEDDLE_PASSES_SCHEDULE_BUDGET_H
#define HEDDLE_PASSES_SCHEDULE_BUDGET_H

#include "Problem.h"
#include "llvm/ADT/ScopeExit.h"

namespace heddle {

/// Effort that is left. Charges are weighted so that a unit is near a
/// nanosecond, but they count operations and never read a clock.
class Budget {
public:
  explicit Budget(double Effort) : Left(Effort) {}

  double left() const { return std::max(Left, 0.0); }
  void charge(double Effort) { Left -= Effort; }
  /// Charges \p Effort if there is that much.
  bool afford(double Effort) {
    if (Effort > Left)
      return false;
    Left -= Effort;
    return true;
  }
  /// Runs \p Action on a part of what is left, and keeps what it leaves.
  template <typename Callable> auto lend(double Part, Callable Action) {
    Budget Loan(left() * Part);
    Left -= Loan.Left;
    llvm::scope_exit Repay([&] { Left += Loan.Left; });
    return Action(Loan);
  }

private:
  double Left;
};

/// The effort of one pass over a problem, at the given prices. Large graphs
/// miss the caches, and pay more.
inline double passEffort(const Problem &Input, double PerTask, double PerEdge,
                         double PerTaskAndProcessor) {
  double Tasks = Input.G.size();
  double Edges = double(Input.G.graph().edges().size());
  double Processors = Input.Uniform ? std::min(Input.M->size(), Input.G.size())
                                    : Input.M->size();
  double Misses =
      1 + std::min(1.0, (Tasks + Edges) / 2e4) + std::min(2.0, Tasks / 4e5);
  return 200 + (Misses * ((Tasks * PerTask) + (Edges * PerEdge))) +
         (Tasks * Processors * PerTaskAndProcessor);
}

} // namespace heddle

#endif
