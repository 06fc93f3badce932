// Records what HEDDLE_TRACE writes at exit. See docs/seeing.md.
#ifndef HEDDLE_RUNTIME_CPU_TRACE_H
#define HEDDLE_RUNTIME_CPU_TRACE_H

#include "Tally.h"

namespace heddle::rt {

class Guard;

namespace trace {

/// Settled when the runtime is loaded.
extern constinit Relaxed<bool> IsOn;
/// The region that the calling thread is visiting, if its spans are recorded.
extern constinit HEDDLE_TLS Tally *Subject;

/// The first three are the Outcomes of a visit.
enum class Span : uint8_t { Parallel, Serial, GuardFailed, Share, Task, Probe };

/// Records a span of the calling thread that ends now. `Detail` is the number
/// of threads, of the test that failed or of the task.
void record(Tally &Region, Span Kind, Cycles Start, uint32_t Detail = 0);

constexpr uint32_t UnknownTest = UINT32_MAX;

/// One visit to a region. It costs one store unless it is begun.
class Entry : Pinned {
public:
  Entry() {} // NOLINT(modernize-use-equals-default): sets only Region.

  void begin(Tally *Visited);
  [[nodiscard]] bool isOpen() const { return Region; }
  /// Finds which of the guard's tests does not hold.
  void blame(const Guard &Values);
  void end(Outcome Result, int64_t Work, unsigned Threads);

  /// The processor time, if the runtime ran the region.
  Cycles Busy;
  /// The most threads that could have had some of it, if that is known.
  int64_t Pieces;

private:
  Tally *Region = nullptr;
  Tally *Outer;
  Cycles Start, ParallelBefore;
  uint32_t FailedTest;
};

} // namespace trace
} // namespace heddle::rt

#endif
