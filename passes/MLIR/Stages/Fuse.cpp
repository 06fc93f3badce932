#include "Costs.h"
#include "heddle/MLIR/Stages.h"

using namespace llvm;
using namespace mlir;

namespace heddle::tensors {

namespace {
/// Larger formulas would not fit the registers.
constexpr size_t MaxTerms = 160, MaxReads = 16;
/// Of a formula that is computed again in each place that needs it.
constexpr double MaxRepeatedCycles = 2;

enum class Round : uint8_t {
  /// Nodes that only move elements, or have none to read.
  Views,
  SoleUses,
  Cheap
};

class Fuser {
public:
  explicit Fuser(Graph &G) : G(G) {}
  bool sweep(Round Now);

private:
  bool isWorthTaking(const Term *Read, const Node &Into, Round Now) const;
  const Term *take(const Term *Read, Node &Into);

  Graph &G;
  DenseMap<const Node *, unsigned> Uses;
};

bool Fuser::isWorthTaking(const Term *Read, const Node &Into, Round Now) const {
  const Node &From = *Read->From;
  if (From.Is != Node::Compute || From.Kept || Read == Into.Target ||
      From.Into != loopsFrom(0, From.Outer, G.Context))
    return false;
  if (From.Body->constant())
    return true;
  if (Read->isGather())
    return false;
  if (From.Body->Is == Term::Read && !From.Body->isGather())
    return true;
  if (Now == Round::Views)
    return false;

  const Term *Reduce = Into.Body->Reduction;
  bool IsInner = Reduce && is_contained(postOrder(Reduce->nexts()), Read);
  Index Points = productOf(
      ArrayRef(Into.Loops).take_front(IsInner ? Into.Loops.size() : Into.Outer),
      G.Context);
  if (!isNonNegative(simplify(From.elements() - Points)) ||
      From.terms().size() + Into.terms().size() > MaxTerms ||
      From.reads().size() + Into.reads().size() > MaxReads)
    return false;
  if (From.Body->Reduction)
    return Uses.lookup(&From) == 1 && !Reduce && !Into.Target &&
           Into.Loops.size() + From.Loops.size() - From.Outer <= MaxLoops;
  if (Uses.lookup(&From) == 1)
    return true;
  double Cycles = 0;
  unsigned Large = 0;
  for (const Term *T : From.terms()) {
    Cycles += T->Is == Term::Read ? 0 : cyclesOf(*T);
    Large += T->Is == Term::Read &&
             (T->isGather() ||
              2 * G.usual(T->From->elements()) > G.usual(From.elements()));
  }
  return Now == Round::Cheap && Cycles <= MaxRepeatedCycles && Large <= 1 &&
         !is_contained(G.Results, &From);
}

const Term *Fuser::take(const Term *Read, Node &Into) {
  const Node &From = *Read->From;
  if (!Into.isBackward())
    for (int32_t Origin : From.Origins)
      if (!is_contained(Into.Origins, Origin))
        Into.Origins.push_back(Origin);
  if (From.Body->constant())
    return From.Body;
  Indices With = Read->At;
  Extents Inner = ArrayRef(From.Loops).drop_front(From.Outer);
  append_range(With, loopsFrom(Into.Outer, Inner.size(), G.Context));
  // The work of the two is mostly that of the sum.
  if (!Inner.empty()) {
    append_range(Into.Loops, Inner);
    Into.Place = From.Place;
    Into.Mirrors = Into.isBackward() && From.isBackward()
                       ? std::min(Into.Mirrors, From.Mirrors)
                       : Into.Mirrors;
  }
  return G.substitute(From.Body, With, Into.Loops);
}

bool Fuser::sweep(Round Now) {
  G.tidy();
  Uses.clear();
  for (const Node *N : G.Results)
    ++Uses[N];
  for (const Node *N : G.Nodes) {
    for (const Term *Read : N->reads())
      ++Uses[Read->From];
    for (const Node::Piece &Each : N->Pieces)
      ++Uses[Each.Of];
  }
  bool Changed = false;
  for (Node *N : G.Nodes)
    for (const Term *Read : N->reads()) {
      if (!is_contained(N->reads(), Read) || !isWorthTaking(Read, *N, Now))
        continue;
      // The counts may err upwards until the next sweep.
      if (Uses[Read->From] > 1)
        for (const Term *Own : Read->From->reads())
          ++Uses[Own->From];
      const Term *Formula = take(Read, *N);
      N->Body = G.replace(N->Body, Read, Formula);
      N->Target = G.replace(N->Target, Read, Formula);
      Changed = true;
    }
  return Changed;
}
} // namespace

void fuse(Graph &G) {
  Fuser All(G);
  while (All.sweep(Round::Views) || All.sweep(Round::SoleUses) ||
         All.sweep(Round::Cheap))
    ;
}

} // namespace heddle::tensors
