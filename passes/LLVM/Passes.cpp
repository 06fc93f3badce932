#include "heddle/LLVM/Passes.h"
#include "heddle/LLVM/Analysis/Containers.h"
#include "heddle/LLVM/DeclaredFootprints.h"
#include "heddle/LLVM/Fortran.h"
#include "heddle/LLVM/Lifetimes.h"
#include "heddle/LLVM/LinkTime.h"
#include "llvm/Analysis/GlobalsModRef.h"
#include "llvm/IR/Module.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Transforms/IPO/ElimAvailExtern.h"
#include "llvm/Transforms/IPO/GlobalDCE.h"
#include "llvm/Transforms/IPO/GlobalOpt.h"
#include "llvm/Transforms/IPO/SCCP.h"
#include "llvm/Transforms/Scalar/LoopLoadElimination.h"

using namespace llvm;

namespace heddle {

namespace {
using Phase = ThinOrFullLTOPhase;

/// What has to be done before the optimizer runs.
bool annotate(Module &M, FunctionAnalysisManager &FAM, const Options &Chosen) {
  bool Changed = nameIteratorFields(M);
  for (Stage *Run : {checkFootprints, keepNamedFunctions, expandFortran})
    Changed |= Run(M, FAM, Chosen);
  return Changed;
}

struct StagePass : PassInfoMixin<StagePass> {
  /// Only is the one kind of region to make, if it is not null.
  StagePass(Stage *Run, bool Options::*Only = nullptr) : Run(Run), Only(Only) {}

  PreservedAnalyses run(Module &M, ModuleAnalysisManager &MAM) const {
    Expected<Options> Chosen = Options::fromCommandLine();
    if (!Chosen) {
      std::string Problem = toString(Chosen.takeError());
      // Once is enough.
      if (!is_contained({annotate, checkFootprints, keepNamedFunctions}, Run))
        M.getContext().emitError("heddle: " + Problem);
      return PreservedAnalyses::all();
    }
    for (bool Options::*Kind :
         {&Options::Loops, &Options::Graphs, &Options::Nests})
      *Chosen.*Kind = !Only || Kind == Only;
    if (!Run(M,
             MAM.getResult<FunctionAnalysisManagerModuleProxy>(M).getManager(),
             *Chosen))
      return PreservedAnalyses::all();
    // This analysis survives unless it is named. It would go on believing that
    // no call to the runtime can touch the module's static variables.
    return PreservedAnalyses::none().abandon<GlobalsAA>();
  }

  Stage *Run;
  bool Options::*Only;
};

/// Goes just before each of the pipeline's runs of SROA.
struct ClearLocalsPass : PassInfoMixin<ClearLocalsPass> {
  /// MemorySanitizer would take the locals to be initialized.
  static bool appliesTo(const Function &F) {
    return !F.hasFnAttribute(Attribute::SanitizeMemory);
  }
  static PreservedAnalyses run(Function &F, FunctionAnalysisManager &FAM) {
    bool Changed = false;
    if (F.size() > 1 && isa<AllocaInst>(F.front().front()) && appliesTo(F))
      for (const Loop *L : FAM.getResult<LoopAnalysis>(F))
        Changed |= clearDeclaredLocals(*L);
    return Changed ? PreservedAnalyses::allInSet<CFGAnalyses>()
                   : PreservedAnalyses::all();
  }
  static PreservedAnalyses run(Loop &L, LoopAnalysisManager &,
                               LoopStandardAnalysisResults &Results,
                               LPMUpdater &) {
    return L.isOutermost() && !Results.MSSA &&
                   appliesTo(*L.getHeader()->getParent()) &&
                   clearDeclaredLocals(L)
               ? getLoopPassPreservedAnalyses()
               : PreservedAnalyses::all();
  }
};

void addClearing(PassBuilder &Builder) {
  Builder.registerPipelineStartEPCallback(
      [](ModulePassManager &Passes, OptimizationLevel Level) {
        if (Level != OptimizationLevel::O0)
          Passes.addPass(createModuleToFunctionPassAdaptor(ClearLocalsPass()));
      });
  Builder.registerCGSCCOptimizerLateEPCallback(
      [](CGSCCPassManager &Passes, OptimizationLevel Level) {
        if (Level != OptimizationLevel::O0)
          Passes.addPass(createCGSCCToFunctionPassAdaptor(ClearLocalsPass()));
      });
  Builder.registerLoopOptimizerEndEPCallback(
      [](LoopPassManager &Passes, OptimizationLevel Level) {
        if (Level != OptimizationLevel::O0)
          Passes.addPass(ClearLocalsPass());
      });
}

bool addByName(StringRef Name, ModulePassManager &Passes,
               ArrayRef<PassBuilder::PipelineElement>) {
  const std::pair<StringRef, StagePass> Known[] = {
      {"heddle", {parallelize}},
      {"heddle-prepare", {prepare}},
      {"heddle-specialize", {specialize}},
      {"heddle-loops", {parallelize, &Options::Loops}},
      {"heddle-graphs", {parallelize, &Options::Graphs}},
      {"heddle-nests", {parallelize, &Options::Nests}},
      {"print<heddle-footprints>", {printFootprints}},
      {"print<heddle-points-to>", {printPointers}},
      {"print<heddle-plan>", {printPlans}}};
  const auto *Found =
      find_if(Known, [&](auto &Entry) { return Entry.first == Name; });
  if (Found != std::end(Known))
    Passes.addPass(StagePass(Found->second));
  return Found != std::end(Known);
}

/// The stock passes that are being held back, because they would come too early
/// for Heddle at link time. Each pipeline has its own list.
using HeldBack = std::shared_ptr<ArrayRef<StringLiteral>>;

/// Full LTO runs these in the compile step and again in the linker.
constexpr StringLiteral ObscureLoops[] = {
    "LoopDistributePass",      "LoopVectorizePass",
    "LoopLoadEliminationPass", "SLPVectorizerPass",
    "VectorCombinePass",       "LoopUnrollAndJamPass",
    "LoopUnrollPass",          "WarnMissedTransformationsPass",
    "DivRemPairsPass"};
constexpr StringLiteral DropsImports[] = {"EliminateAvailableExternallyPass"};

struct HoldBackPass : PassInfoMixin<HoldBackPass> {
  HoldBackPass(HeldBack Held, ArrayRef<StringLiteral> Names)
      : Held(std::move(Held)), Names(Names) {}
  PreservedAnalyses run(Module &, ModuleAnalysisManager &) const {
    *Held = Names;
    return PreservedAnalyses::all();
  }
  static bool isRequired() { return true; }

  HeldBack Held;
  ArrayRef<StringLiteral> Names;
};

void addParallelization(ModulePassManager &Passes, Stage *Run) {
  Passes.addPass(StagePass(Run));
  Passes.addPass(RequireAnalysisPass<GlobalsAA, Module>());
}

/// After inlining, which shows the most, and before the vectorizer, which then
/// treats the outlined loops as it does the original ones.
void addBeforeVectorizer(ModulePassManager &Passes, Phase Now,
                         const HeldBack &Held) {
  if (Now == Phase::ThinLTOPostLink) {
    Passes.addPass(StagePass(parallelizeLinked));
    Passes.addPass(HoldBackPass(Held, {}));
    Passes.addPass(EliminateAvailableExternallyPass());
    Passes.addPass(RequireAnalysisPass<GlobalsAA, Module>());
  } else if (Now == Phase::None || !Options::defersToLink()) {
    addParallelization(Passes, parallelize);
  } else if (Now == Phase::ThinLTOPreLink) {
    Passes.addPass(StagePass(deferToThinLink));
  } else if (Now == Phase::FullLTOPreLink) {
    Passes.addPass(StagePass(deferToLink));
    Passes.addPass(HoldBackPass(Held, ObscureLoops));
  }
}

/// Full LTO has no extension point between its inliner and its vectorizer, so
/// the merged module is inlined and simplified ahead of both.
void addToFullLink(ModulePassManager &Passes, PassBuilder &Builder,
                   OptimizationLevel Level) {
  Passes.addPass(StagePass(keepNamedFunctions));
  Passes.addPass(GlobalDCEPass());
  Passes.addPass(IPSCCPPass(IPSCCPOptions(/*AllowFuncSpec=*/false)));
  Passes.addPass(GlobalOptPass());
  Passes.addPass(Builder.buildInlinerPipeline(Level, Phase::FullLTOPostLink));
  Passes.addPass(GlobalOptPass());
  Passes.addPass(GlobalDCEPass());
  addParallelization(Passes, parallelizeLinked);
  // Of the passes that the compile step held back, the linker lacks this one.
  Passes.addPass(createModuleToFunctionPassAdaptor(LoopLoadEliminationPass()));
}
} // namespace

void registerPasses(PassBuilder &Builder) {
  Builder.registerPipelineParsingCallback(addByName);

  auto Held = std::make_shared<ArrayRef<StringLiteral>>();
  if (auto *Instrumentation = Builder.getPassInstrumentationCallbacks())
    Instrumentation->registerShouldRunOptionalPassCallback(
        [Held](StringRef Name, const Any &) {
          return !is_contained(*Held, Name);
        });

  Builder.registerPipelineStartEPCallback([](ModulePassManager &Passes,
                                             OptimizationLevel Level) {
    Passes.addPass(
        StagePass(Level == OptimizationLevel::O0 ? checkFootprints : annotate));
  });
  addClearing(Builder);
  Builder.registerPipelineEarlySimplificationEPCallback(
      [Held](ModulePassManager &Passes, OptimizationLevel Level, Phase Now) {
        if (Level == OptimizationLevel::O0 || Now != Phase::ThinLTOPostLink)
          return;
        Passes.addPass(StagePass(keepNamedFunctions));
        Passes.addPass(HoldBackPass(Held, DropsImports));
      });
  Builder.registerOptimizerEarlyEPCallback(
      [Held](ModulePassManager &Passes, OptimizationLevel Level, Phase Now) {
        if (Level != OptimizationLevel::O0)
          addBeforeVectorizer(Passes, Now, Held);
      });
  Builder.registerOptimizerLastEPCallback(
      [Held](ModulePassManager &Passes, OptimizationLevel, Phase Now) {
        if (Now == Phase::FullLTOPreLink)
          Passes.addPass(HoldBackPass(Held, {}));
      });
  Builder.registerFullLinkTimeOptimizationEarlyEPCallback(
      [&Builder](ModulePassManager &Passes, OptimizationLevel Level) {
        if (Level != OptimizationLevel::O0)
          addToFullLink(Passes, Builder, Level);
      });
}

} // namespace heddle
