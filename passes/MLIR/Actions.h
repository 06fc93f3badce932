// What the passes do with their options, around the stages themselves.
#ifndef HEDDLE_PASSES_MLIR_ACTIONS_H
#define HEDDLE_PASSES_MLIR_ACTIONS_H

#include "heddle/MLIR/Dialect.h"
#include "heddle/MLIR/Emit.h"
#include "heddle/MLIR/Passes.h"

namespace heddle::tensors {

mlir::LogicalResult report(llvm::Error Failure, mlir::Location Place);
/// Without a name, the one public function.
mlir::FailureOr<mlir::func::FuncOp> findEntry(mlir::ModuleOp Module,
                                              llvm::StringRef Name);

mlir::LogicalResult importEntry(mlir::ModuleOp Module,
                                const PipelineOptions &Options);

using GraphAction = mlir::LogicalResult(Graph &, const PipelineOptions &,
                                        mlir::Location);
GraphAction block, plan, tile, planStreams;

using Emitter = decltype(&emitForCpu);
mlir::LogicalResult emit(mlir::ModuleOp Module, const PipelineOptions &Options,
                         Emitter Write);

} // namespace heddle::tensors

#endif
