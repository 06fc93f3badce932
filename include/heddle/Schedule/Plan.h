// Where and when each task runs, and the figures that describe that.
#ifndef HEDDLE_SCHEDULE_PLAN_H
#define HEDDLE_SCHEDULE_PLAN_H

#include "heddle/Schedule/Machine.h"
#include "heddle/Schedule/TaskGraph.h"

namespace heddle {

constexpr TaskId NoTask = UINT32_MAX;
constexpr ProcessorId NoProcessor = UINT32_MAX;

struct Placement {
  ProcessorId Processor = 0;
  double Start = 0;

  bool operator==(const Placement &) const = default;
};

/// Iterations of a divisible task that another processor takes over. The task's
/// own processor runs the rest, at least one. A share has all the task's edges.
struct Share {
  TaskId Task = 0;
  ProcessorId Processor = 0;
  double Start = 0;
  uint64_t Iterations = 0;

  bool operator==(const Share &) const = default;
};

struct Plan {
  /// Indexed by task.
  std::vector<Placement> Tasks;
  std::vector<Share> Shares = {};
  /// What made the plan, such as "heft" or "auto (etf, search)".
  std::string Scheduler = {};
  /// No legal plan is shorter.
  bool ProvedOptimal = false;
};

/// The independent check that every plan passes before it is used. A plan is
/// legal when no start is negative, nothing overlaps on a processor, each task
/// starts after its predecessors finish, and later by the edge's cost if they
/// ran elsewhere, and no processor's memory is exceeded. The error names the
/// first violation.
llvm::Error verifyPlan(const TaskGraph &G, const Machine &M, const Plan &P);

/// When each task is complete, shares included.
std::vector<double> finishTimes(const TaskGraph &G, const Machine &M,
                                const Plan &P);
double makespan(const TaskGraph &G, const Machine &M, const Plan &P);

/// No legal plan is shorter than this.
double lowerBound(const TaskGraph &G, const Machine &M);
/// The same, or the length of \p P if that is proved optimal.
double lowerBound(const TaskGraph &G, const Machine &M, const Plan &P);

/// A topological order that follows the planned starts.
std::vector<TaskId> executionOrder(const TaskGraph &G, const Plan &P);

struct ProcessorUse {
  unsigned Used = 0;
  /// The fewest processors that together hold 95% of the tasks.
  unsigned Carrying95 = 0;
};
ProcessorUse processorUse(const Machine &M, const Plan &P);

} // namespace heddle

#endif
