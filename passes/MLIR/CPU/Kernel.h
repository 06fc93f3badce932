// The code of one kernel.
#ifndef HEDDLE_PASSES_MLIR_CPU_KERNEL_H
#define HEDDLE_PASSES_MLIR_CPU_KERNEL_H

#include "../Emit/Library.h"

namespace heddle::tensors {

void writeKernel(Code &B, const Node &Kernel, const Storage &Memory,
                 const KernelInputs &Inputs);

} // namespace heddle::tensors

#endif
