// Array expansion. In
//
//   for (r...) { for (p...) sum[p] = f(r, p); for (p...) a[r][p] = sum[p]; }
//
// sum[p] becomes copy[r][p], and the last r also writes sum[p].
#include "heddle/LLVM/Nests/Links.h"

using namespace llvm;

namespace heddle::nests {

namespace {
class Expander {
public:
  Expander(Nest &N, Array &Original) : N(N), Original(Original) {}
  void run();

private:
  struct Touch {
    const Statement *By;
    Reference *At;
    const Set *Points;
  };
  bool isWrittenFirst(const Touch &Read, unsigned Depth);
  Set lastWrites(const Touch &Write);
  std::optional<SmallVector<std::pair<Expr, Expr>, 3>> ranges(unsigned Depth);
  void expand(unsigned Depth);

  Nest &N;
  Array &Original;
  SmallVector<Touch, 8> Reads, Writes;
};

/// Whether the same iteration of the outer loops has always written it before.
bool Expander::isWrittenFirst(const Touch &Read, unsigned Depth) {
  Set Left = *Read.Points;
  for (const Touch &Write : Writes)
    Left = Left - inOrder(N.Space,
                          meetings(N.Space, *Read.Points, *Read.At,
                                   *Write.Points, *Write.At),
                          Earlier::Second, Depth,
                          commonDepth(Read.By->Around, Write.By->Around),
                          Write.By < Read.By)
                      .firstAxes(Left.axes().size());
  return Left.isEmpty();
}

Set Expander::lastWrites(const Touch &Write) {
  Set Left = *Write.Points;
  for (const Touch &Later : Writes)
    Left = Left - inOrder(N.Space,
                          meetings(N.Space, *Write.Points, *Write.At,
                                   *Later.Points, *Later.At),
                          Earlier::First, 0,
                          commonDepth(Write.By->Around, Later.By->Around),
                          &Write < &Later)
                      .firstAxes(Left.axes().size());
  return Left.coalesced();
}

std::optional<SmallVector<std::pair<Expr, Expr>, 3>>
Expander::ranges(unsigned Depth) {
  SmallVector<std::pair<Expr, Expr>, 3> All;
  for (const NestLoop *L : ArrayRef(Writes[0].By->Around).take_front(Depth))
    All.emplace_back(L->Least, L->Most);
  Bounds Range(N.Space.Context, {}, Scanning::Never);
  for (const Touch &Write : Writes)
    for (auto [At, Subscript] : enumerate(Write.At->Subscripts)) {
      Expr Least = Range.lower(Subscript), Most = Range.upper(Subscript);
      if (&Write == Writes.begin())
        All.emplace_back(Least, Most);
      auto &[Low, High] = All[Depth + At];
      if (!(Low = minOf(Low, Least)) || !(High = maxOf(High, Most)))
        return std::nullopt;
    }
  if (!alwaysHolds(Range.assumptions()))
    return std::nullopt;
  return All;
}

void Expander::expand(unsigned Depth) {
  auto Ranges = ranges(Depth);
  SmallVector<Set, 2> Last;
  for (const Touch &Write : Writes)
    Last.push_back(lastWrites(Write));
  if (!Ranges || N.Space.isOverBudget())
    return;
  Array *Copy = nullptr;
  auto Moved = [&](const Touch &Each) {
    SmallVector<Expr, 4> Subscripts;
    for (const NestLoop *L : ArrayRef(Each.By->Around).take_front(Depth))
      Subscripts.push_back(L->index());
    append_range(Subscripts, Each.At->Subscripts);
    Reference New = N.temporary(Each.At->Element, Subscripts, *Ranges);
    if (Copy)
      N.Arrays.pop_back();
    New.To = Copy = Copy ? Copy : New.To;
    return New;
  };
  // Two statements may share a read.
  for (const Touch &Read : Reads)
    if (Read.At->To == &Original)
      *Read.At = Moved(Read);
  std::vector<Statement> All;
  for (const Statement &S : N.Statements) {
    size_t Own = All.size();
    All.emplace_back();
    for (auto [Write, Points] : zip(Writes, Last)) {
      if (Write.By != &S)
        continue;
      Reference Before = std::exchange(*Write.At, Moved(Write));
      const Operation &Value = N.Operations.emplace_back(Operation{
          Operation::Read, Before.Element, {}, nullptr, {}, *Write.At, Points});
      if (!Points.isEmpty())
        All.push_back({S.Around,
                       Points,
                       S.Position,
                       nullptr,
                       {{Before, &Value}},
                       S.Place});
    }
    All[Own] = S;
  }
  N.Statements = std::move(All);
}

void Expander::run() {
  for (Statement &S : N.Statements) {
    for (Assignment &Write : S.Writes)
      if (Write.To.To == &Original) {
        if (S.When)
          return;
        Writes.push_back({&S, &Write.To, &S.Points});
      }
    for (const Operation *Op : S.code())
      if (Op->Is == Operation::Read && Op->From.To == &Original)
        Reads.push_back({&S, const_cast<Reference *>(&Op->From), &Op->Where});
  }
  if (Reads.empty() || Writes.empty())
    return;
  const Loops &Around = Writes[0].By->Around;
  unsigned Depth = Around.size();
  for (const Touch &Each : concat<Touch>(Reads, Writes)) {
    Depth = std::min(Depth, commonDepth(Around, Each.By->Around));
    for (unsigned Outer = 0; Outer < Depth; ++Outer)
      if (Each.At->address().mentions(Around[Outer]->Index) ||
          Each.At->Element != Writes[0].At->Element)
        Depth = Outer;
  }
  // The copies must not outnumber the nest's own data, as they would for a grid
  // that each step of a simulation fills anew.
  size_t Rank = 0;
  for (const Statement &S : N.Statements)
    for (const Assignment &Write : S.Writes)
      if (Write.To.To != &Original && Write.To.To->Is == Array::Memory)
        Rank = std::max<size_t>(
            Rank, count_if(ArrayRef(S.Around).take_front(
                               std::min(Depth, commonDepth(Around, S.Around))),
                           [&](const NestLoop *L) {
                             return any_of(Write.To.Subscripts, [&](Expr E) {
                               return E.split(L->Index).first.asConstant() != 0;
                             });
                           }));
  if (Depth && Rank == Depth &&
      all_of(Reads, [&](const Touch &R) { return isWrittenFirst(R, Depth); }))
    expand(Depth);
}
} // namespace

void expandScratch(Nest &N) {
  for (size_t Next = 0, Count = N.Arrays.size(); Next < Count; ++Next)
    if (Array &Each = N.Arrays[Next]; Each.Is == Array::Memory && Each.Written)
      Expander(N, Each).run();
}

} // namespace heddle::nests
