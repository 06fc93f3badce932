// Turns a planned graph into code.
#ifndef HEDDLE_MLIR_EMIT_H
#define HEDDLE_MLIR_EMIT_H

#include "heddle/MLIR/Graph.h"
#include "mlir/IR/BuiltinOps.h"

namespace heddle::tensors {

/// Adds the kernels, the weights and the tables of heddle/model.h to the
/// module, in the LLVM, scf, arith and math dialects. It exports NAME_run,
/// NAME_error, NAME_release and NAME_model.
mlir::LogicalResult emitForCpu(const Graph &G, llvm::StringRef Name,
                               mlir::ModuleOp Module);

/// The same for heddle/cuda_model.h, with the kernels in a gpu.module.
mlir::LogicalResult emitForGpu(const Graph &G, llvm::StringRef Name,
                               mlir::ModuleOp Module);
/// Each replaces that gpu.module by the image that the runtime loads: PTX for
/// an architecture such as sm_80, or code for the emulator.
mlir::LogicalResult lowerToPtx(mlir::ModuleOp Module, llvm::StringRef Chip);
mlir::LogicalResult lowerToEmulator(mlir::ModuleOp Module);

/// Approximates the math dialect's functions by polynomials where the result is
/// good to a few units in the last place, so that they vectorize.
void approximateMath(mlir::ModuleOp Module);
/// For the host. The usual lowering would subtract 1 from exp.
void callLibmForExpm1(mlir::ModuleOp Module);

} // namespace heddle::tensors

#endif
