#include "Upstream.h"
#include "mlir/Conversion/Passes.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/Func/Extensions/InlinerExtension.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Linalg/Passes.h"
#include "mlir/Dialect/MLProgram/IR/MLProgram.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/TensorInferTypeOpInterfaceImpl.h"
#include "mlir/Dialect/Tosa/IR/TosaOps.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Target/LLVMIR/Dialect/Builtin/BuiltinToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/GPU/GPUToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/LLVMIR/LLVMToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/NVVM/NVVMToLLVMIRTranslation.h"
#include "mlir/Transforms/Passes.h"

using namespace mlir;

namespace heddle::tensors {

void addLinalgLowering(OpPassManager &Passes, bool HasTosa) {
  if (HasTosa) {
    tosa::addTosaToLinalgPasses(Passes, {}, {},
                                /*validationOptions=*/std::nullopt);
    Passes.addPass(createTosaToArithPass({.includeApplyRescale = true}));
    Passes.addPass(createTosaToTensorPass());
  }
  Passes.addPass(createConvertElementwiseToLinalgPass());
  Passes.addPass(createLowerAffinePass());
}

void addLlvmLowering(OpPassManager &Passes) {
  Passes.addPass(createCSEPass());
  Passes.addPass(createSCFToControlFlowPass());
  Passes.addPass(createConvertMathToLLVMPass({.approximateLog1p = false}));
  Passes.addPass(createConvertMathToLibmPass());
  Passes.addPass(createConvertVectorToLLVMPass());
  Passes.addPass(createArithToLLVMConversionPass());
  Passes.addPass(createConvertFuncToLLVMPass());
  Passes.addPass(createConvertControlFlowToLLVMPass());
  Passes.addPass(createUBToLLVMConversionPass());
  Passes.addPass(createReconcileUnrealizedCastsPass());
}

void decomposeAggregates(Operation *Within) {
  IRRewriter Rewriter(Within->getContext());
  Within->walk([&](linalg::AggregatedOpInterface Op) {
    Rewriter.setInsertionPoint(Op);
    if (auto Parts = Op.decomposeOperation(Rewriter); succeeded(Parts))
      Rewriter.replaceOp(Op, *Parts);
  });
}

void addTargetDialects(DialectRegistry &Registry) {
  Registry.insert<
      affine::AffineDialect, arith::ArithDialect, cf::ControlFlowDialect,
      func::FuncDialect, linalg::LinalgDialect, LLVM::LLVMDialect,
      math::MathDialect, ml_program::MLProgramDialect, gpu::GPUDialect,
      memref::MemRefDialect, NVVM::NVVMDialect, scf::SCFDialect,
      tensor::TensorDialect, tosa::TosaDialect, vector::VectorDialect>();
  func::registerInlinerExtension(Registry);
  // For the kernels of a GPU.
  arith::registerConvertArithToLLVMInterface(Registry);
  cf::registerConvertControlFlowToLLVMInterface(Registry);
  registerConvertMathToLLVMInterface(Registry);
  registerConvertMemRefToLLVMInterface(Registry);
  registerBuiltinDialectTranslation(Registry);
  registerGPUDialectTranslation(Registry);
  registerLLVMDialectTranslation(Registry);
  registerNVVMDialectTranslation(Registry);
  tensor::registerInferTypeOpInterfaceExternalModels(Registry);
}

} // namespace heddle::tensors
