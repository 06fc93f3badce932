#include "heddle/MLIR/Tasks.h"
#include <map>

using namespace llvm;
using namespace mlir;

namespace heddle::tensors {

namespace {
/// To hand data to another core.
constexpr double SignalCycles = 300, BytesPerCycle = 32;

/// The least and the greatest subscript in each dimension of a root.
using Box = SmallVector<std::pair<double, double>, 6>;

/// Each loop as an offset and the loop of a smaller box, which covers the part.
void narrow(const Graph &G, Tasks::Part Own, Indices &With, Indices &Loops) {
  const Node &N = *Own.Of;
  std::optional<int64_t> Count = asConstant(blocksOf(N));
  if (!Count)
    return;
  auto Parts = int64_t(N.Slots.size());
  int64_t First = *Count * Own.Number / Parts;
  int64_t Last = std::max(First, *Count * (Own.Number + 1) / Parts - 1);
  for (unsigned Loop = 0; Loop < N.Block->Divided; ++Loop) {
    int64_t Step = N.Block->stepOf(int(Loop)),
            Length = *asConstant(N.Loops[Loop]);
    *Count /= divideCeilSigned(Length, Step);
    int64_t Low = First / *Count, High = Last / *Count;
    With[Loop] = With[Loop] + Low * Step;
    Loops[Loop] = G.size(std::min((High + 1) * Step, Length) - Low * Step);
    if (Low != High)
      return;
    First %= *Count;
    Last %= *Count;
  }
}

Box boxOf(const Graph &G, Tasks::Part Own, ArrayRef<Index> At) {
  Indices Loops = Own.Of->Loops, With = loopsFrom(0, Loops.size(), G.Context);
  narrow(G, Own, With, Loops);
  Box Reached;
  for (Index Subscript : At) {
    Subscript = substitute(Subscript, With, Loops);
    auto Bound = [&](End Which, double Otherwise) {
      std::optional<int64_t> Known =
          asConstant(boundOf(Subscript, Which, Loops));
      return Known ? double(*Known) : Otherwise;
    };
    Reached.emplace_back(Bound(End::Least, 0), Bound(End::Most, INFINITY));
  }
  return Reached;
}

/// The elements in both. An empty box stands for everything.
double overlap(const Graph &G, const Box &A, const Box &B, const Node &Root) {
  double Elements = 1;
  for (auto [Dimension, Size] : enumerate(Root.Shape)) {
    double Low = 0, High = INFINITY;
    for (const Box *Each : {&A, &B})
      if (!Each->empty()) {
        Low = std::max(Low, (*Each)[Dimension].first);
        High = std::min(High, (*Each)[Dimension].second);
      }
    Elements *= std::clamp<double>(High - Low + 1, 0, double(G.usual(Size)));
  }
  return Elements;
}
} // namespace

Index blocksOf(const Node &Kernel) {
  Indices Counts;
  for (unsigned Loop = 0; Loop < Kernel.Block->Divided; ++Loop)
    Counts.push_back(
        simplify(Kernel.Loops[Loop].ceilDiv(Kernel.Block->stepOf(int(Loop)))));
  return productOf(Counts, Kernel.Element.getContext());
}

DenseMap<const Node *, Node *>
findImages(const Graph &G, function_ref<double(const Node &)> CostOf) {
  std::map<int32_t, Node *> ByOrigin;
  for (Node *N : G.Nodes)
    if (N->isKernel() && !N->isBackward())
      for (int32_t Origin : N->Origins)
        if (Node *&Known = ByOrigin[Origin];
            !Known || CostOf(*N) > CostOf(*Known))
          Known = N;
  DenseMap<const Node *, Node *> Images;
  for (Node *N : G.Nodes)
    if (N->isKernel() && N->isBackward() && !ByOrigin.empty()) {
      auto Next = ByOrigin.lower_bound(N->Mirrors);
      Images[N] = (Next == ByOrigin.end() ? std::prev(Next) : Next)->second;
    }
  return Images;
}

Tasks::Tasks(const Graph &G) {
  Storage Memory(G);
  DenseMap<const Node *, SmallVector<std::pair<TaskId, Box>, 2>> Writers;
  for (auto [Position, N] : enumerate(G.Nodes)) {
    SmallVector<std::pair<TaskId, Box>, 2> Own;
    for (const Node::Piece &Each : N->Pieces)
      append_range(Own, Writers.lookup(Each.Of));
    for (unsigned Number = 0; Number < N->Slots.size(); ++Number) {
      TaskId Id = Parts.size();
      Part New = Parts.emplace_back(N, Number);
      All.push_back({std::to_string(Position) + "." + std::to_string(Number),
                     double(divideCeil(N->Block->Cycles, N->Slots.size()))});
      auto Use = [&](const Node *Tensor, bool Writes) {
        if (Node *Root = Memory.rootOf(Tensor); !Memory.isExternal(Root))
          for (auto *List : {&Buffers[Root].Any, &Buffers[Root].Writing})
            if (Writes || List == &Buffers[Root].Any)
              List->push_back(Id);
      };
      // A scatter stands for all of its tensor, whatever it touches.
      for (const Term *Read : N->reads()) {
        Box Needed = Read == N->Target
                         ? Box()
                         : boxOf(G, New, Memory.inRoot(Read->From, Read->At));
        const auto &Earlier = Writers[Read->From];
        for (const auto &[From, Written] : Earlier)
          if (double Shared =
                  overlap(G, Needed, Written, *Memory.rootOf(Read->From));
              Shared > 0)
            Edges.push_back(
                {From, Id,
                 SignalCycles +
                     std::floor(std::min(
                         Shared * double(bytesOf(Read->Type)) / BytesPerCycle,
                         std::min(All[From].Cost, All[Id].Cost) / 8))});
        Use(Read->From, /*Writes=*/false);
      }
      Use(N, /*Writes=*/true);
      // A border that nobody reads would be left to the end, with its buffer.
      Own.emplace_back(Id, N->Target || N->reads().empty()
                               ? Box()
                               : boxOf(G, New, Memory.inRoot(N, N->Into)));
    }
    Writers[N] = std::move(Own);
  }
}

Plan Tasks::plan() const {
  Plan Made;
  for (const Part &Each : Parts)
    Made.Tasks.push_back(
        {ProcessorId(Each.slot().Processor), double(Each.slot().Start)});
  return Made;
}

Expected<TaskGraph> Tasks::withReuse() const {
  std::vector<Edge> Waits = Edges;
  for (Edge &Each : Waits)
    Each.Cost = 0;
  auto Order = to_vector(make_pointer_range(Buffers));
  auto Birth = [&](const auto *Each) {
    int64_t Earliest = INT64_MAX;
    for (TaskId T : Each->second.Writing)
      Earliest = std::min(Earliest, Parts[T].slot().Start);
    return std::pair(Earliest, Each);
  };
  sort(Order, [&](auto *A, auto *B) { return Birth(A) < Birth(B); });
  // For each power: from each offset on, who has had the memory last.
  std::array<std::map<int64_t, const Users *>, 3> Owners;
  Owners.fill({{0, nullptr}});
  for (const auto &[Root, Own] : make_pointee_range(Order)) {
    if (!Root->Offset)
      return createStringError("run heddle-plan-buffers first");
    Growth Size = bytesFor(*Root);
    auto &Last = Owners[Size.Power];
    auto Cut = [&](int64_t At) {
      return Last.emplace(At, std::prev(Last.upper_bound(At))->second).first;
    };
    auto First = Cut(*Root->Offset), End = Cut(*Root->Offset + Size.Factor);
    for (const Users *Before : make_second_range(make_range(First, End)))
      for (TaskId From : Before ? ArrayRef(Before->Any) : ArrayRef<TaskId>())
        for (TaskId To : Own.Writing)
          Waits.push_back({From, To});
    Last.erase(std::next(First), End);
    First->second = &Own;
  }
  Expected<TaskGraph> Made = TaskGraph::create(All, std::move(Waits));
  if (!Made)
    return Made;
  Plan Given = plan();
  ProcessorId Last = 0;
  for (const Placement &Each : Given.Tasks)
    Last = std::max<ProcessorId>(
        Last, std::min<size_t>(Each.Processor, MaxProcessors - 1));
  if (Error Failure = verifyPlan(*Made, Machine::uniform(Last + 1), Given))
    return Failure;
  return Made;
}

} // namespace heddle::tensors
