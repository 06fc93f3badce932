// The arithmetic of guards, as heddle/runtime.h defines it.
#ifndef HEDDLE_RUNTIME_CPU_OPERATIONS_H
#define HEDDLE_RUNTIME_CPU_OPERATIONS_H

#include "ABI.h"
#include "Inspector.h"

namespace heddle::rt::op {

inline IntegerType typeOf(const heddle_node &Node) {
  return {Node.bits, (Node.flags & HEDDLE_NODE_SIGNED) != 0};
}

inline int64_t mulAdd(int64_t A, int64_t B, int64_t Factor) {
  __int128 Exact = A + (static_cast<__int128>(B) * Factor);
  auto Narrow = static_cast<int64_t>(Exact);
  if (A == Undefined || B == Undefined || Narrow != Exact) [[unlikely]]
    return Undefined;
  return Narrow;
}

inline int64_t mul(int64_t A, int64_t B) {
  return B == Undefined ? Undefined : mulAdd(0, A, B);
}

inline int64_t floorDiv(int64_t A, int64_t B) {
  if (A == Undefined || B <= 0)
    return Undefined;
  return (A / B) - (A % B < 0);
}

inline int64_t min(int64_t A, int64_t B) { return std::min(A, B); }

inline int64_t max(int64_t A, int64_t B) {
  return min(A, B) == Undefined ? Undefined : std::max(A, B);
}

inline int64_t wrap(int64_t A, IntegerType Type) {
  if (A == Undefined || Type.Bits == 0)
    return Undefined;
  if (Type.Bits >= 64)
    return Type.Signed || A >= 0 ? A : Undefined;
  unsigned Spare = 64 - Type.Bits;
  uint64_t High = static_cast<uint64_t>(A) << Spare;
  return Type.Signed ? static_cast<int64_t>(High) >> Spare
                     : static_cast<int64_t>(High >> Spare);
}

inline int64_t truth(bool Holds) { return Holds ? 0 : -1; }

inline int64_t scan(Inspector &Memory, const heddle_node &Node, int64_t Address,
                    int64_t Count) {
  if (Address == Undefined || Count == Undefined)
    return Undefined;
  if (Count <= 0)
    return 0;
  // A node that varies is also computed where its result goes unused.
  bool Readable = (Node.flags & (HEDDLE_NODE_READABLE | HEDDLE_NODE_VARIES)) ==
                  HEDDLE_NODE_READABLE;
  Extremes Found =
      Memory.scan({Address, Count, Node.imm, typeOf(Node), Readable});
  return Node.opcode == HEDDLE_OP_SCAN_MIN ? Found.Min : Found.Max;
}

} // namespace heddle::rt::op

#endif
