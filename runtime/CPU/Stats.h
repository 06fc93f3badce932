// The counts that HEDDLE_STATS prints at exit.
#ifndef HEDDLE_RUNTIME_CPU_STATS_H
#define HEDDLE_RUNTIME_CPU_STATS_H

#include "Support.h"

namespace heddle::rt {

enum class RegionKind : uint8_t { Loop, Graph, Pipeline, Flow, Nest };
enum class Outcome : uint8_t { Parallel, Serial, GuardFailed };

struct Tally;

/// Counts one entry to a region. `Record` starts out null.
void countVisit(Tally *&Record, const char *Name, RegionKind Kind,
                Outcome Result);

} // namespace heddle::rt

#endif
