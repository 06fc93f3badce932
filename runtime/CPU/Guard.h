// Evaluates the nodes of a region's guard.
#ifndef HEDDLE_RUNTIME_CPU_GUARD_H
#define HEDDLE_RUNTIME_CPU_GUARD_H

#include "ABI.h"
#include "Inspector.h"
#include "Scratch.h"

namespace heddle::rt {

/// The values of the nodes for one entry to a region.
class Guard : Pinned {
public:
  Guard(const heddle_region &Region, const void *Context, Cycles Budget,
        Lease *Team);

  /// May be Undefined.
  int64_t value(uint32_t Node) { return Values ? operand(Node) : Undefined; }
  bool holds() { return value(Region.guard) >= 0; }

  /// Whether the node has been evaluated, and does not hold.
  [[nodiscard]] bool hasFailed(uint64_t Node) const {
    return Values && Node < Region.node_count && Known[Node] &&
           Values[Node] < 0;
  }

  /// Forgets the nodes from `First` on, whose inputs have changed.
  void refresh(uint32_t First) {
    if (Values)
      computeAhead(First);
  }

  [[nodiscard]] const heddle_region &region() const { return Region; }
  Inspector &inspector() { return Memory; }

private:
  void computeAhead(uint32_t First);
  int64_t operand(uint32_t Node) {
    return Known[Node] ? Values[Node] : evaluate(Node);
  }
  int64_t evaluate(uint32_t Index);
  int64_t readMemory(const heddle_node &Node);

  const heddle_region &Region;
  const heddle_node *Nodes;
  const int64_t *Inputs;
  int64_t *Values;
  bool *Known;
  unsigned Depth = 0;
  Inspector Memory;
  Scratch<256 * (sizeof(int64_t) + sizeof(bool))> Storage;
};

} // namespace heddle::rt

#endif
