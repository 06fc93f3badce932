#include "Compiler.h"
#include "Link.h"
#include "heddle/MLIR/Dialect.h"
#include "heddle/MLIR/Passes.h"
#include "heddle/MLIR/Storage.h"
#include "heddle/Schedule/Text.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Target/LLVMIR/Export.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/ConvertUTF.h"
#include "llvm/Support/FileUtilities.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/SourceMgr.h"

using namespace llvm;

namespace heddle::tensors {

namespace {
/// MLIR's parser and printer call themselves for each level.
constexpr size_t MaxNesting = 500, MaxMessage = 400;

TensorType describe(const Node &N) {
  TensorType Type;
  Type.Element = {N.Element.isInteger(1)  ? 'b'
                  : N.Element.isInteger() ? 'i'
                                          : 'f',
                  unsigned(bytesOf(N.Element))};
  Type.ShapeAt = [Shape = N.Shape](int64_t Batch) {
    std::vector<int64_t> Sizes;
    for (Index Size : Shape)
      Sizes.push_back(valueAt(Size, Batch));
    return Sizes;
  };
  for (Index Size : N.Shape) {
    std::string &Text = Type.Sizes.emplace_back();
    raw_string_ostream(Text) << Size;
    for (size_t At = 0; (At = Text.find("s0")) != std::string::npos;)
      Text.replace(At, 2, "batch");
  }
  return Type;
}

Expected<std::unique_ptr<MemoryBuffer>> readText(StringRef Path) {
  auto File = MemoryBuffer::getFileOrSTDIN(Path);
  if (!File)
    return inFile(Path, errorCodeToError(File.getError()));
  StringRef Text = (*File)->getBuffer();
  std::string Converted;
  if (hasUTF16ByteOrderMark(ArrayRef(Text.data(), Text.size())) &&
      convertUTF16ToUTF8String(ArrayRef(Text.data(), Text.size()), Converted))
    Text = Converted;
  Text.consume_front("\xEF\xBB\xBF");
  if (Text.starts_with("ML\xEFR"))
    return std::move(*File);
  if (Text.take_front(4096).contains('\0'))
    return inFile(
        Path, createStringError("this is not MLIR, as text or as bytecode"));
  size_t Depth = 0;
  for (size_t At = 0; (At = Text.find_first_of("([{)]}\"/", At)) < Text.size();
       ++At) {
    if (Text[At] == '"' || Text.substr(At).starts_with("//"))
      At = std::min(Text.find_first_of(Text[At] == '"' ? "\"\n" : "\n", At + 1),
                    Text.size());
    else if (StringRef("([{").contains(Text[At]) && ++Depth > MaxNesting)
      return inFile(Path,
                    createStringError("brackets are nested over 500 deep"),
                    Text.take_front(At).count('\n') + 1);
    else if (StringRef(")]}").contains(Text[At]))
      Depth -= Depth > 0;
  }
  if (Text.data() == (*File)->getBufferStart())
    return std::move(*File);
  return MemoryBuffer::getMemBufferCopy(Text, Path);
}
} // namespace

std::string TensorType::text() const {
  return Element.name() + "[" + join(Sizes, ", ") + "]";
}

CompileFlags::CompileFlags(Command &Owner, const char *DefaultTarget)
    : Target("target", cl::sub(Owner), cl::init(DefaultTarget),
             cl::value_desc("cpu|cuda|cuda-emulated"),
             cl::desc("What to compile for")),
      Entry("entry", cl::sub(Owner), cl::value_desc("function"),
            cl::desc("The function to compile, if several are public")),
      Cpu("cpu", cl::sub(Owner), cl::init("native"), cl::value_desc("name"),
          cl::desc("As for -march (default: native)")),
      Scheduler(
          "scheduler", cl::sub(Owner), cl::init("auto"), cl::value_desc("name"),
          cl::desc("As for heddle plan; on a GPU the default is throughput")),
      Backward("backward", cl::sub(Owner), cl::init("mirror"),
               cl::value_desc("mirror|afresh"),
               cl::desc("How to plan the backward pass (default: mirror)")),
      Grad("grad", cl::sub(Owner),
           cl::desc("Add the gradient of the result for each floating-point "
                    "argument")),
      GradArguments(
          "grad-args", cl::sub(Owner), cl::CommaSeparated,
          cl::value_desc("1,2,..."),
          cl::desc("The same for those arguments only, counted from 0")),
      Processors("processors", cl::sub(Owner), cl::value_desc("count"),
                 cl::desc("How many to plan for (default: those at hand)")),
      Multiprocessors(
          "multiprocessors", cl::sub(Owner), cl::value_desc("count"),
          cl::desc("The same for a GPU (default: the costs', or 132)")),
      Streams("streams", cl::sub(Owner), cl::value_desc("count"),
              cl::desc("The most streams to use on a GPU (default: 8)")),
      Chip("gpu", cl::sub(Owner), cl::init(CardOptions().Chip),
           cl::value_desc("name"),
           cl::desc("The oldest architecture to run on (default: sm_80)")),
      Libraries("libraries", cl::sub(Owner), cl::init(CardOptions().Libraries),
                cl::value_desc("none|large|all"),
                cl::desc("What goes to cuBLAS and cuDNN (default: large)")),
      Costs("costs", cl::sub(Owner), cl::value_desc("file"),
            cl::desc("Plan for a GPU with the costs from heddle calibrate")) {}

struct Compiler::State {
  mlir::MLIRContext Context{mlir::MLIRContext::Threading::DISABLED};
  mlir::OwningOpRef<mlir::ModuleOp> Module;
  PipelineOptions Options;
  std::string Path, FirstError;

  Error failure() { return createStringError(FirstError); }
  Error run(void (*Add)(mlir::OpPassManager &, const PipelineOptions &)) {
    mlir::PassManager Passes(&Context);
    Add(Passes, Options);
    return succeeded(Passes.run(*Module)) ? Error::success() : failure();
  }
  mlir::func::FuncOp entry() {
    return *Module->getOps<mlir::func::FuncOp>().begin();
  }
  void progress(StringRef Doing) const {
    if (sys::Process::StandardErrIsDisplayed())
      errs() << "\r\033[K" << Doing;
  }
};

Compiler::Compiler(const CompileFlags &Flags)
    : Flags(Flags), Own(std::make_unique<State>()) {
  mlir::DialectRegistry Registry;
  registerDialects(Registry);
  Own->Context.appendDialectRegistry(Registry);
  // The import has better words for those.
  Own->Context.allowUnregisteredDialects();
  Own->Context.printOpOnDiagnostic(false);
  // The line itself is not shown: it may hold megabytes of weights.
  Own->Context.getDiagEngine().registerHandler([this](mlir::Diagnostic &Note) {
    if (Note.getSeverity() != mlir::DiagnosticSeverity::Error ||
        !Own->FirstError.empty())
      return;
    raw_string_ostream OS(Own->FirstError);
    auto At = Note.getLocation()->findInstanceOf<mlir::FileLineColLoc>();
    if (!At || At.getFilename() != Own->Path || !At.getLine())
      OS << printable(Own->Path) << ": ";
    if (At && At.getLine())
      OS << printable(At.getFilename()) << ':' << At.getLine() << ':'
         << At.getColumn() << ": ";
    std::string Text = Note.str().substr(0, MaxMessage);
    if (StringRef Op =
            StringRef(Text).split("not found for custom op '").second;
        !Op.empty())
      Text = ("the operation '" + Op.split('\'').first + "' is not supported")
                 .str();
    OS << printable(Text);
  });
}

Compiler::~Compiler() { Own->progress(""); }

Error Compiler::import(StringRef Path) {
  auto For = llvm::StringSwitch<std::optional<Device>>(Flags.Target)
                 .Case("cpu", Device::Cpu)
                 .Case("cuda", Device::Cuda)
                 .Case("cuda-emulated", Device::Emulated)
                 .Default(std::nullopt);
  if (!For)
    return createStringError("unknown target " + quote(Flags.Target) +
                             "; there are: cpu, cuda, cuda-emulated");
  for (const cl::Option *Flag : std::initializer_list<const cl::Option *>{
           &Flags.Multiprocessors, &Flags.Streams, &Flags.Chip,
           &Flags.Libraries, &Flags.Costs})
    if (For == Device::Cpu && Flag->getNumOccurrences())
      return createStringError("--" + Flag->ArgStr + " needs --target cuda");
  if (Flags.Backward != "mirror" && Flags.Backward != "afresh")
    return createStringError("--backward must be mirror or afresh");
  if (Error Failure = featuresOf(Flags.Cpu).takeError())
    return Failure;
  Own->Path = Path == "-" ? "<stdin>" : Path;
  Own->Options = {
      .Entry = Flags.Entry,
      .Gradients = Flags.Grad || !Flags.GradArguments.empty(),
      .GradientArguments = {Flags.GradArguments.begin(),
                            Flags.GradArguments.end()},
      .Cpu = Flags.Cpu,
      .Plan = {For != Device::Cpu && Flags.Multiprocessors
                   ? Flags.Multiprocessors
                   : Flags.Processors,
               Flags.Scheduler, Flags.Backward == "mirror"},
      .Name = {},
      .Card = {Flags.Chip, Flags.Libraries, Flags.Costs, Flags.Streams},
      .For = *For};
  Own->progress("reading");
  auto Text = readText(Path);
  if (!Text)
    return Text.takeError();
  SourceMgr Sources;
  Sources.AddNewSourceBuffer(std::move(*Text), SMLoc());
  Own->Module = mlir::parseSourceFile<mlir::ModuleOp>(Sources, &Own->Context);
  if (!Own->Module)
    return Own->failure();
  if (Error Failure = Own->run(addImportPasses))
    return Failure;
  Graph G(&Own->Context);
  if (failed(tensors::load(Own->entry(), G)))
    return Own->failure();
  Types.HasBatch = G.hasBatch();
  for (const Node *N : G.Arguments)
    Types.Arguments.push_back(describe(*N));
  for (const Node *N : G.Results)
    Types.Results.push_back(describe(*N));
  Types.Gradients.assign(G.Gradients.begin(), G.Gradients.end());
  Types.IsForCpu = For == Device::Cpu;
  return Error::success();
}

Error Compiler::plan(int64_t UsualBatch) {
  Own->progress("planning");
  Own->Options.UsualBatch = UsualBatch;
  if (Error Failure = Own->run(addPlanningPasses))
    return Failure;
  Graph G(&Own->Context);
  if (failed(tensors::load(Own->entry(), G)))
    return Own->failure();
  for (mlir::NamedAttribute Each : G.Report)
    Figures[Each.getName()] =
        cast<mlir::FloatAttr>(Each.getValue()).getValueAsDouble();
  for (const Node *N : G.Nodes) {
    Figures["kernels"] += N->isKernel();
    if (!N->Slots.empty())
      Figures["tasks"] += double(N->Slots.size());
    Figures["weights"] +=
        N->Is == Node::Constant ? double(N->bytes().size()) : 0;
  }
  for (auto [Power, Bytes] : enumerate(workspaceOf(G)))
    Figures["workspace"] += double(Bytes) * std::pow(G.UsualBatch, Power);
  if (G.hasBatch())
    Figures["batch"] = double(G.UsualBatch);
  return Error::success();
}

Expected<std::string> Compiler::link(StringRef Name, StringRef FileName) {
  Own->progress("writing kernels");
  Own->Options.Name = Name;
  if (Error Failure = Own->run(addEmissionPasses))
    return Failure;
  LLVMContext Context;
  std::unique_ptr<Module> Code =
      mlir::translateModuleToLLVMIR(*Own->Module, Context, Name);
  if (!Code)
    return Own->failure();
  if (Own->Options.For == Device::Cuda)
    Ptx = cast<ConstantDataArray>(
              Code->getNamedGlobal((Name + ".image").str())->getInitializer())
              ->getAsCString();
  Own->progress("generating code");
  Expected<std::string> Library = linkLibrary(
      *Code, Flags.Cpu, cantFail(featuresOf(Flags.Cpu)), FileName,
      Own->Options.For == Device::Cpu ? "-lHeddleRT" : "-lHeddleCuda");
  Own->progress("");
  return Library;
}

Expected<LoadedGraph> Compiler::load() {
  Expected<std::string> Library = link("graph", "libgraph.so");
  if (!Library)
    return Library.takeError();
  SmallString<128> Path;
  if (std::error_code Code = sys::fs::createTemporaryFile("heddle", "so", Path))
    return createStringError("cannot make a temporary file: " + Code.message());
  FileRemover Remover(Path);
  if (Error Failure =
          writeOutput(Path, [&](raw_ostream &OS) { OS << *Library; }))
    return Failure;
  if (void *Handle = dlopen(Path.c_str(), RTLD_NOW))
    return LoadedGraph{Handle, Own->Options.For != Device::Cpu};
  return createStringError(dlerror());
}

Error LoadedGraph::failure(int Status) const {
  return Status ? createStringError(
                      printable(find<const char *(int)>("graph_error")(Status)))
                : Error::success();
}

} // namespace heddle::tensors
