// Merges of paths, and loops.
#include "Walker.h"
#include "llvm/IR/PatternMatch.h"
#include <numeric>

using namespace llvm;
using namespace llvm::PatternMatch;

namespace heddle::ranges {

namespace {
constexpr unsigned MaxChain = 12;

/// A pointer that walks a row and is set back may move by two spellings of the
/// row's length. The solver can cancel those only outside a product.
bool mayCancel(Expr Step) {
  if (!Step)
    return false;
  ArrayRef<Term> Terms = Step.terms().drop_front(!!Step.constantTerm());
  return Terms.size() == 2 && Terms[0].Coefficient == -Terms[1].Coefficient;
}
} // namespace

/// A pointer into one of several objects.
Expr Walker::either(Value &Result, ArrayRef<Ideal> Choices,
                    MutableArrayRef<Facts> Then, Value *Decider,
                    Symbols &Chosen) {
  if (all_of(Choices, [&](Ideal Each) {
        return M.Roots.at(M.rootOf(Each.Value)).Is == Root::Local;
      }))
    return newRoot({Root::Local});
  Expr Which = fresh();
  Chosen.push_back(Which.asAtom());
  Root Among{Root::Either, 0, &Result};
  const auto *Test = dyn_cast_if_present<Instruction>(Decider);
  const Loop *Around =
      Test ? Now->View.LI.getLoopFor(Test->getParent()) : nullptr;
  if (Test && Loops.empty() && !isOutside(&Result) &&
      (!Around || (P.Within && Now->Depth == 0 && Around->contains(P.Within)) ||
       Now->Tails.contains(Around->getHeader())))
    Among.Decider = place(Decider);
  for (auto [Index, Each] : enumerate(Choices)) {
    Then[Index].push_back(Terms.zero(Which - int64_t(Index)));
    Among.Choices.emplace_back(Then[Index].back(), Each.Value);
  }
  return newRoot(std::move(Among));
}

/// One of the numbers, by a symbol that counts in their common unit.
Expr Walker::oneOf(ArrayRef<Expr> Choices, MutableArrayRef<Facts> Then,
                   Symbols &Chosen) {
  int64_t Least = Choices[0].constantTerm(), Unit = 0;
  InputSet From = 0;
  for (Expr Each : Choices) {
    if (!(Each = Each - Least))
      return {};
    Unit = std::gcd(std::gcd(Unit, commonFactor(Each)), Each.constantTerm());
    From |= sourcesOf(Each);
  }
  if (Unit == 0)
    return Choices[0];
  Expr Steps = fresh({}, From);
  Chosen.push_back(Steps.asAtom());
  for (auto [Each, Says] : zip(Choices, Then))
    Says.push_back(Terms.zero(Steps - divideExactly(Each - Least, Unit)));
  return Steps * Unit + Least;
}

/// One of the choices. Chosen gets the new symbols that this takes, and Then
/// what each choice says about them.
Ideal Walker::join(Value &Result, ArrayRef<Ideal> Choices,
                   MutableArrayRef<Facts> Then, Value *Decider,
                   Symbols &Chosen) {
  if (any_of(Choices, [](Ideal Each) { return !Each.Value; }))
    return unknown(Result);
  bool Exact = all_of(Choices, [](Ideal Each) { return Each.Exact; });
  Expr Sum = Choices[0].Value;
  for (Ideal Each : Choices)
    Sum = commonPart(Sum, Each.Value);
  SmallVector<Expr, 2> Rests;
  for (Ideal Each : Choices)
    if (!Rests.emplace_back(Each.Value - Sum) || M.hasRoots(Rests.back()))
      return Result.getType()->isPointerTy()
                 ? Ideal{either(Result, Choices, Then, Decider, Chosen), Exact}
                 : Ideal();
  // Rows and columns are chosen apart, so that they can be bounded apart.
  for (const Input &Pitch : P.Inputs) {
    SmallVector<Expr, 2> Rows;
    for (Expr Rest : Rests)
      Rows.push_back(Rest.split(Pitch.Symbol).first);
    if (Pitch.Is.Compared || is_contained(Rows, Expr()) ||
        all_of(Rows, [](Expr Row) { return Row.asConstant().has_value(); }))
      continue;
    for (Expr &Rest : Rests)
      Rest = Rest.split(Pitch.Symbol).second;
    Sum = Sum + oneOf(Rows, Then, Chosen) * Context.of(Pitch.Symbol);
  }
  Sum = Sum + oneOf(Rests, Then, Chosen);
  return Sum ? Ideal{Sum, Exact} : unknown(Result);
}

/// Joins the edges, and gives each result its value in the frame Into.
void Walker::merge(ArrayRef<Edge> Edges, ArrayRef<Value *> Results,
                   function_ref<Value *(Value *, const Edge &)> In, Frame &Into,
                   Value *Decider) {
  SmallVector<Facts, 2> Then(Edges.size()), OfContents(Edges.size());
  for (Value *Result : Results) {
    SmallVector<Ideal, 2> Choices;
    SmallVector<Expr, 2> Contents;
    SmallVector<Test, 2> Outcomes;
    bool Steers = Into.Steering.contains(Result);
    for (const Edge &Each : Edges) {
      Here = Each.Along;
      Contents.push_back(contentOf(In(Result, Each)));
      if (Steers && Result->getType()->isIntegerTy(1))
        Outcomes.push_back(testOf(In(Result, Each)));
      else if (Steers)
        Choices.push_back(valueOf(In(Result, Each)));
    }
    Symbols Chosen;
    if (!Choices.empty()) {
      Ideal Joined = join(*Result, Choices, Then, Decider, Chosen);
      Into.Values[Result] = Joined;
    } else if (Outcomes.size() == 1) {
      Into.Tests[Result] = Outcomes[0];
    } else if (!Outcomes.empty()) {
      Expr Side = fresh();
      Test Own =
          Into.Tests[Result] = {Terms.nonNegative(Side), Terms.negative(Side)};
      for (auto [Each, Says] : zip(Outcomes, Then))
        Says.push_back(Terms.any({Terms.all({Own.True, Each.True}),
                                  Terms.all({Own.False, Each.False})}));
    }
    if (!is_contained(Contents, Expr()))
      Into.Contents[Result] = joinContents(Contents, OfContents);
  }
  SmallVector<const Path *, 2> Ways;
  for (auto [Each, Says, Holds] : zip(Edges, Then, OfContents)) {
    Here = Each.Along;
    assume(Terms.all(Says));
    assumeOfContents(Terms.all(Holds));
    Ways.push_back(Here);
  }
  Here = Paths.merge(
      Ways, any_of(Then, [](const Facts &Says) { return !Says.empty(); }),
      Terms);
}

/// What each iteration adds to the phi, if that is always the same.
Ideal Walker::fixedStep(PHINode &Phi, const Loop &L) {
  if (!L.getLoopLatch())
    return {};
  Ideal Step{Context.constant(0), true};
  Value *V = Phi.getIncomingValueForBlock(L.getLoopLatch());
  for (unsigned Link = 0; V != &Phi; ++Link) {
    auto *I = dyn_cast<Instruction>(V);
    if (!I || !L.contains(I) || Link == MaxChain)
      return {};
    Value *A = nullptr, *B = nullptr;
    if (auto *GEP = dyn_cast<GEPOperator>(I)) {
      SmallMapVector<Value *, APInt, 4> Scaled;
      APInt Constant(64, 0);
      if (!GEP->collectOffset(P.F->getDataLayout(), 64, Scaled, Constant))
        return {};
      Step.Value = Step.Value + Constant.getSExtValue();
      for (auto &[Index, Scale] : Scaled) {
        if (!L.isLoopInvariant(Index) || !Index->getType()->isIntegerTy(64))
          return {};
        Step = {Step.Value + valueOf(Index).Value * Scale.getSExtValue(),
                Step.Exact && valueOf(Index).Exact};
      }
      V = GEP->getPointerOperand();
    } else if (match(I, m_Add(m_Value(A), m_Value(B))) ||
               match(I, m_Sub(m_Value(A), m_Value(B)))) {
      bool Adds = I->getOpcode() == Instruction::Add;
      if (Adds && L.isLoopInvariant(A))
        std::swap(A, B);
      if (!L.isLoopInvariant(B))
        return {};
      Ideal By = valueOf(B);
      Step = {Step.Value + (Adds ? By.Value : -By.Value),
              Step.Exact && By.Exact && I->hasNoSignedWrap()};
      V = A;
    } else if (isa<PtrToIntInst, IntToPtrInst>(I) &&
               symbolicWidth(I->getType()) == 64 &&
               symbolicWidth(I->getOperand(0)->getType()) == 64) {
      M.MakesPointers = true;
      V = I->getOperand(0);
    } else {
      return {};
    }
  }
  // A tested index is easier to bound without a product.
  auto IsTested = [](const Value *Index) {
    return any_of(Index->users(), IsaPred<ICmpInst>);
  };
  if (M.hasRoots(Step.Value) || mayCancel(Step.Value) ||
      (!Step.Value.asConstant() && Phi.getType()->isIntegerTy() &&
       (IsTested(&Phi) ||
        IsTested(Phi.getIncomingValueForBlock(L.getLoopLatch())))))
    return {};
  return Step;
}

/// The phis already have the values that they start with.
void Walker::openLoop(const Loop &L) {
  LoopModel &Is = P.Has.Loops.emplace_back();
  OpenLoop Open{&L, Now, &Is};
  SmallVector<std::pair<PHINode *, Ideal>, 4> Steps;
  for (PHINode &Phi : L.getHeader()->phis()) {
    Now->Contents.erase(&Phi);
    Now->Tests.erase(&Phi);
    if (Now->Values.contains(&Phi))
      Steps.emplace_back(&Phi, fixedStep(Phi, L));
  }
  findSentinels(Open);
  Is.Start = M.Clock;
  Is.FirstComparison = P.Has.Comparisons.size();
  Binding First;
  auto NewSymbol = [&] {
    const Atom *New = Is.Symbols.emplace_back(M.symbol());
    First[New] = Context.constant(0);
    return New;
  };
  for (auto [Phi, Step] : Steps) {
    Ideal Initial = Now->Values[Phi], Value = Initial;
    Motion By = P.Motions.lookup(place(Phi));
    if (!Initial.Value || (!Step.Value && By.Unknown)) {
      Now->Values[Phi] = unknown(*Phi);
      continue;
    }
    if (Step.Value) {
      if (!Open.Counter)
        Open.Counter = NewSymbol();
      Value = {Initial.Value + Step.Value * Context.of(Open.Counter),
               Initial.Exact && Step.Exact};
    } else {
      Moving &Each = Open.Phis.emplace_back(Moving{Phi, Initial.Value, By});
      if (By.Unit)
        Value.Value =
            Value.Value + Context.of(Each.Steps = NewSymbol()) * By.Unit;
      Is.HasRows |= !By.Pitches.empty();
      for (auto [Pitch, Unit] : By.Pitches)
        Value.Value = Value.Value + Context.of(Each.Rows[Pitch] = NewSymbol()) *
                                        P.Inputs[Pitch].Value * Unit;
      Value.Exact &= !By.Inexact;
    }
    Now->Values[Phi] = Value.Value ? Value : unknown(*Phi);
    Is.Carried.push_back(Value.Value);
    Is.Initial.push_back(Initial.Value);
  }
  for (Sentinel &S : Open.Sentinels) {
    S.Position = Context.of(Is.Sentinels.emplace_back(M.symbol()));
    Is.Carried.append({S.Position, S.Array + S.Position * S.Size});
  }
  if (Open.Phis.empty())
    Is.Carried.clear();
  const Formula *Given = carrySentinels(Open, First);
  Is.Edges.emplace_back(Given, std::move(First));
  Path &Entered = Paths.append(Here, Is.Invariant = Terms.open(), Terms);
  Entered.Loops = true;
  Here = &Entered;
  if (Open.Writes)
    forgetMemory();
  Open.Header = Here;
  Loops.push_back(std::move(Open));
  for (PHINode &Phi : L.getHeader()->phis())
    restateCarriedTest(Phi, L);
}

/// States the next value as steps from the first, or learns to do so.
void Walker::advance(const Moving &Each, Ideal Next, Binding &Values) {
  Motion &By = P.Motions[place(Each.Phi)];
  Expr Distance = Next.Value - Each.Initial;
  if (!Distance || M.hasRoots(Distance))
    return M.learn(By.Unknown, true);
  M.learn(By.Inexact, By.Inexact || !Next.Exact);
  for (auto [Index, In] : enumerate(P.Inputs)) {
    auto [Rows, Rest] = Distance.split(In.Symbol);
    bool Known = By.Pitches.contains(Index);
    if (!Known &&
        (In.Is.Compared || Rows.asConstant().value_or(0) == 0 ||
         (Each.Initial.split(In.Symbol).first + Rows).asConstant() == 0))
      continue;
    if (!Rows)
      return M.learn(By.Unknown, true);
    int64_t &Unit = By.Pitches[Index];
    M.learn(Unit,
            std::gcd(std::gcd(Unit, commonFactor(Rows)), Rows.constantTerm()));
    if (auto Own = Each.Rows.find(Index); Own != Each.Rows.end())
      Values[Own->second] = divideExactly(Rows, Unit);
    Distance = Rest;
  }
  M.learn(By.Unit, std::gcd(std::gcd(By.Unit, commonFactor(Distance)),
                            Distance.constantTerm()));
  if (Each.Steps)
    Values[Each.Steps] = divideExactly(Distance, By.Unit);
}

void Walker::repeatLoop(BasicBlock *From, BasicBlock *Header) {
  OpenLoop &Open = *find_if(reverse(Loops), [&](const OpenLoop &Each) {
    return Each.In == Now && Each.L->getHeader() == Header;
  });
  Binding Next;
  if (Open.Counter)
    Next[Open.Counter] = Context.of(Open.Counter) + 1;
  for (const Moving &Each : Open.Phis)
    advance(Each, valueOf(Each.Phi->getIncomingValueForBlock(From)), Next);
  const Formula *Given = carrySentinels(Open, Next);
  Open.Is->Edges.emplace_back(Given, std::move(Next));
}

/// Closes this frame's loops that the block is not in.
void Walker::closeLoops(const BasicBlock *Next) {
  while (!Loops.empty() && Loops.back().In == Now &&
         !(Next && Loops.back().L->contains(Next))) {
    Loops.back().Is->EndComparison = P.Has.Comparisons.size();
    Loops.pop_back();
  }
}

} // namespace heddle::ranges
