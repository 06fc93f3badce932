#include "Rewrites.h"
#include "../Stages/LoopOrder.h"

using namespace llvm;
using namespace mlir;

namespace heddle::tensors {

namespace {
/// A gather may try so many points for each that the scatter has.
constexpr int64_t MostWaste = 16;

/// The one constant of all its pieces but the first.
TypedAttr borderOf(const Node &N) {
  const Term *Border = N.Pieces.size() > 1 ? N.Pieces[1].Of->Body : nullptr;
  return Border && all_of(drop_begin(N.Pieces),
                          [&](const Node::Piece &Each) {
                            return Each.Of->Is == Node::Compute &&
                                   Each.Of->Body == Border;
                          })
             ? Border->constant()
             : TypedAttr();
}

/// The scatter's loops, in terms of an element's subscripts and then of the
/// loops that those leave open.
struct Solution {
  Indices With, Loops;
  /// Whether such a point exists, and the old loops that may leave their range.
  const Term *Exists;
  uint32_t Doubtful = 0;
};

std::optional<Solution> solve(Graph &G, const Node &N) {
  Solution Found{Indices(N.Loops.size()), N.Shape,
                 G.constant(1, IntegerType::get(G.Context, 1))};
  SmallVector<int, 6> Pivots;
  uint32_t Seen = 0, Solved = 0;
  for (Index Subscript : N.Target->At) {
    int &Pivot = Pivots.emplace_back(-1);
    if (std::exchange(Seen, Seen | loopsIn(Subscript)) & loopsIn(Subscript))
      return std::nullopt;
    for (int Loop : seq(int(N.Outer))) {
      std::optional<int64_t> Stride = strideOf(Subscript, Loop);
      if (!Stride)
        return std::nullopt;
      if (*Stride > 0 &&
          (Pivot < 0 || G.usual(N.Loops[Loop]) > G.usual(N.Loops[Pivot])))
        Pivot = Loop;
    }
    Solved |= Pivot < 0 ? 0 : 1U << Pivot;
  }
  for (auto [Loop, Extent] : enumerate(N.Loops)) {
    Found.With[Loop] = Solved >> Loop & 1
                           ? G.size(0)
                           : getAffineDimExpr(Found.Loops.size(), G.Context);
    if (!(Solved >> Loop & 1))
      Found.Loops.push_back(Extent);
  }
  for (auto [Element, Subscript, Pivot] :
       zip(loopsFrom(0, Pivots.size(), G.Context), N.Target->At, Pivots)) {
    // X is from 0 up to Limit.
    auto Require = [&](Index X, Index Limit) {
      X = simplify(X, Found.Loops);
      if (isNonNegative(X, Found.Loops) &&
          isNonNegative(Limit - 1 - X, Found.Loops))
        return;
      Found.Exists =
          G.op("arith.andi",
               {Found.Exists, G.compare("ult", G.number(X), G.number(Limit))});
      Found.Doubtful |= Pivot < 0 ? ~0U : 1U << Pivot;
    };
    Index Gap = Element - Subscript.replaceDims(Found.With);
    int64_t Stride = Pivot < 0 ? 0 : *strideOf(Subscript, Pivot);
    Require(Stride ? Gap % Stride : Gap, G.size(1));
    if (Stride)
      Require(Found.With[Pivot] = Gap.floorDiv(Stride), N.Loops[Pivot]);
  }
  return Found;
}
} // namespace

void dropBorders(Graph &G) {
  for (Node *N : G.Nodes)
    N->Body = G.rewrite(N->Body, [&](const Term *T) {
      TypedAttr Border = T->Is == Term::Read && !T->isGather() && !T->outside()
                             ? borderOf(*T->From)
                             : TypedAttr();
      if (!Border)
        return T;
      const Node::Piece &Middle = T->From->Pieces[0];
      Indices At;
      for (auto [Subscript, Offset] : zip(T->At, Middle.Offsets))
        At.push_back(simplify(Subscript - Offset, N->Loops));
      return G.read(Middle.Of, At, {}, Border);
    });
  G.tidy();
}

ArrayRef<const Term *> factorsOf(const Node &N) {
  const Term *Sum = N.Body->Reduction;
  const Term *Each = Sum ? Sum->summand() : nullptr;
  return Each && Each->is("arith.mulf") && Sum->nexts()[0]->is("arith.addf")
             ? ArrayRef(Each->Operands)
             : ArrayRef<const Term *>();
}

void gatherInstead(Graph &G, Node &N) {
  const Term *Zero = G.constant(0, N.Element), *Sum = N.Body->Reduction;
  const Term *Each = Sum ? Sum->summand() : N.Body;
  // A check would fail at points that do not exist.
  if (!Each || (Sum && N.Body != G.sum(Zero, Each)) ||
      all_of(seq(N.Outer), [&](unsigned Loop) { return isPrivate(N, Loop); }) ||
      any_of(N.terms(),
             [](auto *T) { return T->Is == Term::Check || T->isGather(); }))
    return;
  std::optional<Solution> Found = solve(G, N);
  if (!Found || Found->Loops.size() > MaxLoops + 6 ||
      G.usual(productOf(Found->Loops, G.Context)) >
          MostWaste * G.usual(productOf(N.Loops, G.Context)))
    return;
  auto Moved = [&](const Term *Root, bool IsGuarded) {
    Root = G.rewrite(Root, [&](const Term *T) {
      return T->Is == Term::Read && T->Loops & Found->Doubtful && !T->outside()
                 ? G.read(T->From, T->At, {},
                          G.constant(0, T->Type)->constant())
                 : T;
    });
    Root = G.substitute(Root, Found->With, Found->Loops);
    return IsGuarded ? G.select(Found->Exists, Root, Zero) : Root;
  };
  // A product stays one, so that it can be tiled.
  ArrayRef<const Term *> Factors = factorsOf(N);
  auto IsDoubtful = [&](const Term *T) {
    return bool(T->Loops & Found->Doubtful);
  };
  Each = count_if(Factors, IsDoubtful) == 1
             ? G.op("arith.mulf", {Moved(Factors[0], IsDoubtful(Factors[0])),
                                   Moved(Factors[1], IsDoubtful(Factors[1]))})
             : Moved(Each, true);
  Node *Old = N.Target->From;
  const Term *First = Old->Is == Node::Compute && Old->Body->constant()
                          ? Old->Body
                          : G.readAll(Old);
  N.Is = Node::Compute;
  N.Target = nullptr;
  N.Loops = Found->Loops;
  N.Outer = N.Shape.size();
  N.Into = loopsFrom(0, N.Outer, G.Context);
  N.Body = N.Loops.size() > N.Outer ? G.sum(First, Each)
                                    : G.op("arith.addf", {First, Each});
}

} // namespace heddle::tensors
