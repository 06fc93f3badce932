// Finds axes on which no dependence goes backwards. On each, a statement
// follows one of its loops or subscripts, plus a shift and multiples of earlier
// axes:
//
//   Jacobi   (t, i + 2t, j + 2t), and the second sweep one further on
//   LU       (i, j, k), with the division at k = j
//
// isl's scheduler searches a larger space, but may well return a basis in which
// no box is a box of the program's own loops, and a kernel needs that.
#include "Choices.h"

using namespace llvm;

namespace heddle::nests {

namespace {
constexpr int64_t MaxShift = 32, MaxSkew = 12, MaxSecondSkew = 3;
constexpr unsigned MaxTrials = 300;

class AxisSearch {
public:
  AxisSearch(Part &P, Sets &Space);
  std::optional<Axis> along(unsigned Loop);

private:
  using Position = Axis::Position;
  SmallVector<Position, 8> optionsFor(const Statement &S) const;
  Expr skewed(const Statement &S) const;
  std::optional<int64_t> least(const Link &L, Expr Distance);
  bool findShifts();
  bool place(size_t Next);
  void setSkew(int64_t First, int64_t Others);

  Part &P;
  Sets &Space;
  /// The lead, and then each next to one before it.
  Members Turns;
  Axis Trial;
  DenseMap<const Statement *, int64_t> Shifts;
  DenseMap<std::pair<const Link *, unsigned>, std::optional<int64_t>> Known;
  unsigned Trials = 0;
};

AxisSearch::AxisSearch(Part &P, Sets &Space) : P(P), Space(Space) {
  Turns.push_back(&P.lead());
  for (size_t Next = 0; Next < Turns.size(); ++Next)
    for (const Link &L : P.Links)
      for (auto [Own, Other] :
           {std::pair(L.From, L.To), std::pair(L.To, L.From)})
        if (Own == Turns[Next] && !is_contained(Turns, Other))
          Turns.push_back(Other);
}

SmallVector<Axis::Position, 8>
AxisSearch::optionsFor(const Statement &S) const {
  const Statement &Lead = *Turns[0];
  int Wanted = Trial.Of.at(&Lead).Loop;
  SmallVector<Position, 8> Options;
  for (auto [Depth, L] : enumerate(S.Around))
    Options.push_back({L->index(), int(Depth)});
  sort(Options, [&](const Position &A, const Position &B) {
    auto Rank = [&](int Loop) {
      return std::tuple(S.Around[Loop] != Lead.Around[Wanted],
                        P.axisOf(S, Loop) != nullptr, Loop != Wanted, Loop);
    };
    return Rank(A.Loop) < Rank(B.Loop);
  });
  // An edge of a grid lies where its subscript says.
  auto Add = [&](Expr At) {
    if (none_of(Options,
                [&](auto &Old) {
                  return (Old.At - At).asConstant() && Old.Loop >= 0;
                }) &&
        none_of(Options, [&](auto &Old) { return Old.At == At; }))
      Options.push_back({At});
  };
  for (const Assignment &Write : S.Writes)
    for (Expr Subscript : Write.To.Subscripts)
      if (!Subscript.anyAtom([](const Atom &A) {
            return A.Innermost && A.Is != Atom::Variable;
          }))
        Add(Subscript);
  Add(Lead.Around[Wanted]->Least);
  Add(Lead.Around[Wanted]->Most);
  return Options;
}

Expr AxisSearch::skewed(const Statement &S) const {
  Expr At = Trial.Of.at(&S).At;
  for (auto [Earlier, Times] : zip(P.Band, Trial.Skew))
    At = At + Earlier.Of.at(&S).At * Times;
  return At;
}

std::optional<int64_t> AxisSearch::least(const Link &L, Expr Distance) {
  auto [Entry, New] = Known.try_emplace({&L, Distance.id()});
  if (New)
    Entry->second = L.Pairs.least(Distance);
  return Entry->second;
}

/// For the statements placed so far: the longest paths.
bool AxisSearch::findShifts() {
  SmallVector<std::pair<const Link *, int64_t>, 16> Needs;
  for (const Link &L : P.Links) {
    if (!Trial.Of.contains(L.From) || !Trial.Of.contains(L.To))
      continue;
    std::optional<int64_t> Least =
        least(L, L.distance(Space, skewed(*L.From), skewed(*L.To)));
    if (!Least || *Least < (L.From == L.To ? 0 : -MaxShift))
      return false;
    Needs.emplace_back(&L, -*Least);
  }
  Shifts.clear();
  for (size_t Round = 0; Round <= Trial.Of.size(); ++Round) {
    bool Changed = false;
    for (auto [L, Ahead] : Needs)
      if (int64_t Shift = Shifts.lookup(L->From) + Ahead;
          Shift > Shifts.lookup(L->To)) {
        Shifts[L->To] = Shift;
        Changed = true;
      }
    if (!Changed)
      return true;
  }
  return false;
}

bool AxisSearch::place(size_t Next) {
  if (++Trials > MaxTrials || !findShifts())
    return false;
  if (Next == Turns.size())
    return true;
  for (const Position &Option : optionsFor(*Turns[Next])) {
    Trial.Of[Turns[Next]] = Option;
    if (place(Next + 1))
      return true;
  }
  Trial.Of.erase(Turns[Next]);
  return false;
}

void AxisSearch::setSkew(int64_t First, int64_t Others) {
  Trial.Skew.clear();
  for (const Axis &Earlier : P.Band)
    Trial.Skew.push_back(Earlier.Parallel ? 0 : std::exchange(First, Others));
}

std::optional<Axis> AxisSearch::along(unsigned Loop) {
  const Statement &Lead = *Turns[0];
  auto Search = [&](int64_t First, int64_t Others) {
    Trial = Axis();
    Trial.Of[&Lead] = {Lead.Around[Loop]->index(), int(Loop)};
    Trials = 0;
    setSkew(First, Others);
    return place(1);
  };
  if (!Search(0, 0)) {
    // Skewing a sum's own loop would only cut the sum into more pieces. And
    // more skew never hurts, so the most shows whether any will do.
    bool IsSpace = any_of(Lead.Writes, [&](const Assignment &W) {
      return W.To.address().mentions(Lead.Around[Loop]->Index);
    });
    if (!IsSpace || all_of(P.Band, [](const Axis &A) { return A.Parallel; }) ||
        !Search(MaxSkew, MaxSecondSkew))
      return std::nullopt;
    int64_t First = 0, Others = 0;
    auto Works = [&](int64_t A, int64_t B) {
      setSkew(A, B);
      return findShifts();
    };
    while (Others < MaxSecondSkew && !Works(MaxSkew, Others))
      ++Others;
    while (!Works(First, Others))
      if (++First > MaxSkew)
        return std::nullopt;
  }
  Axis Result = Trial;
  for (auto &[S, Own] : Result.Of)
    Own.At = skewed(*S) + Shifts.lookup(S);
  Result.Parallel = all_of(P.Links, [&](const Link &L) {
    return L.Pairs.most(L.distance(Space, Result.Of[L.From].At,
                                   Result.Of[L.To].At)) == 0;
  });
  return Result;
}
} // namespace

void findBand(Part &P, Sets &Space) {
  AxisSearch Search(P, Space);
  const Statement &Lead = P.lead();
  for (unsigned Loop = 0;
       Loop < Lead.Around.size() && P.Band.size() < HEDDLE_MAX_AXES; ++Loop)
    if (std::optional<Axis> Next = Search.along(Loop))
      P.Band.push_back(std::move(*Next));
}

} // namespace heddle::nests
