// Each pass loads the graph, calls one stage and stores the graph again.
#include "Actions.h"
#include "Upstream.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Pass/PassRegistry.h"
#include "mlir/Tools/Plugins/DialectPlugin.h"
#include "mlir/Tools/Plugins/PassPlugin.h"

using namespace llvm;
using namespace mlir;

namespace heddle::tensors {

namespace {
/// The options of all passes. Each reads those that it needs.
template <template <typename...> typename One,
          template <typename...> typename Many>
struct Flags {
  template <typename Owner>
  explicit Flags(Owner &Of)
      : Entry(Of, "entry", cl::desc("The function to compile")),
        Gradients(Of, "grad", cl::desc("Add the backward pass")),
        Arguments(Of, "arguments", cl::desc("Those that get gradients")),
        Cpu(Of, "cpu", cl::desc("As for -march"), cl::init("native")),
        Batch(Of, "batch", cl::desc("The usual size of a dynamic batch"),
              cl::init(PipelineOptions().UsualBatch)),
        Processors(Of, "processors", cl::desc("How many to plan for")),
        Scheduler(Of, "scheduler", cl::desc("As for heddle plan"),
                  cl::init("auto")),
        Mirror(Of, "mirror", cl::desc("Mirror the backward pass"),
               cl::init(true)),
        Name(Of, "name", cl::desc("The start of the exported symbols")),
        Chip(Of, "gpu", cl::desc("The architecture of the PTX"),
             cl::init(CardOptions().Chip)),
        Libraries(Of, "libraries",
                  cl::desc("What goes to cuBLAS and cuDNN: none, large or all"),
                  cl::init(CardOptions().Libraries)),
        Costs(Of, "costs", cl::desc("A file of heddle calibrate")),
        Streams(Of, "streams", cl::desc("The most to use")) {}

  [[nodiscard]] PipelineOptions get() const {
    return {Entry,
            Gradients,
            {Arguments.begin(), Arguments.end()},
            Cpu,
            Batch,
            {Processors, Scheduler, Mirror},
            Name,
            {Chip, Libraries, Costs, Streams}};
  }

  One<std::string> Entry;
  One<bool> Gradients;
  Many<unsigned> Arguments;
  One<std::string> Cpu;
  One<int64_t> Batch;
  One<unsigned> Processors;
  One<std::string> Scheduler;
  One<bool> Mirror;
  One<std::string> Name, Chip, Libraries, Costs;
  One<unsigned> Streams;
};

struct Stage {
  StringRef Name, Summary;
  /// One of these two.
  LogicalResult (*OnGraph)(Graph &, const PipelineOptions &,
                           Location) = nullptr;
  LogicalResult (*OnModule)(ModuleOp, const PipelineOptions &) = nullptr;
};

template <void (*Change)(Graph &)>
LogicalResult always(Graph &G, const PipelineOptions &, Location) {
  Change(G);
  return success();
}

const Stage Import{"heddle-import",
                   "Turns linalg or TOSA into a graph of formulas", nullptr,
                   importEntry};
const Stage Grad{"heddle-grad", "Adds the backward pass",
                 [](Graph &G, const PipelineOptions &Options, Location Place) {
                   return differentiate(G, Options.GradientArguments, Place);
                 }};
const Stage Fuse{"heddle-fuse",
                 "Moves formulas into the kernels that read them",
                 always<fuse>};
const Stage Fold{"heddle-fold", "Folds constants and batch normalization",
                 always<foldConstants>};
const Stage Cut{"heddle-block",
                "Chooses layouts and register blocks, and packs weights",
                block};
const Stage Schedule{"heddle-schedule",
                     "Divides the kernels and plans their parts", plan};
const Stage Buffers{"heddle-plan-buffers",
                    "Lays the tensors out in one workspace",
                    [](Graph &G, const PipelineOptions &, Location Place) {
                      return report(planBuffers(G), Place);
                    }};
const Stage Emit{"heddle-emit-cpu",
                 "Writes the kernels and the runtime's tables", nullptr,
                 [](ModuleOp Module, const PipelineOptions &Options) {
                   return emit(Module, Options, emitForCpu);
                 }};
const Stage Tile{"heddle-tile",
                 "Chooses library calls, and tiles for a GPU's threads", tile};
const Stage Launches{"heddle-schedule-streams", "Plans the kernels on streams",
                     planStreams};
const Stage EmitGpu{
    "heddle-emit-gpu",
    "Writes the kernels in the gpu dialect, and the runtime's tables", nullptr,
    [](ModuleOp Module, const PipelineOptions &Options) {
      return emit(Module, Options, emitForGpu);
    }};
const Stage Ptx{"heddle-gpu-to-ptx", "Lowers the kernels through NVVM to PTX",
                nullptr, [](ModuleOp Module, const PipelineOptions &Options) {
                  return lowerToPtx(Module, Options.Card.Chip);
                }};
const Stage Host{"heddle-gpu-to-host", "Lowers the kernels for the emulator",
                 nullptr, [](ModuleOp Module, const PipelineOptions &) {
                   return lowerToEmulator(Module);
                 }};

template <const Stage &Own>
class StagePass : public PassWrapper<StagePass<Own>, OperationPass<ModuleOp>> {
public:
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(StagePass)
  StagePass() = default;
  explicit StagePass(const PipelineOptions &Options) : Given(Options) {}
  StagePass(const StagePass &Other)
      : StagePass::PassWrapper(Other), Given(Other.Given) {}

  [[nodiscard]] StringRef getName() const override { return Own.Name; }
  [[nodiscard]] StringRef getArgument() const override { return Own.Name; }
  [[nodiscard]] StringRef getDescription() const override {
    return Own.Summary;
  }
  void getDependentDialects(DialectRegistry &Registry) const override {
    registerDialects(Registry);
    OpPassManager Lowering;
    addLinalgLowering(Lowering, /*HasTosa=*/true);
    Lowering.getDependentDialects(Registry);
  }
  void runOnOperation() override {
    if (failed(run(this->getOperation(), Given ? *Given : Parsed.get())))
      this->signalPassFailure();
  }

private:
  LogicalResult run(ModuleOp Module, const PipelineOptions &Options) {
    if (Own.OnModule)
      return Own.OnModule(Module, Options);
    FailureOr<func::FuncOp> Entry = findEntry(Module, {});
    Graph G(Module.getContext());
    if (failed(Entry) || failed(load(*Entry, G)) ||
        failed(Own.OnGraph(G, Options, Entry->getLoc())))
      return failure();
    store(G, *Entry);
    return success();
  }

  std::optional<PipelineOptions> Given;
  Flags<Pass::Option, Pass::ListOption> Parsed{*this};
};

template <const Stage &...Each> struct Stages {
  static void add(OpPassManager &Passes, const PipelineOptions &Options) {
    (Passes.addPass(std::make_unique<StagePass<Each>>(Options)), ...);
  }
  static void registerAll() { (PassRegistration<StagePass<Each>>(), ...); }
};

struct PipelineFlags : PassPipelineOptions<PipelineFlags> {
  Flags<Option, ListOption> Parsed{*this};
};
} // namespace

void addImportPasses(OpPassManager &Passes, const PipelineOptions &Options) {
  Stages<Import>::add(Passes, Options);
  // The derivatives are those of single operations, and are then fused too.
  if (Options.Gradients || !Options.GradientArguments.empty())
    Stages<Grad>::add(Passes, Options);
}

void addPlanningPasses(OpPassManager &Passes, const PipelineOptions &Options) {
  // Fusion brings each normalization to its convolution, for folding.
  Stages<Fuse, Fold>::add(Passes, Options);
  if (Options.For == Device::Cpu)
    Stages<Cut, Schedule, Buffers>::add(Passes, Options);
  else
    Stages<Tile, Launches, Buffers>::add(Passes, Options);
}

void addEmissionPasses(OpPassManager &Passes, const PipelineOptions &Options) {
  if (Options.For == Device::Cpu)
    Stages<Emit>::add(Passes, Options);
  else if (Options.For == Device::Cuda)
    Stages<EmitGpu, Ptx>::add(Passes, Options);
  else
    Stages<EmitGpu, Host>::add(Passes, Options);
  addLlvmLowering(Passes);
}

void registerPasses() {
  Stages<Import, Grad, Fuse, Fold, Cut, Schedule, Buffers, Emit, Tile, Launches,
         EmitGpu, Ptx, Host>::registerAll();
  auto Register = [](StringRef Name, StringRef Summary, Device For,
                     bool Emits) {
    PassPipelineRegistration<PipelineFlags>(
        Name, Summary, [=](OpPassManager &Passes, const PipelineFlags &Given) {
          PipelineOptions Options = Given.Parsed.get();
          Options.For = For;
          addImportPasses(Passes, Options);
          addPlanningPasses(Passes, Options);
          if (Emits)
            addEmissionPasses(Passes, Options);
        });
  };
  Register("heddle-plan", "From linalg or TOSA to a plan", Device::Cpu, false);
  Register("heddle-plan-streams", "The same for a GPU", Device::Cuda, false);
  Register("heddle-cpu", "From linalg or TOSA to the LLVM dialect", Device::Cpu,
           true);
  Register("heddle-cuda", "The same, with the kernels as PTX", Device::Cuda,
           true);
  Register("heddle-cuda-emulated",
           "The same, with the kernels for the emulator", Device::Emulated,
           true);
}

void registerDialects(DialectRegistry &Registry) {
  Registry.insert<dialect::HeddleDialect>();
  addTargetDialects(Registry);
}

} // namespace heddle::tensors

// NOLINTBEGIN(readability-identifier-naming)
extern "C" PassPluginLibraryInfo mlirGetPassPluginInfo() {
  return {MLIR_PLUGIN_API_VERSION, "Heddle", HEDDLE_VERSION,
          heddle::tensors::registerPasses};
}

extern "C" DialectPluginLibraryInfo mlirGetDialectPluginInfo() {
  return {MLIR_PLUGIN_API_VERSION, "Heddle", HEDDLE_VERSION,
          [](DialectRegistry *Registry) {
            Registry->insert<heddle::dialect::HeddleDialect>();
          }};
}
// NOLINTEND(readability-identifier-naming)
