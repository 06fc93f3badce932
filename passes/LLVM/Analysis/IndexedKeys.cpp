// Recognizes `if (x[i] > x[best]) best = i;`, where the key is not kept but
// computed again from the index.
#include "heddle/LLVM/Analysis/CarriedValues.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace heddle {

namespace {
constexpr size_t MaxKeyInstructions = 16;

/// Whether Other is what Own would be if the index had the candidate's value.
bool isSameKey(Value *Own, Value *Other, const Web &Code,
               function_ref<bool(Value *, Value *)> SameAddress) {
  auto *Step = dyn_cast<Instruction>(Own), *Twin = dyn_cast<Instruction>(Other);
  if (!Step || !Code.contains(Step))
    return Own == Other;
  if (!Twin ||
      !Step->isSameOperationAs(Twin, Instruction::CompareIgnoringAlignment) ||
      isa<PHINode>(Step))
    return false;
  if (isa<LoadInst>(Step))
    return SameAddress(Step->getOperand(0), Twin->getOperand(0));
  return all_of(zip(Step->operands(), Twin->operands()), [&](auto Pair) {
    return isSameKey(std::get<0>(Pair), std::get<1>(Pair), Code, SameAddress);
  });
}
} // namespace

std::optional<Selection> asIndexedSelection(PHINode &Phi, const Scope &Where,
                                            Translator &Values,
                                            LoadSet &Steering) {
  const Loop &L = *Where.loop();
  auto *Choice =
      dyn_cast<SelectInst>(Phi.getIncomingValueForBlock(L.getLoopLatch()));
  auto *Compare = Choice ? dyn_cast<CmpInst>(Choice->getCondition()) : nullptr;
  if (!Compare || !Compare->hasOneUse() || !Where.contains(Choice) ||
      (Choice->getTrueValue() == &Phi) == (Choice->getFalseValue() == &Phi) ||
      any_of(Choice->users(),
             [&](User *U) { return U != &Phi && Where.contains(U); }))
    return std::nullopt;

  // The index may serve nothing but its key, and that from values fixed
  // outside.
  Web Code;
  Code.insert(&Phi);
  for (size_t Next = 0; Next < Code.size(); ++Next)
    for (User *U : Code[Next]->users()) {
      auto *I = cast<Instruction>(U);
      if (I == Compare || (I == Choice && Next == 0))
        continue;
      Code.insert(I);
      if (!Where.contains(I) || isa<PHINode>(I) || I->isTerminator() ||
          I->mayHaveSideEffects() ||
          (isa<CallBase>(I) && !isa<IntrinsicInst>(I)) ||
          I->getParent() != Choice->getParent() ||
          Code.size() > MaxKeyInstructions)
        return std::nullopt;
    }
  auto InCode = [&](Value *V) {
    return Code.contains(dyn_cast<Instruction>(V));
  };
  for (Instruction *I : drop_begin(Code))
    if (any_of(I->operands(),
               [&](Value *V) { return Where.contains(V) && !InCode(V); }))
      return std::nullopt;

  bool Truth = Choice->getFalseValue() == &Phi;
  unsigned Old = InCode(Compare->getOperand(1));
  Value *Candidate = Choice->getOperand(Truth ? 1 : 2);
  CmpInst::Predicate Takes =
      Truth ? Compare->getPredicate() : Compare->getInversePredicate();
  Takes = Old == 1 ? Takes : CmpInst::getSwappedPredicate(Takes);
  const Atom *Index = Values.signedValue(&Phi).asAtom();
  auto SameAddress = [&](Value *Own, Value *Other) {
    Expr Address = Values.signedValue(Other);
    return Address && Address == substitute(Values.signedValue(Own), Index,
                                            Values.signedValue(Candidate));
  };
  if (!Index || Index->Is != Atom::Variable ||
      InCode(Compare->getOperand(0)) == bool(Old) ||
      Choice->getParent() != L.getLoopLatch() || CmpInst::isUnordered(Takes) ||
      (!CmpInst::isStrictPredicate(Takes) &&
       !CmpInst::isNonStrictPredicate(Takes)) ||
      !isSameKey(Compare->getOperand(Old), Compare->getOperand(1 - Old), Code,
                 SameAddress))
    return std::nullopt;

  Selection Result{{&Phi}, {Web()}, Takes};
  Result.Members[0].insert_range(std::array<Instruction *, 2>{&Phi, Choice});
  Result.Key = Compare->getOperand(Old);
  for (Instruction *I : Where.code())
    if (I != &Phi && Code.contains(I))
      Result.KeyCode.push_back(I);
  // A key must be the same whenever it is computed.
  Steering.insert_range(Values.takeSteering());
  Steering.insert_range(make_filter_range(Result.KeyCode, IsaPred<LoadInst>));
  return Result;
}

} // namespace heddle
