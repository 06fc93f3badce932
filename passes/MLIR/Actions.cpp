#include "Actions.h"
#include "Upstream.h"
#include "heddle/Schedule/Text.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Transforms/Passes.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Threading.h"
#include "llvm/Support/xxhash.h"
#include "llvm/TargetParser/Host.h"
#include "llvm/TargetParser/X86TargetParser.h"

using namespace llvm;
using namespace mlir;

namespace heddle::tensors {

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

LogicalResult report(llvm::Error Failure, Location Place) {
  return Failure ? emitError(Place, toString(std::move(Failure))) : success();
}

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

/// Of the operations' names, wiring and shapes as they were read. Checkpoints
/// hold it, so nothing that a release may change goes in, and it must stay so.
static uint64_t identityOf(ModuleOp Module) {
  std::string Text;
  raw_string_ostream OS(Text);
  DenseMap<Value, unsigned> Numbers;
  Module.walk<WalkOrder::PreOrder>([&](Operation *Op) {
    OS << ';' << Op->getName();
    for (Value Each : Op->getOperands()) {
      OS << ' ' << Numbers.try_emplace(Each, Numbers.size()).first->second;
      if (auto Type = dyn_cast<RankedTensorType>(Each.getType()))
        for (int64_t Size : Type.getShape())
          OS << 'x' << std::max<int64_t>(Size, -1);
    }
    for (Value Each : Op->getResults())
      Numbers.try_emplace(Each, Numbers.size());
  });
  return xxh3_64bits(Text);
}

LogicalResult importEntry(ModuleOp Module, const PipelineOptions &Options) {
  FailureOr<func::FuncOp> Entry = findEntry(Module, Options.Entry);
  if (failed(Entry))
    return failure();
  for (auto Other : Module.getOps<func::FuncOp>())
    Other.setPrivate();
  Entry->setPublic();
  Graph G(Module.getContext());
  G.Identity = identityOf(Module);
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
  if (failed(Lowering.run(Module)) || failed(importFunction(*Entry, G)))
    return failure();
  store(G, *Entry);
  for (Operation &Other : llvm::make_early_inc_range(Module))
    if (&Other != *Entry)
      Other.erase();
  return success();
}

static LogicalResult settleBatch(Graph &G, const PipelineOptions &Options,
                                 Location Place) {
  if (Options.UsualBatch < 1 || Options.UsualBatch > MaxBatch)
    return emitError(Place) << "the batch size must be from 1 to " << MaxBatch;
  std::optional<int64_t> Batch =
      G.nearestBatch(G.hasBatch() ? Options.UsualBatch : 1);
  if (!Batch)
    return emitError(Place, "no batch size suits all of its operations");
  G.UsualBatch = *Batch;
  return success();
}

LogicalResult block(Graph &G, const PipelineOptions &Options, Location Place) {
  auto Features = featuresOf(Options.Cpu);
  if (!Features)
    return emitError(Place, toString(Features.takeError()));
  if (failed(settleBatch(G, Options, Place)))
    return failure();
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
  return report(schedule(G, Own), Place);
}

LogicalResult tile(Graph &G, const PipelineOptions &Options, Location Place) {
  auto Use = StringSwitch<std::optional<LibraryUse>>(Options.Card.Libraries)
                 .Case("none", LibraryUse::None)
                 .Case("large", LibraryUse::Large)
                 .Case("all", LibraryUse::All)
                 .Default(std::nullopt);
  if (!Use)
    return emitError(Place, "libraries must be none, large or all");
  if (failed(settleBatch(G, Options, Place)))
    return failure();
  chooseTiles(G, *Use);
  return success();
}

LogicalResult planStreams(Graph &G, const PipelineOptions &Options,
                          Location Place) {
  const CardOptions &Card = Options.Card;
  llvm::Expected<GpuCosts> Costs =
      Card.Costs.empty() ? GpuCosts() : readCosts(Card.Costs);
  if (!Costs)
    return report(Costs.takeError(), Place);
  if (Options.Plan.Processors)
    Costs->On.Multiprocessors = Options.Plan.Processors;
  if (Card.Streams)
    Costs->On.Streams = Card.Streams;
  return report(scheduleLaunches(G, *Costs, Options.Plan), Place);
}

LogicalResult emit(ModuleOp Module, const PipelineOptions &Options,
                   Emitter Write) {
  FailureOr<func::FuncOp> Entry = findEntry(Module, {});
  Graph G(Module.getContext());
  if (failed(Entry) || failed(load(*Entry, G)))
    return failure();
  std::string Name =
      Options.Name.empty() ? Entry->getName().str() : Options.Name;
  Entry->erase();
  if (failed(Write(G, Name, Module)))
    return failure();
  approximateMath(Module);
  if (Write == emitForCpu)
    callLibmForExpm1(Module);
  return success();
}

} // namespace heddle::tensors
