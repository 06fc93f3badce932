// Lists the intervals of an extent.
#ifndef HEDDLE_RUNTIME_CPU_INTERVALS_H
#define HEDDLE_RUNTIME_CPU_INTERVALS_H

#include "Guard.h"

namespace heddle::rt {

struct Interval {
  int64_t Begin, End, Owner;
};

/// Consecutive intervals, none of them empty.
struct IntervalBatch {
  const int64_t *Begins = nullptr, *Ends = nullptr, *Owners = nullptr;
  int Size = 0;

  Interval operator[](int I) const { return {Begins[I], Ends[I], Owners[I]}; }
};

/// Evaluates the nodes that vary for a batch of indices at a time, which
/// spreads the cost of interpreting them.
class IntervalStream : Pinned {
public:
  IntervalStream(Guard &Values, const heddle_extent &Extent);

  /// Starts again from index 0, if the guard's budget allows one more pass.
  void rewind();

  /// The batch lasts until the next. It is empty at the end, and after a
  /// failure.
  IntervalBatch next();

  /// Whether something was undefined, or memory or the budget ran out.
  [[nodiscard]] bool failed() const { return Failed; }
  [[nodiscard]] bool writes() const { return Extent.writes != 0; }

private:
  static constexpr int BatchSize = 256;

  struct alignas(CacheLine) Row {
    int64_t Cells[BatchSize];
    Extremes Bounds; // No cell lies outside. They need not be tight.
  };

  bool assignRows();
  void compute(const heddle_node &Node, int Size, Row &Out);
  void computeCells(const heddle_node &Node, int Size, int64_t *Out);
  IntervalBatch withoutEmpty(const IntervalBatch &All);
  [[nodiscard]] Row &row(uint32_t Node) const { return Rows[RowOf[Node]]; }

  Guard &Values;
  const heddle_extent &Extent;
  const heddle_node *Nodes;
  int64_t Count;
  int64_t NextIndex = 0;
  bool Failed = false;
  uint32_t *RowOf = nullptr;   // For each node; 0 if it is not needed.
  uint32_t *Varying = nullptr; // The nodes to compute, last first.
  uint32_t VaryingCount = 0;
  Row *Rows = nullptr; // The first three are for withoutEmpty.
  Scratch<1024> IndexMemory;
  Scratch<12 * sizeof(Row)> RowMemory;
};

} // namespace heddle::rt

#endif
