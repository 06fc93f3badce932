// Reverse-mode differentiation within one formula.
#ifndef HEDDLE_PASSES_MLIR_STAGES_DERIVATIVES_H
#define HEDDLE_PASSES_MLIR_STAGES_DERIVATIVES_H

#include "heddle/MLIR/Graph.h"
#include "llvm/ADT/MapVector.h"

namespace heddle::tensors {

/// For each read and variable that matters: Seed times the derivative by it.
using Cotangents = llvm::MapVector<const Term *, const Term *>;

/// Root holds no Reduce. Reports an operation that has no rule.
std::optional<Cotangents>
backpropagate(Graph &G, const Term *Root, const Term *Seed,
              llvm::function_ref<bool(const Node *)> Matters,
              mlir::Location Place);

} // namespace heddle::tensors

#endif
