// Finds the loop nests that apply kernels to blocks, in an order that only the
// blocks' addresses reveal: tiled factorizations, sparse solvers, wavefronts.
#include "heddle/LLVM/Analysis/CostModel.h"
#include "heddle/LLVM/Planning/Flows.h"
#include "heddle/LLVM/Planning/Planner.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/IR/Dominators.h"
#include <cmath>

using namespace llvm;

namespace heddle {

namespace {
constexpr size_t MaxInstructions = 4000;
/// A kernel that typically takes less is not worth comparing spans for.
constexpr double KernelCycles = 4000;

bool isKnownCall(const Instruction &I) {
  const auto *Call = dyn_cast<CallBase>(&I);
  return Call && knownCallee(*Call);
}

bool hasKnownCall(const Loop &L) {
  return any_of(L.blocks(),
                [](BasicBlock *BB) { return any_of(*BB, isKnownCall); });
}

bool isThreeDeep(const Loop &L) {
  return any_of(L, [](const Loop *Inner) { return !Inner->isInnermost(); });
}

bool variesWith(Expr E, const Atom *Counter) {
  return !E || (E.innermost() && E.innermost()->Rank >= Counter->Rank);
}

/// Whether the access covers a block of two dimensions, and the counter moves
/// it to another block rather than along the edges of this one.
bool stepsOverBlocks(const Access &A, const Atom *Counter) {
  if (!A.Address || !A.Base ||
      (variesWith(A.Base, Counter) && A.Base.innermost() != Counter))
    return false;
  Bounds Range(A.Address.context(), A.Facts, Scanning::Never);
  Expr Address = Range.unwrap(A.Address);
  if (!Address)
    return false;
  SmallVector<Expr, 4> Strides;
  for (const Term &T : Address.terms())
    for (const Atom *Part : T.Factors)
      if ((Part->IsCounter || Part->Upper) && Part->Rank > Counter->Rank)
        if (Expr Stride = Address.split(Part).first;
            Stride && !is_contained(Strides, Stride))
          Strides.push_back(Stride);
  if (Strides.size() < 2)
    return false;
  auto [Step, Rest] = Address.split(Counter);
  if (!Step || Rest.mentions(Counter))
    return true;
  for (Expr X : Strides)
    for (Expr Y : Strides)
      for (int Rows : {-1, 0, 1})
        for (int Columns : {-1, 0, 1})
          if (Step == X * Rows + Y * Columns)
            return false;
  return true;
}

/// Whether each iteration finds a pointer to a block of two dimensions. The
/// footprint may not show it, if the nest also allocates such blocks.
bool choosesBlocks(const Loop &L, const FunctionView &View) {
  for (BasicBlock *BB : L.blocks())
    for (Instruction &I : *BB) {
      auto *Store = dyn_cast<StoreInst>(&I);
      if (!Store || View.LI.getLoopDepth(BB) < L.getLoopDepth() + 2)
        continue;
      const SCEV *Address = View.SE.getSCEV(Store->getPointerOperand());
      const auto *Base = dyn_cast<SCEVUnknown>(View.SE.getPointerBase(Address));
      const auto *Made =
          Base ? dyn_cast<Instruction>(Base->getValue()) : nullptr;
      if (!Made || View.LI.getLoopFor(Made->getParent()) != &L)
        continue;
      SmallPtrSet<const Loop *, 4> Moving;
      SCEVExprContains(Address, [&](const SCEV *Part) {
        if (const auto *Step = dyn_cast<SCEVAddRecExpr>(Part);
            Step && Step->getLoop()->getLoopDepth() > L.getLoopDepth())
          Moving.insert(Step->getLoop());
        return false;
      });
      if (Moving.size() > 1)
        return true;
    }
  return false;
}

class NestPlanner {
public:
  NestPlanner(Planner &Module, unsigned For, FunctionPlan &Plan, Loop &L)
      : Module(Module), For(For), Plan(Plan), L(L),
        View(Module.Callees.view(*Plan.F)), Where(View, L),
        Values(Module.Callees.context(), Where, None),
        Print(footprintOf(Where.code(), Where, Values, Module.Callees, None)) {}
  bool run();

private:
  bool isWorthATask(const Cost &Takes) const;
  bool isCallOver(double Cycles, const Instruction &I) const;
  void findDriverLoops(const Loop &Outer);
  void findOwnBlocks();
  bool hasOwnLoop(const BasicBlock *BB) const;
  bool isPlacedByData(const FlowItem &I);
  bool beatsParallelLoops(const FlowBody &Body);
  bool isMostlyTasks(const FlowBody &Body) const;

  Planner &Module;
  unsigned For;
  FunctionPlan &Plan;
  Loop &L;
  const FunctionView &View;
  Scope Where;
  LoadSet None;
  Translator Values;
  Footprint Print;
  /// L, and the loops within it that step over blocks.
  SmallPtrSet<const Loop *, 8> Driven;
  SmallPtrSet<const BasicBlock *, 16> Own;
};

bool NestPlanner::isWorthATask(const Cost &Takes) const {
  return Module.Chosen.Force ? Takes.typical() >= KernelCycles / 32
                             : Takes.Ceiling >= WorthwhileCycles &&
                                   Takes.typical() >= KernelCycles / 8;
}

bool NestPlanner::isCallOver(double Cycles, const Instruction &I) const {
  if (!isKnownCall(I))
    return false;
  const Cost &Takes = Module.Callees.of(*knownCallee(cast<CallBase>(I))).Takes;
  return isWorthATask(Takes) && Takes.typical() >= Cycles;
}

void NestPlanner::findDriverLoops(const Loop &Outer) {
  for (const Loop *Inner : Outer)
    findDriverLoops(*Inner);
  const Atom *Counter = Values.counter(Outer);
  auto MovesBlock = [&](const Access &A) {
    return Outer.contains(A.Site) &&
           (stepsOverBlocks(A, Counter) ||
            (A.Writes && isCallOver(KernelCycles, *A.Site) &&
             View.LI.getLoopFor(A.Site->getParent()) == &Outer &&
             (variesWith(A.Base, Counter) ||
              (A.Address && A.Address.mentions(Counter)))));
  };
  if (&Outer == &L || any_of(Print.Accesses, MovesBlock) ||
      choosesBlocks(Outer, View) ||
      any_of(Outer, [&](Loop *Inner) { return Driven.contains(Inner); }))
    Driven.insert(&Outer);
}

/// The tests and allocations around a kernel stay out of its task, since the
/// driver may need what they find.
void NestPlanner::findOwnBlocks() {
  for (const Loop *Driver : Driven) {
    Own.insert(Driver->getHeader());
    for (const Loop *Inner : *Driver)
      if (!Inner->isInnermost())
        Own.insert(Inner->getLoopPreheader());
    for (const BasicBlock *BB : Driver->blocks())
      if (View.LI.getLoopFor(BB) == Driver &&
          any_of(*BB, [&](const Instruction &I) { return isCallOver(0, I); }))
        Own.insert(BB);
  }
}

/// Whether a parallel loop of the driver's holds the block.
bool NestPlanner::hasOwnLoop(const BasicBlock *BB) const {
  return any_of(Plan.Loops, [&](const LoopRegion &R) {
    return Driven.contains(R.TheLoop) && R.TheLoop->contains(BB);
  });
}

bool NestPlanner::isPlacedByData(const FlowItem &I) {
  const Atom *Counter = Values.counter(L);
  return any_of(Print.Accesses, [&](const Access &A) {
    return A.Writes && is_contained(I.Code, A.Site) &&
           (!A.Base.isInvariant() ||
            (A.Site != A.Inst && A.Address && A.Address.mentions(Counter)) ||
            (A.Address && A.Address.anyAtom([](const Atom &Part) {
              return Part.Is == Atom::Load && Part.Innermost;
            })));
  });
}

/// Parallel loops cost less and keep their data on one core. They fall short
/// where a nest has kernels outside them, or lie only within small kernels.
bool NestPlanner::beatsParallelLoops(const FlowBody &Body) {
  double Iteration = Print.Takes.typical() /
                     std::max(1.0, Cost{Values.lastIteration(L) + 1}.typical());
  double Largest = 0;
  for (const FlowItem &I : Body.Items)
    Largest = std::max(
        Largest, hasOwnLoop(I.First->getParent()) ? I.Takes.typical() : 0);
  bool Gains = false;
  for (const FlowItem &I : Body.Items) {
    const BasicBlock *BB = I.First->getParent();
    if (I.Runs != FlowItem::Task || hasOwnLoop(BB))
      continue;
    bool IsOutermost = View.LI.getLoopFor(BB) == &L;
    double Cycles = I.Takes.typical();
    if (IsOutermost && Module.divisibleCycles(I.Code, Plan) > Cycles / 4 &&
        Cycles > Iteration / 8 &&
        (Driven.size() > 1 || !isPlacedByData(I) ||
         Values.lastIteration(L).range().Hi < 8))
      return false;
    Gains |= Driven.size() > 1 ? Cycles >= Largest / 8 &&
                                     (!IsOutermost || Cycles >= KernelCycles)
                               : isPlacedByData(I);
  }
  return Gains;
}

/// Whether the tasks hold most of the work, and the driver need not wait within
/// the loop of the heaviest.
bool NestPlanner::isMostlyTasks(const FlowBody &Body) const {
  constexpr double AssumedTrips = 16;
  double All = 0, InTasks = 0, Heaviest = 0;
  const Loop *Hottest = nullptr;
  for (const FlowItem &I : Body.Items) {
    const Loop *Around = View.LI.getLoopFor(I.First->getParent());
    double Cycles =
        I.Takes.typical() * std::pow(AssumedTrips, Around->getLoopDepth());
    All += Cycles;
    InTasks += I.Runs == FlowItem::Task ? Cycles : 0;
    if (Cycles > Heaviest)
      std::tie(Heaviest, Hottest) = std::pair(Cycles, Around);
  }
  return InTasks > 0.6 * All && none_of(Body.Items, [&](const FlowItem &I) {
           return I.Drains && Hottest->contains(I.First) &&
                  View.DT.dominates(I.First->getParent(),
                                    Hottest->getLoopLatch());
         });
}

bool NestPlanner::run() {
  FlowRegion R;
  if (Print.Takes.Ceiling < WorthwhileCycles ||
      admitCode(R, Where, Print.Does, Module, For))
    return false;
  findDriverLoops(L);
  findOwnBlocks();
  FlowBody &Body = R.Bodies.emplace_back(cutIntoItems(
      Where, [&](const BasicBlock &BB) { return Own.contains(&BB); }));
  bool HasTasks = false;
  for (FlowItem &I : Body.Items) {
    describeItem(I, View, Module, For, R);
    if (I.Movable && !I.Does.Prints && (I.Join || isKnownCall(*I.First)) &&
        isWorthATask(I.Takes)) {
      I.Runs = FlowItem::Task;
      HasTasks = true;
    }
    R.StackBytes = std::max(
        R.StackBytes, SaturatingAdd(I.Does.StackBytes, frameBytes(I.Locals)));
  }
  if (!HasTasks || !beatsParallelLoops(Body) ||
      orderItems(Body, Where, Module, For) || !isMostlyTasks(Body))
    return false;

  R.Place = L.getStartLoc();
  R.Guard = Module.Callees.context().constant(0);
  R.Work = Print.Takes;
  R.HasInner = Module.divisibleCycles(Where.code(), Plan) > 0;
  erase_if(Plan.Refusals, [&](const Declined &D) {
    return L.contains(D.Block) &&
           Body.Blocks.contains(const_cast<BasicBlock *>(D.Block));
  });
  Plan.Flows.push_back(std::move(R));
  return true;
}

void visit(Planner &Module, unsigned For, FunctionPlan &Plan, Loop &L) {
  if ((!isThreeDeep(L) && !hasKnownCall(L)) || Plan.regionFor(L) ||
      Plan.isTiled(L.getHeader()))
    return;
  size_t Size = 0;
  for (const BasicBlock *BB : L.blocks())
    Size += BB->size();
  bool Recurses = any_of(L.blocks(), [&](BasicBlock *BB) {
    return any_of(*BB,
                  [&](auto &I) { return Module.Callees.isRecursiveCall(I); });
  });
  if (Size > MaxInstructions || Recurses || !L.isLoopSimplifyForm() ||
      L.hasNoExitBlocks() || !NestPlanner(Module, For, Plan, L).run())
    for (Loop *Inner : L)
      visit(Module, For, Plan, *Inner);
}
} // namespace

void planNestFlows(Planner &Module, unsigned For, FunctionPlan &Plan) {
  const FunctionView &View = Module.Callees.view(*Plan.F);
  for (BasicBlock *BB : View.Blocks)
    if (View.LI.isLoopHeader(BB) && View.LI.getLoopDepth(BB) == 1)
      visit(Module, For, Plan, *View.LI.getLoopFor(BB));
}

} // namespace heddle
