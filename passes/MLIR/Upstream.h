// The parts of the pipelines that are MLIR's own.
#ifndef HEDDLE_PASSES_MLIR_UPSTREAM_H
#define HEDDLE_PASSES_MLIR_UPSTREAM_H

#include "heddle/MLIR/Passes.h"

namespace heddle::tensors {

/// Turns TOSA, and arithmetic on whole tensors, into linalg.
void addLinalgLowering(mlir::OpPassManager &Passes, bool HasTosa);
void addLlvmLowering(mlir::OpPassManager &Passes);
/// Rewrites each linalg.softmax, and the like, as structured operations.
void decomposeAggregates(mlir::Operation *Within);
/// Those that the passes above, and the emitter, make operations of.
void addTargetDialects(mlir::DialectRegistry &Registry);

} // namespace heddle::tensors

#endif
