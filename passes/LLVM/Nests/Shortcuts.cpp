// Most tiles of a factorization hold nothing but one update, with none of the
// dependences that the others have. This finds out which boxes those are.
#include "Choices.h"
#include "Costs.h"

using namespace llvm;

namespace heddle::nests {

namespace {
constexpr size_t MaxObstacles = 24;
/// A shortcut must suit some box that is this long on every axis.
constexpr double LargeBox = 48;
/// Those of a part's statements that count.
constexpr double LeastShare = 0.1, LeastGain = 0.7;
/// In the pieces of a box that takes less, a kernel does little but pack.
constexpr double LeastCutCycles = 24000;

Set somewhere(const Set &Points) { return Points.firstAxes(0); }

/// The largest box of the statement's loops that the tile and its own bounds
/// leave.
bool findBox(Kernel &K, const Part &P, const Nest &N) {
  const Statement &S = *K.Of;
  auto Pieces = S.Points.hull().pieces();
  if (!Pieces || Pieces->size() != 1)
    return false;
  K.Box.clear();
  for (const NestLoop *L : S.Around)
    K.Box.emplace_back(L->Least, L->Most);
  auto Narrow = [&](Expr Fact) {
    for (auto [L, Ends] : zip(S.Around, K.Box)) {
      auto [Slope, Rest] = Fact.split(L->Index);
      int64_t By = Slope.asConstant().value_or(0);
      if (!By || any_of(S.Around, [&, Rest = Rest](const NestLoop *Other) {
            return Rest.mentions(Other->Index);
          }))
        continue;
      Expr Limit = floorDiv(Rest, N.Space.Context.constant(std::abs(By)));
      if (By > 0)
        Ends.first = maxOf(Ends.first, -Limit);
      else
        Ends.second = minOf(Ends.second, Limit);
      return bool(Ends.first) && bool(Ends.second);
    }
    return false;
  };
  for (auto [Number, A] : enumerate(P.Band))
    if (!Narrow(A.Of.at(&S).At - N.Space.box(Sets::First, Number)) ||
        !Narrow(N.Space.box(Sets::Last, Number) - A.Of.at(&S).At))
      return false;
  for (Expr Fact : Pieces->front())
    Narrow(Fact);
  return all_of(K.Box, [](auto Ends) { return Ends.first && Ends.second; });
}

/// The boxes for which the shortcut would be wrong.
std::optional<Set> obstaclesOf(Shortcut &Quick, const Part &P, Nest &N) {
  const Statement &S = *Quick.Of;
  const Reference &Sum = S.Writes[0].To;
  Set Own = withinBox(S, P, N.Space);
  Set All = N.Given.where(N.Space.Context.constant(-1));
  for (const Statement *Other : P.Statements)
    if (Other != &S)
      All = All | somewhere(withinBox(*Other, P, N.Space));
  for (const Operation *Op : S.code())
    if (Op->Is == Operation::Read && Op->From.To == Sum.To &&
        !Op->From.isSameAs(Sum))
      All = All | somewhere(meetings(N.Space, Own, Sum, Own, Op->From));
  if (!Quick.Blocked)
    return All;

  Kernel &K = *Quick.Blocked;
  if (!findBox(K, P, N))
    return std::nullopt;
  // No two registers may stand for one element.
  Set Same = meetings(N.Space, S.Points, Sum, S.Points, Sum);
  for (auto [Loop, L] : enumerate(S.Around))
    if (!is_contained(K.Steps, Loop) &&
        !Same.where(N.Space.Context.of(N.Space.twin(Loop)) - L->index() - 1)
             .isEmpty())
      return std::nullopt;
  Set Whole = N.Given.along(S.Points.axes());
  for (auto [L, Ends] : zip(S.Around, K.Box))
    Whole =
        Whole.where(L->index() - Ends.first).where(Ends.second - L->index());
  All = All | somewhere(Whole - S.Points);
  if (K.ReadsStrips) {
    auto [First, Last] = K.Box[K.Across];
    All = All | somewhere(Whole).where(First + int64_t(K.columns()) - 2 - Last);
  }
  return All;
}

bool suitsLargeBoxes(Shortcut &Quick, const Part &P, Nest &N,
                     const Target &For) {
  std::optional<Set> Obstacles = obstaclesOf(Quick, P, N);
  if (!Obstacles)
    return false;
  const Statement &S = *Quick.Of;
  // The box holds two points that are far apart on every axis.
  Set Own = withinBox(S, P, N.Space), Wide = Own.pairedWith(Own);
  for (const Axis &A : P.Band)
    if (int Loop = A.Of.at(&S).Loop; Loop >= 0)
      Wide = Wide.where(
          N.Space.Context.of(N.Space.twin(Loop)) - S.Around[Loop]->index() -
          int64_t(std::min(For.Tiny ? 1 : LargeBox, S.trips(Loop) / 3)));
  Set Suited = (somewhere(Wide).filled() & anyBox(P, N)) - Obstacles->filled();
  return Suited.isKnown() && !Suited.isEmpty();
}

/// A fact that holds even for the box's worst corner holds for all its pieces.
/// One that compares an end with the loop's own bound is no help either.
Shortcut::Obstacle withWaysAround(const Constraints &Piece, const Statement &S,
                                  const Part &P, const Sets &Space) {
  Shortcut::Obstacle Result{Piece, {}};
  for (Expr Fact : Piece) {
    unsigned Axes = 0;
    Expr Rest = Fact, Corner = Space.Context.constant(0);
    for (unsigned Number = 0; Number < P.Band.size(); ++Number) {
      Expr First = Space.box(Sets::First, Number);
      Expr Last = Space.box(Sets::Last, Number);
      auto [OfFirst, Others] = Rest.split(First.asAtom());
      auto [OfLast, Left] = Others.split(Last.asAtom());
      int64_t Slope = (OfFirst + OfLast).asConstant().value_or(0);
      Rest = Left;
      Corner = Corner + (Slope > 0 ? First : Last) * Slope;
      Axes |= unsigned(Slope != 0) << Number;
    }
    bool IsOwnBound = isPowerOf2_32(Axes) && any_of(S.Around, [&](auto *L) {
                        return Rest.asConstant() ||
                               (Rest - L->Most).asConstant() ||
                               (Rest + L->Least).asConstant();
                      });
    if (Axes && Corner + Rest && !IsOwnBound)
      Result.Ways.emplace_back(Corner + Rest, Axes);
  }
  return Result;
}
} // namespace

Set withinBox(const Statement &S, const Part &P, const Sets &Space) {
  Set Points = S.Points;
  for (auto [Number, A] : enumerate(P.Band)) {
    Expr At = A.Of.at(&S).At;
    Points = Points.where(At - Space.box(Sets::First, Number))
                 .where(Space.box(Sets::Last, Number) - At);
  }
  return Points;
}

Set anyBox(const Part &P, const Nest &N) {
  Set Ends = N.Given;
  for (unsigned Number = 0; Number < P.Band.size(); ++Number)
    Ends = Ends.where(N.Space.box(Sets::Last, Number) -
                      N.Space.box(Sets::First, Number));
  return Ends;
}

void findShortcuts(Part &P, Nest &N, const Target &For) {
  // In a stencil, every box has the same dependences.
  if (any_of(P.Band, [](const Axis &A) { return A.isSkewed(); }))
    return;
  for (const Order::Entry &Usual : P.General.Entries) {
    const Statement &S = *Usual.Of;
    if (S.Writes.size() > 1 || S.Around.size() < P.lead().Around.size() ||
        P.Band.empty() ||
        S.volume() * Usual.Inner.Cycles < LeastShare * P.General.cycles())
      continue;
    const Reference &Sum = S.Writes[0].To;
    if (any_of(S.references(), [&](const Reference *R) {
          return R->To == Sum.To && !R->isSameAs(Sum) &&
                 (R->address() - Sum.address()).asConstant();
        }))
      continue;
    double ToBeat = For.Tiny ? INFINITY : LeastGain * Usual.Inner.Cycles;
    Shortcut Quick;
    Quick.Of = &S;
    Quick.Blocked = S.When ? std::nullopt : chooseKernel(S, P, For);
    if (!Quick.Blocked || Quick.cycles() >= ToBeat ||
        !suitsLargeBoxes(Quick, P, N, For)) {
      if (Usual.Inner.Vectorizes ||
          (P.Statements.size() == 1 &&
           none_of(S.references(), [&](const Reference *R) {
             return R->To == Sum.To && !R->isSameAs(Sum);
           })))
        continue;
      Quick.Blocked.reset();
      Link Own{&S, &S,
               inOrder(N.Space, meetings(N.Space, S.Points, Sum, S.Points, Sum),
                       Earlier::First, 0, S.Around.size(), false)};
      Quick.Loops = chooseOrder({&S}, Own, P, N.Space, For);
      if (Quick.cycles() >= ToBeat || !suitsLargeBoxes(Quick, P, N, For))
        continue;
    }
    if (Quick.Blocked && !For.Tiny)
      Quick.LeastPoints = LeastCutCycles / Usual.Inner.Cycles;
    P.Shortcuts.push_back(std::move(Quick));
  }
}

bool placeShortcuts(Part &P, Nest &N) {
  for (Shortcut &Quick : P.Shortcuts) {
    std::optional<Set> All = obstaclesOf(Quick, P, N);
    auto Pieces = All ? (*All & anyBox(P, N)).pieces() : std::nullopt;
    if (!Pieces || Pieces->size() > MaxObstacles)
      return false;
    for (Constraints &Piece : *Pieces)
      Quick.Obstacles.push_back(withWaysAround(Piece, *Quick.Of, P, N.Space));
    P.NeedsGeneral &= !Pieces->empty();
  }
  return true;
}

} // namespace heddle::nests
