// The one entry point to all schedulers.
#ifndef HEDDLE_SCHEDULE_SCHEDULER_H
#define HEDDLE_SCHEDULE_SCHEDULER_H

#include "heddle/Schedule/Plan.h"

namespace heddle {

/// Effort counts work, not time, so results do not depend on the host. About
/// this much is done in a millisecond.
constexpr uint64_t EffortPerMillisecond = 1'000'000;

enum class VisitOrder : uint8_t { BreadthFirst, DepthFirst };

struct ScheduleOptions {
  /// One of schedulerNames().
  std::string Scheduler = "auto";
  /// Weights from `heddle train`, in place of the built-in ones of that kind.
  std::string ModelFile = {};
  /// Bounds `auto` and `exact`. The default depends on the graph's size. One
  /// pass of HEFT is made however small the effort.
  std::optional<uint64_t> Effort = std::nullopt;
  /// The order in which `dqn` visits tasks.
  VisitOrder Order = VisitOrder::BreadthFirst;
  /// Whether divisible tasks may spread over idle processors.
  bool Divide = true;
};

llvm::ArrayRef<llvm::StringLiteral> schedulerNames();

/// Plans \p G on \p M. The result has passed verifyPlan, and the same input
/// always gives the same plan. Fails on an unknown scheduler, a model that does
/// not match, a bad machine, or tasks that do not fit in memory.
llvm::Expected<Plan> schedule(const TaskGraph &G, const Machine &M,
                              const ScheduleOptions &Options = {});

} // namespace heddle

#endif
