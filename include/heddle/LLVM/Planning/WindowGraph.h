// The dependences among the items of a window.
#ifndef HEDDLE_LLVM_PLANNING_WINDOWGRAPH_H
#define HEDDLE_LLVM_PLANNING_WINDOWGRAPH_H

#include "heddle/LLVM/Planning/Windows.h"
#include "llvm/ADT/BitVector.h"

namespace heddle {

struct WindowGraph {
  struct Node {
    Footprint Print;
    /// True, anti and output dependences, less most that others imply.
    llvm::SmallVector<unsigned, 4> Predecessors;
    llvm::BitVector Ancestors;
    /// Why it must follow the heavy item before it, if memory is the reason.
    std::optional<Refusal> Conflict;
  };
  std::vector<Node> Nodes;
  /// Under which there are no other dependences.
  Expr Guard;
  AliasSets Aliases;
};

/// Nothing if the budget runs out.
std::optional<WindowGraph> findDependences(const Window &Items, Planner &Module,
                                           const FunctionView &View,
                                           unsigned For);

} // namespace heddle

#endif
