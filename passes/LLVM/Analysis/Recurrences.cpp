// The translator's handling of phis and loops.
#include "heddle/LLVM/Analysis/Translator.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace heddle {

namespace {
constexpr size_t MaxWeb = 24, MaxAlternatives = 3;
constexpr unsigned MaxLookBack = 64;

/// The phis of the scope that feed Phi, and the other values that feed those.
struct PhiWeb {
  PhiWeb(PHINode &Phi, const Scope &Where) {
    Phis.insert(&Phi);
    for (size_t Next = 0; Next < Phis.size() && Complete; ++Next) {
      for (Value *In : Phis[Next]->incoming_values()) {
        if (isa<PHINode>(In) && Where.contains(In))
          Phis.insert(cast<PHINode>(In));
        else
          Leaves.insert(In);
      }
      Complete = Phis.size() + Leaves.size() <= MaxWeb;
    }
  }
  SmallSetVector<PHINode *, 8> Phis;
  SmallSetVector<Value *, 8> Leaves;
  bool Complete = true;
};

/// The comparisons that must all have the given truth for Condition to have it.
void collectComparisons(Value *Condition, bool Truth,
                        SmallVectorImpl<Value *> &Out) {
  Value *A = nullptr, *B = nullptr;
  if (Out.size() < 8 &&
      (Truth ? match(Condition, m_LogicalAnd(m_Value(A), m_Value(B)))
             : match(Condition, m_LogicalOr(m_Value(A), m_Value(B))))) {
    Out.push_back(nullptr); // Counts the node, so that the walk is bounded.
    collectComparisons(A, Truth, Out);
    collectComparisons(B, Truth, Out);
  } else {
    Out.push_back(Condition);
  }
}
} // namespace

unsigned liveBits(const PHINode &Phi) {
  unsigned Bits = symbolicWidth(Phi.getType()), Live = 1;
  for (const User *U : Phi.users()) {
    uint64_t Shift = 0;
    if (cast<Instruction>(U)->hasPoisonGeneratingFlags())
      return Bits;
    if (isa<TruncInst>(U))
      Live = std::max(Live, symbolicWidth(U->getType()));
    else if (match(U, m_Shl(m_Specific(&Phi), m_ConstantInt(Shift))) &&
             Shift < Bits)
      Live = std::max<unsigned>(Live, Bits - Shift);
    else
      return Bits;
  }
  return std::min(Live, Bits);
}

/// The optimizer turns a value that it must reload after each store into a phi
/// of its first value and the reloads. Reading the reloads as that first value
/// makes the phi invariant again.
void Translator::findReloads() {
  if (Where.isFunction())
    return;
  for (Instruction *I : Where.code()) {
    auto *Phi = dyn_cast<PHINode>(I);
    if (!Phi || !View.LI.isLoopHeader(Phi->getParent()))
      continue;
    PhiWeb Web(*Phi, Where);
    SmallSetVector<Value *, 2> Addresses, Firsts;
    for (Value *Leaf : Web.Leaves) {
      if (!Where.contains(Leaf))
        Firsts.insert(Leaf);
      else
        Addresses.insert(isa<LoadInst>(Leaf) ? getPointerOperand(Leaf) : Leaf);
    }
    if (Web.Complete && Addresses.size() == 1 && Firsts.size() == 1 &&
        !Where.contains(Addresses[0]) && !isa<UndefValue>(Firsts[0]))
      Expected.try_emplace(Addresses[0], Firsts[0]);
  }
  // So does what was loaded on the way in, with no store since.
  const Loop *L = Where.loop();
  unsigned Looked = 0;
  for (BasicBlock *BB = L ? L->getLoopPreheader() : nullptr; BB;
       BB = BB->getSinglePredecessor())
    for (Instruction &I : reverse(*BB)) {
      if (I.mayWriteToMemory() || ++Looked > MaxLookBack ||
          View.LI.getLoopFor(BB) != L->getParentLoop())
        return;
      if (auto *Load = dyn_cast<LoadInst>(&I))
        Expected.try_emplace(Load->getPointerOperand(), Load);
    }
}

const Atom *Translator::counter(const Loop &L) {
  Atom *&Known = Variables[L.getHeader()];
  if (!Known) {
    Interval Range{0, Interval::Wide(1) << 62};
    if (const auto *Most = dyn_cast<SCEVConstant>(
            View.SE.getConstantMaxBackedgeTakenCount(&L)))
      Range.Hi = Most->getAPInt().getLimitedValue(uint64_t(Range.Hi));
    Known = Context.variable(View.rank(L.getHeader()), Range);
    Known->IsCounter = true;
    Counted[Known] = &L;
  }
  return Known;
}

bool Translator::isCarriedWithin(const Atom *Variable) const {
  auto Found =
      find_if(Variables, [&](auto &Each) { return Each.second == Variable; });
  if (Found == Variables.end())
    return false;
  const Value *V = Found->first;
  if (const auto *Call = dyn_cast<CallBase>(V))
    return Call->getCalledFunction() &&
           !Call->getCalledFunction()->isDeclaration();
  if (const auto *Phi = dyn_cast<PHINode>(V))
    V = Phi->getParent();
  return isa<BasicBlock>(V) &&
         (!Where.loop() || V != Where.loop()->getHeader());
}

bool Translator::isFixedIn(Expr E, const Loop &L) const {
  return E &&
         (!E.innermost() || E.innermost()->Rank < View.rank(L.getHeader()));
}

Expr Translator::merge(PHINode &Phi, bool AsSigned) {
  BasicBlock *BB = Phi.getParent();
  if (View.LI.isLoopHeader(BB))
    return recurrence(Phi, *View.LI.getLoopFor(BB), AsSigned);

  SmallVector<Expr, 2> Values;
  for (auto [In, From] : zip(Phi.incoming_values(), Phi.blocks())) {
    if (!View.rank(From) || Phi.getNumIncomingValues() > MaxWeb)
      return {};
    Expr Value = AsSigned ? signedValue(In) : unsignedValue(In);
    for (const Loop *Left = View.LI.getLoopFor(From);
         Where.contains(Left) && !Left->contains(BB);
         Left = Left->getParentLoop())
      if (Value.mentions(counter(*Left)) && !Where.failsAt(From, BB))
        if (Expr Last = exactLastIteration(*Left))
          Value = substitute(Value, counter(*Left), Last);
    Values.push_back(Value);
  }
  if (all_equal(Values))
    return Values[0];

  BasicBlock *Fork = View.DT.getNode(BB)->getIDom()->getBlock();
  auto *Branch = dyn_cast<BranchInst>(Fork->getTerminator());
  auto Leads = [&](unsigned Successor, unsigned In) {
    BasicBlockEdge Edge(Fork, Branch->getSuccessor(Successor));
    return Edge.isSingleEdge() &&
           View.DT.dominates(Edge, Phi.getOperandUse(In));
  };
  if (Values.size() == 2 && Branch && Branch->isConditional() &&
      View.LI.getLoopFor(Fork) == View.LI.getLoopFor(BB))
    for (unsigned Then : {0, 1})
      if (Leads(0, Then) && Leads(1, 1 - Then))
        return choice(Phi, Branch->getCondition(), Values[Then],
                      Values[1 - Then]);

  // Such as where a search stopped: all that is known is that it is one of
  // them.
  if (Values.size() > MaxAlternatives || Phi.getType()->isPointerTy())
    return {};
  Expr Any = Values[0];
  for (auto [Index, Other] : enumerate(drop_begin(Values)))
    Any = Other && Any ? selectOf(Context.of(Context.variable(
                                      View.rank(&Phi) + 1 + Index, {-1, 0})),
                                  Other, Any)
                       : Expr();
  return Any;
}

/// The one value that reaches Phi by every path, if there is one.
Expr Translator::commonValue(PHINode &Phi) {
  PhiWeb Web(Phi, Where);
  if (!Web.Complete || Web.Leaves.empty())
    return {};
  Expr Common = signedValue(Web.Leaves[0]);
  if (!Common || any_of(Web.Leaves, [&](Value *Leaf) {
        return signedValue(Leaf) != Common;
      }))
    return {};
  const Atom *Varying = Common.innermost();
  bool Fixed = !Varying || all_of(Web.Phis, [&](PHINode *Member) {
    return Varying->Rank < View.rank(Member->getParent());
  });
  return Fixed ? Common : Expr();
}

Expr Translator::recurrence(PHINode &Phi, const Loop &L, bool AsSigned) {
  if (!L.isLoopSimplifyForm())
    return {};
  // Any value with the same live bits will do.
  unsigned Bits = liveBits(Phi);
  Value *First = Phi.getIncomingValueForBlock(L.getLoopPreheader());
  Value *Next = Phi.getIncomingValueForBlock(L.getLoopLatch());
  Expr Count = Context.of(counter(L));
  // How the optimizer spells (i + j) % 2.
  if (Phi.getType()->isIntegerTy(1) && match(Next, m_Not(m_Specific(&Phi))))
    return wrap(signedValue(First) + Count, 1, AsSigned);
  if (!AsSigned) {
    Value *Step = nullptr;
    if (!match(Next, m_NUWAdd(m_Specific(&Phi), m_Value(Step))) ||
        !isFixedIn(unsignedValue(Step), L))
      return {};
    return unsignedValue(First) + Count * unsignedValue(Step);
  }

  // Follow one iteration with the phi as an unknown, then forget what was said
  // in terms of that unknown.
  Expr Start = signedValue(First);
  Atom *Self = variableFor(&Phi);
  size_t Mark = Cache.size();
  Cache[{&Phi, Signed}] = {Context.of(Self), {}};
  LoadSet Before = Steering;
  Expr Common = commonValue(Phi);
  if (!Common)
    Steering = std::move(Before);
  Expr After = Common ? Common : signedValue(Next);
  while (Cache.size() > Mark)
    Cache.pop_back();
  if (Common || !After)
    return Common;

  Expr Step = After - Context.of(Self);
  if (isFixedIn(Step, L))
    return Start + Count * Step;
  if (Expr Modular = stripWraps(After, Bits) - Context.of(Self);
      isFixedIn(Modular, L)) {
    Expr Value = Start + Count * Modular;
    const auto *Known = dyn_cast<SCEVAddRecExpr>(View.SE.getSCEV(&Phi));
    bool Exact = Known && Known->getLoop() == &L && Known->hasNoSignedWrap() &&
                 Modular.asConstant() &&
                 Interval::ofType(Bits, true).contains(Modular.range());
    return Exact ? Value : wrap(Value, Bits, true);
  }
  // The value of the iteration before, such as row[i] once row[i + 1] is read.
  if (After.innermost() == counter(L) || isFixedIn(After, L))
    return selectOf(Count - 1, substitute(After, counter(L), Count - 1), Start);
  // A counter that moves by a varying but bounded step.
  if (Interval Moves = Step.range();
      Start && Interval::ofType(16, true).contains(Moves)) {
    Self->Lower = Start + Count * int64_t(Moves.Lo);
    Self->Upper = Start + Count * int64_t(Moves.Hi);
    return Context.of(Self);
  }
  return {};
}

Expr Translator::lastIteration(const Loop &L) {
  counter(L);
  Expr Last = memoize({L.getHeader(), LastBound}, [&] {
    Expr Exact = exactLastIteration(L);
    return Exact ? Exact : countIterations(L, false);
  });
  return Variables[L.getHeader()]->Upper = Last;
}

Expr Translator::exactLastIteration(const Loop &L) {
  return memoize({L.getHeader(), LastExact}, [&] {
    Expr Last =
        Where.usualExiting(L).size() == 1 ? countIterations(L, true) : Expr();
    if (!Last)
      Steering.clear();
    return Last;
  });
}

Expr Translator::countIterations(const Loop &L, bool Exactly) {
  if (!L.isLoopSimplifyForm())
    return {};
  SmallVector<BasicBlock *, 4> Exiting;
  L.getExitingBlocks(Exiting);
  // A loop that relies on a check to end it may never reach its own bound.
  bool Checked = count_if(Exiting, [](BasicBlock *BB) {
                   return !isa<InvokeInst>(BB->getTerminator());
                 }) > 1;
  if (Exactly)
    Exiting = Where.usualExiting(L);
  Expr Last;
  for (BasicBlock *BB : ArrayRef(Exiting).take_front(MaxWeb)) {
    auto *Branch = dyn_cast<BranchInst>(BB->getTerminator());
    if (!Branch || View.LI.getLoopFor(BB) != &L ||
        !View.DT.dominates(BB, L.getLoopLatch()))
      continue;
    bool StaysIf = L.contains(Branch->getSuccessor(0));
    SmallVector<Value *, 4> Parts;
    collectComparisons(Branch->getCondition(), StaysIf, Parts);
    bool OnlyExit = !Checked && Exiting.size() == 1 && Parts.size() == 1;
    for (Value *Part : make_filter_range(Parts, [](Value *V) { return V; })) {
      LoadSet Before = Steering;
      auto *Compare = dyn_cast<ICmpInst>(Part);
      Expr Exit =
          Compare ? exitIteration(L, *Compare, StaysIf, OnlyExit) : Expr();
      if (!Exit && Exactly)
        return {};
      if (!Exit)
        Steering = std::move(Before);
      else if (!(Last = Last ? minOf(Last, Exit) : Exit))
        return {};
    }
  }
  return Last;
}

Expr Translator::exitIteration(const Loop &L, ICmpInst &Compare, bool StaysIf,
                               bool OnlyExit) {
  Value *A = Compare.getOperand(0), *B = Compare.getOperand(1);
  CmpInst::Predicate Stays =
      Compare.getCmpPredicate().getPreferredSignedPredicate();
  if (!StaysIf)
    Stays = CmpInst::getInversePredicate(Stays);
  if (Stays == ICmpInst::ICMP_EQ || !symbolicWidth(A->getType()))
    return {};
  if (Stays == ICmpInst::ICMP_NE)
    return firstEqual(L, A, B, OnlyExit);
  if (!A->getType()->isPointerTy() || ICmpInst::isSigned(Stays))
    return firstFailure(L, comparison(Stays, A, B));
  // Real addresses compare the same as signed numbers.
  Expr Real = substitute(minOf(signedValue(A), signedValue(B)), counter(L),
                         Context.constant(0));
  Expr Last =
      firstFailure(L, comparison(ICmpInst::getSignedPredicate(Stays), A, B));
  return isFixedIn(Real, L) ? assuming(Real, Last) : Expr();
}

Expr Translator::firstEqual(const Loop &L, Value *A, Value *B, bool OnlyExit) {
  // {distance, step}, both positive if the loop ends, for a gap that closes.
  auto Closing = [&](Expr Gap) -> std::pair<Expr, Expr> {
    auto [Slope, AtFirst] = Gap.split(counter(L));
    int64_t Step = Slope.asConstant().value_or(0);
    if (Step == 0 || !isFixedIn(AtFirst, L))
      return {};
    return {Step < 0 ? AtFirst : -AtFirst, Context.constant(std::abs(Step))};
  };
  // A value that cannot wrap must land on the only way out.
  Expr Gap = signedValue(A) - signedValue(B);
  if (OnlyExit)
    for (Expr Exact : {Gap, unsignedValue(A) - unsignedValue(B)})
      if (auto [Distance, Step] = Closing(Exact); Distance)
        return floorDiv(Distance, Step);
  unsigned Bits = symbolicWidth(A->getType());
  auto [Distance, Step] = Closing(stripWraps(Gap, Bits));
  Distance = wrap(Distance, Bits, false);
  return assuming(-floorMod(Distance, Step), floorDiv(Distance, Step));
}

Expr Translator::firstFailure(const Loop &L, Expr Stays) {
  if (!Stays)
    return {};
  const Atom *Count = counter(L), *Wrapping = nullptr;
  for (const Term &T : Stays.terms())
    for (const Atom *A : T.Factors)
      if (A->Is == Atom::Wrap && A->Innermost == Count)
        Wrapping = A;
  Expr Moving = Wrapping ? Wrapping->Operands[0] : Expr();
  if (Wrapping)
    Stays = substitute(Stays, Wrapping, Moving);

  auto [Slope, AtFirst] = Stays.split(Count);
  if (!isFixedIn(Slope, L) || !isFixedIn(AtFirst, L) || Slope.range().Lo >= 0)
    return {};
  Expr Last = floorDiv(AtFirst, -Slope) + 1;
  // The test in front of a rotated loop usually shows that this is >= 0.
  bool Entered = any_of(
      conditionsOf(L.getHeader()), [&, Room = AtFirst - Slope](auto Known) {
        LoadSet Before = Steering;
        if (any_of(factsFrom(Known.first, Known.second),
                   [&](Expr Fact) { return (Room - Fact).range().Lo >= 0; }))
          return true;
        Steering = std::move(Before);
        return false;
      });
  if (!Entered)
    Last = maxOf(Last, Context.constant(0));
  if (!Wrapping)
    return Last;

  // A linear value that fits its type at both ends fits it in between.
  auto [Step, Start] = Moving.split(Count);
  if (!isFixedIn(Step, L) || !isFixedIn(Start, L))
    return {};
  Expr End = Start + Step * Last;
  return assuming(allOf(isWithin(Start, Start, Wrapping->Range),
                        isWithin(End, End, Wrapping->Range)),
                  Last);
}

} // namespace heddle
