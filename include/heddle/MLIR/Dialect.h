// The heddle dialect, and the way between it and a Graph.
#ifndef HEDDLE_MLIR_DIALECT_H
#define HEDDLE_MLIR_DIALECT_H

#include "heddle/MLIR/Graph.h"
#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/Builders.h"

#include "HeddleDialect.h.inc"
#define GET_OP_CLASSES
#include "HeddleOps.h.inc"

namespace heddle::tensors {

/// Fails, with an error, on anything that store could not have written.
mlir::LogicalResult load(mlir::func::FuncOp Function, Graph &G);
/// Replaces the function's body and type.
void store(Graph &G, mlir::func::FuncOp Function);

} // namespace heddle::tensors

#endif
