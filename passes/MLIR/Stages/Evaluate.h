// Computes tensors while compiling.
#ifndef HEDDLE_PASSES_MLIR_STAGES_EVALUATE_H
#define HEDDLE_PASSES_MLIR_STAGES_EVALUATE_H

#include "heddle/MLIR/Graph.h"

namespace heddle::tensors {

/// Turns a node whose inputs are constants into a constant. Leaves it if that
/// would take long, or a check fails, or MLIR cannot fold an operation.
bool makeConstant(Graph &G, Node &N);

} // namespace heddle::tensors

#endif
