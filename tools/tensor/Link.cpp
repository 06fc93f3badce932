#include "Link.h"
#include "heddle/Schedule/Text.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/Module.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Support/FileUtilities.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Program.h"
#include "llvm/Support/Signals.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Target/TargetMachine.h"
#include "llvm/TargetParser/Host.h"

using namespace llvm;

namespace heddle::tensors {

namespace {
/// The kernels are blocked and vectorized already, and -O2 would only disturb
/// them. Many of a network's are alike.
constexpr StringRef Pipeline = "mergefunc,function(early-cse<memssa>,"
                               "instcombine<no-verify-fixpoint>,simplifycfg,"
                               "loop-mssa(loop-rotate,licm),early-cse<memssa>,"
                               "instcombine<no-verify-fixpoint>,"
                               "simplifycfg),globaldce";

void optimize(Module &Code, TargetMachine &Machine) {
  for (Function &F : Code) {
    F.addFnAttr("min-legal-vector-width", "512");
    F.addFnAttr("prefer-vector-width", "512");
    F.setDoesNotThrow();
    F.setUWTableKind(UWTableKind::Default);
    // Without the instruction, the polynomials would call libm for each term.
    for (Instruction &I : instructions(F))
      if (auto *Call = dyn_cast<IntrinsicInst>(&I);
          Call && Call->getIntrinsicID() == Intrinsic::fma)
        Call->setCalledFunction(Intrinsic::getOrInsertDeclaration(
            &Code, Intrinsic::fmuladd, Call->getType()));
    if (F.hasLocalLinkage())
      F.setUnnamedAddr(GlobalValue::UnnamedAddr::Global);
  }
  LoopAnalysisManager Loops;
  FunctionAnalysisManager Functions;
  CGSCCAnalysisManager Calls;
  ModuleAnalysisManager Modules;
  PassBuilder Builder(&Machine);
  Builder.registerModuleAnalyses(Modules);
  Builder.registerCGSCCAnalyses(Calls);
  Builder.registerFunctionAnalyses(Functions);
  Builder.registerLoopAnalyses(Loops);
  Builder.crossRegisterProxies(Loops, Functions, Calls, Modules);
  ModulePassManager Passes;
  cantFail(Builder.parsePassPipeline(Passes, Pipeline));
  Passes.run(Code, Modules);
}

Error writeObject(Module &Code, StringRef Cpu, ArrayRef<std::string> Features,
                  StringRef Path) {
  InitializeNativeTarget();
  InitializeNativeTargetAsmPrinter();
  Triple Host(sys::getProcessTriple());
  std::string Why;
  const Target *Own = TargetRegistry::lookupTarget(Host, Why);
  if (!Own)
    return createStringError(Why);
  // Weights may be too large for 32-bit offsets.
  std::unique_ptr<TargetMachine> Machine(Own->createTargetMachine(
      Host, Cpu == "native" ? sys::getHostCPUName() : Cpu, join(Features, ","),
      {}, Reloc::PIC_, CodeModel::Medium));
  Machine->setLargeDataThreshold(64 << 10);
  Code.setTargetTriple(Host);
  Code.setDataLayout(Machine->createDataLayout());
  optimize(Code, *Machine);
  std::error_code Failure;
  raw_fd_ostream OS(Path, Failure);
  legacy::PassManager Passes;
  if (!Failure && !Machine->addPassesToEmitFile(Passes, OS, nullptr,
                                                CodeGenFileType::ObjectFile))
    Passes.run(Code);
  OS.flush();
  Failure = Failure ? Failure : OS.error();
  OS.clear_error();
  return Failure ? inFile(Path, errorCodeToError(Failure)) : Error::success();
}

struct TemporaryFile {
  explicit TemporaryFile(StringRef Suffix)
      : Failure(sys::fs::createTemporaryFile("heddle", Suffix, Path)),
        Remover(Path) {
    sys::RemoveFileOnSignal(Path);
  }
  SmallString<128> Path;
  std::error_code Failure;
  FileRemover Remover;
};
} // namespace

Expected<std::string> linkLibrary(Module &Code, StringRef Cpu,
                                  ArrayRef<std::string> Features,
                                  StringRef FileName, StringRef RuntimeFlag) {
  TemporaryFile Object("o"), Library("so");
  if (std::error_code Failure =
          Object.Failure ? Object.Failure : Library.Failure)
    return createStringError("cannot make a temporary file: " +
                             Failure.message());
  if (Error Failure = writeObject(Code, Cpu, Features, Object.Path))
    return Failure;
  ErrorOr<std::string> Linker =
      sys::findProgramByName("clang", StringRef(HEDDLE_LLVM_BIN));
  Linker = Linker ? Linker : sys::findProgramByName("cc");
  if (!Linker)
    return createStringError(
        "linking needs clang or cc, and neither was found");
  SmallString<128> Runtime(sys::path::parent_path(
      sys::path::parent_path(sys::fs::getMainExecutable(nullptr, nullptr))));
  sys::path::append(Runtime, "lib");
  std::string Why;
  if (sys::ExecuteAndWait(*Linker,
                          {*Linker, "-shared", "-o", Library.Path, Object.Path,
                           "-L", Runtime, RuntimeFlag, "-lm",
                           "-Wl,-z,defs,-Bsymbolic,-rpath,$ORIGIN", "-Xlinker",
                           "-rpath", "-Xlinker", Runtime, "-Xlinker", "-soname",
                           "-Xlinker", FileName},
                          std::nullopt, {}, 0, 0, &Why))
    return createStringError("linking failed" +
                             (Why.empty() ? Why : ": " + Why));
  auto Made = MemoryBuffer::getFile(Library.Path);
  if (!Made)
    return inFile(Library.Path, errorCodeToError(Made.getError()));
  return (*Made)->getBuffer().str();
}

} // namespace heddle::tensors
