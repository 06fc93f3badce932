// Finds the loops that are serial only in part, among those that were refused.
#include "Stager.h"
#include "heddle/LLVM/Planning/Planner.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace heddle {

namespace {
constexpr size_t MaxInstructions = 2500, MaxAccesses = 600;
constexpr unsigned MaxRounds = 5;
/// With fewer iterations, the loops inside are the better choice.
constexpr int64_t FewestIterations = 4;

/// Memory from alloca() would die with the stage.
bool outlivesIteration(const Instruction &I, const Scope &Where) {
  auto IsSave = [](const Instruction *V) {
    return match(V, m_Intrinsic<Intrinsic::stacksave>());
  };
  if (IsSave(&I))
    return any_of(I.users(), [&](const User *U) { return !Where.contains(U); });
  return isa<AllocaInst>(I) &&
         none_of(Where.code(), [&](const Instruction *Save) {
           return IsSave(Save) && Where.View.DT.dominates(Save, &I);
         });
}

/// Claims on the nodes of a list hardly ever meet. Others may all the time.
bool mayStall(const StagePlan &Stages) {
  return !Stages.Claims.empty() &&
         none_of(make_second_range(Stages.ClaimInputs),
                 [](const PHINode *Phi) { return Phi; });
}

/// A graph that is found at run time pays for each call, where a pipeline pays
/// for a batch. But only the graph can work around true dependences.
bool beatsFlow(const StagePlan &Stages) {
  return Stages.Share > 0.8 && !mayStall(Stages);
}

/// Whether a task of the graph that is about as long as any would lie in a
/// serial stage.
bool serializesTask(const PipelineRegion &R, const GraphRegion &G) {
  double Serial = 0, Longest = 0;
  for (auto [Code, Planned] : zip(G.Tasks, G.Graph->tasks())) {
    Longest = std::max(Longest, Planned.Cost);
    if (all_of(Code.Items, [&](unsigned Index) {
          const Instruction *First = G.Items[Index].First;
          return R.TheLoop->contains(First) &&
                 R.Stages->ownerOf(First) == Ahead;
        }))
      Serial = std::max(Serial, Planned.Cost);
  }
  return Serial > Longest / 2;
}

class PipelinePlanner {
public:
  PipelinePlanner(Planner &Module, unsigned For, FunctionPlan &Plan)
      : Module(Module), For(For), Plan(Plan),
        View(Module.Callees.view(*Plan.F)), Serial(*Module.Serial) {}

  void visit(Loop &L);

private:
  bool mayQualify(const Scope &Where, const SerialPointers &Pointers);
  bool serializesRegions(const LoopSteps &Loop, const StagePlan &Stages) const;
  std::optional<Refusal> judge(Loop &L, std::optional<PipelineRegion> &Result);

  Planner &Module;
  unsigned For;
  FunctionPlan &Plan;
  const FunctionView &View;
  SerialCallees &Serial;
};

/// What fails here, the loop's own remark has explained.
bool PipelinePlanner::mayQualify(const Scope &Where,
                                 const SerialPointers &Pointers) {
  const Loop &L = *Where.loop();
  if (Where.code().size() > MaxInstructions || !L.isLoopSimplifyForm() ||
      L.hasNoExitBlocks() || Module.Chores.covers(L) ||
      (View.F.hasPersonalityFn() &&
       View.F.getPersonalityFn()->getName() != CxxPersonality))
    return false;
  double Cycles =
      all_of(L, [&](Loop *Inner) { return Module.Chores.covers(*Inner); })
          ? 0
          : LeastCycles;
  for (Instruction *I : Where.code()) {
    if (Serial.obstacle(*I, Pointers) || outlivesIteration(*I, Where) ||
        isa<CallBrInst>(I) || I->getType()->isScalableTy())
      return false;
    if (Module.Chores.covers(*I))
      continue;
    auto *Call = dyn_cast<CallBase>(I);
    Cycles += Call && !serialCall(*Call) ? LeastCycles
              : I->isIntDivRem()         ? 10
                                         : 0.5;
  }
  return Cycles >= LeastSearchCycles;
}

/// The loops inside a stage have no regions of their own.
bool PipelinePlanner::serializesRegions(const LoopSteps &Loop,
                                        const StagePlan &Stages) const {
  double Lost = 0, Shared = 0;
  for (auto [I, Does, Owner] : zip(Stages.Code, Loop.Steps, Stages.Owners)) {
    const llvm::Loop *L = View.LI.getLoopFor(I->getParent());
    while (L != Loop.Where.loop() && !Plan.regionFor(*L))
      L = L->getParentLoop();
    if (Owner == Middle)
      Shared += Does.Cycles;
    else if (L != Loop.Where.loop())
      Lost += Does.Cycles;
  }
  return Lost > Shared / 2;
}

std::optional<Refusal>
PipelinePlanner::judge(Loop &L, std::optional<PipelineRegion> &Result) {
  Scope Where(View, L);
  SerialPointers Pointers(Where);
  if (!mayQualify(Where, Pointers))
    return std::nullopt;
  Where.includeFailureTails();
  ExprContext &Context = Module.Callees.context();
  IterationFlow Flow(Where);
  LoadSet Opaque;
  for (unsigned Round = 0; Round < MaxRounds; ++Round) {
    Translator Values(Context, Where, Opaque);
    Dependences Tests(Context, Where, Values, Module.Pointers, For);
    Expr Count = Values.lastIteration(L) + 1;
    if (Count.range().Hi < FewestIterations)
      return std::nullopt;
    StepReader Reader(Where, Pointers, Values, Serial, Opaque);
    LoopSteps Loop{Where, Flow, Pointers, Values, Tests, Module.Callees};
    size_t Accesses = 0;
    double Cycles = 0;
    for (Instruction *I : Where.code()) {
      const Step &Does = Loop.Steps.emplace_back(Reader.read(*I));
      if (Does.Refused)
        return Does.Refused;
      Accesses += Does.Shared.size() + Does.Private.size();
      const auto *Call = dyn_cast<CallBase>(I);
      Cycles += Call && serialCall(*Call) ? 0 : Does.Cycles;
    }
    if (Accesses > MaxAccesses || Cycles < LeastSearchCycles)
      return std::nullopt;
    Relations Known(Loop);
    if (!Known.Unstable.empty()) {
      Opaque.insert_range(Known.Unstable);
      continue;
    }
    Stager Stages(Loop, Known, Reader, Module.Chosen);
    std::optional<Refusal> Why = Stages.run(Result);
    Plan.AliasDoubts += Stages.WantsCallers;
    if (Why)
      return Why;
    Result->Place = L.getStartLoc();
    Result->TheLoop = &L;
    Result->Work =
        footprintOf(Where.code(), Where, Values, Module.Callees, Opaque).Takes;
    Result->Stages->Iterations = Count.isInvariant() ? Count : Expr();
    Result->Stages->HasInner =
        Module.divisibleCycles(Where.code(), Plan) > Cycles / 2;
    if ((Result->Stages->HasInner &&
         (Result->FixedShape || mayStall(*Result->Stages))) ||
        serializesRegions(Loop, *Result->Stages))
      Result.reset();
    break;
  }
  return std::nullopt;
}

void PipelinePlanner::visit(Loop &L) {
  auto IsFlow = [&](const FlowRegion &R) { return R.Bodies[0].TheLoop == &L; };
  auto IsRefusal = [&](const Declined &D) {
    return D.What == "loop" && D.Block == L.getHeader();
  };
  bool HasFlow = any_of(Plan.Flows, IsFlow);
  std::optional<PipelineRegion> Result;
  std::optional<Refusal> Why;
  if (HasFlow || (!Plan.regionFor(L) && any_of(Plan.Refusals, IsRefusal)))
    Why = judge(L, Result);
  if (Plan.regionFor(L) && !(Result && beatsFlow(*Result->Stages)))
    return;
  // These are what a pipeline is for, so they no longer say what is wrong.
  constexpr StringRef Lifted[] = {"Output", "HiddenState", "UnknownCall",
                                  "TripCount", "EarlyExit"};
  for (Declined &D : make_filter_range(Plan.Refusals, IsRefusal))
    if (Why && is_contained(Lifted, D.Why.Kind)) {
      D.Why.Reason += ", and it makes no pipeline: " + Why->Reason;
      D.Why.Advice = Why->Advice.empty() ? D.Why.Advice : Why->Advice;
    }
  if (Result) {
    erase_if(Plan.Refusals, IsRefusal);
    erase_if(Plan.Flows, IsFlow);
  }
  // The loops inside are a second chance if this one's buffers grow too large.
  bool MayFail = !Result || any_of(Result->Stages->TapeBytes, [](Expr Bytes) {
    return !Bytes.asConstant();
  });
  if (Result)
    Plan.Pipelines.push_back(std::move(*Result));
  for (Loop *Inner : L)
    if (MayFail)
      visit(*Inner);
}
} // namespace

void planPipelines(Planner &Module, unsigned For, FunctionPlan &Plan) {
  if (!Module.Serial)
    Module.Serial = std::make_shared<SerialCallees>(Module.Callees);
  PipelinePlanner Loops(Module, For, Plan);
  const FunctionView &View = Module.Callees.view(*Plan.F);
  for (BasicBlock *BB : View.Blocks)
    if (View.LI.isLoopHeader(BB) && View.LI.getLoopDepth(BB) == 1)
      Loops.visit(*View.LI.getLoopFor(BB));
}

void preferGraphs(FunctionPlan &Plan) {
  erase_if(Plan.Pipelines, [&](const PipelineRegion &R) {
    if (none_of(Plan.Graphs, [&](auto &G) { return serializesTask(R, G); }))
      return false;
    Plan.Refusals.push_back(
        {R.Place,
         R.TheLoop->getHeader(),
         "loop",
         {"Dependence", "each iteration needs much of the one before, so the "
                        "calls within it overlap instead"}});
    return true;
  });
}

} // namespace heddle
