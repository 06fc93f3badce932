#include "heddle/LLVM/Planning/Planner.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Support/TimeProfiler.h"

using namespace llvm;

namespace heddle {

namespace {
constexpr size_t MaxInstructions = 30000;

std::optional<Refusal> reasonToLeave(Function &F, Planner &Module) {
  if (F.getInstructionCount() > MaxInstructions ||
      Module.Callees.view(F).Irreducible)
    return Refusal{
        "Budget",
        "it is too large to analyse, or has a loop with several entries"};
  if (!Module.Chosen.Force && neverRan(F) && !Module.Callees.view(F).LI.empty())
    return Refusal{"Cold", "it never ran while the profile was taken",
                   "train with an input that reaches it"};
  return std::nullopt;
}
} // namespace

bool isEligible(const Function &F, const Options &Chosen) {
  constexpr Attribute::AttrKind Excluded[] = {Attribute::OptimizeNone,
                                              Attribute::MinSize,
                                              Attribute::Naked,
                                              Attribute::StrictFP,
                                              Attribute::PresplitCoroutine,
                                              Attribute::SanitizeMemory,
                                              Attribute::SanitizeHWAddress};
  // The optimizer also calls cold whatever always prints to stderr, even main.
  bool MarkedCold = F.hasFnAttribute(Attribute::Cold) && F.hasOptSize();
  return !F.isDeclarationForLinker() && !F.hasGC() && !MarkedCold &&
         !F.hasFnAttribute(AlreadyDone) &&
         none_of(Excluded, [&](auto Kind) { return F.hasFnAttribute(Kind); }) &&
         !F.callsFunctionThatReturnsTwice() && Chosen.selects(F);
}

bool isImported(const Function &F) {
  return F.hasFnAttribute(Imported) && !F.hasLocalLinkage();
}

const FunctionPlan *Planner::planOfCallee(const Instruction &I) const {
  const auto *Call = dyn_cast<CallBase>(&I);
  const auto *Known = Call ? Plans.find(knownCallee(*Call)) : Plans.end();
  return Known == Plans.end() ? nullptr : &Known->second;
}

double Planner::divisibleCycles(ArrayRef<Instruction *> Code,
                                const FunctionPlan &Plan) {
  const LoopInfo &LI = Callees.view(*Plan.F).LI;
  unsigned Depth = LI.getLoopDepth(Code.front()->getParent());
  double Cycles = 0;
  const Loop *Counted = nullptr;
  for (Instruction *I : Code) {
    if (Counted && Counted->contains(I))
      continue;
    const Loop *L = LI.getLoopFor(I->getParent());
    double Own = 0;
    const Region *Parallel =
        I->isTerminator() && L && L->getHeader() == I->getParent()
            ? Plan.regionFor(*L)
            : nullptr;
    if (Parallel && L->getLoopDepth() > Depth) {
      Counted = L;
      L = L->getParentLoop();
      Own = Parallel->Work.typical();
    } else if (const FunctionPlan *Callee = planOfCallee(*I);
               Callee && Callee->DivisibleShare > 0) {
      Own = Callee->DivisibleShare * Callees.of(*Callee->F).Takes.typical();
    }
    for (; L && L->getLoopDepth() > Depth; L = L->getParentLoop())
      Own *= AssumedTrips;
    Cycles += Own;
  }
  return Cycles;
}

FunctionPlan Planner::plan(Function &F, unsigned For) {
  FunctionPlan Plan;
  Plan.F = &F;
  bool HasWork =
      F.size() > 1 || count_if(instructions(F), [](Instruction &I) {
                        return isa<CallBase>(I) && !isa<IntrinsicInst>(I);
                      }) > 1;
  bool IsCandidate = HasWork && isEligible(F, Chosen);
  std::optional<Refusal> Why =
      IsCandidate ? reasonToLeave(F, *this) : std::nullopt;
  bool IsLeft = Why.has_value();
  if (IsLeft) {
    Plan.Refusals.push_back({F.getEntryBlock().getTerminator()->getDebugLoc(),
                             &F.getEntryBlock(), "function", std::move(*Why)});
  } else if (IsCandidate) {
    auto Run = [&](bool Wanted, StringRef Name, auto Step) {
      TimeTraceScope Timed(Name, F.getName());
      if (Wanted)
        Step(*this, For, Plan);
    };
    Run(Chosen.Loops, "HeddleLoops", planLoops);
    Run(Chosen.Nests && Chosen.Tiles != TileChoice::Never, "HeddleNests",
        planNests);
    Run(Chosen.Graphs, "HeddleNestFlows", planNestFlows);
    Run(Chosen.Loops, "HeddlePipelines", planPipelines);
    Run(Chosen.Graphs, "HeddleGraphs", planGraphs);
    settleNests(Plan);
    preferGraphs(Plan);
    Run(Chosen.Graphs, "HeddleRecursion", planRecursion);
  }
  Plan.EntersRegions =
      Plan.hasRegions() || any_of(instructions(F), [&](Instruction &I) {
        const FunctionPlan *Callee = planOfCallee(I);
        return Callee && Callee->EntersRegions;
      });
  if (Chosen.Loops && isEligible(F, Chosen) &&
      (!Plan.Loops.empty() || !Plan.Holds.empty()))
    planBulks(*this, Plan);
  if (any_of(Plan.Flows, [](const FlowRegion &R) { return R.isRecursive(); }))
    Plan.DivisibleShare = 1;
  else if (Plan.EntersRegions && !IsLeft && !F.use_empty() &&
           !Callees.of(F).Does.Barrier)
    Plan.DivisibleShare =
        std::min(1.0, divisibleCycles(Scope(Callees.view(F)).code(), Plan) /
                          std::max(1.0, Callees.of(F).Takes.typical()));
  return Plan;
}

void Planner::planModule() {
  for (Function *F : Callees.bottomUp()) {
    FunctionPlan Plan = plan(*F, Pointers.callersOf(*F));
    Plans[F] = std::move(Plan);
  }
}

} // namespace heddle
