#include "Intervals.h"

#include "Operations.h"

namespace heddle::rt {

static bool varies(const heddle_node &Node) {
  return (Node.flags & HEDDLE_NODE_VARIES) || Node.opcode == HEDDLE_OP_INDEX;
}

static unsigned operandCount(const heddle_node &Node) {
  switch (Node.opcode) {
  case HEDDLE_OP_CONST:
  case HEDDLE_OP_INPUT:
  case HEDDLE_OP_INDEX:
  case HEDDLE_OP_APART:
  case HEDDLE_OP_ERRNO:
    return 0;
  case HEDDLE_OP_WRAP:
  case HEDDLE_OP_LOAD:
    return 1;
  case HEDDLE_OP_SELECT:
    return 3;
  default:
    return 2;
  }
}

IntervalStream::IntervalStream(Guard &Values, const heddle_extent &Extent)
    : Values(Values), Extent(Extent), Nodes(Values.region().nodes),
      Count(Values.value(Extent.count)) {
  Failed = Count == Undefined || (Count > 0 && !assignRows());
}

bool IntervalStream::assignRows() {
  uint32_t NodeCount = std::max({Extent.begin, Extent.end, Extent.owner}) + 1;
  RowOf = IndexMemory.allocate<uint32_t>(size_t{2} * NodeCount);
  if (!RowOf)
    return false;
  Varying = RowOf + NodeCount;
  std::fill_n(RowOf, NodeCount, 0);
  uint32_t RowCount = 3;
  auto Need = [&](uint32_t Node) {
    if (RowOf[Node] == 0)
      RowOf[Node] = RowCount++;
  };
  for (uint32_t Node : {Extent.begin, Extent.end, Extent.owner})
    Need(Node);
  for (uint32_t Index = NodeCount; Index-- > 0;) {
    const heddle_node &Node = Nodes[Index];
    if (RowOf[Index] == 0 || !varies(Node))
      continue;
    Varying[VaryingCount++] = Index;
    const uint32_t Operands[] = {Node.a, Node.b, Node.c};
    std::for_each_n(Operands, operandCount(Node), Need);
  }

  Rows = RowMemory.allocate<Row>(RowCount);
  if (!Rows)
    return false;
  for (uint32_t Index = 0; Index < NodeCount; ++Index)
    if (RowOf[Index] != 0 && !varies(Nodes[Index])) {
      int64_t Value = Values.value(Index);
      std::fill_n(row(Index).Cells, std::min<int64_t>(Count, BatchSize), Value);
      row(Index).Bounds = {Value, Value};
    }
  return true;
}

void IntervalStream::rewind() {
  NextIndex = 0;
  Failed =
      Failed || !Values.inspector().spend(scale(std::max<int64_t>(Count, 0),
                                                2 + Cycles{VaryingCount}, 1));
}

HEDDLE_VECTORIZED static bool anyEmpty(const int64_t *Begins,
                                       const int64_t *Ends, int Size) {
  int64_t Empty = 0;
  for (int I = 0; I < Size; ++I)
    Empty |= Ends[I] <= Begins[I];
  return Empty != 0;
}

IntervalBatch IntervalStream::withoutEmpty(const IntervalBatch &All) {
  if (!anyEmpty(All.Begins, All.Ends, All.Size))
    return All;
  int Size = 0;
  for (int I = 0; I < All.Size; ++I) {
    Rows[0].Cells[Size] = All.Begins[I];
    Rows[1].Cells[Size] = All.Ends[I];
    Rows[2].Cells[Size] = All.Owners[I];
    Size += All.Begins[I] < All.Ends[I];
  }
  return {Rows[0].Cells, Rows[1].Cells, Rows[2].Cells, Size};
}

IntervalBatch IntervalStream::next() {
  IntervalBatch Batch;
  while (Batch.Size == 0 && !Failed && NextIndex < Count) {
    auto Size =
        static_cast<int>(std::min<int64_t>(Count - NextIndex, BatchSize));
    for (uint32_t I = VaryingCount; I-- > 0;)
      compute(Nodes[Varying[I]], Size, row(Varying[I]));
    NextIndex += Size;
    for (uint32_t Node : {Extent.begin, Extent.end, Extent.owner})
      Failed |= row(Node).Bounds.Min == Undefined;
    if (!Failed)
      Batch = withoutEmpty({row(Extent.begin).Cells, row(Extent.end).Cells,
                            row(Extent.owner).Cells, Size});
  }
  return Batch;
}

HEDDLE_VECTORIZED static void countFrom(int64_t First, int Size, int64_t *Out) {
  for (int I = 0; I < Size; ++I)
    Out[I] = First + I;
}

/// The product may wrap, so long as the sum comes back into range.
HEDDLE_VECTORIZED static void mulAddUnchecked(const int64_t *A,
                                              const int64_t *B, uint64_t Factor,
                                              int Size, int64_t *Out) {
  for (int I = 0; I < Size; ++I)
    Out[I] = static_cast<int64_t>(A[I] + (B[I] * Factor));
}

// Bounds reach Undefined only where a cell does. Away from it, they prove that
// the commonest nodes cannot overflow.
void IntervalStream::compute(const heddle_node &Node, int Size, Row &Out) {
  if (Node.opcode == HEDDLE_OP_INDEX) {
    Out.Bounds = {NextIndex, NextIndex + Size - 1};
    return countFrom(NextIndex, Size, Out.Cells);
  }
  if (Node.opcode == HEDDLE_OP_MULADD) {
    const Row &A = row(Node.a);
    const Row &B = row(Node.b);
    Out.Bounds = {};
    for (int64_t Term : {A.Bounds.Min, A.Bounds.Max})
      for (int64_t Factor : {B.Bounds.Min, B.Bounds.Max})
        Out.Bounds.include(op::mulAdd(Term, Factor, Node.imm));
    if (Out.Bounds.Min != Undefined)
      return mulAddUnchecked(A.Cells, B.Cells, Node.imm, Size, Out.Cells);
  }
  computeCells(Node, Size, Out.Cells);
  Out.Bounds = extremesOf(Out.Cells, Size);
}

// Operands that the result does not depend on are computed too. That is safe,
// because every load here is checked, and at worst gives an unused Undefined.
void IntervalStream::computeCells(const heddle_node &Node, int Size,
                                  int64_t *Out) {
  // Unused operands stand for the first.
  unsigned Operands = operandCount(Node);
  const int64_t *A = Operands > 0 ? row(Node.a).Cells : Out;
  const int64_t *B = Operands > 1 ? row(Node.b).Cells : A;
  const int64_t *C = Operands > 2 ? row(Node.c).Cells : A;
  auto Each = [Out, Size](auto Element) {
    for (int I = 0; I < Size; ++I)
      Out[I] = Element(I);
  };
  switch (Node.opcode) {
  case HEDDLE_OP_MULADD:
    return Each([=](int I) { return op::mulAdd(A[I], B[I], Node.imm); });
  case HEDDLE_OP_MUL:
    return Each([=](int I) { return op::mul(A[I], B[I]); });
  case HEDDLE_OP_DIV:
    return Each([=](int I) { return op::floorDiv(A[I], B[I]); });
  case HEDDLE_OP_MIN:
    return Each([=](int I) { return op::min(A[I], B[I]); });
  case HEDDLE_OP_MAX:
    return Each([=](int I) { return op::max(A[I], B[I]); });
  case HEDDLE_OP_WRAP:
    return Each([=](int I) { return op::wrap(A[I], op::typeOf(Node)); });
  case HEDDLE_OP_SELECT:
    return Each([=](int I) {
      if (A[I] == Undefined)
        return Undefined;
      return A[I] >= 0 ? B[I] : C[I];
    });
  case HEDDLE_OP_LOAD:
    return Values.inspector().loadEach(A, Size, row(Node.a).Bounds,
                                       op::typeOf(Node), Out);
  case HEDDLE_OP_SCAN_MIN:
  case HEDDLE_OP_SCAN_MAX:
    return Each(
        [&](int I) { return op::scan(Values.inspector(), Node, A[I], B[I]); });
  case HEDDLE_OP_ALL:
    return Each([=](int I) { return op::truth(A[I] >= 0 && B[I] >= 0); });
  case HEDDLE_OP_ANY:
    return Each([=](int I) { return op::truth(A[I] >= 0 || B[I] >= 0); });
  default:
    return Each([](int) { return Undefined; });
  }
}

} // namespace heddle::rt
