#include "Theorem.h"
#include "Guesses.h"
#include "heddle/LLVM/Symbolic/Solver.h"

using namespace llvm;

namespace heddle::ranges {

namespace {
/// Each round takes back the belief that some values do not wrap.
constexpr unsigned MaxRounds = 4;
/// For each end of a range.
constexpr size_t MaxBounds = 2;
/// What walking an instruction takes, in the solver's units.
constexpr uint64_t WorkPerStep = 40;

using Guesses = SmallVector<const Guess *, 4>;

struct Effort {
  uint64_t Spent, Limit;
};

/// One way to model the code, and to prove things of that model.
class Attempt {
public:
  Attempt(Function &F, const Loop *Within, Summaries &Callees, Effort &Work,
          bool Strict, EndOrder Ends)
      : Owned(std::make_unique<Model>(F, Within, Callees, Strict)), M(*Owned),
        Work(Work), Ends(Ends) {}

  /// Proves the claims, or finds values that may wrap. False at the end.
  bool step();
  std::unique_ptr<Theorem> finish();

  /// A size times a pitch may wrap, which a strict model would rule out.
  bool ProductsWrap = false;
  /// Its preconditions leave only the base case.
  bool Vacuous = false;
  /// Whether a strict model, or another order of ends, would differ.
  bool Halves = false, HasEnds = false;

private:
  bool isPossible(const Formula *Given);
  bool stopsRecursion();
  const Formula *isRoomy(Claim &C);
  void essentialBounds(Claim::Axis &Along, const Formula *Given,
                       Theorem::Limits &Found, Guesses &Used);
  void conclude(std::unique_ptr<Claims> Made, const Induction &Proof,
                const Guesses &Fits);

  std::unique_ptr<Model> Owned;
  Model &M;
  Effort &Work;
  EndOrder Ends;
  unsigned RoundsLeft = MaxRounds;
  std::unique_ptr<Theorem> Result;
};

bool Attempt::isPossible(const Formula *Given) {
  return Solver(M.Terms, Given, Work.Spent).implies({Formula::Bound, {}, -1}) !=
         Solver::Proved;
}

/// Whether the preconditions leave only the base case, as the wrong order of
/// ends would.
bool Attempt::stopsRecursion() {
  bool Recurs = false;
  for (Procedure &P : M.Procedures)
    for (const Call &Made : P.Has.Calls)
      if (Made.Callee == &M.top()) {
        if (isPossible(Made.Given))
          return false;
        Recurs = true;
      }
  return Recurs;
}

/// That the preconditions hold, and the claim is as roomy as those that matter:
/// several steps long on each axis where it can be.
const Formula *Attempt::isRoomy(Claim &C) {
  constexpr int64_t Steps = 8;
  const Formula *Known = C.Of->Has.Entry;
  for (Claim::Axis *Along : {&C.Rows, &C.Columns}) {
    Expr Somewhere = M.Context.of(M.symbol());
    auto Holding = [&](Expr Position) {
      Binding There{{Along->Symbol, Position}};
      return M.Terms.all(
          {Known, M.Terms.all(Along->Bounds.instances(M.Terms, There))});
    };
    Known = Holding(Somewhere);
    if (const Formula *Long =
            Holding(Somewhere + std::max<int64_t>(Along->Unit, 1) * Steps);
        isPossible(Long))
      Known = Long;
  }
  return Known;
}

/// The bounds that hold, but for those that follow from simpler ones.
void Attempt::essentialBounds(Claim::Axis &Along, const Formula *Given,
                              Theorem::Limits &Found, Guesses &Used) {
  auto Weight = [](const Guess *G) {
    Wide Sum = 0;
    for (const Term &T : G->Template.terms())
      Sum += std::abs(T.Coefficient);
    return std::tuple(G->Template.terms().size(), Sum, G->Template.id());
  };
  auto Stated = [&](const Guess *G) {
    return M.Terms.guessed(G->Template, *G);
  };
  for (int64_t Sign : {1, -1}) {
    Guesses Side;
    for (const Guess &G : Along.Bounds)
      if (G.holds() &&
          G.Template.split(Along.Symbol).first.asConstant() == Sign)
        Side.push_back(&G);
    sort(Side, [&](auto *A, auto *B) { return Weight(A) < Weight(B); });
    SmallVector<const Formula *> Kept(map_range(Side, Stated));
    for (size_t Index = Side.size(); Index-- > 0 && Side.size() > 1;) {
      const Formula *Bound = std::exchange(Kept[Index], Given);
      if (Solver(M.Terms, M.Terms.all(Kept), Work.Spent)
              .implies(*Bound, Side[Index]->slack()) == Solver::Proved) {
        Side.erase(Side.begin() + Index);
        Kept.erase(Kept.begin() + Index);
      } else {
        Kept[Index] = Bound;
      }
    }
    for (const Guess *G : ArrayRef(Side).take_front(MaxBounds)) {
      Used.push_back(G);
      (Sign > 0 ? Found.Least : Found.Most)
          .push_back((G->Template.split(Along.Symbol).second + G->slack()) *
                     -Sign);
    }
  }
}

void Attempt::conclude(std::unique_ptr<Claims> Made, const Induction &Proof,
                       const Guesses &Fits) {
  Result = std::make_unique<Theorem>();
  for (const Procedure &P : M.Procedures) {
    if (&P != &M.top() && (P.F != M.top().F || M.top().Within))
      continue;
    Theorem::Part &Part = Result->Parts.emplace_back(Theorem::Part{&P, {}, {}});
    Guesses Used = Fits;
    for (Claim &C : Made->All) {
      if (C.Of != &P)
        continue;
      Theorem::Range &Found =
          Part.Ranges.emplace_back(Theorem::Range{&C, {}, {}});
      // Preconditions that rule out an access are likely to be unmet.
      if (const Formula *Given = isRoomy(C); isPossible(Given)) {
        essentialBounds(C.Rows, Given, Found.Rows, Used);
        essentialBounds(C.Columns, Given, Found.Columns, Used);
      }
    }
    SmallPtrSet<const Guess *, 32> Needed = Proof.support(Used);
    for (const Guess &G : M.top().Assumes)
      if (Needed.contains(&G))
        Part.Preconditions.push_back(G.Template + G.slack());
  }
  Result->Claimed = std::move(Made);
  Result->Code = std::move(Owned);
}

bool Attempt::step() {
  unsigned Left = std::exchange(RoundsLeft, 0);
  if (Left == 0 || Work.Spent >= Work.Limit)
    return false;
  M.Steps = 0;
  M.MaxSteps = (Work.Limit - Work.Spent) / WorkPerStep;
  bool Built = M.build();
  Work.Spent += M.Steps * WorkPerStep;
  if (!Built)
    return false;
  Halves = any_of(M.top().Inputs, [](auto &In) { return In.Is.Halved; });
  HasEnds = !endsOf(M).empty();

  Induction Proof(M.Terms, Work.Spent, Work.Limit);
  guessPreconditions(M, Proof, Ends);
  if (!Proof.solve())
    return false;
  if (stopsRecursion()) {
    Vacuous = true;
    return false;
  }
  std::deque<Guess> Fits;
  for (const Obligation &Each : M.Obligations)
    Proof.require(Each.Given, Fits.emplace_back(Guess{{}, {0}}), Each.Bound);
  if (!Proof.solve())
    return false;
  bool Wraps = false;
  for (auto [Each, Fit] : zip(M.Obligations, Fits))
    if (!Fit.holds()) {
      M.MayWrap.insert(Each.Of);
      ProductsWrap |= Each.HasProduct && Halves;
      Wraps = true;
    }
  if (Wraps)
    return (RoundsLeft = Left - 1) > 0;

  auto Made = std::make_unique<Claims>(M);
  Made->require(Proof);
  if (M.Failed || !Proof.solve())
    return false;
  conclude(std::move(Made), Proof, Guesses(make_pointer_range(Fits)));
  return false;
}

std::unique_ptr<Theorem> Attempt::finish() {
  while (step()) {
  }
  return std::move(Result);
}
} // namespace

bool Theorem::Range::isBounded() const {
  auto Both = [](const Limits &Along) {
    return !Along.Least.empty() && !Along.Most.empty();
  };
  return Both(Columns) && (!Of->Pitch || Both(Rows));
}

size_t Theorem::bounded() const {
  return count_if(Parts[0].Ranges,
                  [](const Range &R) { return R.isBounded(); });
}

/// Assumes as little as bounds the most claims.
std::unique_ptr<Theorem> prove(Function &F, const Loop *Within,
                               Summaries &Callees, uint64_t &Budget) {
  Effort Work{0, Budget};
  std::unique_ptr<Theorem> Best;
  bool Open = false;
  auto Consider = [&](Attempt &Other) {
    std::unique_ptr<Theorem> New = Other.finish();
    Open |= Other.Vacuous && !Best;
    if (!New || (Best && New->bounded() <= Best->bounded()))
      return;
    Open = New->bounded() < New->Parts[0].Ranges.size();
    Best = std::move(New);
  };
  bool Recurs = !Within && Callees.isRecursive(F);
  EndOrder Usual = Recurs ? EndOrder::AsGiven : EndOrder::Unknown;
  Attempt Plain(F, Within, Callees, Work, /*Strict=*/false, Usual);
  bool Postponed = Plain.step() && Plain.ProductsWrap;

  if (!Postponed)
    Consider(Plain);
  if (Postponed || (Open && Plain.Halves)) {
    Attempt Strict(F, Within, Callees, Work, /*Strict=*/true, Usual);
    Consider(Strict);
  }
  auto HasRanges = [&] { return Best && Best->bounded() > 0; };
  if (Postponed && !HasRanges())
    Consider(Plain);
  if (Open && Plain.HasEnds && !(Recurs && HasRanges())) {
    Attempt Ordered(F, Within, Callees, Work, /*Strict=*/false,
                    Recurs ? EndOrder::Reversed : EndOrder::AsGiven);
    Consider(Ordered);
  }
  Budget -= std::min(Budget, Work.Spent);
  if (!HasRanges() &&
      !(Best && !Best->Claimed->Fixed[&Best->Code->top()].empty()))
    return nullptr;
  return Best;
}

} // namespace heddle::ranges
