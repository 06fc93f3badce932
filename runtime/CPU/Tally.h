// What is counted of each region for HEDDLE_STATS and HEDDLE_TRACE.
#ifndef HEDDLE_RUNTIME_CPU_TALLY_H
#define HEDDLE_RUNTIME_CPU_TALLY_H

#include "ABI.h"
#include "Support.h"

namespace heddle::rt {

/// The last stands for a probe around original code.
enum class RegionKind : uint8_t { Loop, Graph, Pipeline, Flow, Nest, Serial };
enum class Outcome : uint8_t { Parallel, Serial, GuardFailed };

const char *nameOf(RegionKind Kind);

/// A number that several threads add to.
class Sum {
public:
  operator int64_t() const { return Value.load(std::memory_order_relaxed); }
  void operator+=(int64_t More) {
    Value.fetch_add(More, std::memory_order_relaxed);
  }

private:
  std::atomic<int64_t> Value{0};
};

struct Totals {
  Sum Visits[3]; ///< By Outcome.
  Sum TestFailures[HEDDLE_MAX_TESTS];
  Sum Events;
  /// Of the visits that the runtime ran itself.
  Sum Work, Busy;
  /// Of the parallel ones that lay in no other, or of a probe.
  Sum OuterRuns, OuterBusy, OuterElapsed, OuterPieces, OuterThreads;
};

/// Outlives the library that holds its region, so a copy of the name and the
/// labels follows it.
struct Tally {
  /// The one in `Record`, which starts out null. Null if there is no memory.
  static Tally *of(Tally *&Record, const char *Name, bool Labelled,
                   RegionKind Kind);
  /// All of them, oldest first. Later ones do not join this list.
  static Tally *collect();

  [[nodiscard]] const char *name() const {
    return reinterpret_cast<const char *>(this + 1);
  }
  /// Visits the text of each label that starts with this letter.
  void forEachLabel(heddle_label Letter,
                    FunctionRef<void(const char *)> Visit) const;
  Sum &visits(Outcome Result) { return Counts.Visits[int(Result)]; }

  Tally *Older, *Next;
  uint32_t Index; ///< In the list from collect().
  RegionKind Kind;
  Totals Counts;
};

} // namespace heddle::rt

#endif
