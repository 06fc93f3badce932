#include "Choices.h"
#include "Costs.h"
#include "llvm/Support/TimeProfiler.h"

using namespace llvm;

namespace heddle::nests {

namespace {
constexpr size_t MaxLimits = 200;

bool scanOrder(Order &Chosen, const Part &P, const Nest &N) {
  std::vector<Timed> All;
  All.reserve(Chosen.Entries.size());
  for (const Order::Entry &Each : Chosen.Entries)
    All.push_back({withinBox(*Each.Of, P, N.Space), Each.Time});
  std::optional<Code> Loops = scan(All, anyBox(P, N));
  if (Loops)
    Chosen.Scanned = std::move(*Loops);
  return Loops.has_value();
}

bool findLimits(Part &P, Nest &N) {
  Axes Along;
  for (unsigned Number = 0; Number < P.Band.size(); ++Number)
    Along.push_back(N.Space.twin(Number));
  std::optional<Set> All;
  for (const Statement *S : P.Statements) {
    Set Own = S->Points.along(Along);
    for (auto [Twin, A] : zip(Along, P.Band))
      Own = Own.whereZero(N.Space.Context.of(Twin) - A.Of.at(S).At);
    Own = Own.without(0, S->Around.size());
    All = All ? *All | Own : Own;
  }
  auto Pieces = All->pieces();
  if (!Pieces)
    return false;
  // The runtime meets the axes one by one, so it needs the shadows too.
  size_t Count = 0;
  for (Constraints &Piece : *Pieces) {
    Set Shadow = N.Space.everywhere().along(Along);
    for (Expr Fact : Piece)
      Shadow = Shadow.where(Fact);
    for (size_t Left = Along.size(); Left-- > 1;) {
      auto Outer = (Shadow = Shadow.firstAxes(Left).hull()).pieces();
      if (!Outer)
        return false;
      for (const Constraints &Only : *Outer)
        for (Expr Fact : Only)
          if (!is_contained(Piece, Fact))
            Piece.push_back(Fact);
    }
    if (Piece.empty())
      Piece.push_back(N.Space.Context.constant(0));
    Count += Piece.size();
    for (Expr Fact : Piece)
      for (const Atom *Twin : Along)
        if (!isInt<12>(Fact.split(Twin).first.constantTerm()))
          return false;
  }
  P.Limits = std::move(*Pieces);
  return Count <= MaxLimits;
}
} // namespace

const Statement &Part::lead() const {
  return **max_element(Statements, [](const Statement *A, const Statement *B) {
    auto Weight = [](const Statement *S) {
      return std::pair(S->Around.size() - popcount(S->Pinned), S->volume());
    };
    return Weight(A) < Weight(B);
  });
}

const Shortcut *Part::shortcutFor(const Statement &S) const {
  auto Found =
      find_if(Shortcuts, [&](const Shortcut &Q) { return Q.Of == &S; });
  return Found == Shortcuts.end() ? nullptr : &*Found;
}

const Axis *Part::axisOf(const Statement &S, int Loop) const {
  const auto *Found = find_if(Band, [&](const Axis &A) {
    return Loop >= 0 && A.Of.at(&S).Loop == Loop;
  });
  return Found == Band.end() ? nullptr : Found;
}

const Sweep &Part::sweepOf(const Statement &S) const {
  const Shortcut *Quick = shortcutFor(S);
  const Order &Used = Quick && !Quick->Blocked ? Quick->Loops : General;
  return find_if(Used.Entries, [&](auto &E) { return E.Of == &S; })->Inner;
}

const Part &Tiling::heaviest() const {
  const Part *Best = nullptr;
  auto Weight = [](const Part &P) {
    return std::pair(P.lead().volume(), P.Cycles);
  };
  for (const Phase &Each : Phases)
    for (const Part &P : Each.Parts)
      if (!Best || Weight(P) > Weight(*Best))
        Best = &P;
  return *Best;
}

std::optional<Tiling> chooseTiling(Nest &N, const Target &For) {
  TimeTraceScope Timed("HeddleChooseTiles");
  Tiling Plan;
  Plan.Links = findLinks(N);
  std::vector<Part> Parts;
  for (Members &Some :
       components(Members(make_pointer_range(N.Statements)), Plan.Links)) {
    if (N.Space.isOverBudget())
      return std::nullopt;
    Part &P = Parts.emplace_back();
    P.Statements = std::move(Some);
    P.Links = linksWithin(P.Statements, Plan.Links);
    findBand(P, N.Space);
    P.General = chooseOrder(P.Statements, P.Links, P, N.Space, For);
    findShortcuts(P, N, For);
    chooseSizes(P, For);
  }
  Plan.Original = estimateOriginal(N, Plan.Links, For);
  Plan.Phases = formPhases(std::move(Parts), Plan.Links, N.Space);
  for (const Phase &Each : Plan.Phases)
    for (const Part &P : Each.Parts) {
      Plan.Tiled.Warm += P.WarmCycles;
      Plan.Tiled.Cold += P.Cycles;
      Plan.SerialCycles += Each.Spread ? 0 : P.Cycles;
    }
  if (N.Space.isOverBudget())
    return std::nullopt;
  return Plan;
}

bool completeTiling(Nest &N, Tiling &Plan) {
  TimeTraceScope Timed("HeddleScanTiles");
  for (Phase &Each : Plan.Phases)
    for (Part &P : Each.Parts) {
      if (!placeShortcuts(P, N) || !findLimits(P, N) ||
          (P.NeedsGeneral && !scanOrder(P.General, P, N)))
        return false;
      for (Shortcut &Quick : P.Shortcuts)
        if (!Quick.Blocked && !scanOrder(Quick.Loops, P, N))
          return false;
    }
  findWaits(Plan.Phases, Plan.Links, N.Space);
  for (Expr Each : N.Space.invariants())
    if (Each.isInvariant())
      N.require(isWithin(Each, Each, Sets::Anywhere));
  return N.Guard && !N.Space.isOverBudget() && layOutBuffers(N, Plan);
}

Expr suitableSizes(const Nest &N, const Tiling &Plan) {
  const Part &P = Plan.heaviest();
  const Statement &Lead = P.lead();
  auto Length = [&](unsigned Loop) {
    return Lead.Around[Loop]->Most - Lead.Around[Loop]->Least + 1;
  };
  const Shortcut *Quick = P.shortcutFor(Lead);
  if (Quick && Quick->Blocked) {
    const Kernel &K = *Quick->Blocked;
    Expr Steps = N.Space.Context.constant(1);
    for (unsigned Loop : K.Steps)
      Steps = Steps * Length(Loop);
    // Most of a small triangle lies near its diagonal.
    auto Holds = [&](unsigned Loop, int64_t Block, int64_t Least) {
      return Length(Loop) - (Lead.isRagged(Loop) ? 6 * Block : Least);
    };
    return allOf(allOf(Holds(K.Across, K.columns(),
                             K.ReadsStrips ? K.columns() : K.columns() / 2),
                       Holds(K.Down, K.Rows, K.Rows / 2)),
                 Steps - 4);
  }
  const Sweep &Way = P.sweepOf(Lead);
  Expr Suits = N.Space.Context.constant(0);
  for (int Loop : {Way.Loop, Way.Against})
    if (Loop >= 0 && (Loop + 1 < int(Lead.Around.size()) || Way.Against >= 0))
      Suits = allOf(Suits, Length(Loop) - (Way.Against >= 0 ? 32 : 12));
  // A tile whose longest axis is short has too few points to be worth a call.
  for (const Axis &A : P.Band)
    if (A.Size.grain > 8)
      Suits = allOf(Suits, Length(A.Of.at(&Lead).Loop) - 16);
  return Suits;
}

Expr cyclesOf(const Nest &N, const Tiling &Plan) {
  constexpr int64_t Unit = 64;
  ExprContext &Context = N.Space.Context;
  Expr Sum = Context.constant(0);
  for (const Phase &Each : Plan.Phases)
    for (const Part &P : Each.Parts) {
      if (P.WarmCycles < Plan.Tiled.Warm / 16)
        continue;
      Expr Points = Context.constant(1);
      double Typical = 1;
      for (const NestLoop *L : P.lead().Around) {
        Points = Points * maxOf(L->Most - L->Least + 1, Context.constant(1));
        Typical *= L->Extent;
      }
      Expr More =
          Sum + Points * int64_t(std::ceil(Unit * P.WarmCycles / Typical));
      Sum = More ? More : Sum;
    }
  return floorDiv(Sum, Context.constant(Unit));
}

} // namespace heddle::nests
