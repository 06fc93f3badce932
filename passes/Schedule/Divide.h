// Spreading divisible tasks over idle processors.
#ifndef HEDDLE_PASSES_SCHEDULE_DIVIDE_H
#define HEDDLE_PASSES_SCHEDULE_DIVIDE_H

#include "heddle/Schedule/Plan.h"

namespace heddle {

/// Keeps each task's processor in \p P, a plan of whole tasks, and hands
/// iterations of divisible tasks to processors that are free in time to help.
/// Leaves the plan alone unless that shortens it.
void spreadDivisibleTasks(const TaskGraph &G, const Machine &M, Plan &P);

} // namespace heddle

#endif
