#include "Guard.h"

#include "Apart.h"
#include "Operations.h"

#include <cstring>

namespace heddle::rt {

/// A longer chain of operands is undefined, rather than a risk to the stack.
constexpr unsigned MaxDepth = 1024;

Guard::Guard(const heddle_region &Region, const void *Context, Cycles Budget,
             Lease *Team)
    : Region(Region), Nodes(Region.nodes),
      Inputs(static_cast<const int64_t *>(Context)), Memory(Budget, Team) {
  size_t Count = Region.node_count;
  Values = Storage.allocate<int64_t>(Count + (alignUp(Count, 8) / 8));
  Known = Values ? reinterpret_cast<bool *>(Values + Count) : nullptr;
  if (Known)
    memset(Known, 0, Count);
  // Much of what guards load is on the caller's stack, near the context.
  if (auto Address = reinterpret_cast<uintptr_t>(Context))
    Memory.assumeReadable(Address, Address + 1);
}

int64_t Guard::operand(uint32_t Node) {
  if (Known[Node])
    return Values[Node];
  const heddle_node &Entry = Nodes[Node];
  if (Entry.opcode == HEDDLE_OP_CONST)
    return Entry.imm;
  if (Entry.opcode == HEDDLE_OP_INPUT)
    return Inputs[Entry.imm];
  return evaluate(Node);
}

int64_t Guard::evaluate(uint32_t Index) {
  if (Depth == MaxDepth)
    return Undefined;
  ++Depth;
  int64_t Value = compute(Nodes[Index]);
  --Depth;
  Known[Index] = true;
  return Values[Index] = Value;
}

__attribute__((noinline)) int64_t Guard::readMemory(const heddle_node &Node) {
  int64_t Address = operand(Node.a);
  if (Address == Undefined)
    return Undefined;
  if (Node.opcode != HEDDLE_OP_LOAD)
    return op::scan(Memory, Node, Address, operand(Node.b));
  if (Node.flags & HEDDLE_NODE_READABLE)
    return Inspector::loadReadable(Address, op::typeOf(Node));
  return Memory.load(Address, op::typeOf(Node));
}

__attribute__((always_inline)) inline int64_t
Guard::compute(const heddle_node &Node) {
  switch (Node.opcode) {
  case HEDDLE_OP_MULADD:
    return op::mulAdd(operand(Node.a), operand(Node.b), Node.imm);
  case HEDDLE_OP_MUL:
    return op::mul(operand(Node.a), operand(Node.b));
  case HEDDLE_OP_DIV:
    return op::floorDiv(operand(Node.a), operand(Node.b));
  case HEDDLE_OP_MIN:
    return op::min(operand(Node.a), operand(Node.b));
  case HEDDLE_OP_MAX:
    return op::max(operand(Node.a), operand(Node.b));
  case HEDDLE_OP_WRAP:
    return op::wrap(operand(Node.a), op::typeOf(Node));
  case HEDDLE_OP_SELECT: {
    int64_t Condition = operand(Node.a);
    if (Condition == Undefined)
      return Undefined;
    return operand(Condition >= 0 ? Node.b : Node.c);
  }
  case HEDDLE_OP_LOAD:
  case HEDDLE_OP_SCAN_MIN:
  case HEDDLE_OP_SCAN_MAX:
    return readMemory(Node);
  case HEDDLE_OP_ALL:
    return op::truth(operand(Node.a) >= 0 && operand(Node.b) >= 0);
  case HEDDLE_OP_ANY:
    return op::truth(operand(Node.a) >= 0 || operand(Node.b) >= 0);
  case HEDDLE_OP_APART:
    return op::truth(areApart(*this, Region.extents + Node.a, Node.b));
  default:
    return Undefined;
  }
}

} // namespace heddle::rt
