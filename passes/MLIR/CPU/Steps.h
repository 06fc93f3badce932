// The plan, as the runtime's tables.
#ifndef HEDDLE_PASSES_MLIR_CPU_STEPS_H
#define HEDDLE_PASSES_MLIR_CPU_STEPS_H

#include "heddle/MLIR/Graph.h"
#include "heddle/Schedule/Lowering.h"

namespace heddle::tensors {

/// The runtime's task is a chunk of a kernel: its number is this many times the
/// kernel's position among the nodes, plus the chunk's.
constexpr uint32_t MaxChunks = 256;

/// A long part is cut further, so that an idle thread can take some of it, and
/// a plan for few processors can fill many.
uint32_t chunksOf(const Node &Kernel);

llvm::Expected<StepTables> stepsFor(const Graph &G);

} // namespace heddle::tensors

#endif
