// What comes round again every few iterations: pointers that are swapped, and
// numbers such as the `now` of `now = 1 - now`.
#include "Shape.h"
#include "llvm/Analysis/ConstantFolding.h"
#include "llvm/Analysis/LoopInfo.h"

using namespace llvm;

namespace heddle::nests {

namespace {
constexpr unsigned MaxRotation = 4;

/// The numbers that are known in one iteration.
using Numbers = DenseMap<Value *, ConstantInt *>;

ConstantInt *numberOf(Value *V, const Numbers &Known) {
  return Known.lookup_or(V, dyn_cast<ConstantInt>(V));
}

void addConsequences(Numbers &Known, ArrayRef<Instruction *> Body) {
  for (Instruction *I : Body) {
    SmallVector<Constant *, 3> Operands;
    for (Value *Operand : I->operands())
      Operands.push_back(numberOf(Operand, Known));
    if (is_contained(Operands, nullptr))
      continue;
    if (auto *Result = dyn_cast_if_present<ConstantInt>(
            ConstantFoldInstOperands(I, Operands, I->getDataLayout())))
      Known[I] = Result;
  }
}

/// Runs so many iterations, from just those phis that are then back where they
/// began. So all that it finds repeats for ever.
SmallVector<Numbers, MaxRotation>
simulate(const Loop &L, ArrayRef<Instruction *> Body, unsigned Period) {
  SmallVector<PHINode *, 8> Phis(make_pointer_range(L.getHeader()->phis()));
  for (;;) {
    auto From = [&](BasicBlock *BB, const Numbers &Before) {
      Numbers Next;
      for (PHINode *Phi : Phis)
        if (auto *In = numberOf(Phi->getIncomingValueForBlock(BB), Before))
          Next[Phi] = In;
      return Next;
    };
    SmallVector<Numbers, MaxRotation> Turns;
    Numbers State = From(L.getLoopPreheader(), Numbers());
    while (Turns.size() < Period) {
      addConsequences(Turns.emplace_back(State), Body);
      State = From(L.getLoopLatch(), Turns.back());
    }
    size_t Count = Phis.size();
    erase_if(Phis, [&](PHINode *Phi) {
      return !State.contains(Phi) || State.at(Phi) != Turns[0].lookup(Phi);
    });
    if (Phis.size() == Count || Phis.empty())
      return Phis.empty() ? decltype(Turns)() : Turns;
  }
}

/// Values[Count % Values.size()].
Expr inTurn(ArrayRef<int64_t> Values, Expr Count) {
  ExprContext &Context = Count.context();
  auto Period = int64_t(Values.size());
  int64_t Lowest = min_element(Values) - Values.begin();
  auto After = [&](int64_t Steps) { return Values[(Lowest + Steps) % Period]; };
  Expr Slot =
      floorMod(Count + (Period - Lowest) % Period, Context.constant(Period));
  int64_t Rise = After(1) - After(0);
  if (all_of(seq(Period), [&](int64_t Steps) {
        return After(Steps) == After(0) + Rise * Steps;
      }))
    return Slot * Rise + After(0);
  Expr Chosen = Context.constant(After(0));
  for (int64_t Steps = 1; Steps < Period; ++Steps)
    Chosen = selectOf(Slot - Steps, Context.constant(After(Steps)), Chosen);
  return Chosen;
}
} // namespace

Expr Rotation::pointer() const {
  Expr Chosen = Buffers[0];
  for (int64_t Next = 1; Next < int64_t(Buffers.size()); ++Next)
    Chosen = selectOf(Slot - Next, Buffers[Next], Chosen);
  return Chosen;
}

const Rotation *Shape::rotationOf(const Atom *A) const {
  auto Found = Rotations.find(A);
  return Found == Rotations.end() ? nullptr : &Found->second;
}

void Shape::findRotations(const Loop &L, const Block &Before, Expr Count) {
  for (PHINode &Leader : L.getHeader()->phis()) {
    SmallVector<PHINode *, MaxRotation> Circle;
    PHINode *Next = &Leader;
    while (Next && Next->getParent() == L.getHeader() &&
           !is_contained(Circle, Next) && Circle.size() < MaxRotation) {
      Circle.push_back(Next);
      Next =
          dyn_cast<PHINode>(Next->getIncomingValueForBlock(L.getLoopLatch()));
    }
    if (Next != &Leader || Circle.size() < 2 ||
        !Leader.getType()->isPointerTy() ||
        rotationOf(Values.signedValue(&Leader).asAtom()))
      continue;
    Rotation Turning;
    for (PHINode *Member : Circle)
      Turning.Buffers.push_back(
          describe(Member->getIncomingValueForBlock(L.getLoopPreheader()),
                   Before, [](Expr E) { return E.isInvariant(); }));
    for (auto [Place, Member] : enumerate(Circle)) {
      Turning.Slot = floorMod(Count + int64_t(Place),
                              Context.constant(int64_t(Circle.size())));
      const Atom *Name = Values.signedValue(Member).asAtom();
      if (Name && Name->Is == Atom::Variable && Turning.pointer())
        Rotations[Name] = Turning;
    }
  }
}

void Shape::findCycles(const Loop &L, Expr Count) {
  SmallVector<Instruction *, 32> Body;
  for (BasicBlock *BB : Code.Blocks)
    for (Instruction &I : *BB)
      if (L.contains(BB) && I.getType()->isIntegerTy() &&
          isa<BinaryOperator, CastInst, ICmpInst, SelectInst>(I))
        Body.push_back(&I);
  auto Phis = make_pointer_range(L.getHeader()->phis());
  for (unsigned Period = 2; Period <= MaxRotation; ++Period) {
    auto Turns = simulate(L, Body, Period);
    auto Describe = [&](Instruction *I) {
      SmallVector<int64_t, MaxRotation> Each;
      for (const Numbers &Known : Turns)
        if (ConstantInt *Own = Known.lookup(I);
            Own && Own->getValue().isSignedIntN(32))
          Each.push_back(Own->getSExtValue());
      const Atom *Name =
          Each.size() == Period ? Values.signedValue(I).asAtom() : nullptr;
      if (Name && Name->Is == Atom::Variable)
        Counters.try_emplace(Name, inTurn(Each, Count));
    };
    for_each(Phis, Describe);
    for_each(Body, Describe);
  }
}

Expr Shape::alternation(Expr Test, Expr Then, Expr Else) {
  if (!Test.innermost() || !isAffine(Test) || !Then.isInvariant() ||
      !Else.isInvariant())
    return {};
  auto IsPointer = [](const Atom &A) {
    return A.Is == Atom::Value && A.Source->getType()->isPointerTy();
  };
  // That is what the optimizer makes of a flag times a pitch.
  if (Then.asConstant() == 0 || Else.asConstant() == 0)
    return Then + (Then - Else) * Test;
  if (!(Then - Else).anyAtom(IsPointer))
    return {};
  Rotation Turning = Then.id() < Else.id() ? Rotation{{Then, Else}, -Test}
                                           : Rotation{{Else, Then}, Test + 1};
  Expr Chosen = selectOf(Test, Then, Else);
  if (const Atom *Name = Chosen.asAtom(); Name && Turning.pointer())
    Rotations.try_emplace(Name, Turning);
  return Chosen;
}

} // namespace heddle::nests
