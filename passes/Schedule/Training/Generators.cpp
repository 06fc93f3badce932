#include "heddle/Schedule/Generators.h"
#include "heddle/Schedule/Text.h"
#include "llvm/ADT/StringExtras.h"
#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

using namespace llvm;

namespace heddle {

using EdgeList = std::vector<Edge>;

/// A width around the square root of \p Tasks.
static unsigned drawWidth(unsigned Tasks, Random &Rng) {
  double Width = std::sqrt(Tasks) * (0.5 + (1.5 * Rng.unit()));
  return std::max(2U, static_cast<unsigned>(Width));
}

static unsigned layered(unsigned Tasks, Random &Rng, EdgeList &Edges) {
  unsigned Width = drawWidth(Tasks, Rng), MaxInputs = Rng.between(1, 4);
  for (unsigned Above = 0, Begin = 0; Begin < Tasks;) {
    unsigned End = std::min(Tasks, Begin + Rng.between(1, 2 * Width));
    for (unsigned T = Begin; Begin > 0 && T < End; ++T)
      for (unsigned I = Rng.between(1, MaxInputs); I > 0; --I)
        Edges.push_back({Rng.between(Above, Begin - 1), T});
    Above = std::exchange(Begin, End);
  }
  return Tasks;
}

static unsigned randomPairs(unsigned Tasks, Random &Rng, EdgeList &Edges) {
  for (unsigned I = Rng.between(Tasks / 4, 3 * Tasks); I > 0; --I) {
    unsigned A = Rng.below(Tasks), B = Rng.below(Tasks);
    if (A != B)
      Edges.push_back({std::min(A, B), std::max(A, B)});
  }
  return Tasks;
}

static unsigned forkJoin(unsigned Tasks, Random &Rng, EdgeList &Edges) {
  unsigned Fork = 0, MaxWidth = Rng.between(2, std::max(2U, Tasks));
  while (Fork + 3 < Tasks) {
    unsigned Join = std::min(Tasks - 1, Fork + 1 + Rng.between(2, MaxWidth));
    for (unsigned T = Fork + 1; T < Join; ++T)
      Edges.insert(Edges.end(), {{Fork, T}, {T, Join}});
    Fork = Join;
  }
  return Fork + 1;
}

static unsigned outTree(unsigned Tasks, Random &Rng, EdgeList &Edges) {
  unsigned Branching = Rng.chance(0.2) ? Tasks : Rng.between(2, 4);
  bool Balanced = Rng.chance(0.5);
  for (unsigned T = 1; T < Tasks; ++T)
    Edges.push_back({Balanced ? (T - 1) / Branching : Rng.below(T), T});
  return Tasks;
}

static unsigned inTree(unsigned Tasks, Random &Rng, EdgeList &Edges) {
  outTree(Tasks, Rng, Edges);
  for (Edge &E : Edges)
    E = {Tasks - 1 - E.To, Tasks - 1 - E.From};
  return Tasks;
}

/// Each new task lengthens an edge, or runs beside the task that last did.
static unsigned seriesParallel(unsigned Tasks, Random &Rng, EdgeList &Edges) {
  if (Tasks > 1)
    Edges.push_back({0, 1});
  for (unsigned T = 2; T < Tasks;) {
    std::swap(Edges[Rng.below(Edges.size())], Edges.back());
    Edge Old = Edges.back();
    Edges.pop_back();
    for (unsigned I = Rng.between(1, 4); I > 0 && T < Tasks; --I, ++T)
      Edges.insert(Edges.end(), {{Old.From, T}, {T, Old.To}});
  }
  return Tasks;
}

static unsigned stencil(unsigned Tasks, Random &Rng, EdgeList &Edges) {
  unsigned Width = drawWidth(Tasks, Rng);
  for (unsigned T = Width; T < Tasks; ++T) {
    Edges.push_back({T - Width, T});
    if (T % Width > 0)
      Edges.push_back({T - Width - 1, T});
    if (T % Width + 1 < Width)
      Edges.push_back({T - Width + 1, T});
  }
  return Tasks;
}

/// Independent chains that now and then read each other, as calls do.
static unsigned chains(unsigned Tasks, Random &Rng, EdgeList &Edges) {
  unsigned Width = drawWidth(Tasks, Rng);
  double Crossing = Rng.unit() / 2;
  for (unsigned T = Width; T < Tasks; ++T) {
    Edges.push_back({T - Width, T});
    if (Rng.chance(Crossing))
      Edges.push_back({T - Rng.between(1, std::min(T, 2 * Width)), T});
  }
  return Tasks;
}

/// Gates of one or two inputs, mostly from nearby.
static unsigned circuit(unsigned Tasks, Random &Rng, EdgeList &Edges) {
  unsigned Window = 2 * drawWidth(Tasks, Rng);
  for (unsigned T = Window / 2; T < Tasks; ++T)
    for (unsigned I = Rng.chance(0.35) ? 2 : 1; I > 0; --I)
      Edges.push_back(
          {T - Rng.between(1, Rng.chance(0.1) ? T : std::min(T, Window)), T});
  return Tasks;
}

static unsigned gauss(unsigned Tasks, Random &, EdgeList &Edges) {
  // Each step is a pivot and an update of every column left.
  auto Columns = static_cast<unsigned>(std::sqrt(2.0 * Tasks));
  unsigned Pivot = 0;
  for (unsigned Left = Columns - 1; Left > 0; Pivot += 1 + Left--)
    for (unsigned T = Pivot + 1; T <= Pivot + Left; ++T)
      Edges.insert(Edges.end(), {{Pivot, T}, {T, T + Left}});
  return Pivot + 1;
}

static unsigned fft(unsigned Tasks, Random &, EdgeList &Edges) {
  unsigned Stages = 1;
  while (uint64_t(Stages + 2) << (Stages + 1) <= Tasks + (Tasks / 3))
    ++Stages;
  unsigned Points = 1U << Stages;
  for (unsigned T = 0; T < Stages * Points; ++T)
    Edges.insert(Edges.end(),
                 {{T, T + Points}, {T, (T ^ 1U << (T / Points)) + Points}});
  return (Stages + 1) * Points;
}

static unsigned cholesky(unsigned Tasks, Random &, EdgeList &Edges) {
  uint64_t Tiles = 1;
  while ((Tiles + 1) * (Tiles + 2) * (Tiles + 3) / 6 <= Tasks)
    ++Tiles;
  std::vector<TaskId> Writer(Tiles * Tiles, UINT32_MAX);
  TaskId Next = 0;
  for (unsigned K = 0; K < Tiles; ++K)
    for (unsigned J = K; J < Tiles; ++J)
      for (unsigned I = J; I < Tiles; ++I) {
        for (uint64_t Tile : {I * Tiles + J, I * Tiles + K, J * Tiles + K})
          if (Writer[Tile] != UINT32_MAX)
            Edges.push_back({Writer[Tile], Next});
        Writer[(I * Tiles) + J] = Next++;
      }
  return Next;
}

static unsigned wavefront(unsigned Tasks, Random &Rng, EdgeList &Edges) {
  unsigned Width = drawWidth(Tasks, Rng);
  for (unsigned T = 0; T < Tasks; ++T) {
    if (T >= Width)
      Edges.push_back({T - Width, T});
    if (T % Width > 0)
      Edges.push_back({T - 1, T});
  }
  return Tasks;
}

/// Rounds of a split, two-stage mappers, a few reducers and a merge.
static unsigned mapReduce(unsigned Tasks, Random &Rng, EdgeList &Edges) {
  unsigned Split = 0;
  do {
    unsigned Mappers = drawWidth(Tasks, Rng), Reducers = Rng.between(1, 4);
    unsigned FirstReducer = Split + 1 + (2 * Mappers);
    unsigned Merge = FirstReducer + Reducers;
    for (unsigned T = Split + 1; T <= Split + Mappers; ++T) {
      Edges.insert(Edges.end(), {{Split, T}, {T, T + Mappers}});
      for (unsigned R = FirstReducer; R < Merge; ++R)
        Edges.push_back({T + Mappers, R});
    }
    for (unsigned R = FirstReducer; R < Merge; ++R)
      Edges.push_back({R, Merge});
    Split = Merge;
  } while (Split + 1 < Tasks);
  return Split + 1;
}

ArrayRef<GraphFamily> graphFamilies() {
  static constexpr std::array<GraphFamily, 14> Families = {{
      {"layered", false, layered},
      {"random", false, randomPairs},
      {"fork-join", false, forkJoin},
      {"out-tree", false, outTree},
      {"in-tree", false, inTree},
      {"series-parallel", false, seriesParallel},
      {"stencil", false, stencil},
      {"chains", false, chains},
      {"circuit", false, circuit},
      {"gauss", true, gauss},
      {"fft", true, fft},
      {"cholesky", true, cholesky},
      {"wavefront", true, wavefront},
      {"map-reduce", true, mapReduce},
  }};
  return Families;
}

Expected<const GraphFamily &> findFamily(StringRef Name) {
  std::vector<StringRef> Names;
  for (const GraphFamily &Family : graphFamilies()) {
    if (Family.Name == Name)
      return Family;
    Names.push_back(Family.Name);
  }
  return createStringError("unknown family " + quote(Name) + "; choose from " +
                           join(Names, ", "));
}

static std::vector<Task> numberedTasks(unsigned Count) {
  std::vector<Task> Tasks(Count);
  for (auto [Index, T] : enumerate(Tasks))
    T.Name = "t" + std::to_string(Index);
  return Tasks;
}

TaskGraph generateGraph(const GraphFamily &Family, unsigned Count,
                        double TransferRatio, Random &Rng) {
  EdgeList Edges;
  std::vector<Task> Tasks =
      numberedTasks(Family.Shape(std::max(Count, 1U), Rng, Edges));
  // Costs are spread evenly, close together, or over two orders of magnitude.
  unsigned Spread = Rng.below(4);
  double Work = 0;
  for (Task &T : Tasks) {
    T.Cost = Spread == 0 ? Rng.between(40, 60) : Rng.between(5, 100);
    if (Spread == 1)
      T.Cost = Rng.between(4, 7) << Rng.below(7);
    Work += T.Cost;
  }
  double MeanTransfer = TransferRatio * Work / double(Tasks.size());
  for (Edge &E : Edges)
    E.Cost = std::round(2 * MeanTransfer * Rng.unit());
  return cantFail(
      TaskGraph::create(std::move(Tasks), std::move(Edges), Family.Name.str()));
}

/// Deals tasks to processors, and cuts each one's time at random points.
static void cutIdleFreePlan(std::vector<Task> &Tasks, Plan &P,
                            unsigned Processors, Random &Rng) {
  constexpr unsigned MeanCost = 40;
  std::vector<unsigned> Count(Processors, 1);
  for (size_t I = Processors; I < Tasks.size(); ++I)
    ++Count[Rng.below(Processors)];
  unsigned Length = std::max<unsigned>(MeanCost * Tasks.size() / Processors,
                                       std::ranges::max(Count));
  for (ProcessorId Q = 0; Q < Processors; ++Q) {
    std::vector<unsigned> Cuts = {0, Length - Count[Q]};
    for (unsigned I = 1; I < Count[Q]; ++I)
      Cuts.push_back(Rng.between(0, Length - Count[Q]));
    sort(Cuts);
    for (unsigned I = 0; I < Count[Q]; ++I) {
      Tasks[P.Tasks.size()].Cost = Cuts[I + 1] - Cuts[I] + 1;
      P.Tasks.push_back({Q, double(Cuts[I] + I)});
    }
  }
}

SolvedGraph generateAroundPlan(unsigned Count, unsigned Processors,
                               double TransferRatio, Random &Rng) {
  Count = std::max(Count, Processors);
  std::vector<Task> Cut(Count), Tasks = numberedTasks(Count);
  Plan ByLane, Optimum{std::vector<Placement>(Count)};
  cutIdleFreePlan(Cut, ByLane, Processors, Rng);
  // The numbering must not give the plan away.
  std::vector<TaskId> Order(Count);
  std::iota(Order.begin(), Order.end(), 0);
  Rng.shuffle(Order);
  double Work = 0;
  for (auto [I, T] : enumerate(Order)) {
    Work += Tasks[T].Cost = Cut[I].Cost;
    Optimum.Tasks[T] = ByLane.Tasks[I];
  }

  auto Finish = [&](TaskId T) {
    return Optimum.Tasks[T].Start + Tasks[T].Cost;
  };
  std::ranges::sort(Order, {},
                    [&](TaskId T) { return std::pair(Finish(T), T); });
  unsigned Window = Processors << Rng.between(1, 4), Inputs = Rng.between(2, 5);
  EdgeList Edges;
  for (TaskId To = 0; To < Count; ++To) {
    Placement At = Optimum.Tasks[To];
    unsigned Done =
        std::ranges::upper_bound(Order, At.Start, {}, Finish) - Order.begin();
    for (unsigned I = 0; I < Inputs && Done > 0; ++I) {
      TaskId From = Order[Done - Rng.between(1, std::min(Done, Window))];
      double Cost = std::round(2 * TransferRatio * Work / Count * Rng.unit());
      if (Optimum.Tasks[From].Processor != At.Processor)
        Cost = std::min(Cost, At.Start - Finish(From));
      Edges.push_back({From, To, Cost});
    }
  }
  return {cantFail(TaskGraph::create(std::move(Tasks), std::move(Edges),
                                     "idle-free")),
          std::move(Optimum)};
}

} // namespace heddle
