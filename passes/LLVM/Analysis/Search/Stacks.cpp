// The simple disciplines: stacks and accumulators.
#include "Disciplines.h"
#include "heddle/LLVM/Analysis/PrivateMemory.h"
#include "heddle/LLVM/Symbolic/Bounds.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace heddle {

Expr SearchMemory::inCall(Expr E, CallBase &Call) const {
  return Rewriter([&](const Atom &A, Rewriter &) -> std::optional<Expr> {
    if (const auto *Formal = dyn_cast_if_present<Argument>(A.Source))
      return Values.signedValue(Call.getArgOperand(Formal->getArgNo()));
    return std::nullopt;
  })(E);
}

SmallVector<CallBase *, 4> SearchMemory::recursiveCalls() const {
  SmallVector<CallBase *, 4> Calls;
  for (Instruction *I : Where.code())
    if (Callees.isRecursiveCall(*I))
      Calls.push_back(cast<CallBase>(I));
  return Calls;
}

namespace {
/// Whether every path to I stores the slot after the last of the calls that
/// share it.
bool isFresh(const Instruction &I, ArrayRef<StoreInst *> Stores,
             ArrayRef<CallBase *> Sharing) {
  SmallPtrSet<const BasicBlock *, 16> Seen;
  SmallVector<std::pair<const BasicBlock *, const Instruction *>, 16> Pending{
      {I.getParent(), I.getPrevNode()}};
  while (!Pending.empty()) {
    auto [BB, At] = Pending.pop_back_val();
    for (; At && !is_contained(Stores, At); At = At->getPrevNode())
      if (is_contained(Sharing, At))
        return false;
    if (At)
      continue;
    if (BB->isEntryBlock())
      return false;
    for (const BasicBlock *Before : predecessors(BB))
      if (Seen.insert(Before).second)
        Pending.emplace_back(Before, &Before->back());
  }
  return true;
}

/// An index into the stack is small, because the whole stack is, so arithmetic
/// on it in 32 bits or more cannot have wrapped.
Expr withoutWideWraps(Expr E) {
  return Rewriter([](const Atom &A, Rewriter &Self) -> std::optional<Expr> {
    if (A.Is == Atom::Wrap && A.Bits >= 32)
      return Self(A.Operands[0]);
    return std::nullopt;
  })(E);
}

/// Whether the read stays short of Limit, which lies Upwards or downwards of
/// it.
bool staysShort(const Access &A, Expr Limit, bool Upwards) {
  if (!A.Address)
    return false;
  Bounds Range(Limit.context(), A.Facts, Scanning::Never);
  Expr Room = withoutWideWraps(
      Range.lower(Upwards ? Limit - A.Address - A.Size : A.Address - Limit));
  // What the bounds assume must hold for a small index that is not negative.
  Expr Assumed = Rewriter([&](const Atom &Part, Rewriter &) {
    std::optional<Expr> Small;
    if (Part.Is == Atom::Value && Part.Source->getType()->isIntegerTy() &&
        Limit.mentions(&Part))
      Small = Limit.context().of(
          Limit.context().variable(Part.Id, {0, int64_t(1) << 20}));
    return Small;
  })(Range.assumptions());
  return alwaysHolds(Room) && alwaysHolds(Assumed);
}
} // namespace

bool isStack(const SearchMemory &Memory) {
  Translator &Values = Memory.Values;
  Expr Slot = Values.signedValue(Memory.Stores[0]->getPointerOperand());
  if (!Slot.isInvariant() || any_of(Memory.Stores, [&](StoreInst *Store) {
        return Values.signedValue(Store->getPointerOperand()) != Slot;
      }))
    return false;
  auto Size = int64_t(Memory.Where.View.F.getDataLayout().getTypeStoreSize(
      getLoadStoreType(Memory.Stores[0])));
  SmallVector<CallBase *, 4> Sharing, Deeper;
  int64_t Direction = 0;
  for (CallBase *Call : Memory.recursiveCalls()) {
    std::optional<int64_t> Step =
        withoutWideWraps(Memory.inCall(Slot, *Call) - Slot).asConstant();
    if (Step != 0 && (std::abs(Step.value_or(0)) != Size || Step == -Direction))
      return false;
    (Step == 0 ? Sharing : Deeper).push_back(Call);
    Direction = Step.value_or(0) ? Step.value_or(0) : Direction;
  }
  auto Fresh = [&](const Instruction *I) {
    return isFresh(*I, Memory.Stores, Sharing);
  };
  if (!all_of(Deeper, Fresh))
    return false;

  bool Upwards = Direction >= 0;
  for (Instruction *Reader : Memory.Readers) {
    Expr Limit = Slot + (Upwards == Fresh(Reader) ? Size : 0);
    for (const Access &A : footprintOf(Reader, Memory.Where, Values,
                                       Memory.Callees, Memory.Opaque)
                               .Accesses)
      if (Memory.Objects.contains(A.Object) &&
          (!staysShort(A, Limit, Upwards) ||
           any_of(A.Steering, [&](auto *Load) {
             return Load->getFunction() != Reader->getFunction() &&
                    !Memory.Objects.contains(Load);
           })))
        return false;
  }
  return true;
}

namespace {
/// The operand of User that loads what Store replaces, with no call between it
/// and End.
LoadInst *oldValue(Instruction &User, StoreInst &Store, Instruction &End) {
  for (Value *Operand : User.operands())
    if (auto *Load = dyn_cast<LoadInst>(Operand);
        Load && Load->hasOneUse() && Load->getParent() == End.getParent() &&
        Load->getPointerOperand() == Store.getPointerOperand() &&
        Load->getType() == getLoadStoreType(&Store) &&
        none_of(make_range(Load->getIterator(), End.getIterator()),
                [](Instruction &I) { return I.mayWriteToMemory(); }))
      return Load;
  return nullptr;
}

std::optional<Update> asChoice(StoreInst &Store) {
  BasicBlock *Arm = Store.getParent(), *Fork = Arm->getSinglePredecessor();
  auto *Branch = Fork ? dyn_cast<BranchInst>(Fork->getTerminator()) : nullptr;
  auto *Test = Branch && Branch->isConditional()
                   ? dyn_cast<ICmpInst>(Branch->getCondition())
                   : nullptr;
  LoadInst *Load = Test ? oldValue(*Test, Store, *Branch) : nullptr;
  BasicBlock *Join = Arm->getSingleSuccessor();
  if (!Load || !Test->hasOneUse() || Arm->size() != 2 ||
      !is_contained(successors(Fork), Join) ||
      any_of(Join->phis(), [&](PHINode &Phi) {
        return Phi.getIncomingValueForBlock(Arm) !=
               Phi.getIncomingValueForBlock(Fork);
      }))
    return std::nullopt;
  bool NewFirst = Test->getOperand(1) == Load;
  CmpInst::Predicate Takes =
      NewFirst ? Test->getPredicate() : Test->getSwappedPredicate();
  std::optional<heddle_buffer_kind> Kind = extremeKind(
      Branch->getSuccessor(0) == Arm ? Takes
                                     : CmpInst::getInversePredicate(Takes));
  if (!Kind || Test->hasSameSign() ||
      Test->getOperand(!NewFirst) != Store.getValueOperand())
    return std::nullopt;
  return Update{Load, *Kind};
}
} // namespace

std::optional<Update> asUpdate(StoreInst &Store) {
  auto *Element = dyn_cast<IntegerType>(getLoadStoreType(&Store));
  if (!Element || !is_contained({8U, 16U, 32U, 64U}, Element->getBitWidth()) ||
      Store.getAlign().value() * 8 < Element->getBitWidth())
    return std::nullopt;
  auto *Sum = dyn_cast<Instruction>(Store.getValueOperand());
  if (LoadInst *Load =
          Sum && Sum->hasOneUse() ? oldValue(*Sum, Store, Store) : nullptr)
    if (std::optional<heddle_buffer_kind> Kind = operationKind(*Sum, Load))
      return Update{Load, *Kind};
  return asChoice(Store);
}

} // namespace heddle
