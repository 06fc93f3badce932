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
  uint32_t RowCount = 0;
  auto Need = [&](uint32_t Node) {
    if (RowOf[Node] == 0)
      RowOf[Node] = ++RowCount;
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
    if (RowOf[Index] != 0 && !varies(Nodes[Index]))
      std::fill_n(row(Index), std::min<int64_t>(Count, Batch),
                  Values.value(Index));
  Begins = row(Extent.begin);
  Ends = row(Extent.end);
  Owners = row(Extent.owner);
  return true;
}

bool IntervalStream::rewind() {
  NextIndex = 0;
  Position = Filled = 0;
  Failed = Failed ||
           !Values.inspector().spend(scale(std::max<int64_t>(Count, 0),
                                           4 + (2 * Cycles{VaryingCount}), 1));
  return !Failed;
}

bool IntervalStream::refill() {
  Position = -1;
  Filled = 0;
  if (Failed || NextIndex >= Count)
    return false;
  Filled = static_cast<int>(std::min<int64_t>(Count - NextIndex, Batch));
  for (uint32_t I = VaryingCount; I-- > 0;)
    compute(Nodes[Varying[I]], row(Varying[I]));
  NextIndex += Filled;
  for (const int64_t *Results : {Begins, Ends, Owners})
    Failed |= std::count(Results, Results + Filled, Undefined) != 0;
  if (Failed)
    Filled = 0;
  return !Failed;
}

// Operands that the result does not depend on are computed too. That is safe,
// because every load here is checked, and at worst gives an unused Undefined.
void IntervalStream::compute(const heddle_node &Node, int64_t *Out) {
  unsigned Operands = operandCount(Node);
  const int64_t *A = Operands > 0 ? row(Node.a) : nullptr;
  const int64_t *B = Operands > 1 ? row(Node.b) : nullptr;
  const int64_t *C = Operands > 2 ? row(Node.c) : nullptr;
  auto Each = [Out, Size = Filled](auto Element) {
    for (int I = 0; I < Size; ++I)
      Out[I] = Element(I);
  };
  switch (Node.opcode) {
  case HEDDLE_OP_INDEX:
    return Each([First = NextIndex](int I) { return First + I; });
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
    return Values.inspector().loadEach(A, Filled, op::typeOf(Node), Out);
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
