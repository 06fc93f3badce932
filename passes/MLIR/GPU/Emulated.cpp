// Turns each gpu.func into the function of a heddle_cuda_host_kernel.
#include "../Emit/Code.h"
#include "Image.h"
#include "heddle/MLIR/Emit.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;

namespace heddle::tensors {

namespace {
enum Parameter : uint8_t { Given, Thread, Block, Blocks, Shared, Barrier };

void lower(Code &B, Operation *Op, ValueRange Own) {
  B.setInsertionPoint(Op);
  auto Element = [&](Value Memory, Value At) {
    return B.offset(Own[Shared],
                    cast<MemRefType>(Memory.getType()).getElementType(),
                    arith::IndexCastOp::create(B, B.getI64Type(), At));
  };
  if (isa<gpu::ThreadIdOp, gpu::BlockIdOp, gpu::GridDimOp>(Op))
    Op->replaceAllUsesWith(
        arith::IndexCastOp::create(B, B.getIndexType(),
                                   Own[isa<gpu::ThreadIdOp>(Op)  ? Thread
                                       : isa<gpu::BlockIdOp>(Op) ? Block
                                                                 : Blocks]));
  else if (auto Load = dyn_cast<memref::LoadOp>(Op))
    Op->replaceAllUsesWith(LLVM::LoadOp::create(
        B, Load.getType(), Element(Load.getMemRef(), Load.getIndices()[0])));
  else if (auto Store = dyn_cast<memref::StoreOp>(Op))
    LLVM::StoreOp::create(B, Store.getValue(),
                          Element(Store.getMemRef(), Store.getIndices()[0]));
  else if (isa<gpu::BarrierOp>(Op))
    LLVM::CallOp::create(B,
                         LLVM::LLVMFunctionType::get(
                             LLVM::LLVMVoidType::get(B.getContext()), {}),
                         ValueRange(Own[Barrier]));
  else if (isa<gpu::ReturnOp>(Op))
    LLVM::ReturnOp::create(B, ValueRange());
  else
    return;
  Op->erase();
}

LLVM::LLVMFuncOp hostVersion(Code &B, ModuleOp Module, gpu::GPUFuncOp Kernel,
                             StringRef Prefix) {
  Type I64 = B.getI64Type(), Pointer = B.pointer();
  LLVM::LLVMFuncOp F = B.function(Module, Prefix + "." + Kernel.getName(), {},
                                  {Pointer, I64, I64, I64, Pointer, Pointer});
  for (auto [Number, Type] : llvm::enumerate(Kernel.getArgumentTypes())) {
    Value At =
        B.offset(F.getArgument(Given), Pointer, B.number(int64_t(Number)));
    Kernel.getArgument(Number).replaceAllUsesWith(
        LLVM::LoadOp::create(B, Type, LLVM::LoadOp::create(B, Pointer, At)));
  }
  F.front().getOperations().splice(F.front().end(),
                                   Kernel.front().getOperations());
  F.walk([&](Operation *Op) { lower(B, Op, F.getArguments()); });
  return F;
}
} // namespace

LogicalResult lowerToEmulator(ModuleOp Module) {
  std::optional<Image> Found = Image::in(Module);
  if (!Found)
    return failure();
  auto [Kernels, Global] = *Found;
  Code B(Module.getLoc(), Module.getContext());
  mlir::Block *Table = B.createBlock(&Global.getInitializerRegion());
  Values Words{B.number(0)};
  for (auto Each : Kernels.getOps<gpu::GPUFuncOp>()) {
    LLVM::LLVMFuncOp F = hostVersion(B, Module, Each, Kernels.getName());
    int64_t Bytes = 0;
    for (Value Memory : Each.getWorkgroupAttributions()) {
      auto Type = cast<MemRefType>(Memory.getType());
      Bytes = Type.getNumElements() * bytesOf(Type.getElementType());
    }
    B.setInsertionPointToEnd(Table);
    Words.append({LLVM::AddressOfOp::create(B, F), B.number(Bytes),
                  B.number(int64_t(Each.getArgumentTypes().size()))});
  }
  Global.removeValueAttr();
  B.initialize(Global, Words);
  Kernels.erase();
  callLibmForExpm1(Module);
  return success();
}

} // namespace heddle::tensors
