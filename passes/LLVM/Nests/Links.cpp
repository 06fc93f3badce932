#include "heddle/LLVM/Nests/Links.h"
#include "llvm/ADT/BitVector.h"

using namespace llvm;

namespace heddle::nests {

namespace {
struct Touch {
  const Reference *At;
  const Set *Points;
  bool Writes;
};

SmallVector<Touch, 8> touchesOf(const Statement &S) {
  SmallVector<Touch, 8> All;
  for (const Assignment &Write : S.Writes)
    All.push_back({&Write.To, &S.Points, true});
  for (const Operation *Op : S.code())
    if (Op->Is == Operation::Read && Op->From.To->Written &&
        none_of(S.Writes,
                [&](const Assignment &W) { return W.To.isSameAs(Op->From); }))
      All.push_back({&Op->From, &Op->Where, false});
  return All;
}
} // namespace

Set meetings(Sets &Space, const Set &PointsOfA, const Reference &A,
             const Set &PointsOfB, const Reference &B) {
  Set Pairs = PointsOfA.pairedWith(PointsOfB);
  for (auto [X, Y] : zip(A.Subscripts, B.Subscripts))
    Pairs = Pairs.whereZero(X - Space.twin(Y, PointsOfB.axes()));
  return Pairs;
}

Set inOrder(Sets &Space, const Set &Pairs, Earlier Which, unsigned Equal,
            unsigned Common, bool Ties) {
  ExprContext &Context = Space.Context;
  Set Same = Pairs, Result = Pairs.where(Context.constant(-1));
  for (unsigned Depth = 0; Depth < Common; ++Depth) {
    Expr Ahead =
        Context.of(Space.twin(Depth)) - Context.of(Pairs.axes()[Depth]);
    if (Depth >= Equal)
      Result =
          Result | Same.where((Which == Earlier::First ? Ahead : -Ahead) - 1);
    Same = Same.whereZero(Ahead);
  }
  return Ties ? Result | Same : Result;
}

std::vector<Link> findLinks(Nest &N) {
  std::vector<SmallVector<Touch, 8>> Touches;
  Touches.reserve(N.Statements.size());
  for (const Statement &S : N.Statements)
    Touches.push_back(touchesOf(S));
  std::vector<Link> Links;
  for (auto [First, From] : enumerate(N.Statements))
    for (auto [Second, To] : enumerate(N.Statements)) {
      unsigned Common = commonDepth(From.Around, To.Around);
      if (!Common && Second <= First)
        continue;
      std::optional<Set> Pairs;
      for (const Touch &A : Touches[First])
        for (const Touch &B : Touches[Second]) {
          if (A.At->To != B.At->To || (!A.Writes && !B.Writes))
            continue;
          Set More = meetings(N.Space, *A.Points, *A.At, *B.Points, *B.At);
          Pairs = Pairs ? *Pairs | More : More;
        }
      if (!Pairs)
        continue;
      // Strides have done their work once they have ruled out whole pieces.
      Set Ordered =
          inOrder(N.Space, *Pairs, Earlier::First, 0, Common, First < Second)
              .filled();
      if (!Ordered.isEmpty())
        Links.push_back({&From, &To, Ordered});
    }
  return Links;
}

std::vector<Link> linksWithin(const Members &Some, ArrayRef<Link> Links) {
  std::vector<Link> Own;
  copy_if(Links, std::back_inserter(Own), [&](const Link &L) {
    return is_contained(Some, L.From) && is_contained(Some, L.To);
  });
  return Own;
}

std::vector<Members> components(const Members &All, ArrayRef<Link> Links) {
  size_t Count = All.size();
  auto NumberOf = [&](const Statement *S) {
    return find(All, S) - All.begin();
  };
  std::vector<BitVector> Needs(Count, BitVector(Count));
  for (const Link &L : Links)
    Needs[NumberOf(L.To)].set(NumberOf(L.From));
  for (size_t Via = 0; Via < Count; ++Via) {
    Needs[Via].set(Via);
    for (BitVector &Each : Needs)
      if (Each[Via])
        Each |= Needs[Via];
  }
  // Those that need the same are one component.
  std::vector<Members> Result;
  BitVector Done(Count);
  for (size_t Next = 0; Next < Count; ++Next) {
    if (Done[Next] || any_of(Needs[Next].set_bits(), [&](unsigned Other) {
          return !Done[Other] && Needs[Other] != Needs[Next];
        }))
      continue;
    Members &Own = Result.emplace_back();
    for (unsigned Other : Needs[Next].set_bits())
      if (!Done[Other])
        Own.push_back(All[Other]);
    Done |= Needs[Next];
    Next = -1;
  }
  return Result;
}

} // namespace heddle::nests
