// From the gpu dialect, through NVVM, to PTX.
#include "Image.h"
#include "heddle/MLIR/Emit.h"
#include "heddle/Schedule/Text.h"
#include "mlir/Conversion/Passes.h"
#include "mlir/Dialect/Math/Transforms/Passes.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Target/LLVMIR/Export.h"
#include "mlir/Transforms/Passes.h"
#include "llvm/IR/Intrinsics.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IRReader/IRReader.h"
#include "llvm/Linker/Linker.h"
#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/SourceMgr.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Target/TargetMachine.h"

using namespace mlir;
using llvm::createStringError, llvm::Error, llvm::Expected;

namespace heddle::tensors {

namespace {
LogicalResult lowerToNvvm(gpu::GPUModuleOp Kernels) {
  auto Passes = PassManager::on<gpu::GPUModuleOp>(Kernels.getContext());
  Passes.addPass(math::createMathExpandOpsPass({{"rsqrt"}}));
  Passes.addPass(createCSEPass());
  Passes.addPass(createSCFToControlFlowPass());
  Passes.addPass(createConvertGpuOpsToNVVMOps());
  Passes.addPass(createConvertMathToLLVMPass());
  Passes.addPass(createReconcileUnrealizedCastsPass());
  return Passes.run(Kernels);
}

/// MLIR calls libdevice for these too, but PTX has exact instructions.
void useInstructions(llvm::Module &Code) {
  using namespace llvm::Intrinsic;
  for (auto [Name, Id] : {std::pair("fabs", llvm::Intrinsic::fabs),
                          {"ceil", llvm::Intrinsic::ceil},
                          {"floor", llvm::Intrinsic::floor},
                          {"rint", llvm::Intrinsic::rint},
                          {"fma", llvm::Intrinsic::fma},
                          {"sqrt", llvm::Intrinsic::sqrt},
                          {"copysign", llvm::Intrinsic::copysign},
                          {"fmax", maxnum},
                          {"fmin", minnum}})
    for (const char *Suffix : {"", "f"})
      if (llvm::Function *F =
              Code.getFunction(std::string("__nv_") + Name + Suffix)) {
        F->replaceAllUsesWith(
            getOrInsertDeclaration(&Code, Id, F->getReturnType()));
        F->eraseFromParent();
      }
}

Error linkLibdevice(llvm::Module &Code) {
  auto Needed = llvm::find_if(
      Code, [](llvm::Function &F) { return F.getName().starts_with("__nv_"); });
  if (Needed == Code.end())
    return Error::success();
  std::vector<std::string> Roots{"/usr/local/cuda/nvvm",
                                 "/usr/lib/nvidia-cuda-toolkit"};
  for (const char *Variable : {"CUDA_PATH", "CUDA_HOME"})
    if (std::optional<std::string> Given = llvm::sys::Process::GetEnv(Variable))
      Roots = {*Given + "/nvvm"};
  for (const std::string &Root : Roots) {
    llvm::SMDiagnostic Why;
    std::unique_ptr<llvm::Module> Library = llvm::getLazyIRFileModule(
        Root + "/libdevice/libdevice.10.bc", Why, Code.getContext());
    if (!Library)
      continue;
    Library->setTargetTriple(Code.getTargetTriple());
    Library->setDataLayout(Code.getDataLayout());
    if (llvm::Linker::linkModules(Code, std::move(Library),
                                  llvm::Linker::LinkOnlyNeeded))
      return createStringError("libdevice in " + printable(Root) +
                               " cannot be linked");
    for (llvm::GlobalValue &Each : Code.global_values())
      if (!Each.isDeclaration() && Each.getName().starts_with("__"))
        Each.setLinkage(llvm::GlobalValue::InternalLinkage);
    return Error::success();
  }
  return createStringError("the function " +
                           quote(Needed->getName().drop_front(5)) +
                           " needs CUDA's libdevice, which was not found; set "
                           "CUDA_HOME to the toolkit's folder");
}

void optimize(llvm::Module &Code, llvm::TargetMachine &Machine) {
  llvm::LoopAnalysisManager Loops;
  llvm::FunctionAnalysisManager Functions;
  llvm::CGSCCAnalysisManager Calls;
  llvm::ModuleAnalysisManager Modules;
  llvm::PassBuilder Builder(&Machine);
  Builder.registerModuleAnalyses(Modules);
  Builder.registerCGSCCAnalyses(Calls);
  Builder.registerFunctionAnalyses(Functions);
  Builder.registerLoopAnalyses(Loops);
  Builder.crossRegisterProxies(Loops, Functions, Calls, Modules);
  Builder.buildPerModuleDefaultPipeline(llvm::OptimizationLevel::O2)
      .run(Code, Modules);
}

Expected<std::string> ptxOf(llvm::Module &Code, StringRef Chip) {
  LLVMInitializeNVPTXTargetInfo();
  LLVMInitializeNVPTXTarget();
  LLVMInitializeNVPTXTargetMC();
  LLVMInitializeNVPTXAsmPrinter();
  llvm::Triple Triple("nvptx64-nvidia-cuda");
  std::string Why;
  const llvm::Target *Own = llvm::TargetRegistry::lookupTarget(Triple, Why);
  if (!std::unique_ptr<llvm::MCSubtargetInfo>(
           Own->createMCSubtargetInfo(Triple, "", ""))
           ->isCPUStringValid(Chip))
    return createStringError("unknown GPU " + quote(Chip) +
                             "; try sm_80 or sm_90");
  std::unique_ptr<llvm::TargetMachine> Machine(
      Own->createTargetMachine(Triple, Chip, "", {}, std::nullopt));
  Code.setTargetTriple(Triple);
  Code.setDataLayout(Machine->createDataLayout());
  useInstructions(Code);
  if (Error Failure = linkLibdevice(Code))
    return Failure;
  optimize(Code, *Machine);
  SmallString<0> Text;
  llvm::raw_svector_ostream OS(Text);
  {
    llvm::legacy::PassManager Passes;
    Machine->addPassesToEmitFile(Passes, OS, nullptr,
                                 llvm::CodeGenFileType::AssemblyFile);
    Passes.run(Code);
  }
  return std::string(Text);
}
} // namespace

LogicalResult lowerToPtx(ModuleOp Module, StringRef Chip) {
  std::optional<Image> Found = Image::in(Module);
  if (!Found || failed(lowerToNvvm(Found->Kernels)))
    return failure();
  llvm::LLVMContext Context;
  std::unique_ptr<llvm::Module> Code =
      translateModuleToLLVMIR(Found->Kernels, Context);
  if (!Code)
    return failure();
  Expected<std::string> Ptx = ptxOf(*Code, Chip);
  if (!Ptx)
    return emitError(Module.getLoc(), toString(Ptx.takeError()));
  Builder B(Module.getContext());
  Found->Global.setGlobalType(
      LLVM::LLVMArrayType::get(B.getI8Type(), Ptx->size() + 1));
  Found->Global.setValueAttr(B.getStringAttr(*Ptx + '\0'));
  Found->Kernels.erase();
  return success();
}

} // namespace heddle::tensors
