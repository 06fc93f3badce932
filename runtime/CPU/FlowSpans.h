// The memory that an item of a flow touches, as numbers.
#ifndef HEDDLE_RUNTIME_CPU_FLOWSPANS_H
#define HEDDLE_RUNTIME_CPU_FLOWSPANS_H

#include "ABI.h"
#include "Support.h"

namespace heddle::rt {

struct Bounds {
  int64_t Begin, End;

  [[nodiscard]] bool overlaps(Bounds Other) const {
    return (Begin < Other.End) & (Other.Begin < End);
  }
};

/// Overlaps nothing.
constexpr Bounds Nowhere{INT64_MAX, INT64_MIN};

/// What a heddle_flow_span comes to, apart from its bounds.
struct Span {
  /// The addresses congruent to [First, First + Width). No Pitch, no limit.
  struct Column {
    int64_t Pitch, First, Width;
  };

  const heddle_flow_span *Source;
  int64_t Object;
  Column Columns[HEDDLE_SPAN_PITCHES];

  [[nodiscard]] bool has(heddle_flow_span_flag Flag) const {
    return (Source->flags & Flag) != 0;
  }
};

/// Fills in one of each for each of the item's spans.
void evaluateSpans(const heddle_item &Item, const void *Record, Bounds *Hulls,
                   Span *Spans);

/// Whether two spans whose bounds overlap may have a byte in common that one of
/// them writes. A is of the later item.
bool mayMeet(const Span &A, Bounds HullA, const Span &B, Bounds HullB);

} // namespace heddle::rt

#endif
