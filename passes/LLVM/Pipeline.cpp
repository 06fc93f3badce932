#include "heddle/LLVM/Pipeline.h"
#include "heddle/LLVM/Emission/Emit.h"
#include "heddle/LLVM/Normalize.h"
#include "heddle/LLVM/Planning/Dump.h"
#include "heddle/LLVM/Planning/Places.h"
#include "heddle/LLVM/Planning/Report.h"
#include "heddle/LLVM/Specialize.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/TimeProfiler.h"
#include "llvm/Transforms/Utils/LCSSA.h"
#include "llvm/Transforms/Utils/LoopSimplify.h"

using namespace llvm;

namespace heddle {

namespace {
constexpr unsigned MaxClosedCases = 6;

/// Where the runtime runs. A GPU's half of an offloading build is left alone.
bool isSupportedTarget(const Module &M) {
  const Triple &Target = M.getTargetTriple();
  return Target.empty() || (Target.isOSLinux() && !Target.isAndroid() &&
                            M.getDataLayout().getPointerSize() == 8 &&
                            (Target.getArch() == Triple::x86_64 ||
                             Target.getArch() == Triple::aarch64));
}

/// Drops the regions that there is no room for or that the user is bisecting
/// away, and gives the others their numbers, keys and measured speeds.
void finishRegions(Planner &Module) {
  limitGrowth(Module);
  unsigned Number = 0;
  auto Select = [&](auto &Regions) {
    for (Region &R : Regions)
      R.Number = ++Number;
    erase_if(Regions, [&](const Region &R) {
      return R.Number < Module.Chosen.FirstRegion ||
             R.Number > Module.Chosen.LastRegion;
    });
  };
  for (auto &[_, Plan] : Module.Plans) {
    FunctionPlan::forEachList(Plan, Select);
    identifyRegions(Plan);
    if (Module.Chosen.Measured)
      startAtMeasuredSpeeds(Plan, *Module.Chosen.Measured);
    if (Module.Chosen.LastRegion < Module.Chosen.FirstRegion)
      Plan.Holds.clear();
  }
}

/// The regions of an imported function are its own file's business. All that
/// matters here is that a call to it may enter the runtime.
void leaveImports(Planner &Module) {
  for (auto &[F, Plan] : Module.Plans) {
    if (!isImported(*F))
      continue;
    FunctionPlan Empty;
    Empty.F = Plan.F;
    Empty.EntersRegions = Plan.EntersRegions;
    Plan = std::move(Empty);
  }
}

/// A switch over all the values of an enum has a default that cannot be
/// reached, but looks like a way out of the loop. A long one keeps it, for its
/// jump table.
bool closeSwitches(Function &F, const LoopInfo &LI) {
  bool Changed = false;
  for (BasicBlock &BB : F) {
    auto *Switch = dyn_cast<SwitchInst>(BB.getTerminator());
    if (!Switch || !LI.getLoopFor(&BB) || !Switch->defaultDestUnreachable() ||
        Switch->getNumCases() == 0 || Switch->getNumCases() > MaxClosedCases)
      continue;
    Switch->getDefaultDest()->removePredecessor(&BB);
    Switch->setDefaultDest(Switch->case_begin()->getCaseSuccessor());
    SwitchInstProfUpdateWrapper(*Switch).removeCase(Switch->case_begin());
    Changed = true;
  }
  return Changed;
}

Options withProfile(Module &M, Options Chosen) {
  if (Error Failure = Chosen.loadProfile())
    M.getContext().emitError("heddle: -heddle-profile: " +
                             toString(std::move(Failure)));
  return Chosen;
}

std::unique_ptr<Planner> plan(Module &M, FunctionAnalysisManager &FAM,
                              const Options &Chosen) {
  TimeTraceScope Timed("HeddlePlan");
  prepare(M, FAM, Chosen);
  auto Planned = std::make_unique<Planner>(M, FAM, Chosen);
  Planned->planModule();
  return Planned;
}
} // namespace

bool keepNamedFunctions(Module &M, FunctionAnalysisManager &,
                        const Options &Chosen) {
  bool Changed = false;
  for (Function &F : M)
    if (!F.isDeclaration() && !F.hasFnAttribute(Attribute::AlwaysInline) &&
        Chosen.names(F)) {
      F.addFnAttr(Attribute::NoInline);
      Changed = true;
    }
  return Changed;
}

bool prepare(Module &M, FunctionAnalysisManager &FAM, const Options &) {
  bool Changed = false;
  for (Function &F : M) {
    if (F.size() < 2 || F.hasOptNone() ||
        FAM.getResult<LoopAnalysis>(F).empty())
      continue;
    if (closeSwitches(F, FAM.getResult<LoopAnalysis>(F))) {
      FAM.invalidate(F, PreservedAnalyses::none());
      Changed = true;
    }
    auto Run = [&](auto Pass) {
      PreservedAnalyses Kept = Pass.run(F, FAM);
      Changed |= !Kept.areAllPreserved();
      FAM.invalidate(F, Kept);
    };
    Run(LoopSimplifyPass());
    Run(LCSSAPass());
  }
  return Changed;
}

bool specialize(Module &M, FunctionAnalysisManager &FAM,
                const Options &Chosen) {
  specializeForCallers(*plan(M, FAM, Chosen));
  return true;
}

bool parallelize(Module &M, FunctionAnalysisManager &FAM,
                 const Options &Given) {
  if (!isSupportedTarget(M))
    return false;
  Options Chosen = withProfile(M, Given);
  Normalized Shown(M, FAM, Chosen);
  // A first plan shows which functions would gain from knowing their callers.
  std::unique_ptr<Planner> Planned = plan(M, FAM, Chosen);
  if (specializeForCallers(*Planned))
    Planned = plan(M, FAM, Chosen);
  leaveImports(*Planned);
  finishRegions(*Planned);

  // Plans point into their callees, so nothing changes until all are reported.
  for (auto &[_, Plan] : Planned->Plans)
    emitRemarks(Plan);
  if (!Chosen.DumpFolder.empty())
    if (Error Failure = dumpPlans(M, *Planned, Chosen.DumpFolder))
      M.getContext().emitError("heddle: cannot dump the plans: " +
                               toString(std::move(Failure)));
  TimeTraceScope Timed("HeddleEmit");
  emit(*Planned);
  return true;
}

bool printFootprints(Module &M, FunctionAnalysisManager &FAM,
                     const Options &Chosen) {
  Normalized Shown(M, FAM, Chosen);
  prepare(M, FAM, Chosen);
  Summaries Known(M, FAM);
  for (Function &F : M)
    if (!F.isDeclaration())
      errs() << "Footprint of " << F.getName() << ":\n" << Known.of(F);
  return true;
}

bool printPointers(Module &M, FunctionAnalysisManager &, const Options &) {
  PointsTo Pointers(M);
  for (Function &F : M)
    for (auto [For, Who] :
         {std::pair(Inside, "the module"), std::pair(Outside, "outsiders")}) {
      if (!(Pointers.callersOf(F) & For))
        continue;
      errs() << "Pointers of " << F.getName() << ", called by " << Who << ":\n";
      for (Argument &A : F.args()) {
        if (Pointers.isStartOfAllocation(&A, For))
          errs() << "  argument " << A.getArgNo() + 1
                 << " starts an allocation\n";
        for (Argument &B : drop_begin(F.args(), A.getArgNo() + 1))
          if (Pointers.areDistinct(&A, &B, For))
            errs() << "  arguments " << A.getArgNo() + 1 << " and "
                   << B.getArgNo() + 1 << " are distinct\n";
      }
    }
  return false;
}

bool printPlans(Module &M, FunctionAnalysisManager &FAM, const Options &Given) {
  Options Chosen = withProfile(M, Given);
  Normalized Shown(M, FAM, Chosen);
  std::unique_ptr<Planner> Planned = plan(M, FAM, Chosen);
  finishRegions(*Planned);
  for (auto &[_, Plan] : Planned->Plans)
    printPlan(errs(), Plan);
  return true;
}

} // namespace heddle
