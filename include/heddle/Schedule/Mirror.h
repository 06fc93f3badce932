// The plan of a backward pass, from the plan of its forward pass.
#ifndef HEDDLE_SCHEDULE_MIRROR_H
#define HEDDLE_SCHEDULE_MIRROR_H

#include "heddle/Schedule/Plan.h"

namespace heddle {

/// \p Forward with its edges reversed and its backward costs as costs. Where it
/// gives none, a cost is \p Ratio times the forward one. Without a ratio every
/// task needs a backward cost, and an edge without one costs what it did.
llvm::Expected<TaskGraph> backwardGraph(const TaskGraph &Forward,
                                        std::optional<double> Ratio);

struct MirroredPlan {
  /// The largest ratio of a backward cost to a forward cost that is not zero.
  double C0 = 0;
  /// The backward time of tasks and transfers that took no time forward, and so
  /// have no ratio.
  double Unmatched = 0;
  /// Neither backward plan is longer than C0 * T + Unmatched, where T is the
  /// forward length. This bounds both passes: (1 + C0) * T + Unmatched.
  double IterationBound = 0;
  /// Each task starts at C0 * (T - its forward finish), or as soon after as
  /// unmatched costs allow.
  Plan Mirrored;
  /// The same order on each processor, with every task as early as it can be.
  Plan Compacted;
};

/// Keeps each task on its processor. \p P must be a legal plan of whole tasks
/// for \p Forward, and \p Backward must come from backwardGraph. Both results
/// have passed verifyPlan.
llvm::Expected<MirroredPlan> mirrorPlan(const TaskGraph &Forward,
                                        const TaskGraph &Backward,
                                        const Machine &M, const Plan &P);

} // namespace heddle

#endif
