// Turns a plan into the tables that the runtime executes.
#ifndef HEDDLE_SCHEDULE_LOWERING_H
#define HEDDLE_SCHEDULE_LOWERING_H

#include "heddle/Schedule/Plan.h"
#include "heddle/runtime.h"

namespace heddle {

struct LoweringOptions {
  /// Tasks of one lane fuse while their costs add up to no more than this.
  double Grain = 0;
  /// Empty, or for each task whether it must run on the thread that entered.
  std::vector<bool> OnCaller = {};
};

/// Owns what a heddle_schedule points to.
struct StepTables {
  std::vector<heddle_step> Steps;
  std::vector<uint32_t> Tasks;
  std::vector<uint32_t> Waits;
  uint32_t LaneCount = 0;

  heddle_schedule view() const {
    return {Steps.data(), Tasks.data(), Waits.data(),
            static_cast<uint32_t>(Steps.size()), LaneCount};
  }
};

/// Fuses tiny tasks into steps and keeps only the waits that no others imply.
/// Lanes are numbered without holes, and the caller's steps are on lane 0. A
/// divisible task stays one task: at run time idle threads join its loop, as
/// its shares foresee. \p P must be legal; the result has passed verifySteps.
llvm::Expected<StepTables> lowerPlan(const TaskGraph &G, const Plan &P,
                                     const LoweringOptions &Options = {});

/// Checks that each task is in one step, that the waits alone order every edge,
/// and that the caller's tasks are in steps marked so.
llvm::Error verifySteps(const TaskGraph &G, const StepTables &Tables,
                        const LoweringOptions &Options = {});

} // namespace heddle

#endif
