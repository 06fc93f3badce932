#include "FlowSpans.h"

#include "Guard.h"

namespace heddle::rt {

/// Keeps sums and differences of these numbers from overflowing.
static bool isModerate(int64_t Value) {
  constexpr int64_t Limit = int64_t{1} << 60;
  return -Limit < Value && Value < Limit;
}

static Span::Column columnOf(int64_t Pitch, int64_t First, int64_t Last) {
  if (!isModerate(Pitch) || !isModerate(First) || !isModerate(Last) ||
      Pitch <= 0 || Last - First >= Pitch)
    return {};
  return {Pitch, First, Last - First};
}

void evaluateSpans(const heddle_item &Item, const void *Record, Bounds *Hulls,
                   Span *Spans) {
  heddle_region Table{};
  Table.nodes = Item.nodes;
  Table.node_count = Item.node_count;
  Table.guard = Item.guard;
  Guard Values(Table, Record, 10 * Microsecond, nullptr);
  bool Sound = Values.holds();
  auto Value = [&](uint32_t Node) {
    return Sound ? Values.value(Node) : Undefined;
  };
  for (uint32_t I = 0; I < Item.span_count; ++I) {
    const heddle_flow_span &Source = Item.spans[I];
    int64_t Begin = Value(Source.begin);
    int64_t End = Value(Source.end);
    if (!isModerate(Begin) || !isModerate(End))
      Hulls[I] = {INT64_MIN, INT64_MAX};
    else
      Hulls[I] = Begin < End ? Bounds{Begin, End} : Nowhere;
    Spans[I].Source = &Source;
    Spans[I].Object = Value(Source.object);
    for (unsigned D = 0; D < HEDDLE_SPAN_PITCHES; ++D)
      Spans[I].Columns[D] =
          columnOf(Value(Source.pitch[D]), Value(Source.first[D]),
                   Value(Source.last[D]));
  }
}

/// Whether the other span keeps out of the column.
static bool avoids(Span::Column Own, const Span &Other, Bounds Hull) {
  if (Own.Pitch == 0)
    return false;
  Span::Column Theirs = columnOf(Own.Pitch, Hull.Begin, Hull.End);
  for (Span::Column Each : Other.Columns)
    if (Each.Pitch == Own.Pitch)
      Theirs = Each;
  if (Theirs.Pitch == 0)
    return false;
  int64_t Offset = (Theirs.First - Own.First) % Own.Pitch;
  Offset += Offset < 0 ? Own.Pitch : 0;
  return Own.Width <= Offset && Offset + Theirs.Width <= Own.Pitch;
}

bool mayMeet(const Span &A, Bounds HullA, const Span &B, Bounds HullB) {
  if ((A.Source->conflicts & B.Source->group) == 0 ||
      (!A.has(HEDDLE_SPAN_WRITES) && !B.has(HEDDLE_SPAN_WRITES)) ||
      (A.Object != B.Object && A.Object != Undefined && B.Object != Undefined))
    return false;
  for (unsigned D = 0; D < HEDDLE_SPAN_PITCHES; ++D)
    if (avoids(A.Columns[D], B, HullB) || avoids(B.Columns[D], A, HullA))
      return false;
  return true;
}

} // namespace heddle::rt
