// Chooses how each kernel's threads share its points. The choices do not depend
// on the card or the plan, so neither do the results.
#include "../Stages/Costs.h"
#include "../Stages/LoopOrder.h"
#include "Rewrites.h"
#include "heddle/MLIR/Launches.h"

using namespace llvm;
using namespace mlir;

namespace heddle::tensors {

namespace {
/// Enough to fill a large card.
constexpr int64_t ManyTiles = 128;
/// A smaller sum of products would not repay the kernel that must finish it.
constexpr int64_t LeastLibraryWork = 1 << 24;
/// For one thread, in a sum that has been shared or cut.
constexpr int64_t LeastSteps = 8;
constexpr int64_t Warp = 32, LeastProductSide = 6;
/// Threads that read this close together still share their cache lines.
constexpr uint64_t NearElements = 4;

class Tiler {
public:
  explicit Tiler(Graph &G) : G(G), Memory(G) {}
  void visit(Node *N, bool UsesLibrary);

private:
  [[nodiscard]] int64_t pointsOf(const Node &N, size_t First,
                                 size_t End) const {
    return G.usual(
        productOf(ArrayRef(N.Loops).slice(First, End - First), G.Context));
  }
  bool tileProduct(Node &N);
  void tilePoints(Node &N);

  Graph &G;
  Storage Memory;
};

bool Tiler::tileProduct(Node &N) {
  ArrayRef<const Term *> Factors = factorsOf(N);
  if (Factors.empty() || N.Target || !N.Outer)
    return false;
  // Neighbouring threads take neighbouring columns, and so must the result.
  bool ColumnsFirst = Factors[0]->Loops >> (N.Outer - 1) & 1;
  auto ClassOf = [&](unsigned Loop) {
    bool InRows = Factors[ColumnsFirst]->Loops >> Loop & 1;
    bool InColumns = Factors[!ColumnsFirst]->Loops >> Loop & 1;
    return Loop >= N.Outer ? 3 : InRows == InColumns ? 0 : InRows ? 1 : 2;
  };
  SmallVector<unsigned, 8> Order;
  std::array<int, 4> Firsts{};
  for (int Class : seq(4)) {
    Firsts[Class] = int(Order.size());
    copy_if(seq<unsigned>(N.Loops.size()), std::back_inserter(Order),
            [&](unsigned Loop) { return ClassOf(Loop) == Class; });
  }
  Node Own = N;
  reorderLoops(G, Own, Order);
  int64_t Rows = pointsOf(Own, Firsts[1], Firsts[2]);
  int64_t Columns = pointsOf(Own, Firsts[2], Firsts[3]);
  if (std::min({Rows, Columns, pointsOf(Own, N.Outer, Order.size())}) <
      LeastProductSide)
    return false;
  auto Fitting = [](int64_t Length) {
    return Length > 3 * Tiling::Side ? 4 : Length > Tiling::Side ? 2 : 1;
  };
  Tiling &Tile = Own.Tile.emplace(Tiling{int(N.Outer), Firsts[1], Firsts[2],
                                         Fitting(Rows), Fitting(Columns)});
  for (int *Each : {&Tile.Rows, &Tile.Columns})
    if (*Each > 2 && G.usual(tilesOf(Own)) < ManyTiles)
      *Each = 2;
  N = Own;
  return true;
}

void Tiler::tilePoints(Node &N) {
  Tiling &Tile = N.Tile.emplace();
  while (Tile.Spread < int(N.Outer) && isPrivate(N, Tile.Spread))
    ++Tile.Spread;
  int64_t Points = pointsOf(N, 0, Tile.Spread),
          Many = ManyTiles * Tiling::Threads;
  const Term *Reduce = N.Body->Reduction;
  if (!Reduce && !N.Target)
    Tile.Rows = int(std::clamp<int64_t>(Points / Many, 1, 4));
  if (!Reduce || !Reduce->summand() || N.Target || N.Loops.size() == N.Outer)
    return;
  // Neighbouring threads are to read neighbouring elements of the largest
  // input.
  const Term *Largest = nullptr;
  for (const Term *T : postOrder(Reduce->summand()))
    if (T->Is == Term::Read && T->Loops >> N.Outer &&
        (!Largest ||
         G.usual(T->From->elements()) > G.usual(Largest->From->elements())))
      Largest = T;
  auto Step = [&](size_t Loop) {
    Index Address = Memory.addressOf(Largest->From, Largest->At, N.Loops);
    return uint64_t(std::abs(stepOf(G, Address, Loop))) - 1;
  };
  Tile.IsNear =
      !N.Outer || (Largest && std::max(Step(N.Loops.size() - 1), NearElements) <
                                  Step(N.Outer - 1));
  int64_t Steps = pointsOf(N, N.Outer, N.Loops.size());
  int64_t Wanted = std::min(Many / Points, Steps / LeastSteps);
  Wanted = Tile.IsNear
               ? std::max(Wanted, std::min(Warp, Steps / 2))
               : std::min(Wanted, Tiling::Threads / std::min(Warp, Points));
  Tile.Team =
      int(bit_floor(uint64_t(std::clamp<int64_t>(Wanted, 1, Tiling::Threads))));
}

void Tiler::visit(Node *N, bool UsesLibrary) {
  if (UsesLibrary)
    N->Library = findLibraryCall(G, *N, Memory);
  if (N->Target)
    gatherInstead(G, *N);
  // The library would not find the zeros that a scatter starts from.
  if (N->Target)
    N->Library.reset();
  splitAtDivisions(G, *N);
  dropUnitLoops(G, *N);
  int None = -1;
  sortLoops(G, Memory, *N, N, None);
  if (!tileProduct(*N))
    tilePoints(*N);

  // Few tiles of long sums become many tiles of partial sums.
  const Term *Reduce = N->Body->Reduction;
  if (N->Library || !Reduce || !Reduce->summand() ||
      N->Loops.size() == N->Outer)
    return;
  int64_t Steps = pointsOf(*N, N->Outer, N->Loops.size()) /
                  (N->Tile->isProduct() ? Tiling::Side : N->Tile->Team);
  int64_t Parts =
      std::min(ManyTiles / G.usual(tilesOf(*N)), Steps / LeastSteps);
  if (Parts < 4 ||
      (!asConstant(N->Loops[N->Outer]) &&
       pointsOf(*N, N->Outer, N->Loops.size()) < LeastSteps * G.UsualBatch))
    return;
  if (Node *Partial = cutSum(G, *N, Parts))
    for (Node *Each : {Partial, N})
      visit(Each, /*UsesLibrary=*/false);
}
} // namespace

Index tilesOf(const Node &Kernel) {
  const Tiling &Tile = *Kernel.Tile;
  auto Count = [&](int First, int End, int Each) {
    Extents Own = ArrayRef(Kernel.Loops).slice(First, End - First);
    return productOf(Own, Kernel.Element.getContext()).ceilDiv(Each);
  };
  if (!Tile.isProduct())
    return simplify(
        Count(0, Tile.Spread, Tiling::Threads / Tile.Team * Tile.Rows));
  return simplify(
      Count(0, Tile.FirstRow, 1) *
      Count(Tile.FirstRow, Tile.FirstColumn, Tiling::Side * Tile.Rows) *
      Count(Tile.FirstColumn, Tile.Spread, Tiling::Side * Tile.Columns));
}

void chooseTiles(Graph &G, LibraryUse Libraries) {
  auto IsWorthIt = [&](const Node &N) {
    return Libraries == LibraryUse::All ||
           (Libraries == LibraryUse::Large &&
            G.usual(productOf(N.Loops, G.Context)) >= LeastLibraryWork);
  };
  dropBorders(G);
  Storage Before(G);
  for (Node *N : G.kernels()) {
    splitAtDivisions(G, *N);
    dropUnitLoops(G, *N);
    int None = -1;
    sortLoops(G, Before, *N, N, None);
    if (IsWorthIt(*N))
      isolateForLibrary(G, *N, Before);
  }
  G.tidy();
  Storage::separate(G);
  Tiler All(G);
  for (Node *N : G.kernels())
    All.visit(N, IsWorthIt(*N));
  G.tidy();
}

} // namespace heddle::tensors
