// Fuses tiny tasks into groups that run as one, so that they share the cost of
// synchronizing.
#ifndef HEDDLE_SCHEDULE_FUSION_H
#define HEDDLE_SCHEDULE_FUSION_H

#include "heddle/Schedule/Scheduler.h"

namespace heddle {

/// Groups are listed by start, and depend only on earlier ones.
using TaskGroups = std::vector<std::vector<TaskId>>;

/// Groups tasks of one lane while their costs add up to no more than \p Grain.
/// A group holds only tasks that are ready when it starts, or that it makes
/// ready, so fusing does not make lanes wait for each other. Among those, the
/// earliest in \p Order go first.
TaskGroups fuseWithinLanes(const TaskGraph &G, llvm::ArrayRef<TaskId> Order,
                           llvm::ArrayRef<uint32_t> Lanes, double Grain);

/// The largest grain that leaves \p P about as short as it is, and each lane
/// enough groups to make up for wrong costs.
double chooseGrain(const TaskGraph &G, const Plan &P);

/// As schedule(), but first joins tasks to their successors as far as the graph
/// has parallelism to spare. Most results are then read by the processor that
/// wrote them, which matters when a task takes about as long as a cache miss.
llvm::Expected<Plan> scheduleInChains(const TaskGraph &G, uint32_t Processors,
                                      const ScheduleOptions &Options = {});

} // namespace heddle

#endif
