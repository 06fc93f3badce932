// Seeded task graphs for training, tests and benchmarks.
#ifndef HEDDLE_SCHEDULE_GENERATORS_H
#define HEDDLE_SCHEDULE_GENERATORS_H

#include "heddle/Schedule/Plan.h"
#include "heddle/Schedule/Random.h"

namespace heddle {

struct GraphFamily {
  llvm::StringLiteral Name;
  /// Left out of default training, to test how well a model generalizes.
  bool HeldOut;
  /// Returns the number of tasks, which is near \p Tasks, and adds the edges.
  unsigned (*Shape)(unsigned Tasks, Random &Rng, std::vector<Edge> &Edges);
};

llvm::ArrayRef<GraphFamily> graphFamilies();
llvm::Expected<const GraphFamily &> findFamily(llvm::StringRef Name);

/// A graph with whole-number costs, whose mean edge costs \p TransferRatio
/// times its mean task.
TaskGraph generateGraph(const GraphFamily &Family, unsigned Tasks,
                        double TransferRatio, Random &Rng);

struct SolvedGraph {
  TaskGraph Graph;
  Plan Optimum;
};

/// Cuts an idle-free plan into tasks, then adds only edges that it satisfies.
SolvedGraph generateAroundPlan(unsigned Tasks, unsigned Processors,
                               double TransferRatio, Random &Rng);

} // namespace heddle

#endif
