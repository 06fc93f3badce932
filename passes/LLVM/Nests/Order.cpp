// Orders the points within a tile. Statements that depend on each other in a
// circle share a loop that carries some of that; what is left of the circle is
// ordered again inside it. A statement that is alone picks its innermost loop.
#include "Choices.h"
#include "Costs.h"

using namespace llvm;

namespace heddle::nests {

namespace {
constexpr int64_t MaxSlope = 4;
/// Another order must be this much better than the program's own.
constexpr double Margin = 0.9;

class Orderer {
public:
  Orderer(const Part &P, Sets &Space, const Target &For)
      : P(P), Space(Space), For(For) {}

  /// The loops of each statement that are fixed by those around, as a set.
  using Fixed = SmallDenseMap<const Statement *, unsigned, 4>;
  Order order(const Members &All, ArrayRef<Link> Links, const Fixed &Outer);

private:
  Order::Entry alone(const Statement &S, const Link *Own, unsigned Outer);
  std::optional<Order::Entry> tryLoops(const Statement &S, const Link *Own,
                                       ArrayRef<unsigned> Loops, int64_t Slope);
  bool accumulates(const Statement &S, ArrayRef<unsigned> Loops) const;
  Order together(const Members &All, ArrayRef<Link> Links, const Fixed &Outer);
  std::optional<Order> tryShared(const Axis &Shared, const Members &All,
                                 ArrayRef<Link> Links, Fixed Outer);
  Order asWritten(const Members &All, const Fixed &Outer);

  const Part &P;
  Sets &Space;
  const Target &For;
};

Expr stepIn(const Statement &S, unsigned Loop, const Sets &Space) {
  return Space.Context.of(Space.twin(Loop)) - S.Around[Loop]->index();
}

bool Orderer::accumulates(const Statement &S, ArrayRef<unsigned> Loops) const {
  const Reference &Sum = S.Writes[0].To;
  if (S.Writes.size() > 1 || S.When ||
      strideOf(Sum, S, Loops.back()) != Stride::None)
    return false;
  return all_of(S.code(), [&](const Operation *Op) {
    if (Op->Is != Operation::Read || Op->From.To != Sum.To ||
        Op->From.isSameAs(Sum))
      return true;
    Set Pairs = meetings(Space, S.Points, Sum, Op->Where, Op->From);
    for (unsigned Loop = 0; Loop < S.Around.size(); ++Loop)
      if (Loop != Loops.back())
        Pairs = Pairs.whereZero(stepIn(S, Loop, Space));
    return Pairs.isEmpty();
  });
}

/// With a slope, the last two loops run along diagonals.
std::optional<Order::Entry> Orderer::tryLoops(const Statement &S,
                                              const Link *Own,
                                              ArrayRef<unsigned> Loops,
                                              int64_t Slope) {
  Order::Entry Result{&S, {}, {int(Loops.back())}};
  for (unsigned Loop : Loops)
    Result.Time.push_back(S.Around[Loop]->index());
  if (Slope) {
    Expr &Diagonal = Result.Time.end()[-2], &Along = Result.Time.back();
    std::swap(Diagonal, Along);
    Diagonal = Diagonal + Along * Slope;
    Result.Inner = {int(Loops.end()[-2]), int(Loops.back()), Slope};
  }
  Sweep &Way = Result.Inner;
  Way.Independent = true;
  if (Own) {
    Set Left = Own->Pairs;
    for (Expr &At : Result.Time) {
      Expr Step = Own->distance(Space, At, At);
      if (&At == &Result.Time.back())
        Way.Independent = Left.isEmpty();
      if (!Left.where(-Step - 1).isEmpty())
        return std::nullopt;
      Left = Left.whereZero(Step);
    }
  }
  if (Slope && !Way.Independent)
    return std::nullopt;
  Way.Position = Result.Time.size() - 1;
  Way.Accumulates = !Way.Independent && accumulates(S, Loops);
  const Axis *Cut = P.axisOf(S, Way.Loop);
  estimate(Way, S, Cut, For);
  // Jamming is tiling once more, so it needs an axis along just this loop.
  if (Loops.size() > 1 && Cut && !Cut->isSkewed())
    tryJamming(Way, Loops.end()[-2], S, For);
  // A diagonal's bounds take longer to find.
  Way.Cycles += Slope ? 0.7 : 0;
  return Result;
}

Order::Entry Orderer::alone(const Statement &S, const Link *Own,
                            unsigned Outer) {
  SmallVector<unsigned, 4> Free, Time;
  for (unsigned Loop = 0; Loop < S.Around.size(); ++Loop)
    if (!(Outer >> Loop & 1))
      Free.push_back(Loop);
  std::optional<Order::Entry> Best =
      Free.empty() ? std::nullopt : tryLoops(S, Own, Free, 0);
  if (!Best) {
    Best = {&S, {}, {}};
    for (unsigned Loop : Free)
      Best->Time.push_back(S.Around[Loop]->index());
    estimate(Best->Inner, S, false, For);
    return *Best;
  }
  auto Consider = [&](ArrayRef<unsigned> Loops, int64_t Slope) {
    Sweep Ideal{int(Loops.end()[Slope ? -2 : -1]),
                Slope ? int(Loops.back()) : -1, Slope};
    Ideal.Independent = true;
    estimate(Ideal, S, true, For);
    tryJamming(Ideal, Loops.end()[-2], S, For);
    if (Ideal.Cycles >= Margin * Best->Inner.Cycles)
      return false;
    std::optional<Order::Entry> Other = tryLoops(S, Own, Loops, Slope);
    if (Other && Other->Inner.Cycles < Margin * Best->Inner.Cycles)
      Best = Other;
    return Other.has_value();
  };
  for (unsigned Inner : reverse(drop_end(Free))) {
    SmallVector<unsigned, 4> Loops = Free;
    erase(Loops, Inner);
    Loops.push_back(Inner);
    Consider(Loops, 0);
  }
  if (Free.size() > 1 && !Best->Inner.Independent && !Best->Inner.Accumulates &&
      P.axisOf(S, int(Free.end()[-2])))
    for (int64_t Slope = 1; Slope <= MaxSlope && !Consider(Free, Slope);)
      ++Slope;
  return *Best;
}

std::optional<Order> Orderer::tryShared(const Axis &Shared, const Members &All,
                                        ArrayRef<Link> Links, Fixed Outer) {
  std::vector<Link> Left;
  bool Carries = false;
  for (const Link &L : Links) {
    Expr Step =
        L.distance(Space, Shared.Of.at(L.From).At, Shared.Of.at(L.To).At);
    if (!L.Pairs.where(-Step - 1).isEmpty())
      return std::nullopt;
    Carries = Carries || !L.Pairs.where(Step - 1).isEmpty();
    if (Set Same = L.Pairs.whereZero(Step).filled(); !Same.isEmpty())
      Left.push_back({L.From, L.To, Same});
  }
  if (!Carries)
    return std::nullopt;
  for (const Statement *S : All) {
    unsigned Open = 0;
    for (auto [Depth, L] : enumerate(S->Around))
      Open |= unsigned(Shared.Of.at(S).At.mentions(L->Index)) << Depth;
    if (isPowerOf2_32(Open &= ~Outer[S]))
      Outer[S] |= Open;
  }
  Order Result = order(All, Left, Outer);
  for (Order::Entry &Each : Result.Entries) {
    Each.Time.insert(Each.Time.begin(), Shared.Of.at(Each.Of).At);
    ++Each.Inner.Position;
  }
  return Result;
}

/// The program's own order keeps whatever is left.
Order Orderer::asWritten(const Members &All, const Fixed &Outer) {
  Order Result;
  for (const Statement *S : All) {
    Order::Entry Own{S, {}, {}};
    for (unsigned Depth = 0; Depth <= S->Around.size(); ++Depth) {
      // A loop takes the place of its first statement.
      const auto *First = find_if(All, [&](const Statement *Other) {
        return Other == S || commonDepth(Other->Around, S->Around) > Depth;
      });
      Own.Time.push_back(Space.Context.constant(First - All.begin()));
      if (Depth < S->Around.size())
        Own.Time.push_back(S->Around[Depth]->index());
    }
    if (int Last = int(S->Around.size()) - 1;
        Last >= 0 && !(Outer.lookup(S) >> Last & 1))
      Own.Inner.Loop = Last;
    estimate(Own.Inner, *S, false, For);
    Own.Inner.Position = UINT_MAX / 2;
    Result.Entries.push_back(std::move(Own));
  }
  return Result;
}

Order Orderer::together(const Members &All, ArrayRef<Link> Links,
                        const Fixed &Outer) {
  std::optional<Order> Best;
  bool InTurn = P.Statements.size() > 8 ||
                any_of(P.Band, [](const Axis &A) { return A.isSkewed(); });
  for (const Axis &Shared : P.Band) {
    if (Shared.Parallel || (Best && InTurn))
      continue;
    std::optional<Order> Other = tryShared(Shared, All, Links, Outer);
    if (Other && (!Best || Other->cycles() < Margin * Best->cycles()))
      Best = std::move(Other);
  }
  unsigned Common = All[0]->Around.size();
  for (const Statement *S : All)
    Common = std::min(Common, commonDepth(All[0]->Around, S->Around));
  for (unsigned Loop = 0; !Best && Loop < Common; ++Loop) {
    Axis Shared;
    for (const Statement *S : All)
      Shared.Of[S] = {S->Around[Loop]->index(), int(Loop)};
    Best = tryShared(Shared, All, Links, Outer);
  }
  return Best ? std::move(*Best) : asWritten(All, Outer);
}

Order Orderer::order(const Members &All, ArrayRef<Link> Links,
                     const Fixed &Outer) {
  Order Result;
  for (auto [Number, Some] : enumerate(components(All, Links))) {
    std::vector<Link> Own = linksWithin(Some, Links);
    Order Inner =
        Some.size() > 1
            ? together(Some, Own, Outer)
            : Order{{alone(*Some[0], Own.empty() ? nullptr : Own.data(),
                           Outer.lookup(Some[0]))}};
    for (Order::Entry &Each : Inner.Entries) {
      Each.Time.insert(Each.Time.begin(),
                       Space.Context.constant(int64_t(Number)));
      ++Each.Inner.Position;
      Result.Entries.push_back(std::move(Each));
    }
  }
  return Result;
}
} // namespace

double Order::cycles() const {
  double Sum = 0;
  for (const Entry &Each : Entries)
    Sum += Each.Of->volume() * Each.Inner.Cycles;
  return Sum;
}

Order chooseOrder(const Members &Statements, ArrayRef<Link> Links,
                  const Part &P, Sets &Space, const Target &For) {
  return Orderer(P, Space, For).order(Statements, Links, Orderer::Fixed());
}

} // namespace heddle::nests
