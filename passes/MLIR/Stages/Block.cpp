// Each kernel in turn takes the loop for its lanes that suits the layouts of
// its inputs. That loop's dimension then comes last in its result.
#include "Costs.h"
#include "Evaluate.h"
#include "LoopOrder.h"
#include "llvm/ADT/DenseSet.h"
#include <numeric>

using namespace llvm;
using namespace mlir;

namespace heddle::tensors {

namespace {
/// Enough to share among any number of threads.
constexpr int64_t ManyBlocks = 192;
constexpr double BytesPerCycle = 12;
constexpr int64_t PackedRows = 8;
/// A sum that is cut into parts has at least this many steps in each.
constexpr int64_t LeastSteps = 256;
/// Vectors that slide along a window are not aligned, and would make the
/// kernels that follow keep to a layout with short rows.
constexpr double SlidingPenalty = 1.2;

class Blocker {
public:
  Blocker(Graph &G, const Target &For) : G(G), For(For), Memory(G) {}
  void run();

private:
  struct Candidate {
    Node Kernel;
    SmallVector<int32_t, 6> Layout;
    Choice Chosen;
  };
  [[nodiscard]] bool isSettled(const Node *Root) const {
    return Memory.isExternal(Root) || Settled.contains(Root);
  }
  void mergeAdjacent(Node &Kernel, const Node *As, int &Across);
  Candidate attempt(Node *N, int Across);
  void cutLongSum(Node &N);
  void pack(Node &N, const Term *Read, int Loop);
  void orderBlocks(Node &N);
  void visit(Node *N);

  Graph &G;
  const Target &For;
  Storage Memory;
  DenseSet<const Node *> Settled;
};

void Blocker::mergeAdjacent(Node &Kernel, const Node *As, int &Across) {
  for (int Loop = int(Kernel.Loops.size()) - 2; Loop >= 0; --Loop) {
    std::optional<int64_t> Inner = asConstant(Kernel.Loops[Loop + 1]);
    bool IsOuter = Loop < int(Kernel.Outer);
    if (!Inner || Loop + 1 == int(Kernel.Outer) || (IsOuter && Kernel.Target) ||
        (Loop + 1 == Across && !asConstant(Kernel.Loops[Loop])) ||
        Loop == Across)
      continue;
    auto Continues = [&](Index Address) {
      auto Step = strideOf(Address, Loop + 1);
      return Step && strideOf(Address, Loop) == *Step * *Inner;
    };
    auto Agrees = [&](const Term *T) {
      if (T->Is != Term::Read)
        return all_of(T->At, Continues);
      // Weights will be packed in whatever order the loops have.
      bool IsPacked = T->From->Is == Node::Constant && !T->isGather() &&
                      !IsOuter && Across >= 0 && Across < int(Kernel.Outer) &&
                      T->Loops >> Across & 1 && (T->Loops >> Loop & 3) == 3;
      return IsPacked ||
             Continues(Memory.addressOf(T->From, T->At, Kernel.Loops));
    };
    if (Continues(Memory.resultAddress(Kernel, As)) &&
        all_of(Kernel.terms(), Agrees)) {
      mergeLoops(G, Kernel, Loop);
      Across -= Across > Loop;
    }
  }
}

Blocker::Candidate Blocker::attempt(Node *N, int Across) {
  Node *Root = Memory.rootOf(N);
  Candidate Own{*N, Root->Layout, {}};
  bool Slides = false;
  if (Across >= 0 && Across < int(N->Outer)) {
    ArrayRef<Index> At = N->Target ? N->Target->At : N->Into;
    if (!isSettled(Root)) {
      Own.Layout = to_vector(seq<int32_t>(At.size()));
      sort(Own.Layout, [&](int32_t A, int32_t B) {
        return std::pair(At[A].isFunctionOfDim(Across), A) <
               std::pair(At[B].isFunctionOfDim(Across), B);
      });
    }
    for (const Term *T : N->reads())
      Slides |= any_of(T->At, [&](Index Subscript) {
        return Subscript.isFunctionOfDim(Across) &&
               loopsIn(Subscript) >> N->Outer;
      });
    Slides |= !isPrivate(*N, Across);
  }
  std::swap(Root->Layout, Own.Layout);
  sortLoops(G, Memory, Own.Kernel, N, Across);
  mergeAdjacent(Own.Kernel, N, Across);
  Own.Chosen = bestBlock(G, Own.Kernel, N, Memory, Across, For);
  Own.Chosen.Block.Cycles = int64_t(std::min(Own.Chosen.Cycles, 1e15));
  Own.Chosen.Cycles *= Slides ? SlidingPenalty : 1;
  std::swap(Root->Layout, Own.Layout);
  return Own;
}

/// Few sums of many terms, such as the gradient of a filter, become partial
/// sums. Those share out among threads, and their terms stay in the cache.
void Blocker::cutLongSum(Node &N) {
  const Term *Reduce = N.Body->Reduction;
  if (!Reduce || !Reduce->summand() || N.Loops.size() == N.Outer)
    return;
  int Across = -1;
  sortLoops(G, Memory, N, &N, Across);
  Extents Outer = ArrayRef(N.Loops).take_front(N.Outer);
  int64_t Steps =
      G.usual(productOf(ArrayRef(N.Loops).drop_front(N.Outer), G.Context));
  int64_t Sums = G.usual(productOf(Outer, G.Context)), Terms = 0;
  for (const Term *T : postOrder(Reduce->summand()))
    if (T->Is == Term::Read && T->From->Is != Node::Constant)
      Terms += G.usual(T->From->elements());
  int64_t Bytes = Terms * bytesOf(Reduce->Type);
  int64_t Parts = std::min({Steps / LeastSteps, Terms / Sums / 4,
                            std::max<int64_t>(8 * Bytes / For.CacheBytes, 4)});
  if (Steps < 8 * LeastSteps || 4 * Bytes < For.CacheBytes || Parts < 2 ||
      (!asConstant(N.Loops[N.Outer]) && 2 * Sums * G.UsualBatch > Terms))
    return;
  if (Node *Partial = cutSum(G, N, Parts))
    visit(Partial);
}

/// Strip after strip, and within a strip step after step.
void Blocker::pack(Node &N, const Term *Read, int Loop) {
  int64_t Width = N.Block->stepOf(Loop);
  SmallVector<unsigned, 8> Order;
  for (unsigned Own = 0; Own < N.Loops.size(); ++Own)
    if (Read->Loops >> Own & 1 && int(Own) != Loop)
      Order.push_back(Own);
  size_t Place = count_if(Order, [&](unsigned Own) { return Own < N.Outer; });
  Order.insert(Order.begin() + Place, Loop);
  Node *Copy = G.add({Node::Compute, Read->Type, {}, N.Place});
  for (unsigned Own : Order) {
    Copy->Into.push_back(getAffineDimExpr(Own, G.Context));
    Copy->Shape.push_back(N.Loops[Own]);
  }
  Copy->Into.push_back(Copy->Into[Place] % Width);
  Copy->Into[Place] = Copy->Into[Place].floorDiv(Width);
  Copy->Shape.push_back(G.size(Width));
  Copy->Shape[Place] = simplify(Copy->Shape[Place].ceilDiv(Width));
  N.Body = G.replace(N.Body, Read, G.read(Copy, Copy->Into));

  Copy->Mirrors = N.Mirrors;
  Copy->Origins = N.Origins;
  Copy->Loops = N.Loops;
  Copy->Outer = N.Loops.size();
  Copy->Body = Read;
  reorderLoops(G, *Copy, Order);
  Settled.insert(Copy);
  if (makeConstant(G, *Copy))
    return;
  // Strips that lie side by side are taken from a few rows at a time.
  bool IsDense =
      strideOf(Memory.addressOf(Read->From, Read->At, N.Loops), Loop) == 1;
  if (size_t Last = Copy->Loops.size() - 1;
      IsDense && Last > Place &&
      asConstant(simplify(Copy->Loops[Last] % PackedRows)) == 0) {
    splitLoop(G, *Copy, Last, PackedRows);
    Order = to_vector<8>(seq<unsigned>(Last + 2));
    std::rotate(Order.begin() + Place, Order.begin() + Place + 1,
                Order.end() - 1);
    reorderLoops(G, *Copy, Order);
    Place = Last;
  }
  Blocking &Block = Copy->Block.emplace();
  if (asConstant(Copy->Loops[Place])) {
    Block.Across = Block.Side = int(Place);
    Block.Lanes = Loop == N.Block->Across ? N.Block->Lanes : int(Width);
    Block.Columns = int(Width / Block.Lanes);
  }
  Block.Cycles = G.usual(Copy->elements()) / (IsDense ? 2 : 1);
  orderBlocks(*Copy);
}

/// Moves the lanes' loop to where the least data is read again.
void Blocker::orderBlocks(Node &N) {
  Blocking &Block = *N.Block;
  auto Best = to_vector<8>(seq(N.Outer));
  double Least = trafficOf(G, N, Memory, Best, For);
  int Moving = Block.Side < int(N.Outer) ? Block.Side : -1;
  if (N.Body->Reduction && Moving >= 0 && !N.Target)
    for (unsigned Place : reverse(seq(N.Outer))) {
      auto Order = to_vector<8>(seq(N.Outer));
      Order.erase(Order.begin() + Moving);
      Order.insert(Order.begin() + Place, Moving);
      if (double Own = trafficOf(G, N, Memory, Order, For); Own < 0.8 * Least)
        std::tie(Best, Least) = std::pair(Order, Own);
    }
  append_range(Best, seq<unsigned>(N.Outer, N.Loops.size()));
  for (int *Loop : {&Block.Across, &Block.Down, &Block.Side})
    if (*Loop >= 0)
      *Loop = int(find(Best, unsigned(*Loop)) - Best.begin());
  reorderLoops(G, N, Best);

  double Waiting = Least / BytesPerCycle, Working = double(Block.Cycles);
  Block.Cycles =
      int64_t(std::max(Waiting, Working) + 0.3 * std::min(Waiting, Working)) +
      50;
  for (int64_t Count = 1; Count < ManyBlocks && Block.Divided < N.Outer &&
                          isPrivate(N, Block.Divided);
       ++Block.Divided)
    Count *= divideCeilSigned(valueAt(N.Loops[Block.Divided], 1),
                              Block.stepOf(int(Block.Divided)));
}

void Blocker::visit(Node *N) {
  splitAtDivisions(G, *N);
  dropUnitLoops(G, *N);
  cutLongSum(*N);
  dropUnitLoops(G, *N);
  for (const Term *T : N->reads())
    if (T != N->Target)
      Settled.insert(Memory.rootOf(T->From));
  const Term *Reduce = N->Body->Reduction;
  Candidate Best = attempt(N, -1);
  for (int Loop : reverse(seq(int(N->Loops.size())))) {
    bool Suits = Loop < int(N->Outer) ||
                 (Reduce->summand() && Reduce->summand()->Loops >> Loop & 1);
    if (Suits && asConstant(N->Loops[Loop]))
      if (Candidate Own = attempt(N, Loop);
          Own.Chosen.Cycles < Best.Chosen.Cycles)
        Best = std::move(Own);
  }
  *N = Best.Kernel;
  N->Block = Best.Chosen.Block;
  Memory.rootOf(N)->Layout = Best.Layout;
  Settled.insert(Memory.rootOf(N));
  for (auto [Read, Loop] : Best.Chosen.Packed)
    pack(*N, Read, Loop);
  orderBlocks(*N);
}

void Blocker::run() {
  // A border, or a scatter's first value, has no say in the layout.
  auto Follows = [&](Node *N) {
    return N->inputs().empty() && Memory.rootOf(N) != N;
  };
  std::vector<Node *> All = G.Nodes;
  for (bool Late : {false, true})
    for (Node *N : All)
      if (N->isKernel() && !N->Block && Follows(N) == Late)
        visit(N);
  G.tidy();
}
} // namespace

void chooseBlocks(Graph &G, const Target &For) {
  Storage::separate(G);
  Blocker(G, For).run();
}

} // namespace heddle::tensors
