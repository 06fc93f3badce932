// Each pass loads the graph, calls one stage and stores the graph again.
#include "mlir/Transforms/Passes.h"
#include "Upstream.h"
#include "heddle/MLIR/Dialect.h"
#include "heddle/MLIR/Emit.h"
#include "heddle/Schedule/Text.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Pass/PassRegistry.h"
#include "mlir/Tools/Plugins/DialectPlugin.h"
#include "mlir/Tools/Plugins/PassPlugin.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Threading.h"
#include "llvm/TargetParser/Host.h"
#include "llvm/TargetParser/X86TargetParser.h"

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
        Name(Of, "name", cl::desc("The start of the exported symbols")) {}

  [[nodiscard]] PipelineOptions get() const {
    return {Entry, Gradients, {Arguments.begin(), Arguments.end()},
            Cpu,   Batch,     {Processors, Scheduler, Mirror},
            Name};
  }

  One<std::string> Entry;
  One<bool> Gradients;
  Many<unsigned> Arguments;
  One<std::string> Cpu;
  One<int64_t> Batch;
  One<unsigned> Processors;
  One<std::string> Scheduler;
  One<bool> Mirror;
  One<std::string> Name;
};

struct Stage {
  StringRef Name, Summary;
  /// One of these two.
  LogicalResult (*OnGraph)(Graph &, const PipelineOptions &,
                           Location) = nullptr;
  LogicalResult (*OnModule)(ModuleOp, const PipelineOptions &) = nullptr;
};

FailureOr<func::FuncOp> findEntry(ModuleOp Module, StringRef Name) {
  SmallVector<func::FuncOp, 2> Found;
  SmallVector<StringRef, 4> Names;
  for (auto Each : Module.getOps<func::FuncOp>()) {
    if (Each.isExternal())
      continue;
    Names.push_back(Each.getName());
    if (Name.empty() ? Each.isPublic() : Each.getName() == Name)
      Found.push_back(Each);
  }
  if (Found.size() == 1)
    return Found[0];
  if (Names.empty())
    return emitError(Module.getLoc(), "there is no func.func with a body");
  return emitError(Module.getLoc())
         << (Name.empty() ? "choose an entry"
                          : "there is no function " + quote(Name))
         << "; the functions are " << printable(llvm::join(Names, ", "));
}

LogicalResult importEntry(ModuleOp Module, const PipelineOptions &Options) {
  FailureOr<func::FuncOp> Entry = findEntry(Module, Options.Entry);
  if (failed(Entry))
    return failure();
  for (auto Other : Module.getOps<func::FuncOp>())
    Other.setPrivate();
  Entry->setPublic();
  auto Has = [&](auto Is) {
    return Module
        .walk([&](Operation *Op) {
          return WalkResult(failure(Is(Op->getName())));
        })
        .wasInterrupted();
  };
  PassManager Lowering(Module.getContext());
  if (Has([](OperationName Op) { return Op.getStringRef() == "func.call"; }))
    Lowering.addPass(createInlinerPass({}, [](OpPassManager &) {}));
  Lowering.addPass(createSymbolDCEPass());
  decomposeAggregates(Module);
  addLinalgLowering(Lowering, Has([](OperationName Op) {
                      return Op.getDialectNamespace() == "tosa";
                    }));
  Graph G(Module.getContext());
  if (failed(Lowering.run(Module)) || failed(importFunction(*Entry, G)))
    return failure();
  store(G, *Entry);
  for (Operation &Other : llvm::make_early_inc_range(Module))
    if (&Other != *Entry)
      Other.erase();
  return success();
}

LogicalResult block(Graph &G, const PipelineOptions &Options, Location Place) {
  auto Features = featuresOf(Options.Cpu);
  if (!Features)
    return emitError(Place, toString(Features.takeError()));
  if (Options.UsualBatch < 1 || Options.UsualBatch > MaxBatch)
    return emitError(Place) << "the batch size must be from 1 to " << MaxBatch;
  std::optional<int64_t> Batch =
      G.nearestBatch(G.hasBatch() ? Options.UsualBatch : 1);
  if (!Batch)
    return emitError(Place, "no batch size suits all of its operations");
  G.UsualBatch = *Batch;
  Target For;
  // A named processor's list leaves out the features that others imply.
  auto Has = [&](StringRef Family) {
    return any_of(*Features,
                  [&](StringRef Each) { return Each.starts_with(Family); });
  };
  if (Has("+avx512"))
    For = {64, 32, 1 << 20};
  else if (Has("+avx"))
    For.VectorBytes = 32;
  chooseBlocks(G, For);
  return success();
}

LogicalResult plan(Graph &G, const PipelineOptions &Options, Location Place) {
  PlanOptions Own = Options.Plan;
  if (Own.Processors > MaxPlanProcessors)
    return emitError(Place) << "a plan is for at most " << MaxPlanProcessors
                            << " processors; it also fills more";
  if (!Own.Processors)
    Own.Processors = std::clamp(
        llvm::heavyweight_hardware_concurrency().compute_thread_count(), 2U,
        16U);
  if (llvm::Error Failure = schedule(G, Own))
    return emitError(Place, toString(std::move(Failure)));
  return success();
}

LogicalResult emit(ModuleOp Module, const PipelineOptions &Options) {
  FailureOr<func::FuncOp> Entry = findEntry(Module, {});
  Graph G(Module.getContext());
  if (failed(Entry) || failed(load(*Entry, G)))
    return failure();
  std::string Name =
      Options.Name.empty() ? Entry->getName().str() : Options.Name;
  Entry->erase();
  if (failed(emitForCpu(G, Name, Module)))
    return failure();
  approximateMath(Module);
  return success();
}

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
                    always<planBuffers>};
const Stage Emit{"heddle-emit-cpu",
                 "Writes the kernels and the runtime's tables", nullptr, emit};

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

llvm::Expected<std::vector<std::string>> featuresOf(StringRef Cpu) {
  std::vector<std::string> All;
  if (Cpu == "native") {
    for (auto &[Name, IsOn] : llvm::sys::getHostCPUFeatures())
      All.push_back((IsOn ? "+" : "-") + Name.str());
    llvm::sort(All);
    return All;
  }
  if (llvm::X86::parseArchX86(Cpu, /*Only64Bit=*/true) == llvm::X86::CK_None)
    return llvm::createStringError("unknown processor " + quote(Cpu) +
                                   "; try native or x86-64-v3");
  SmallVector<StringRef, 32> Names;
  llvm::X86::getFeaturesForCPU(Cpu, Names, /*NeedPlus=*/true);
  All.assign(Names.begin(), Names.end());
  return All;
}

void addImportPasses(OpPassManager &Passes, const PipelineOptions &Options) {
  Stages<Import>::add(Passes, Options);
  // The derivatives are those of single operations, and are then fused too.
  if (Options.Gradients || !Options.GradientArguments.empty())
    Stages<Grad>::add(Passes, Options);
}

void addPlanningPasses(OpPassManager &Passes, const PipelineOptions &Options) {
  // Fusion brings each normalization to its convolution, for folding.
  Stages<Fuse, Fold, Cut, Schedule, Buffers>::add(Passes, Options);
}

void addCpuPasses(OpPassManager &Passes, const PipelineOptions &Options) {
  Stages<Emit>::add(Passes, Options);
  addLlvmLowering(Passes);
}

void registerPasses() {
  Stages<Import, Grad, Fuse, Fold, Cut, Schedule, Buffers, Emit>::registerAll();
  PassPipelineRegistration<PipelineFlags>(
      "heddle-plan", "From linalg or TOSA to a plan",
      [](OpPassManager &Passes, const PipelineFlags &Given) {
        addImportPasses(Passes, Given.Parsed.get());
        addPlanningPasses(Passes, Given.Parsed.get());
      });
  PassPipelineRegistration<PipelineFlags>(
      "heddle-cpu", "From linalg or TOSA to the LLVM dialect",
      [](OpPassManager &Passes, const PipelineFlags &Given) {
        addImportPasses(Passes, Given.Parsed.get());
        addPlanningPasses(Passes, Given.Parsed.get());
        addCpuPasses(Passes, Given.Parsed.get());
      });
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
