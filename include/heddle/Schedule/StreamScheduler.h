// Plans a task graph on a GPU's streams. docs/streams.md has the methods.
#ifndef HEDDLE_SCHEDULE_STREAMSCHEDULER_H
#define HEDDLE_SCHEDULE_STREAMSCHEDULER_H

#include "heddle/Schedule/StreamPlan.h"

namespace heddle {

/// What a compiler knows of a kernel, beyond its cost.
struct KernelTraits {
  /// It cannot use more multiprocessors than it has blocks.
  uint64_t Blocks = UINT64_MAX;
  /// A library chooses its grid, so it stays whole and has a group to itself.
  bool IsOpaque = false;
  /// An earlier task, whose stream it keeps where it can.
  std::optional<TaskId> Mirrors = std::nullopt;
};

/// balanced, throughput, greedy and one-stream.
llvm::ArrayRef<llvm::StringLiteral> streamSchedulerNames();

/// The result has passed verifyStreamPlan. Without traits, a task's range, if
/// above 1, counts its blocks.
llvm::Expected<StreamPlan>
scheduleStreams(const TaskGraph &G, const Gpu &On, llvm::StringRef Scheduler,
                llvm::ArrayRef<KernelTraits> Traits = {});

/// The same launches on the same streams, in the reverse order. \p Backward
/// must come from backwardGraph.
llvm::Expected<StreamPlan> mirrorStreams(const TaskGraph &Backward,
                                         const Gpu &On, const StreamPlan &P);

struct StreamBaselines {
  /// No plan is shorter.
  double LowerBound = 0;
  double OneStream = 0;
  /// With every kernel at its widest, as soon as it is ready: in the order of
  /// issue, the worst that the simulator finds, and Graham's bound.
  double Greedy = 0, GreedyWorst = 0, Graham = 0;
};
StreamBaselines streamBaselines(const TaskGraph &G, const Gpu &On,
                                llvm::ArrayRef<KernelTraits> Traits = {});

} // namespace heddle

#endif
