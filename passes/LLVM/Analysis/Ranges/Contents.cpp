// What arrays hold, as far as sentinels need to know. A content is a symbol
// that stands for a key's place in the order. That of a floating-point number
// is an interval, which for a NaN covers all the others.
#include "Walker.h"

using namespace llvm;

namespace heddle::ranges {

std::optional<Order> orderOf(Value *Condition) {
  auto *Compare = dyn_cast<CmpInst>(Condition);
  if (!Compare || Compare->getOperand(0)->getType()->isPtrOrPtrVectorTy())
    return std::nullopt;
  Value *A = Compare->getOperand(0), *B = Compare->getOperand(1);
  for (bool Truth : {true, false}) {
    CmpInst::Predicate Is =
        Truth ? Compare->getPredicate() : Compare->getInversePredicate();
    if (isa<FCmpInst>(Compare) && Compare->hasNoNaNs())
      Is = FCmpInst::getOrderedPredicate(Is);
    if (is_contained({CmpInst::ICMP_SLT, CmpInst::ICMP_ULT, CmpInst::FCMP_OLT},
                     Is))
      return Order{A, B, Truth, Is == CmpInst::ICMP_ULT};
    if (is_contained({CmpInst::ICMP_SGT, CmpInst::ICMP_UGT, CmpInst::FCMP_OGT},
                     Is))
      return Order{B, A, Truth, Is == CmpInst::ICMP_UGT};
  }
  return std::nullopt;
}

int64_t bytesOf(Type *T, const Function &In) {
  return int64_t(In.getDataLayout().getTypeStoreSize(T).getKnownMinValue());
}

Expr Walker::newContent(const Type *Of) {
  Expr Least = fresh();
  if (Of->isFloatingPointTy()) {
    Expr Most = Tops[Least.id()] = fresh();
    Terms.define(Most.asAtom(), Terms.nonNegative(Most - Least));
  }
  return Least;
}

Walker::Test Walker::isBelow(Expr A, Expr B) {
  return less(Tops.lookup_or(A.id(), A), B, true);
}

const Formula *Walker::isSame(Expr A, Expr B) {
  return Terms.all({Terms.zero(A - B), Terms.zero(Tops.lookup_or(A.id(), A) -
                                                  Tops.lookup_or(B.id(), B))});
}

Expr Walker::contentOf(Value *V) {
  // A small element is copied as one integer, which then stands for its key.
  bool IsElement = P.Sorts && P.Stride > bytesOf(P.Sorts, *P.F) &&
                   V->getType()->isIntegerTy(8 * P.Stride);
  if ((V->getType() != P.Sorts && !IsElement) || isa<UndefValue>(V))
    return {};
  if (Expr Known = Now->Contents.lookup(V))
    return Known;
  Expr Own = Now->Contents[V] = newContent(P.Sorts);
  auto Choose = [&](Test Which, Expr Then, Expr Else) {
    Terms.define(Own.asAtom(),
                 Terms.any({Terms.all({Which.True, isSame(Own, Then)}),
                            Terms.all({Which.False, isSame(Own, Else)})}));
  };
  if (auto *Select = dyn_cast<SelectInst>(V)) {
    Choose(contentTest(Select->getCondition()),
           contentOf(Select->getTrueValue()),
           contentOf(Select->getFalseValue()));
  } else if (auto *Extreme = dyn_cast<MinMaxIntrinsic>(V);
             Extreme && !IsElement && Extreme->isSigned() != P.SortsUnsigned) {
    Expr A = contentOf(Extreme->getLHS()), B = contentOf(Extreme->getRHS());
    Choose(Extreme->isMin() ? isBelow(A, B) : isBelow(B, A), A, B);
  }
  return Own;
}

Walker::Test Walker::contentTest(Value *Condition) {
  std::optional<Order> Is = P.Sorts ? orderOf(Condition) : std::nullopt;
  if (!Is || Is->Unsigned != P.SortsUnsigned || Is->Less->getType() != P.Sorts)
    return {Terms.truth(), Terms.truth()};
  Expr Less = contentOf(Is->Less);
  Test Below = isBelow(Less, contentOf(Is->Greater));
  return Is->Truth ? Below : Test{Below.False, Below.True};
}

Expr Walker::joinContents(ArrayRef<Expr> Choices, MutableArrayRef<Facts> Then) {
  if (all_equal(Choices))
    return Choices[0];
  Expr Joined = newContent(P.Sorts);
  for (auto [Each, Says] : zip(Choices, Then))
    Says.push_back(isSame(Joined, Each));
  return Joined;
}

void Walker::assumeOfContents(const Formula *Fact) {
  if (Fact != Terms.truth())
    addEvent(Path::None).ContentFact = Fact;
}

Path &Walker::addEvent(Path::Event Does) {
  Path &Step = Paths.append(Here, Terms.truth(), Terms);
  Step.Does = Does;
  Here = &Step;
  return Step;
}

void Walker::forgetMemory() {
  Aside = {};
  if (P.Sorts)
    addEvent(Path::Unknown);
}

/// The address, if it is sure to equal another only where the real ones do.
Expr Walker::exactAddress(Value *Pointer, const Value &By) {
  Ideal Address = valueOf(Pointer);
  Expr Base = Context.of(M.rootOf(Address.Value));
  return Base + read({Address.Value - Base, Address.Exact}, 64, true, By);
}

/// Whether it is in a local variable that no other pointer leads to.
bool Walker::isTemporary(Expr Address) const {
  const Root *From =
      M.rootOf(Address) ? &M.Roots.at(M.rootOf(Address)) : nullptr;
  return From && From->Is == Root::Local &&
         isa_and_present<AllocaInst>(From->Object) &&
         all_of(usersThroughOffsets(*From->Object), [](const Instruction *I) {
           const auto *Store = dyn_cast<StoreInst>(I);
           return isa<LoadInst, MemIntrinsic>(I) || I->isLifetimeStartOrEnd() ||
                  (Store &&
                   !Store->getValueOperand()->getType()->isPointerTy());
         });
}

/// The content, if known, is that of the key in the bytes.
void Walker::addAccess(Path::Event Does, Instruction &By, Value *Pointer,
                       int64_t Bytes, Expr Content) {
  bool HasFields = P.Stride > bytesOf(P.Sorts, *P.F);
  if (!Content && (Does == Path::Load || !HasFields))
    return Does == Path::Store ? forgetMemory() : void();
  Expr Address = exactAddress(Pointer, By);
  if (Does == Path::Store &&
      !(Address && M.Roots.at(M.rootOf(Address)).Is == Root::Given))
    Aside = {};
  Path &Step = addEvent(Does);
  Step.Address =
      Address +
      (Content && Bytes == P.Stride && HasFields ? P.KeyOffset.value_or(0) : 0);
  Step.Content = Content;
  Step.Bytes = Bytes;
}

void Walker::record(Instruction &Access) {
  if (!P.Sorts)
    return;
  auto *Store = dyn_cast<StoreInst>(&Access);
  Type *Moved = getLoadStoreType(&Access);
  if (Access.isVolatile() || Access.isAtomic() || Moved->isScalableTy())
    return forgetMemory();
  addAccess(Store ? Path::Store : Path::Load, Access,
            getLoadStorePointerOperand(&Access), bytesOf(Moved, *P.F),
            contentOf(Store ? Store->getValueOperand() : &Access));
}

void Walker::recordCopy(MemTransferInst &Copy) {
  auto *Length = dyn_cast<ConstantInt>(Copy.getLength());
  if (!P.Sorts || !Length || Length->getValue().ugt(P.Stride))
    return forgetMemory();
  int64_t Bytes = Length->getSExtValue();
  Expr Content;
  if (Bytes == P.Stride) {
    Content = valueOf(Copy.getRawSource()).Value == Aside.second
                  ? Aside.first
                  : newContent(P.Sorts);
    addAccess(Path::Load, Copy, Copy.getRawSource(), Bytes, Content);
  }
  addAccess(Path::Store, Copy, Copy.getRawDest(), Bytes, Content);
  if (Expr To = valueOf(Copy.getRawDest()).Value; Content && isTemporary(To))
    Aside = {Content, To};
}

} // namespace heddle::ranges
