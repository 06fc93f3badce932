// Lists the intervals of an extent.
#ifndef HEDDLE_RUNTIME_CPU_INTERVALS_H
#define HEDDLE_RUNTIME_CPU_INTERVALS_H

#include "Guard.h"

namespace heddle::rt {

struct Interval {
  int64_t Begin, End, Owner;
};

/// Evaluates the nodes that vary for a batch of indices at a time, which
/// spreads the cost of interpreting them.
class IntervalStream : Pinned {
public:
  IntervalStream(Guard &Values, const heddle_extent &Extent);

  /// Starts again from index 0, if the guard's budget allows one more pass.
  bool rewind();

  /// Moves to the next interval that is not empty. Returns false at the end,
  /// and after a failure.
  bool next() {
    for (;;) {
      while (++Position < Filled)
        if (Begins[Position] < Ends[Position])
          return true;
      if (!refill())
        return false;
    }
  }

  [[nodiscard]] Interval get() const {
    return {Begins[Position], Ends[Position], Owners[Position]};
  }

  /// Whether something was undefined, or memory or the budget ran out.
  [[nodiscard]] bool failed() const { return Failed; }
  [[nodiscard]] bool writes() const { return Extent.writes != 0; }

private:
  static constexpr int Batch = 128;
  using Row = int64_t[Batch];

  bool assignRows();
  bool refill();
  void compute(const heddle_node &Node, int64_t *Out);
  [[nodiscard]] int64_t *row(uint32_t Node) const {
    return Rows[RowOf[Node] - 1];
  }

  Guard &Values;
  const heddle_extent &Extent;
  const heddle_node *Nodes;
  int64_t Count;
  int64_t NextIndex = 0;
  int Position = 0;
  int Filled = 0;
  bool Failed = false;
  uint32_t *RowOf = nullptr;   // For each node, its row plus one, or 0.
  uint32_t *Varying = nullptr; // The nodes to compute, last first.
  uint32_t VaryingCount = 0;
  Row *Rows = nullptr;
  const int64_t *Begins = nullptr, *Ends = nullptr, *Owners = nullptr;
  Scratch<1024> IndexMemory;
  Scratch<12 * sizeof(Row)> RowMemory;
};

} // namespace heddle::rt

#endif
