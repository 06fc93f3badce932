// The counts that HEDDLE_STATS prints at exit.
#ifndef HEDDLE_RUNTIME_CPU_STATS_H
#define HEDDLE_RUNTIME_CPU_STATS_H

#include "Tally.h"

namespace heddle::rt {

/// Counts one entry to a region. `Record` may be null. It is out of line so
/// that a static link takes in the code that prints.
void countVisit(Tally *Record, Outcome Result);

} // namespace heddle::rt

#endif
