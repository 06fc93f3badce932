// The constructive schedulers. Each fails only by running out of memory, which
// in a problem with reservations only the serial one can.
#ifndef HEDDLE_PASSES_SCHEDULE_HEURISTICS_H
#define HEDDLE_PASSES_SCHEDULE_HEURISTICS_H

#include "PlanBuilder.h"

namespace heddle {

/// Takes tasks by falling bottom level, and puts each where it finishes first,
/// in a gap if one fits.
Candidate scheduleHeft(const Problem &Input);

/// Earliest task first: always starts the task that can start soonest, and of
/// several the one with most work ahead, on the fastest idle processor.
Candidate scheduleEtf(const Problem &Input);

/// Groups tasks so that dear edges fall inside groups, and gives each group one
/// processor. Returns the best of at most \p Tries groupings, from fine to
/// coarse.
Candidate scheduleClusters(const Problem &Input, unsigned Tries = UINT32_MAX);

/// Everything on the fastest processor that can hold it.
Candidate scheduleSerial(const Problem &Input);

} // namespace heddle

#endif
