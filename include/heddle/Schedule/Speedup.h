// The measured reward: plans run on the runtime that compiled programs use.
#ifndef HEDDLE_SCHEDULE_SPEEDUP_H
#define HEDDLE_SCHEDULE_SPEEDUP_H

#include "heddle/Schedule/Training.h"

namespace heddle {

/// How many threads the runtime would run a plan on.
unsigned measurableProcessors();

/// Makes a program of \p G, whose tasks compute for their cost and pass data in
/// proportion to their edges, and times it sequentially.
SpeedupMeter makeSpeedupMeter(const TaskGraph &G, const Machine &M);

} // namespace heddle

#endif
