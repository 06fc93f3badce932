// What the outcomes of conditions say about ideal values.
#include "Walker.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace heddle::ranges {

Walker::Test Walker::testOf(Value *Condition) {
  if (auto Known = Now->Tests.find(Condition); Known != Now->Tests.end())
    return Known->second;
  auto Compute = [&] { return computeTest(*Condition); };
  Test Result = isOutside(Condition) ? atEntry(Compute) : Compute();
  return Now->Tests[Condition] = Result;
}

/// For values that are read as signed, whichever way they are compared.
Walker::Test Walker::less(Expr A, Expr B, bool Signed) {
  const Formula *Below = Terms.negative(A - B);
  const Formula *NotBelow = Terms.nonNegative(A - B);
  if (Signed || !A || !B)
    return {Below, NotBelow};
  const Formula *SmallA = Terms.nonNegative(A), *HugeA = Terms.negative(A);
  const Formula *SmallB = Terms.nonNegative(B), *HugeB = Terms.negative(B);
  return {Terms.any({Terms.all({SmallA, Below}), Terms.all({SmallA, HugeB}),
                     Terms.all({HugeB, Below})}),
          Terms.any({Terms.all({SmallB, NotBelow}), Terms.all({HugeA, SmallB}),
                     Terms.all({HugeA, NotBelow})})};
}

/// A choice that the data makes. All that matters is that its uses agree.
Walker::Test Walker::coin(Value &Condition) {
  if (Condition.hasOneUse() && isa<BranchInst>(*Condition.user_begin()))
    return {Terms.truth(), Terms.truth()};
  std::tuple<unsigned, Value *, Value *> Key{0, &Condition, nullptr};
  bool Inverted = false;
  if (auto *Compare = dyn_cast<CmpInst>(&Condition)) {
    Inverted = Compare->getInversePredicate() < Compare->getPredicate();
    Key = {std::min(Compare->getPredicate(), Compare->getInversePredicate()),
           Compare->getOperand(0), Compare->getOperand(1)};
  }
  Expr &Side = Now->Coins[Key];
  if (!Side)
    Side = fresh();
  Test Result{Terms.nonNegative(Side), Terms.negative(Side)};
  return Inverted ? Test{Result.False, Result.True} : Result;
}

Walker::Test Walker::comparison(CmpInst::Predicate Is, Value *Left,
                                Value *Right, Value &Compare) {
  Expr A, B;
  if (Left->getType()->isPointerTy()) {
    A = valueOf(Left).Value;
    B = valueOf(Right).Value;
    // Whether two arrays are the same says nothing of the kind.
    if (!isa<Constant>(Right) &&
        (!ICmpInst::isEquality(Is) || !A.asAtom() || !B.asAtom() ||
         isa<PHINode>(Left) || isa<PHINode>(Right)))
      shareArray(A, B);
    bool Exact = valueOf(Left).Exact && valueOf(Right).Exact;
    A = B + read({A - B, Exact}, 64, true, Compare);
    Is = ICmpInst::getSignedPredicate(Is);
  } else if (valueOf(Left).Value && valueOf(Right).Value) {
    A = read(Left, true, Compare);
    B = read(Right, true, Compare);
  }
  if (!A || !B)
    return coin(Compare);

  Expr Gap = A - B;
  P.Has.Comparisons.emplace_back(A, B);
  note(Gap, &Input::Use::Compared);
  if (!Gap || !(Gap - Gap.constantTerm()).asAtom() ||
      !P.inputFor((Gap - Gap.constantTerm()).asAtom()))
    note(Gap, &Input::Use::ComparedWithVariable);
  Test Result{Terms.zero(Gap), Terms.nonZero(Gap)};
  if (ICmpInst::isLT(Is) || ICmpInst::isGE(Is))
    Result = less(A, B, ICmpInst::isSigned(Is));
  else if (!ICmpInst::isEquality(Is))
    Result = less(B, A, ICmpInst::isSigned(Is));
  bool Negated =
      Is == ICmpInst::ICMP_NE || ICmpInst::isGE(Is) || ICmpInst::isLE(Is);
  return Negated ? Test{Result.False, Result.True} : Result;
}

/// The optimizer carries `i < n` from the end of one iteration into the next.
void Walker::restateCarriedTest(PHINode &Flag, const Loop &L) {
  BasicBlock *Entry = L.getLoopPreheader(), *Latch = L.getLoopLatch();
  if (!Entry || !Latch)
    return;
  auto *First = dyn_cast<ICmpInst>(Flag.getIncomingValueForBlock(Entry));
  auto *Next = dyn_cast<ICmpInst>(Flag.getIncomingValueForBlock(Latch));
  if (!First || !Next || symbolicWidth(Next->getOperand(0)->getType()) < 2)
    return;
  auto Carried = [&](Value *AtFirst, Value *Later) -> Value * {
    for (PHINode &Phi : L.getHeader()->phis())
      if (Phi.getIncomingValueForBlock(Entry) == AtFirst &&
          Phi.getIncomingValueForBlock(Latch) == Later)
        return &Phi;
    return AtFirst == Later ? Later : nullptr;
  };
  for (bool Swapped : {false, true}) {
    Value *Left = Carried(First->getOperand(Swapped), Next->getOperand(0));
    Value *Right = Carried(First->getOperand(!Swapped), Next->getOperand(1));
    if (Left && Right &&
        Next->getPredicate() ==
            (Swapped ? First->getSwappedPredicate() : First->getPredicate())) {
      Test Restated = comparison(Next->getPredicate(), Left, Right, Flag);
      Now->Tests[&Flag] = Restated;
    }
  }
}

Walker::Test Walker::computeTest(Value &Condition) {
  Value *A = nullptr, *B = nullptr;
  if (auto *Known = dyn_cast<ConstantInt>(&Condition))
    return Known->isOne() ? Test{Terms.truth(), Terms.any({})}
                          : Test{Terms.any({}), Terms.truth()};
  if (auto *Compare = dyn_cast<ICmpInst>(&Condition);
      Compare && symbolicWidth(Compare->getOperand(0)->getType()) > 1)
    return comparison(Compare->getCmpPredicate().getPreferredSignedPredicate(),
                      Compare->getOperand(0), Compare->getOperand(1), *Compare);
  if (match(&Condition, m_Not(m_Value(A)))) {
    Test Opposite = testOf(A);
    return {Opposite.False, Opposite.True};
  }
  if (match(&Condition, m_LogicalAnd(m_Value(A), m_Value(B)))) {
    Test X = testOf(A), Y = testOf(B);
    return {Terms.all({X.True, Y.True}), Terms.any({X.False, Y.False})};
  }
  if (match(&Condition, m_LogicalOr(m_Value(A), m_Value(B)))) {
    Test X = testOf(A), Y = testOf(B);
    return {Terms.any({X.True, Y.True}), Terms.all({X.False, Y.False})};
  }
  if (isa<UndefValue>(Condition))
    return {Terms.truth(), Terms.truth()};
  if (match(&Condition, m_Trunc(m_Value(A))))
    if (Expr X = valueOf(A).Value, Odd = X - quotient(X, 2) * 2; Odd)
      return {Terms.nonNegative(Odd - 1), Terms.negative(Odd - 1)};
  return coin(Condition);
}

} // namespace heddle::ranges
