// Other loops over the same points.
#include "heddle/MLIR/Graph.h"

using namespace llvm;
using namespace mlir;

namespace heddle::tensors {

void changeLoops(Graph &G, Node &N, ArrayRef<Index> With, Extents Loops,
                 unsigned Outer) {
  N.Body = G.substitute(N.Body, With, Loops);
  N.Target = G.substitute(N.Target, With, Loops);
  for (Index &Subscript : N.Into)
    Subscript = substitute(Subscript, With, Loops);
  N.Loops = Indices(Loops);
  N.Outer = Outer;
}

void reorderLoops(Graph &G, Node &N, ArrayRef<unsigned> Order) {
  Indices With(N.Loops.size(), G.size(0)), Loops;
  for (unsigned Old : Order) {
    With[Old] = getAffineDimExpr(Loops.size(), G.Context);
    Loops.push_back(N.Loops[Old]);
  }
  changeLoops(G, N, With, Loops,
              count_if(Order, [&](unsigned Old) { return Old < N.Outer; }));
}

void splitLoop(Graph &G, Node &N, unsigned Loop, int64_t Inner) {
  Indices With = loopsFrom(0, N.Loops.size() + 1, G.Context), Loops = N.Loops;
  With[Loop] = With[Loop] * Inner + With[Loop + 1];
  With.erase(With.begin() + Loop + 1);
  Loops[Loop] = simplify(Loops[Loop].floorDiv(Inner));
  Loops.insert(Loops.begin() + Loop + 1, G.size(Inner));
  changeLoops(G, N, With, Loops, N.Outer + (Loop < N.Outer));
}

void mergeLoops(Graph &G, Node &N, unsigned Loop) {
  Indices With = loopsFrom(0, N.Loops.size() - 1, G.Context), Loops = N.Loops;
  Index Both = With[Loop], Inner = Loops[Loop + 1];
  With[Loop] = Both.floorDiv(Inner);
  With.insert(With.begin() + Loop + 1, Both % Inner);
  Loops[Loop] = simplify(Loops[Loop] * Inner);
  Loops.erase(Loops.begin() + Loop + 1);
  changeLoops(G, N, With, Loops, N.Outer - (Loop < N.Outer));
}

/// A loop and a length that would take a division out of the subscript.
static std::optional<std::pair<unsigned, int64_t>> findSplit(Index Subscript,
                                                             Extents Loops) {
  std::optional<std::pair<unsigned, int64_t>> Found;
  Subscript.walk([&](Index Part) {
    if (Found || !is_contained({AffineExprKind::FloorDiv, AffineExprKind::Mod},
                               Part.getKind()))
      return;
    auto Division = cast<AffineBinaryOpExpr>(Part);
    int64_t By = asConstant(Division.getRHS()).value_or(0);
    Linear Divided = Linear::of(Division.getLHS());
    for (auto [Atom, Times] : Divided.Terms) {
      auto Loop = dyn_cast<AffineDimExpr>(Atom);
      if (!Loop || Times <= 0 || By <= Times || By % Times ||
          Divided.Constant % By)
        continue;
      Index Extent = Loops[Loop.getPosition()];
      if (asConstant(simplify(Extent % (By / Times))) == 0 &&
          asConstant(Extent) != By / Times)
        Found = {Loop.getPosition(), By / Times};
    }
  });
  return Found;
}

void splitAtDivisions(Graph &G, Node &N) {
  while (N.Loops.size() < MaxLoops + 6) {
    Indices Subscripts = N.Into;
    for (const Term *T : N.terms())
      append_range(Subscripts, T->At);
    std::optional<std::pair<unsigned, int64_t>> Split;
    for (Index Subscript : Subscripts)
      Split = Split ? Split : findSplit(Subscript, N.Loops);
    if (!Split)
      return;
    splitLoop(G, N, Split->first, Split->second);
  }
}

std::optional<Indices> invert(ArrayRef<Index> At, Extents Loops,
                              Extents Shape) {
  Indices Inverse(Loops.size());
  for (auto [Dimension, Subscript, Size] : enumerate(At, Shape)) {
    MLIRContext *Context = Subscript.getContext();
    Linear Digits = Linear::of(simplify(Subscript, Loops));
    sort(Digits.Terms, less_second());
    Index Unit = getAffineConstantExpr(1, Context);
    for (auto [Atom, Times] : Digits.Terms) {
      auto Loop = dyn_cast<AffineDimExpr>(Atom);
      if (!Loop || asConstant(Unit) != Times || Inverse[Loop.getPosition()])
        return std::nullopt;
      Index Extent = Loops[Loop.getPosition()];
      Index Digit = getAffineDimExpr(Dimension, Context).floorDiv(Times);
      Inverse[Loop.getPosition()] =
          Atom == Digits.Terms.back().first ? Digit : Digit % Extent;
      Unit = simplify(Unit * Extent);
    }
    if (Digits.Constant || asConstant(simplify(Unit - Size)) != 0)
      return std::nullopt;
  }
  return Inverse;
}

} // namespace heddle::tensors
