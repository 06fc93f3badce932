// What the two lowerings of the kernels start from.
#ifndef HEDDLE_PASSES_MLIR_GPU_IMAGE_H
#define HEDDLE_PASSES_MLIR_GPU_IMAGE_H

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

namespace heddle::tensors {

struct Image {
  /// Reports an error unless the module is as emitForGpu left it.
  static std::optional<Image> in(mlir::ModuleOp Module) {
    for (auto Kernels : Module.getOps<mlir::gpu::GPUModuleOp>())
      if (auto Global = Module.lookupSymbol<mlir::LLVM::GlobalOp>(
              Kernels.getName().rsplit('.').first.str() + ".image"))
        return Image{Kernels, Global};
    emitError(Module.getLoc(), "run heddle-emit-gpu first");
    return std::nullopt;
  }

  mlir::gpu::GPUModuleOp Kernels;
  mlir::LLVM::GlobalOp Global;
};

} // namespace heddle::tensors

#endif
