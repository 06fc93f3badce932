#include "heddle/LLVM/Passes.h"
#include "heddle/LLVM/Pipeline.h"
#include "llvm/Analysis/GlobalsModRef.h"
#include "llvm/IR/Module.h"
#include "llvm/Passes/PassBuilder.h"

using namespace llvm;

namespace heddle {

namespace {
struct StagePass : PassInfoMixin<StagePass> {
  StagePass(Stage *Run, bool Loops = true, bool Graphs = true)
      : Run(Run), Loops(Loops), Graphs(Graphs) {}

  PreservedAnalyses run(Module &M, ModuleAnalysisManager &MAM) const {
    Expected<Options> Chosen = Options::fromCommandLine();
    if (!Chosen) {
      std::string Problem = toString(Chosen.takeError());
      if (Run != keepNamedFunctions) // Once is enough.
        M.getContext().emitError("heddle: " + Problem);
      return PreservedAnalyses::all();
    }
    Chosen->Loops = Loops;
    Chosen->Graphs = Graphs;
    if (!Run(M,
             MAM.getResult<FunctionAnalysisManagerModuleProxy>(M).getManager(),
             *Chosen))
      return PreservedAnalyses::all();
    // This analysis survives unless it is named. It would go on believing that
    // no call to the runtime can touch the module's static variables.
    return PreservedAnalyses::none().abandon<GlobalsAA>();
  }

  Stage *Run;
  bool Loops, Graphs;
};

bool addByName(StringRef Name, ModulePassManager &Passes,
               ArrayRef<PassBuilder::PipelineElement>) {
  const std::pair<StringRef, StagePass> Known[] = {
      {"heddle", {parallelize}},
      {"heddle-prepare", {prepare}},
      {"heddle-specialize", {specialize}},
      {"heddle-loops", {parallelize, true, false}},
      {"heddle-graphs", {parallelize, false, true}},
      {"print<heddle-footprints>", {printFootprints}},
      {"print<heddle-points-to>", {printPointers}},
      {"print<heddle-plan>", {printPlans}}};
  const auto *Found =
      find_if(Known, [&](auto &Entry) { return Entry.first == Name; });
  if (Found != std::end(Known))
    Passes.addPass(StagePass(Found->second));
  return Found != std::end(Known);
}
} // namespace

void registerPasses(PassBuilder &Builder) {
  Builder.registerPipelineParsingCallback(addByName);
  Builder.registerPipelineStartEPCallback(
      [](ModulePassManager &Passes, OptimizationLevel Level) {
        if (Level != OptimizationLevel::O0)
          Passes.addPass(StagePass(keepNamedFunctions));
      });
  // After inlining, which shows the most, and before the vectorizer, which then
  // treats the outlined loops as it does the original ones.
  Builder.registerOptimizerEarlyEPCallback([](ModulePassManager &Passes,
                                              OptimizationLevel Level,
                                              ThinOrFullLTOPhase Phase) {
    if (Level == OptimizationLevel::O0 ||
        Phase == ThinOrFullLTOPhase::ThinLTOPostLink)
      return;
    Passes.addPass(StagePass(parallelize));
    Passes.addPass(RequireAnalysisPass<GlobalsAA, Module>());
  });
}

} // namespace heddle
