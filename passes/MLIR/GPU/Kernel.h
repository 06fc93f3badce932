// The code of one kernel, in the gpu dialect.
#ifndef HEDDLE_PASSES_MLIR_GPU_KERNEL_H
#define HEDDLE_PASSES_MLIR_GPU_KERNEL_H

#include "../Emit/Library.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"

namespace heddle::tensors {

/// Fills the function, and gives it the shared memory that it needs.
void writeGpuKernel(Code &B, mlir::gpu::GPUFuncOp Function, const Node &Kernel,
                    const Storage &Memory, const KernelInputs &Inputs);

} // namespace heddle::tensors

#endif
