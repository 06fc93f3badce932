// Finds the outermost loops whose iterations can be shared out.
#include "heddle/LLVM/Analysis/Barriers.h"
#include "heddle/LLVM/Analysis/CostModel.h"
#include "heddle/LLVM/Analysis/Ranges.h"
#include "heddle/LLVM/Planning/Places.h"
#include "heddle/Profile/Profile.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/PostDominators.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace heddle {

namespace {
constexpr unsigned MaxRounds = 6;
/// The serial part of a loop is mostly waiting on its own latency, which the
/// cost model does not see.
constexpr double MaxReplayShare = 1.0 / 6;
constexpr double InspectableCycles = 80;
/// An iteration must take this long for its term to be worth adding apart.
constexpr double OrderedTermCycles = 32;
/// With this many iterations, a loop fills any machine by itself.
constexpr int64_t ManyIterations = 48;

struct Verdict {
  std::optional<LoopRegion> Parallel = {};
  /// Neither this nor Parallel: there is too little work to speak of.
  std::optional<Refusal> Refused = {};
  bool DisturbsTeam = true;
  bool WantsCallers = false;
};

/// Memory from alloca() lasts until the function returns, unlike a
/// variable-length array, and so would die with its block.
const Instruction *lastingAlloca(const Scope &Where) {
  SmallVector<const Instruction *, 2> Saves;
  for (const Instruction *I : Where.code()) {
    if (const auto *Call = dyn_cast<IntrinsicInst>(I);
        Call && Call->getIntrinsicID() == Intrinsic::stacksave)
      Saves.push_back(I);
    if (isa<AllocaInst>(I) && none_of(Saves, [&](const Instruction *Save) {
          return Where.View.DT.dominates(Save, I) &&
                 any_of(Save->users(), [&](const User *Restore) {
                   return Where.View.PDT.dominates(cast<Instruction>(Restore),
                                                   I) &&
                          Where.contains(Restore);
                 });
        }))
      return I;
  }
  return nullptr;
}

std::optional<Refusal> checkShape(const Scope &Where, const Effects &Does) {
  const Loop &L = *Where.loop();
  if (const Instruction *Grows = lastingAlloca(Where))
    return Refusal{"Unsupported", "it calls alloca" + placeOf(*Grows)};
  if (Does.Barrier)
    return Does.Barrier;
  if (Does.Prints)
    return Refusal{"Output", "it prints" + placeOf(*Does.Prints),
                   "store the results, and print them in a second loop"};
  if (!L.isLoopSimplifyForm() || L.hasNoExitBlocks())
    return Refusal{"Shape", "it has no plain way in and out"};
  SmallVector<BasicBlock *, 4> Exiting = Where.usualExiting(L);
  if (Exiting.empty())
    return Refusal{"EarlyExit", "it ends only by failing"};
  for (BasicBlock *BB : Exiting)
    if (BB != L.getLoopLatch() || !isa<BranchInst>(BB->getTerminator()))
      return Refusal{"EarlyExit",
                     "it may leave early" + placeOf(*BB->getTerminator()),
                     "note the outcome and let the loop finish"};
  return std::nullopt;
}

/// Whether a failure path needs a total or a best value, of which a block knows
/// only its own part.
bool needsRunningValues(const FailurePlan &Failing,
                        const CarriedValues &Carried) {
  auto IsUsed = [&](const Web &Members) {
    return any_of(Members, [&](Instruction *Member) {
      return any_of(Member->users(), [&](User *U) {
        return Failing.Targets.contains(cast<Instruction>(U)->getParent());
      });
    });
  };
  return any_of(Carried.Reductions,
                [&](const Reduction &R) { return IsUsed(R.Members); }) ||
         any_of(Carried.Selections,
                [&](const Selection &S) { return any_of(S.Members, IsUsed); });
}

/// Whether every iteration steps through an array that is too small for the
/// loop ever to be worth a test of its length.
bool fillsSmallArray(const Scope &Where, const Footprint &Print,
                     const Atom *Counter, double Each, Dependences &Tests) {
  const Loop &L = *Where.loop();
  if (!L.isInnermost() || any_of(Where.code(), [](const Instruction *I) {
        return isa<CallBase>(I) && !I->isLifetimeStartOrEnd() &&
               !isa<MinMaxIntrinsic>(I);
      }))
    return false;
  return any_of(Print.Accesses, [&](const Access &A) {
    int64_t Stride = A.Address.split(Counter).first.asConstant().value_or(0);
    if (Stride <= 0 ||
        !Where.View.DT.dominates(A.Site, L.getLoopLatch()->getTerminator()))
      return false;
    Hull Whole = Tests.wholeObject(A);
    std::optional<int64_t> Bytes = (Whole.End - Whole.Begin).asConstant();
    return Bytes && double(*Bytes) / double(Stride) * Each < WorthwhileCycles;
  });
}

class LoopPlanner {
public:
  LoopPlanner(Planner &Module, unsigned For, FunctionPlan &Plan)
      : Module(Module), Chosen(Module.Chosen), For(For), Plan(Plan),
        View(Module.Callees.view(*Plan.F)) {}

  void run() {
    for (BasicBlock *BB : View.Blocks)
      if (View.LI.isLoopHeader(BB) && View.LI.getLoopDepth(BB) == 1 &&
          !View.Failures.isCold(BB))
        visit(*View.LI.getLoopFor(BB), /*Held=*/false, /*Spare=*/false);
  }

private:
  void visit(Loop &L, bool Held, bool Spare);
  Verdict judge(Loop &L);
  /// Adds to Opaque if another round is needed.
  Verdict attempt(const Scope &Where, Loop &L, LoadSet &Opaque);
  bool callsItself(const Scope &Where) const;
  bool fellShort(const LoopRegion &R) const;

  Planner &Module;
  const Options &Chosen;
  unsigned For;
  FunctionPlan &Plan;
  const FunctionView &View;
};

bool LoopPlanner::callsItself(const Scope &Where) const {
  return any_of(Where.code(), [&](const Instruction *I) {
    return Module.Callees.isRecursiveCall(*I);
  });
}

Verdict LoopPlanner::attempt(const Scope &Where, Loop &L, LoadSet &Opaque) {
  ExprContext &Context = Module.Callees.context();
  Translator Values(Context, Where, Opaque);
  Footprint Print =
      footprintOf(Where.code(), Where, Values, Module.Callees, Opaque);
  Verdict Result{{}, checkShape(Where, Print.Does), Print.Does.DisturbsTeam};
  if (!Chosen.Force && Print.Takes.Ceiling < WorthwhileCycles)
    return {.DisturbsTeam = Result.DisturbsTeam};
  if (Result.Refused)
    return Result;
  auto Refuse = [&](Refusal Why) {
    Result.Refused = std::move(Why);
    return Result;
  };
  if (callsItself(Where))
    return Refuse({"Recursion", "it calls the function that it is in"});

  Expr Last = Values.lastIteration(L);
  LoadSet Steering = Values.takeSteering();
  if (!Values.exactLastIteration(L).isInvariant())
    return Refuse(
        {"TripCount", "its number of iterations is not known when it starts",
         "loop over an index with a bound that the loop does not change"});
  Dependences Tests(Context, Where, Values, Module.Pointers, For);
  double Each = Print.Takes.typical() / std::max(1.0, Cost{Last + 1}.typical());
  if (!Chosen.Force &&
      fillsSmallArray(Where, Print, Values.counter(L), Each, Tests))
    return {.DisturbsTeam = Result.DisturbsTeam};
  std::vector<SunkStores> Sunk = findSunkStores(Where, Print, Tests);
  bool Loose =
      any_of(Where.code(), [](auto *I) { return hasLooseRounding(*I); });
  bool MayKeepOrder = !Loose && (Chosen.Force || Each >= OrderedTermCycles);
  CarriedValues Carried =
      findCarriedValues(Where, Values, Sunk,
                        Chosen.Reassociate ? FloatOrder::Free
                        : MayKeepOrder     ? FloatOrder::Kept
                                           : FloatOrder::Serial);
  if (Carried.Refused)
    return Refuse(*Carried.Refused);
  const Replay &Ahead = Carried.Replayed;
  if (!Ahead.Phis.empty() && !Ahead.Memory &&
      footprintOf(Ahead.Slice, Where, Values, Module.Callees, Opaque)
              .Takes.typical() >
          (Chosen.Force ? 0.5 : MaxReplayShare) * Print.Takes.typical())
    return Refuse(explainCarried(*Ahead.Phis[0], Where, Sunk));

  Steering.insert_range(Carried.Steering);

  Module.Callees.ranges().bound(Print, Where, Values, Opaque);
  LoopMemory Memory = checkLoopMemory(
      {Where, Print, Values.counter(L), Last, Steering, Sunk,
       Chosen.Force || Print.Takes.Guessed
           ? 0
           : int64_t(WorthwhileCycles / std::max(Each, 1.0)),
       Chosen.Force || Each >= InspectableCycles || Print.Takes.Guessed},
      Tests, Module.Callees);
  Result.WantsCallers = Memory.WantsCallers;
  if (!Memory.Guard) {
    // The replayed slice needs the loads themselves, not just their values.
    for (const Instruction *Load : Memory.Unstable)
      if (Opaque.contains(Load) && !Ahead.Phis.empty())
        return Refuse(explainCarried(*Ahead.Phis[0], Where, Sunk));
    Opaque.insert_range(Memory.Unstable);
    return Refuse(Memory.Refused.value_or(
        Refusal{"Budget", "its addresses depend on what it writes"}));
  }

  FailurePlan Failing = findFailures(Where, Print.Does, Module, For);
  if (Failing && (needsRunningValues(Failing, Carried) ||
                  !planUndo(Failing, Where, Print, Tests, Module))) {
    Result.WantsCallers |= bool(Failing.Does.Fails & Unforeseen);
    return Refuse(Failing.Does.failure().value_or(
        Refusal{"EarlyExit", "it may leave early"}));
  }

  LoopRegion &R = Result.Parallel.emplace();
  R.Place = L.getStartLoc();
  R.Guard = Memory.Guard;
  R.Work = Print.Takes;

  R.FixedShape =
      Loose || any_of(Carried.Reductions, [](const Reduction &Sum) {
        return Sum.Ordered.empty() && (Sum.Opcode == Instruction::FAdd ||
                                       Sum.Opcode == Instruction::FMul);
      });
  R.Aliases = std::move(Memory.Aliases);
  R.TheLoop = &L;
  R.Iterations = Last + 1;
  R.Carried = std::move(Carried);
  R.Buffers = std::move(Memory.Buffers);
  R.Sunk = std::move(Sunk);
  R.Locals = Where.confinedLocals(Scope::Small);
  for (Instruction *Local : Where.confinedLocals(Scope::Large))
    R.Buffers.push_back(asScratch(cast<AllocaInst>(*Local), Values));
  R.StackBytes = SaturatingAdd(Print.Does.StackBytes, frameBytes(R.Locals));
  R.Doubtful = Memory.Doubtful;
  erase_if(R.Locals, [&](Instruction *I) { return Failing.Kept.contains(I); });
  R.Failing = std::move(Failing);
  return Result;
}

Verdict LoopPlanner::judge(Loop &L) {
  if (Module.Chores.covers(L))
    return {
        .Refused =
            Refusal{
                "Upkeep",
                "it only moves, fills or frees the elements of a container"},
        .DisturbsTeam = false};
  Scope Where(View, L);
  Where.includeFailureTails();
  LoadSet Opaque;
  std::optional<Refusal> Earlier;
  for (unsigned Round = 1;; ++Round) {
    size_t Before = Opaque.size();
    Verdict Result = attempt(Where, L, Opaque);
    // A bound that the loop may overwrite is better explained by the write.
    if (Earlier && Result.Refused && Result.Refused->Kind == "TripCount")
      Result.Refused = Earlier;
    if (Opaque.size() == Before || Round == MaxRounds)
      return Result;
    Earlier = Result.Refused;
  }
}

/// Whether a profile shows that the loop has few iterations, or that its guard
/// fails.
bool LoopPlanner::fellShort(const LoopRegion &R) const {
  if (const RegionTotals *Seen = Module.measured(startOf(R), R.Kind))
    return Seen->GuardFailed > Seen->Parallel ||
           Seen->Pieces < ManyIterations * Seen->Runs;
  return countedTrips(*R.TheLoop).value_or(ManyIterations) < ManyIterations;
}

/// A spare region lies in the serial version of a parallel loop.
void LoopPlanner::visit(Loop &L, bool Held, bool Spare) {
  Verdict Result = judge(L);
  Plan.AliasDoubts += Result.WantsCallers;
  if (Result.Refused && !Spare)
    Plan.Refusals.push_back(
        {L.getStartLoc(), L.getHeader(), "loop", *Result.Refused});

  // Each spare region is one more copy to compile, so it needs a reason: the
  // outer loop may be too short, or its guard may fail.
  unsigned InnerDepth = 1;
  if (Result.Parallel) {
    const LoopRegion &R = *Result.Parallel;
    Interval Count = R.Iterations.range();
    InnerDepth = Spare ? UINT_MAX
                 : Count.Hi < ManyIterations || fellShort(R) ||
                         (R.Doubtful && R.Guard.has(ExprNode::Scans))
                     ? 1
                 : R.Doubtful && !alwaysHolds(R.Guard) ? 2
                 : Count.Lo < ManyIterations           ? 3
                                                       : UINT_MAX;
    Plan.Loops.push_back(std::move(*Result.Parallel));
  }
  size_t Own = Plan.Loops.size();
  // A region's failure would pass the end of a hold that it never began.
  bool CanHold =
      !Held && !Result.DisturbsTeam && L.isLoopSimplifyForm() &&
      !(Result.Parallel && !Plan.Loops.back().Failing.Targets.empty());
  for (Loop *Inner : L)
    if (nestDepth(*Inner) >= InnerDepth)
      visit(*Inner, Held || CanHold, Spare || Result.Parallel);
  bool HasInner = Plan.Loops.size() > Own;
  if (Result.Parallel)
    Plan.Loops[Own - 1].HasInner = HasInner;
  bool CallsRegions = any_of(L.blocks(), [&](BasicBlock *BB) {
    return any_of(*BB, [&](Instruction &I) {
      const FunctionPlan *Callee = Module.planOfCallee(I);
      return Callee && Callee->EntersRegions;
    });
  });
  if (CanHold)
    Plan.MayHold.push_back(&L);
  if (CanHold && (HasInner || CallsRegions))
    Plan.Holds.push_back(&L);
}
} // namespace

unsigned nestDepth(const Loop &L) {
  unsigned Below = 0;
  for (const Loop *Inner : L)
    Below = std::max(Below, nestDepth(*Inner));
  return Below + 1;
}

void planLoops(Planner &Module, unsigned For, FunctionPlan &Plan) {
  LoopPlanner(Module, For, Plan).run();
}

} // namespace heddle
