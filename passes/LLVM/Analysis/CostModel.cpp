#include "heddle/LLVM/Analysis/CostModel.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/TargetTransformInfo.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace heddle {

namespace {
/// Beyond this, all work is equally worth sharing.
constexpr int64_t Plenty = int64_t(1) << 40;
} // namespace

double Cost::typical() const {
  // In n - k, k is a position within n: halfway, on average.
  return std::clamp(typicalValue(Cycles, TypicalSize, 0.5), 0.0, 1e18);
}

CostModel::Body &CostModel::bodyAround(const Instruction &I) {
  const Loop *L = Where.View.LI.getLoopFor(I.getParent());
  return Bodies[Where.contains(L) ? L : nullptr];
}

void CostModel::addInstruction(const Instruction &I) {
  Body &B = bodyAround(I);
  InstructionCost Target = Where.View.TTI.getInstructionCost(
      &I, TargetTransformInfo::TCK_RecipThroughput);
  // A core retires several simple instructions in a cycle.
  B.Quarters +=
      2 * (Target.isValid() ? std::min<int64_t>(Target.getValue(), 64) : 4);
  if (I.isIntDivRem() && !isa<Constant>(I.getOperand(1)))
    B.Quarters += 40;
  if (isa<PHINode>(I) && I.getType()->isFloatingPointTy())
    B.Vectorizable = false;
}

void CostModel::addCall(const Instruction &I, Cost Takes) {
  const Loop *L = Where.View.LI.getLoopFor(I.getParent());
  if (!Takes.Guessed && Takes.Cycles)
    Takes.Ceiling = double(Takes.Cycles.range().Hi);
  Takes = withGuesses(Takes, L);
  Body &B = bodyAround(I);
  B.Vectorizable = false;
  add(B.Nested, Takes);
}

/// Leaves only inputs, and the counters of the loops around.
Cost CostModel::withGuesses(Cost Takes, const Loop *Around) {
  auto IsUnknowable = [&](const Atom &A) {
    const Loop *L = Values.loopOf(&A);
    return A.Is == Atom::Load ||
           (A.Is == Atom::Variable && !(L && Around && L->contains(Around)));
  };
  Takes.Cycles =
      Rewriter([&](const Atom &A, Rewriter &) -> std::optional<Expr> {
        if (!Context.of(&A).anyAtom(IsUnknowable))
          return Context.of(&A);
        Takes.Guessed = true;
        return Context.constant(
            int64_t(std::clamp<Interval::Wide>(A.Range.Hi, 1, GuessedTrips)));
      })(Takes.Cycles);
  if (!Takes.Cycles || Takes.Cycles.range().Hi < 0)
    return {Context.constant(WorthwhileCycles), true, Takes.Ceiling};
  return Takes;
}

void CostModel::add(Cost &Sum, Cost Part) {
  Expr Both = Sum.Cycles ? Sum.Cycles + Part.Cycles : Part.Cycles;
  // The estimate is computed on every entry, so it has to stay short.
  if (!Both || Both.terms().size() > 12)
    Both =
        Sum.Cycles && Sum.typical() > Part.typical() ? Sum.Cycles : Part.Cycles;
  Sum = {Both, Sum.Guessed || Part.Guessed, Sum.Ceiling + Part.Ceiling};
}

Cost CostModel::once(const Body &B) {
  int64_t Own = (B.Quarters + 3) / 4;
  Cost Sum{Context.constant(Own), false, double(Own)};
  if (B.Nested.Cycles)
    add(Sum, B.Nested);
  return Sum;
}

Cost CostModel::repeated(const Loop &L, const Body &B) {
  Body Each = B;
  Expr Last = Values.exactLastIteration(L);
  if (Last && B.Vectorizable && L.getNumBlocks() == 1)
    Each.Quarters /= 4;
  Cost Iteration = once(Each);
  const Atom *Counter = Values.counter(L);
  int64_t Most = int64_t(Counter->Range.Hi) + 1;

  Cost Trips{Context.constant(std::min(Most, GuessedTrips)), true, 0};
  if (Last) {
    // One factor, so that it is guessed as a whole if it must be.
    Expr Count = Last + 1;
    Trips = withGuesses(
        {Count.asConstant()
             ? Count
             : Context.atom(Atom::Max, {Count, Context.constant(1)}),
         false, 0},
        L.getParentLoop());
  }
  if (auto Counted = Trips.Guessed ? countedTrips(L) : std::nullopt)
    Trips.Cycles = Context.constant(std::clamp<int64_t>(*Counted, 1, Plenty));
  Expr Middle = floorDiv(Trips.Cycles, Context.constant(2));
  Expr Cycles = Trips.Cycles * substitute(Iteration.Cycles, Counter, Middle);
  if (!Cycles || Cycles.range().Lo > Plenty)
    Cycles = Context.constant(Plenty);
  return {Cycles, Trips.Guessed || Iteration.Guessed,
          double(Most) * Iteration.Ceiling};
}

Cost CostModel::total() {
  Bodies[nullptr];
  // Inner loops come later in program order, so go backwards.
  for (size_t I = Bodies.size(); I-- > 0;) {
    auto [L, B] = Bodies.begin()[I];
    if (!L)
      continue;
    const Loop *Parent = L->getParentLoop();
    add(Bodies[Where.contains(Parent) ? Parent : nullptr].Nested,
        repeated(*L, B));
  }
  Cost Sum = once(Bodies[nullptr]);
  Values.takeSteering(); // A wrong estimate does no harm.
  return Sum;
}

} // namespace heddle
