// The code of one kernel.
#ifndef HEDDLE_PASSES_MLIR_CPU_KERNEL_H
#define HEDDLE_PASSES_MLIR_CPU_KERNEL_H

#include "Code.h"
#include "heddle/MLIR/Storage.h"

namespace heddle::tensors {

/// What a kernel's code has to work with.
struct KernelInputs {
  /// The range of its divided blocks.
  mlir::Value First, End;
  mlir::Value Batch, Status;
  /// The start of its own root, and of each root that it reads.
  mlir::Value Result;
  llvm::DenseMap<const Node *, mlir::Value> Roots;
  /// What a failed check stores in Status.
  llvm::function_ref<int32_t(const Term &)> StatusOf;
};

void writeKernel(Code &B, const Node &Kernel, const Storage &Memory,
                 const KernelInputs &Inputs);

} // namespace heddle::tensors

#endif
