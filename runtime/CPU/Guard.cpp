#include "Guard.h"

#include "Apart.h"
#include "Operations.h"

#include <cerrno>

namespace heddle::rt {

/// A longer chain of operands is undefined, rather than a risk to the stack.
constexpr unsigned MaxDepth = 1024;

static bool readsMemory(const heddle_node &Node) {
  constexpr unsigned Readers =
      (1U << HEDDLE_OP_LOAD) | (1U << HEDDLE_OP_SCAN_MIN) |
      (1U << HEDDLE_OP_SCAN_MAX) | (1U << HEDDLE_OP_APART);
  return (Readers >> (Node.opcode % 32)) & 1;
}

/// The value of a node that reads no memory.
template <typename Callable>
__attribute__((always_inline)) static inline int64_t
compute(const heddle_node &Node, const int64_t *Inputs, Callable Operand) {
  switch (Node.opcode) {
  case HEDDLE_OP_CONST:
    return Node.imm;
  case HEDDLE_OP_INPUT:
    return Inputs[Node.imm];
  case HEDDLE_OP_ERRNO:
    return reinterpret_cast<int64_t>(&errno);
  case HEDDLE_OP_MULADD:
    return op::mulAdd(Operand(Node.a), Operand(Node.b), Node.imm);
  case HEDDLE_OP_MUL:
    return op::mul(Operand(Node.a), Operand(Node.b));
  case HEDDLE_OP_DIV:
    return op::floorDiv(Operand(Node.a), Operand(Node.b));
  case HEDDLE_OP_MIN:
    return op::min(Operand(Node.a), Operand(Node.b));
  case HEDDLE_OP_MAX:
    return op::max(Operand(Node.a), Operand(Node.b));
  case HEDDLE_OP_WRAP:
    return op::wrap(Operand(Node.a), op::typeOf(Node));
  case HEDDLE_OP_SELECT: {
    int64_t Condition = Operand(Node.a);
    if (Condition == Undefined)
      return Undefined;
    return Operand(Condition >= 0 ? Node.b : Node.c);
  }
  case HEDDLE_OP_ALL:
    return op::truth(Operand(Node.a) >= 0 && Operand(Node.b) >= 0);
  case HEDDLE_OP_ANY:
    return op::truth(Operand(Node.a) >= 0 || Operand(Node.b) >= 0);
  default:
    return Undefined;
  }
}

Guard::Guard(const heddle_region &Region, const void *Context, Cycles Budget,
             Lease *Team)
    : Region(Region), Nodes(Region.nodes),
      Inputs(static_cast<const int64_t *>(Context)), Memory(Budget, Team) {
  size_t Count = Region.node_count;
  Values = Storage.allocate<int64_t>(Count + (alignUp(Count, 8) / 8));
  Known = Values ? reinterpret_cast<bool *>(Values + Count) : nullptr;
  refresh(0);
  // Much of what guards load is on the caller's stack, near the context.
  if (auto Address = reinterpret_cast<uintptr_t>(Context))
    Memory.assumeReadable(Address, Address + 1);
}

// Arithmetic has no effects and costs less in one pass than on demand. Only
// what depends on memory is left for later.
void Guard::computeAhead(uint32_t First) {
  int64_t *Results = Values;
  bool *Settled = Known;
  const int64_t *Given = Inputs;
  const heddle_node *Node = Nodes + First;
  for (uint32_t I = First, Count = Region.node_count; I < Count; ++I, ++Node) {
    bool Ready = !readsMemory(*Node);
    Results[I] = compute(*Node, Given, [&](uint32_t Earlier) {
      Ready &= Settled[Earlier];
      return Results[Earlier];
    });
    Settled[I] = Ready;
  }
}

int64_t Guard::evaluate(uint32_t Index) {
  if (Depth == MaxDepth)
    return Undefined;
  ++Depth;
  const heddle_node &Node = Nodes[Index];
  int64_t Value = readsMemory(Node)
                      ? readMemory(Node)
                      : compute(Node, Inputs, [&](uint32_t Earlier) {
                          return operand(Earlier);
                        });
  --Depth;
  Known[Index] = true;
  return Values[Index] = Value;
}

__attribute__((noinline)) int64_t Guard::readMemory(const heddle_node &Node) {
  if (Node.opcode == HEDDLE_OP_APART)
    return op::truth(areApart(*this, Region.extents + Node.a, Node.b));
  int64_t Address = operand(Node.a);
  if (Address == Undefined)
    return Undefined;
  if (Node.opcode != HEDDLE_OP_LOAD)
    return op::scan(Memory, Node, Address, operand(Node.b));
  if (Node.flags & HEDDLE_NODE_READABLE)
    return Inspector::loadReadable(Address, op::typeOf(Node));
  return Memory.load(Address, op::typeOf(Node));
}

} // namespace heddle::rt
