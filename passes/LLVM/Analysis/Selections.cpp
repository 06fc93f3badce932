// Recognizes `if (x < best) { best = x; where = i; }` and `if (c) last = x;`.
//
// A block of iterations that starts afresh takes candidates that the whole loop
// would not have. So the comparison may decide nothing but these overwrites.
#include "heddle/LLVM/Analysis/CarriedValues.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace heddle {

namespace {
constexpr size_t MaxWeb = 128;

bool has(const Web &Members, Value *V) {
  return Members.contains(dyn_cast<Instruction>(V));
}

/// The phi and the choices that pass it on. Compares gets its comparisons; any
/// other use fails.
std::optional<Web> webOf(PHINode &Phi, const Scope &Where,
                         ArrayRef<SunkStores> Sunk, Web &Compares) {
  Web Members;
  Members.insert(&Phi);
  for (size_t Next = 0; Next < Members.size(); ++Next)
    for (Use &U : Members[Next]->uses()) {
      auto *I = cast<Instruction>(U.getUser());
      if (!Where.contains(I) || is_contained(mirrorsOf(Phi, Sunk), I))
        continue;
      if (isa<CmpInst>(I))
        Compares.insert(I);
      else if (isa<PHINode, MinMaxIntrinsic>(I) ||
               (isa<SelectInst>(I) && U.getOperandNo() != 0))
        Members.insert(I);
      else
        return std::nullopt;
      if (Members.size() > MaxWeb)
        return std::nullopt;
    }
  if (!isSelfContained(Members, Where) ||
      !has(Members, Phi.getIncomingValueForBlock(Where.loop()->getLoopLatch())))
    return std::nullopt;
  return Members;
}

class KeyMatcher {
public:
  KeyMatcher(const Scope &Where, ArrayRef<SunkStores> Sunk, Web Key,
             Web Compares)
      : Where(Where), Sunk(Sunk), Key(std::move(Key)),
        Tainted(std::move(Compares)) {}

  std::optional<Selection> match() {
    if (!spreadTaint() ||
        !all_of(drop_begin(Key), [&](Instruction *I) { return isSound(*I); }))
      return std::nullopt;
    Selection Result{{cast<PHINode>(Key[0])}, {Key}, {}};
    Decided.remove_if([&](Instruction *I) { return Key.contains(I); });
    for (PHINode &Phi : Where.loop()->getHeader()->phis()) {
      Web None;
      std::optional<Web> Payload =
          &Phi == Key[0] ? std::nullopt : webOf(Phi, Where, Sunk, None);
      if (!Payload || !None.empty() || none_of(*Payload, [&](Instruction *I) {
            return Decided.contains(I);
          }))
        continue;
      Paired = {{&Phi, Key[0]}};
      if (!follows(atLatch(Phi), atLatch(*Result.Phis[0]), *Payload))
        return std::nullopt;
      Decided.remove_if([&](Instruction *I) { return Paired.contains(I); });
      Result.Phis.push_back(&Phi);
      Result.Members.push_back(std::move(*Payload));
    }
    Result.Takes = Takes;
    // A block that starts from NaN always stores, where the loop may not have.
    for (PHINode *Phi : Result.Phis)
      for (StoreInst *Mirror : mirrorsOf(*Phi, Sunk))
        if (Stores.remove(Mirror); !Takes || CmpInst::isUnordered(*Takes))
          return std::nullopt;
    return Takes && Decided.empty() && Stores.empty() ? std::optional(Result)
                                                      : std::nullopt;
  }

private:
  Value *atLatch(PHINode &Phi) const {
    return Phi.getIncomingValueForBlock(Where.loop()->getLoopLatch());
  }

  /// Finds the conditions that depend on the key, and the values they decide.
  bool spreadTaint() {
    for (size_t Next = 0; Next < Tainted.size(); ++Next)
      for (Use &U : Tainted[Next]->uses()) {
        auto *I = cast<Instruction>(U.getUser());
        if (!Where.contains(I))
          return false;
        if (PatternMatch::match(I, m_LogicalOp()))
          Tainted.insert(I);
        else if (isa<SelectInst>(I) && U.getOperandNo() == 0)
          Decided.insert(I);
        else if (!isa<BranchInst>(I) || !addDetour(cast<BranchInst>(*I)))
          return false;
      }
    return true;
  }

  /// A branch may only skip one harmless block.
  bool addDetour(BranchInst &Branch) {
    for (unsigned Side : {0, 1}) {
      BasicBlock *Detour = Branch.getSuccessor(Side);
      BasicBlock *Join = Branch.getSuccessor(1 - Side);
      if (!Detour->getSinglePredecessor() ||
          Detour->getSingleSuccessor() != Join ||
          !all_of(drop_end(*Detour), [&](Instruction &I) {
            return isa<StoreInst>(I) || isSafeToSpeculativelyExecute(&I);
          }))
        continue;
      Stores.insert_range(
          make_filter_range(make_pointer_range(*Detour), IsaPred<StoreInst>));
      for (PHINode &Phi : Join->phis())
        if (Phi.getIncomingValueForBlock(Detour) !=
            Phi.getIncomingValueForBlock(Branch.getParent()))
          Decided.insert(&Phi);
      return true;
    }
    return false;
  }

  /// Whether Condition having this truth means that New beats Old, by the same
  /// rule as everywhere else, and otherwise only things that the key has no
  /// part in.
  bool beats(Value *Condition, bool Truth, Value *New, Value *Old,
             bool Alone = false) {
    Value *A = nullptr, *B = nullptr;
    if (Truth ? PatternMatch::match(Condition,
                                    m_LogicalAnd(m_Value(A), m_Value(B)))
              : PatternMatch::match(Condition,
                                    m_LogicalOr(m_Value(A), m_Value(B))))
      return !Alone && has(Tainted, A) != has(Tainted, B) &&
             beats(has(Tainted, A) ? A : B, Truth, New, Old);
    auto *Compare = dyn_cast<CmpInst>(Condition);
    if (!Compare)
      return false;
    CmpInst::Predicate Is =
        Truth ? Compare->getPredicate() : Compare->getInversePredicate();
    A = Compare->getOperand(0);
    B = Compare->getOperand(1);
    if (A == Old) {
      std::swap(A, B);
      Is = CmpInst::getSwappedPredicate(Is);
    }
    // The optimizer spells x + 1 <= best as x < best.
    if ((Is == CmpInst::ICMP_SLT &&
         PatternMatch::match(New, m_NSWAdd(m_Specific(A), m_One()))) ||
        (Is == CmpInst::ICMP_ULT &&
         PatternMatch::match(New, m_NUWAdd(m_Specific(A), m_One())))) {
      A = New;
      Is = CmpInst::getNonStrictPredicate(Is);
    }
    if (A != New || B != Old)
      return false;
    if (isa<FCmpInst>(Compare) && Compare->hasNoNaNs())
      Is = CmpInst::getOrderedPredicate(Is);
    if ((!CmpInst::isStrictPredicate(Is) &&
         !CmpInst::isNonStrictPredicate(Is)) ||
        (Takes && *Takes != Is))
      return false;
    Takes = Is;
    return true;
  }

  bool isSound(Instruction &I) {
    if (auto *Extreme = dyn_cast<MinMaxIntrinsic>(&I))
      return has(Key, Extreme->getLHS()) != has(Key, Extreme->getRHS());
    if (auto *Choice = dyn_cast<SelectInst>(&I)) {
      Value *Then = Choice->getTrueValue(), *Else = Choice->getFalseValue();
      if (has(Key, Then) && has(Key, Else))
        return !Decided.contains(&I);
      return has(Key, Else) ? beats(Choice->getCondition(), true, Then, Else)
                            : beats(Choice->getCondition(), false, Else, Then);
    }
    auto &Phi = cast<PHINode>(I);
    unsigned Updates = 0;
    for (auto [New, Detour] : zip(Phi.incoming_values(), Phi.blocks())) {
      if (has(Key, New))
        continue;
      BasicBlock *Fork = Detour->getSinglePredecessor();
      auto *Branch =
          Fork ? dyn_cast<BranchInst>(Fork->getTerminator()) : nullptr;
      if (!Branch || !Branch->isConditional() ||
          Phi.getBasicBlockIndex(Fork) < 0 ||
          !has(Key, Phi.getIncomingValueForBlock(Fork)) ||
          !beats(Branch->getCondition(), Branch->getSuccessor(0) == Detour, New,
                 Phi.getIncomingValueForBlock(Fork)))
        return false;
      ++Updates;
    }
    // Each comparison that leads here must be one of those updates.
    return Updates == size_t(count_if(Phi.blocks(), [&](BasicBlock *From) {
             auto *Branch = dyn_cast<BranchInst>(From->getTerminator());
             return Branch && Branch->isConditional() &&
                    has(Tainted, Branch->getCondition());
           }));
  }

  /// Whether the payload's value P is overwritten exactly when the key's K is.
  bool follows(Value *P, Value *K, const Web &Payload) {
    if (!has(Payload, P) || !has(Key, K))
      return !has(Payload, P) && !has(Key, K);
    auto *Own = cast<Instruction>(P), *Other = cast<Instruction>(K);
    if (auto [Known, New] = Paired.try_emplace(Own, Other); !New)
      return Known->second == Other;
    if (auto *Phi = dyn_cast<PHINode>(Other))
      return isa<PHINode>(Own) && Own->getParent() == Phi->getParent() &&
             Phi != Key[0] && all_of(Phi->blocks(), [&](BasicBlock *From) {
               return follows(
                   cast<PHINode>(Own)->getIncomingValueForBlock(From),
                   Phi->getIncomingValueForBlock(From), Payload);
             });
    if (!isa<SelectInst>(Own))
      return false;
    if (isa<SelectInst>(Other))
      return Own->getOperand(0) == Other->getOperand(0) &&
             follows(Own->getOperand(1), Other->getOperand(1), Payload) &&
             follows(Own->getOperand(2), Other->getOperand(2), Payload);
    unsigned OldKey = has(Key, Other->getOperand(1));
    bool Truth = has(Payload, Own->getOperand(2));
    return has(Payload, Own->getOperand(1)) != Truth &&
           beats(Own->getOperand(0), Truth, Other->getOperand(1 - OldKey),
                 Other->getOperand(OldKey), /*Alone=*/true) &&
           CmpInst::getStrictPredicate(*Takes) ==
               cast<MinMaxIntrinsic>(Other)->getPredicate() &&
           follows(Own->getOperand(Truth ? 2 : 1), Other->getOperand(OldKey),
                   Payload);
  }

  const Scope &Where;
  ArrayRef<SunkStores> Sunk;
  Web Key, Tainted, Decided, Stores;
  DenseMap<Instruction *, Instruction *> Paired;
  std::optional<CmpInst::Predicate> Takes;
};
} // namespace

std::optional<Selection> asSelection(PHINode &Phi, const Scope &Where,
                                     ArrayRef<SunkStores> Sunk) {
  Web Compares;
  std::optional<Web> Members = Phi.getType()->isVectorTy()
                                   ? std::nullopt
                                   : webOf(Phi, Where, Sunk, Compares);
  if (!Members)
    return std::nullopt;
  bool HasExtremes = any_of(*Members, IsaPred<MinMaxIntrinsic>);
  if (Compares.empty())
    return HasExtremes ? std::nullopt
                       : std::optional(Selection{{&Phi}, {*Members}, {}});
  std::optional<Selection> Found =
      KeyMatcher(Where, Sunk, *Members, std::move(Compares)).match();
  // Only a payload's comparison says what a minimum or maximum takes.
  return Found && HasExtremes && Found->Phis.size() == 1 ? std::nullopt : Found;
}

} // namespace heddle
