#include "Guesses.h"
#include "llvm/ADT/Sequence.h"

using namespace llvm;

namespace heddle::ranges {

namespace {
constexpr size_t MaxExtents = 10, MaxLandmarks = 10, MaxRelated = 6,
                 MaxPairedInputs = 10;
/// Four such sizes can be added in an int.
constexpr int64_t Large = (int64_t(1) << 29) - 64;
constexpr int64_t Huge = int64_t(1) << 48;
/// What a strict model takes for a size at which recursion still pays.
constexpr int64_t Ample = 16;

void addOnce(SmallVectorImpl<Expr> &To, Expr New, size_t Most) {
  if (New && To.size() < Most && !is_contained(To, New))
    To.push_back(New);
}

/// Guesses that E is on one side of 0 or the other, give or take a step or two.
void guessNear(Relation &R, Expr E) {
  int64_t Step = commonFactor(E);
  for (Expr Side : {E, -E})
    R.guess(Side, {-2 * Step, -Step, 0, Step, 2 * Step});
}

/// Whether E keeps its meaning from one iteration to the next.
bool isStated(Expr E, const LoopModel &Loop) {
  return E && !E.anyAtom([&](const Atom &A) {
    return A.Rank >= Loop.Start && !is_contained(Loop.Symbols, &A) &&
           !is_contained(Loop.Sentinels, &A);
  });
}

bool isFixed(Expr E, const LoopModel &Loop) {
  return E && (!E.innermost() || E.innermost()->Rank < Loop.Start);
}

/// How far each has moved, against the others: a merge's k is its i plus its j.
void relateSteps(LoopModel &Loop, ExprContext &Context) {
  SmallVector<Expr, MaxRelated> Steps;
  for (const Atom *Symbol : Loop.Symbols) {
    Expr A = Context.of(Symbol);
    Loop.Guesses.guess(A, {0});
    Loop.Guesses.guess(-A, {0});
    if (Loop.HasRows) {
      for (Expr B : Steps)
        Loop.Guesses.guessZero(A - B);
      Steps.push_back(A);
    }
    if (Loop.HasRows || Steps.size() == MaxRelated)
      continue;
    for (auto [Index, B] : enumerate(Steps))
      for (Expr Pair : {A + B, A - B}) {
        Loop.Guesses.guess(Pair, {0});
        Loop.Guesses.guess(-Pair, {0});
        for (Expr C : ArrayRef(Steps).take_front(Index)) {
          Loop.Guesses.guessZero(Pair + C);
          Loop.Guesses.guessZero(Pair - C);
        }
      }
    Steps.push_back(A);
  }
}

void guessInvariant(Model &M, const Procedure &P, LoopModel &Loop) {
  relateSteps(Loop, M.Context);
  SmallVector<Expr, MaxLandmarks> Landmarks{M.Context.constant(0)};
  for (Expr Each : Loop.Initial)
    addOnce(Landmarks, Each, MaxLandmarks);
  auto Margins = Loop.Margins;
  for (auto [A, B] : ArrayRef(P.Has.Comparisons)
                         .take_front(Loop.EndComparison)
                         .drop_front(Loop.FirstComparison)) {
    Margins.append({A - B, B - A});
    for (Expr Side : {A, B})
      if (isFixed(Side, Loop) && !(isFixed(A, Loop) && isFixed(B, Loop)))
        addOnce(Landmarks, Side, MaxLandmarks);
  }
  // A test may come before its values move on, or after.
  for (Expr Margin : Margins) {
    if (!isStated(Margin, Loop) || isFixed(Margin, Loop))
      continue;
    int64_t Step = std::abs(
        Margin.split(Margin.innermost()).first.asConstant().value_or(1));
    if (Step < Large)
      Loop.Guesses.guess(Margin, {-Step - 1, -Step, -1, 0, Step - 1, Step});
  }
  for (auto [Index, Value] : enumerate(Loop.Carried))
    for (Expr Other : concat<const Expr>(
             Landmarks, ArrayRef(Loop.Carried).take_front(Index)))
      if (Expr Gap = Value - Other; isStated(Gap, Loop) &&
                                    !isFixed(Gap, Loop) && !M.hasRoots(Gap) &&
                                    commonFactor(Gap) < Large)
        guessNear(Loop.Guesses, Gap);
}

/// The inputs that bear on addresses, unlike a flag.
SmallVector<const Input *, 8> measuresOf(const Procedure &P) {
  SmallVector<const Input *, 8> Found;
  for (auto [Index, In] : enumerate(P.Inputs))
    if (P.isNumber(Index) &&
        (In.Is.Addresses || In.Is.ComparedWithVariable ||
         (In.Is.Compared && In.Is.Halved) || In.isPointer()))
      Found.push_back(&In);
  return Found;
}

/// An offset that grows as the size shrinks stays small only with their sum.
void guessSmallEnds(Model &M, Procedure &P, ArrayRef<Expr> Extents) {
  for (const Input *In : measuresOf(P))
    for (Expr Extent : Extents)
      if (In->Is.Varies && In->Is.Inexact && !Extent.mentions(In->Symbol))
        for (int64_t Times : {1, 2})
          P.Assumes.guess(-M.Context.of(In->Symbol) - Extent * Times, {Large});
}

/// Anything simple that the callers may turn out to ensure.
void guessEnsured(Model &M, Procedure &P) {
  SmallVector<const Input *, 8> Measures = measuresOf(P);
  guessSmallEnds(M, P, extentsOf(P));
  for (auto [Index, In] : enumerate(Measures)) {
    Expr X = M.Context.of(In->Symbol);
    P.Assumes.guess(X, {-2 * Ample, -Ample, -8, -4, -3, -2, -1, 0, 1, 2});
    P.Assumes.guess(-X, {Large + 2, 4 * Large + 8, Huge});
    if (In->Is.Modulus)
      P.Assumes.guess(-X, {In->Is.Modulus - 1});
    if (M.Strict)
      P.Assumes.guess(-X, {Logic::SmallFactor});
    if (In->PowerOfTwo)
      P.Assumes.guess(M.Context.of(In->PowerOfTwo), {-1});
    for (const Input *Other :
         ArrayRef(Measures).take_front(std::min(Index, MaxPairedInputs))) {
      Expr Gap = X - M.Context.of(Other->Symbol);
      if (M.Strict || (In->Is.Compared && Other->Is.Compared))
        for (Expr Side : {Gap, -Gap})
          P.Assumes.guess(Side, {-8, -4, -3, -2, -1, 0, 1, 2});
    }
  }
}

/// The optimizer may carry `last - first` around a loop beside those two.
void guessDerived(Model &M, Procedure &Caller, const Call &C) {
  Binding Passed;
  for (const Input &In : C.Callee->Inputs)
    if (const Atom *Actual = C.Actuals.lookup(In.Symbol).asAtom())
      Passed.try_emplace(Actual, M.Context.of(In.Symbol));
  auto Restate = [&](Expr E) {
    bool Stated =
        !E.anyAtom([&](const Atom &A) { return !Passed.contains(&A); });
    return Stated ? substitution(Passed)(E) : Expr();
  };
  for (const Input *In : measuresOf(*C.Callee))
    C.Callee->Assumes.guessZero(M.Context.of(In->Symbol) -
                                Restate(C.Actuals.lookup(In->Symbol)));
  for (const Guess &G : Caller.Assumes)
    if (G.Twin)
      C.Callee->Assumes.guessZero(Restate(G.Template));
}

/// Those of the procedure, and of the loop of tail calls within it.
SmallVector<Expr, 8> ownExtents(Model &M, const Procedure &P) {
  SmallVector<Expr, 8> Extents = extentsOf(P);
  for (const Call &C : P.Has.Calls)
    if (C.Callee != &P && C.Callee->F == P.F)
      for (Expr Inner : extentsOf(*C.Callee))
        addOnce(Extents, P.inputPart(substitution(C.Actuals)(Inner)),
                MaxExtents);
  erase_if(Extents, [&](Expr E) { return M.hasRoots(E); });
  return Extents;
}

bool recurs(const Procedure &P) {
  return any_of(P.Inputs, [](const Input &In) { return In.Is.Varies; });
}

void guessTrusted(Model &M, Procedure &P, EndOrder Ends) {
  SmallVector<const Input *, 8> Measures = measuresOf(P);
  bool Recurs = recurs(P);
  guessSmallEnds(M, P, ownExtents(M, P));
  for (const Input *In : Measures) {
    Expr X = M.Context.of(In->Symbol);
    P.Assumes.guess(X, {0, 1, 2});
    P.Assumes.guess(-X, {Large, Large + 1, Large + 2});
    bool IsSize = In->isPointer() || (In->Is.Halved && In->Is.Compared);
    for (Expr Extent : ownExtents(M, P))
      IsSize &= Extent == X || !Extent.mentions(In->Symbol) ||
                any_of(Extent.terms(), [&](const Term &T) {
                  return !P.Inputs[*P.inputFor(T.Factors[0])].Is.Varies;
                });
    if (IsSize && Recurs)
      P.Assumes.guess(X, {-1});
    if (In->Is.Modulus && !In->Is.Compared)
      P.Assumes.guess(-X, {In->Is.Modulus - 1});
    if (!M.Strict)
      continue;
    P.Assumes.guess(-X, {Logic::SmallFactor});
    if (IsSize || (In->Is.Compared && !In->Is.Varies))
      P.Assumes.guess(X, {-Ample, -8, -4, -2});
    if (IsSize && In->PowerOfTwo)
      P.Assumes.guess(M.Context.of(In->PowerOfTwo), {-1});
    for (const Input *Pitch : Measures)
      if (IsSize && !Pitch->Is.Compared && Pitch->Is.Multiplies)
        P.Assumes.guess(M.Context.of(Pitch->Symbol) - X, {0});
  }
  // A level that counts towards a fixed limit has not passed it.
  for (const Input *Level : Measures)
    for (const Input *Limit : Measures)
      if (Expr Left =
              (M.Context.of(Limit->Symbol) - M.Context.of(Level->Symbol)) *
              Level->Is.Steps;
          Level->Is.Steps && !Level->Is.Halved && !Limit->Is.Varies &&
          any_of(P.Has.Comparisons, [&](auto Sides) {
            Expr Gap = Sides.first - Sides.second;
            return (Gap - Left).asConstant() || (Gap + Left).asConstant();
          }))
        P.Assumes.guess(Left, {0, 1});
  if (Ends != EndOrder::Unknown)
    for (auto [Low, High] : endsOf(M)) {
      Expr Length = (M.Context.of(High->Symbol) - M.Context.of(Low->Symbol)) *
                    (Ends == EndOrder::AsGiven ? 1 : -1);
      P.Assumes.guess(Length, {0});
      if (Recurs)
        P.Assumes.guess(Length, {-1, 1, 2});
    }
}

void guessInvariants(Model &M, Procedure &P, Induction &Proof) {
  for (LoopModel &Loop : P.Has.Loops) {
    guessInvariant(M, P, Loop);
    M.Terms.fill(*Loop.Invariant, Loop.Guesses.instances(M.Terms, Binding()));
    for (auto &[Given, Values] : Loop.Edges)
      Proof.require(Given, Loop.Guesses, Values);
  }
}

} // namespace

SmallVector<std::pair<const Input *, const Input *>, 2> endsOf(Model &M) {
  const Procedure &P = M.top();
  SmallVector<std::pair<const Input *, const Input *>, 2> Pairs;
  for (Expr Extent : ownExtents(M, P)) {
    ArrayRef<Term> Terms = Extent.terms();
    if (Terms.size() != 2 || Terms[0].Coefficient != -Terms[1].Coefficient)
      continue;
    const Input *Low = &P.Inputs[*P.inputFor(Terms[0].Factors[0])];
    const Input *High = &P.Inputs[*P.inputFor(Terms[1].Factors[0])];
    if (Low->Order > High->Order)
      std::swap(Low, High);
    if (!recurs(P) || (Low->Is.Varies && High->Is.Varies))
      Pairs.emplace_back(Low, High);
  }
  return Pairs;
}

SmallVector<Expr, 8> extentsOf(const Procedure &P) {
  SmallVector<Expr, 8> Extents;
  auto AddPairs = [&](Expr E) {
    E = P.inputPart(E);
    if (!E)
      return;
    for (auto [Index, Later] : enumerate(E.terms()))
      for (const Term &Earlier : E.terms().take_front(Index))
        if (Later.Coefficient == -Earlier.Coefficient)
          addOnce(Extents,
                  E.context().of(Later.Factors[0]) -
                      E.context().of(Earlier.Factors[0]),
                  MaxExtents);
  };
  for (auto [Index, In] : enumerate(P.Inputs))
    if (P.isNumber(Index) && (In.Is.Compared || In.isPointer()))
      addOnce(Extents, In.Value.context().of(In.Symbol), MaxExtents);
  for (Expr Dividend : P.Has.Dividends)
    AddPairs(Dividend);
  for (auto [A, B] : P.Has.Comparisons)
    AddPairs(A - B);
  return Extents;
}

void guessPreconditions(Model &M, Induction &Proof, EndOrder Ends) {
  guessTrusted(M, M.top(), Ends);
  for (Procedure &P : drop_begin(M.Procedures))
    guessEnsured(M, P);
  for (Procedure &P : M.Procedures)
    for (const Call &C : P.Has.Calls)
      if (C.Callee != &P && C.Callee->F == P.F && C.Callee != &M.top())
        guessDerived(M, P, C);
  for (Procedure &P : M.Procedures) {
    M.Terms.fill(*P.Has.Entry, P.Assumes.instances(M.Terms, Binding()));
    guessInvariants(M, P, Proof);
    for (const Call &C : P.Has.Calls)
      Proof.require(C.Given, C.Callee->Assumes, C.Actuals);
  }
}

} // namespace heddle::ranges
