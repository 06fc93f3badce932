// Loads, stores and operations on a scalar, or on a vector of any length.
#ifndef HEDDLE_PASSES_MLIR_EMIT_VECTORS_H
#define HEDDLE_PASSES_MLIR_EMIT_VECTORS_H

#include "Code.h"
#include "heddle/MLIR/Term.h"

namespace heddle::tensors {

/// A width of 0 means a scalar, throughout.
int64_t widthOf(mlir::Value V);
mlir::Value broadcast(Code &B, mlir::Value V, int64_t Width);
/// A scalar is its own lane.
mlir::Value laneOf(Code &B, mlir::Value V, int64_t Lane);
mlir::Value fromLanes(Code &B, int64_t Width,
                      llvm::function_ref<mlir::Value(int64_t)> Lane);

/// Readable says how many elements may be read there, if not just the width.
mlir::Value load(Code &B, mlir::Value At, mlir::Type Element, int64_t Width,
                 int64_t Readable = 0);
/// Every Stride-th element.
mlir::Value loadStrided(Code &B, mlir::Value At, mlir::Type Element,
                        int64_t Width, int64_t Stride);
void store(Code &B, mlir::Value V, mlir::Value At);

/// Broadcasts the scalars among the operands.
mlir::Value apply(Code &B, const Term &Op, mlir::ValueRange Operands);
/// All the lanes, combined by that operation.
mlir::Value
foldLanes(Code &B, mlir::Value V,
          llvm::function_ref<mlir::Value(mlir::Value, mlir::Value)> Combine);

} // namespace heddle::tensors

#endif
