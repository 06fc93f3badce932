// Clustering, for graphs in which transfers dominate.
#include "Heuristics.h"
#include <numeric>

using namespace llvm;

namespace heddle {

/// For each task, the task that stands for its cluster.
using Clusters = std::vector<TaskId>;

/// After dominant sequence clustering: with a processor for every cluster, a
/// task joins the sender of its last input if it then starts no later.
static Clusters followDominantInputs(const Problem &Input,
                                     ArrayRef<TaskId> Order) {
  Clusters Of(Input.G.size());
  std::vector<double> Finish(Of.size()), End(Of.size());
  for (TaskId T : Order) {
    Arrival Inputs;
    for (const Arc &A : Input.G.predecessors(T))
      Inputs.include(Of[A.Other], Finish[A.Other], A.Cost);
    bool Joins =
        Inputs.Sender != NoProcessor && End[Inputs.Sender] <= Inputs.Elsewhere;
    Of[T] = Joins ? Inputs.Sender : T;
    End[Of[T]] = Finish[T] = std::max(End[Of[T]], Inputs.on(Of[T])) +
                             (Input.G.cost(T) * Input.MeanSlowness);
  }
  return Of;
}

/// Merges the ends of each of \p Edges in turn, unless that makes a cluster of
/// more than \p MaxWork, or too large for any memory.
static Clusters mergeAlong(const Problem &Input, ArrayRef<const Edge *> Edges,
                           double MaxWork) {
  double MaxMemory =
      std::ranges::max(Input.M->Processors, {}, &Processor::Memory).Memory;
  Clusters Of(Input.G.size());
  std::iota(Of.begin(), Of.end(), 0);
  std::vector<double> Work(Of.size()), Memory(Of.size());
  for (TaskId T : Of) {
    Work[T] = Input.G.cost(T);
    Memory[T] = Input.memory(T);
  }
  auto Find = [&](TaskId T) {
    while (Of[T] != T)
      T = Of[T] = Of[Of[T]];
    return T;
  };
  for (const Edge *E : Edges) {
    TaskId Into = Find(E->From), Other = Find(E->To);
    if (Into == Other || Work[Into] + Work[Other] > MaxWork ||
        Memory[Into] + Memory[Other] > MaxMemory)
      continue;
    if (Work[Into] < Work[Other])
      std::swap(Into, Other);
    Of[Other] = Into;
    Work[Into] += Work[Other];
    Memory[Into] += Memory[Other];
  }
  for (TaskId T = 0; T < Of.size(); ++T)
    Of[T] = Find(T);
  return Of;
}

/// A cluster gets its processor when its first task is due: the one where that
/// task would finish first if all the work promised there came before it.
static Candidate mapClusters(const Problem &Input, ArrayRef<TaskId> Order,
                             const Clusters &Of) {
  std::vector<double> Work(Of.size()), Promised(Input.M->size());
  for (TaskId T : Order)
    Work[Of[T]] += Input.G.cost(T);
  std::vector<ProcessorId> Home(Of.size(), NoProcessor);
  PlanBuilder Builder(Input);
  for (TaskId T : Order) {
    Arrival Inputs = Builder.arrival(T);
    ProcessorId &P = Home[Of[T]];
    double &Left = Work[Of[T]];
    if (P == NoProcessor || !Builder.admits(T, P)) {
      if (P != NoProcessor)
        Promised[std::exchange(P, NoProcessor)] -= Left;
      double Best = Never;
      for (ProcessorId Q = 0; Q < Builder.horizon(); ++Q) {
        double Rest = Input.M->duration(Promised[Q] + Left, Q);
        if (Inputs.on(Q) + Rest >= Best || !Builder.admits(T, Q))
          continue;
        double End = Builder.offer(T, Q, Inputs.on(Q)).Slot.Start + Rest;
        if (End < Best) {
          Best = End;
          P = Q;
        }
      }
      if (P == NoProcessor)
        return {};
      Promised[P] += Left;
    }
    Builder.place(T, Builder.offer(T, P, Inputs.on(P)));
    Promised[P] -= Input.G.cost(T);
    Left -= Input.G.cost(T);
  }
  return Builder.result();
}

Candidate scheduleClusters(const Problem &Input, unsigned Tries) {
  std::vector<TaskId> Order =
      priorityOrder(Input.G, bottomLevels(Input.G, Input.MeanSlowness, 1));
  Candidate Best =
      mapClusters(Input, Order, followDominantInputs(Input, Order));
  if (Tries <= 1)
    return Best;

  const TaskGraph &G = Input.G.graph();
  std::vector<const Edge *> Edges;
  for (const Edge &E : G.edges())
    if (E.Cost > 0)
      Edges.push_back(&E);
  std::ranges::sort(Edges, {},
                    [](const Edge *E) { return std::pair(-E->Cost, E); });
  // The dearest edges to merge along, as a part of all, and a cluster's limit
  // in even shares of the work.
  static constexpr std::pair<double, double> Groupings[] = {
      {1, 1.02},     {0.25, 0.5}, {0.5, 1.02},       {1, 0.25},
      {0.125, 1.02}, {0.25, 2.1}, {1, 2.1},          {0.5, 4.2},
      {1, 4.2},      {1, 8.4},    {0.25, Unlimited}, {1, Unlimited}};
  double EvenShare =
      G.work() / std::max(1U, std::min(Input.M->size(), G.size()));
  for (auto [Part, Shares] : ArrayRef(Groupings).take_front(Tries - 1)) {
    auto Count = static_cast<size_t>(Part * double(Edges.size()));
    Candidate Next = mapClusters(
        Input, Order,
        mergeAlong(Input, ArrayRef(Edges).take_front(Count),
                   Shares == Unlimited ? Unlimited : Shares * EvenShare));
    if (Next.Length < Best.Length)
      Best = std::move(Next);
  }
  return Best;
}

} // namespace heddle
