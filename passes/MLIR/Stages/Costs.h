// Estimates a kernel's time, for each way to block it.
#ifndef HEDDLE_PASSES_MLIR_STAGES_COSTS_H
#define HEDDLE_PASSES_MLIR_STAGES_COSTS_H

#include "heddle/MLIR/Stages.h"
#include "heddle/MLIR/Storage.h"

namespace heddle::tensors {

/// The throughput for one vector, of anything but a read.
double cyclesOf(const Term &T);

struct Choice {
  Blocking Block;
  double Cycles = INFINITY;
  /// Reads that are to come from a copy in the order of their use, in strips
  /// along that loop.
  llvm::SmallVector<std::pair<const Term *, int>, 2> Packed = {};
};

/// The best block with that loop in the lanes, or with no vectors for -1. The
/// kernel writes the tensor As.
Choice bestBlock(Graph &G, const Node &Kernel, const Node *As,
                 const Storage &Memory, int Across, const Target &For);

/// The bytes that come from beyond the core's own cache, with the outer loops
/// in that order.
double trafficOf(Graph &G, const Node &Kernel, const Storage &Memory,
                 llvm::ArrayRef<unsigned> Order, const Target &For);

/// How far the address moves at the loop's first step.
int64_t stepOf(const Graph &G, Index Address, unsigned Loop);

} // namespace heddle::tensors

#endif
