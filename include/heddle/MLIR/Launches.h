// A graph's kernels on a GPU.
#ifndef HEDDLE_MLIR_LAUNCHES_H
#define HEDDLE_MLIR_LAUNCHES_H

#include "heddle/MLIR/Storage.h"

namespace heddle::tensors {

/// A launch runs a range of them.
Index tilesOf(const Node &Kernel);
/// The same for kernels that take the same time, in any graph and any run.
uint64_t keyOf(const Graph &G, const Node &Kernel);

struct TensorUse {
  uint32_t Launch;
  const Node *Kernel, *Tensor;
  bool Writes;
};
/// In the order of the launches.
std::vector<TensorUse> tensorUses(const Graph &G);

/// Whether the launches are a legal plan for the kernels. Without the edges,
/// only whether they are well formed.
llvm::Error verifyLaunches(const Graph &G, bool WithEdges = true);
/// Proves from the tensors' places alone, without the graph's edges, that the
/// streams order any two uses of one byte of which one writes.
llvm::Error checkConflicts(const Graph &G);

} // namespace heddle::tensors

#endif
