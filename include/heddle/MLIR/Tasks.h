// The parts of a graph's kernels, as the tasks that Heddle's schedulers plan.
#ifndef HEDDLE_MLIR_TASKS_H
#define HEDDLE_MLIR_TASKS_H

#include "heddle/MLIR/Storage.h"
#include "heddle/Schedule/Plan.h"
#include "llvm/ADT/MapVector.h"

namespace heddle::tensors {

/// How many blocks the kernel's divided loops have.
Index blocksOf(const Node &Kernel);

/// For each backward kernel, the forward one that it mirrors: the dearest,
/// where an operation has become several.
DenseMap<const Node *, Node *>
findImages(const Graph &G, function_ref<double(const Node &)> CostOf);

/// One task for each slot of each kernel, in the order of the nodes.
struct Tasks {
  explicit Tasks(const Graph &G);

  struct Part {
    Node *Of;
    unsigned Number;
    [[nodiscard]] Slot &slot() const { return Of->Slots[Number]; }
  };
  std::vector<Part> Parts;
  std::vector<Task> All;
  /// From each part to those that read what it writes.
  std::vector<Edge> Edges;
  /// Of each root in the workspace.
  struct Users {
    llvm::SmallVector<TaskId, 4> Writing, Any;
  };
  llvm::MapVector<Node *, Users> Buffers;

  [[nodiscard]] double finishOf(TaskId T) const {
    return double(Parts[T].slot().Start) + All[T].Cost;
  }
  /// What the slots say.
  [[nodiscard]] Plan plan() const;
  /// With edges from the users of each buffer to the writers of the next one in
  /// its memory. Fails unless the plan is legal for that graph.
  [[nodiscard]] llvm::Expected<TaskGraph> withReuse() const;
};

} // namespace heddle::tensors

#endif
