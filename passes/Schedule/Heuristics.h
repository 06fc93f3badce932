// The constructive schedulers. Each fails only by running out of memory, which
// cannot happen in a problem with reservations.
#ifndef HEDDLE_PASSES_SCHEDULE_HEURISTICS_H
#define HEDDLE_PASSES_SCHEDULE_HEURISTICS_H

#include "PlanBuilder.h"

namespace heddle {

/// Takes tasks by falling bottom level, and puts each where it finishes first,
/// in a gap if one fits.
Candidate scheduleHeft(const Problem &Input);

} // namespace heddle

#endif
