// Writes a trace as JSON, in the trace event format that Perfetto reads.
#ifndef HEDDLE_RUNTIME_CPU_TRACEFILE_H
#define HEDDLE_RUNTIME_CPU_TRACEFILE_H

#include "Trace.h"

#include <span>

namespace heddle::rt::trace {

struct Event {
  /// Stored last. Null while the event is being written.
  std::atomic<Tally *> Region;
  Cycles Start, End;
  uint32_t Detail;
  uint32_t Thread : 24; ///< Linux's ids have 22 bits.
  Span Kind : 8;
};

struct Recording {
  std::span<const Event> Events;
  int64_t Dropped;
  /// The whole run, by both clocks.
  Cycles Start, Length;
  int64_t Nanoseconds;
};

/// Replaces the file atomically. Returns false with errno set.
bool write(const char *Path, const Recording &Run);

} // namespace heddle::rt::trace

#endif
