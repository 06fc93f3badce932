#include "Bounds.h"
#include <algorithm>
#include <cmath>
#include <numeric>

using namespace llvm;

namespace heddle {

std::vector<double> earliestStarts(GraphView G, double Speed) {
  struct Input {
    double Arrival, Start, Duration;
  };
  std::vector<double> Start(G.size());
  std::vector<Input> Inputs;
  for (TaskId I = 0; I < G.size(); ++I) {
    TaskId T = G.inOrder(I);
    Inputs.clear();
    double AllDone = 0;
    for (const Arc &A : G.predecessors(T)) {
      double Duration = G.cost(A.Other) / Speed;
      AllDone = std::max(AllDone, Start[A.Other] + Duration);
      Inputs.push_back(
          {Start[A.Other] + Duration + A.Cost, Start[A.Other], Duration});
    }
    // The best choice keeps some number of the latest arrivals local.
    std::ranges::sort(Inputs, std::greater(), &Input::Arrival);
    double Best = Never, FirstStart = Never, Work = 0, Local = 0;
    for (const Input &In : Inputs) {
      Best = std::min(Best, std::max(Local, In.Arrival));
      FirstStart = std::min(FirstStart, In.Start);
      Work += In.Duration;
      Local = std::max(Local, FirstStart + Work);
    }
    Start[T] = std::max(AllDone, std::min(Best, Local));
  }
  return Start;
}

/// Element K is the total speed of the K + 1 fastest processors.
static std::vector<double> combinedSpeeds(const Machine &M) {
  std::vector<double> Speeds;
  Speeds.reserve(M.size());
  for (const Processor &P : M.Processors)
    Speeds.push_back(P.Speed);
  std::ranges::sort(Speeds, std::greater());
  std::partial_sum(Speeds.begin(), Speeds.end(), Speeds.begin());
  return Speeds;
}

/// The tasks with a margin of at least t before them must fit after t, and
/// leave the least of their other margins free.
static double crowdingBound(const TaskGraph &G, ArrayRef<double> Before,
                            ArrayRef<double> After, double TotalSpeed) {
  std::vector<std::pair<double, TaskId>> Tasks(G.size());
  for (TaskId T = 0; T < G.size(); ++T)
    Tasks[T] = {Before[T], T};
  std::ranges::sort(Tasks);
  double Bound = 0, Work = 0, Margin = Never;
  for (auto [Start, T] : reverse(Tasks)) {
    Work += G.cost(T);
    Margin = std::min(Margin, After[T]);
    Bound = std::max(Bound, Start + (Work / TotalSpeed) + Margin);
  }
  return Bound;
}

/// A number that divides every cost, so some best plan's length too, or 0.
static uint64_t commonDivisor(const TaskGraph &G) {
  uint64_t Divisor = 0;
  auto Include = [&](double Cost) {
    if (Cost != std::floor(Cost) || Cost > 1e15)
      return false;
    Divisor = Divisor == 1 ? 1 : std::gcd(Divisor, static_cast<uint64_t>(Cost));
    return true;
  };
  bool Whole =
      all_of(G.tasks(), [&](const Task &T) { return Include(T.Cost); }) &&
      all_of(G.edges(), [&](const Edge &E) { return Include(E.Cost); });
  return Whole ? Divisor : 0;
}

double timeQuantum(const TaskGraph &G, const Machine &M) {
  return all_of(M.Processors, [](const Processor &P) { return P.Speed == 1; })
             ? static_cast<double>(commonDivisor(G))
             : 0;
}

double wholeTaskBound(const TaskGraph &G, const Machine &M) {
  std::vector<double> Speeds = combinedSpeeds(M);
  std::vector<double> Head = earliestStarts(G, Speeds.front());
  std::vector<double> Tail = earliestStarts({G, true}, Speeds.front());
  double Bound = std::max(crowdingBound(G, Head, Tail, Speeds.back()),
                          crowdingBound(G, Tail, Head, Speeds.back()));
  for (TaskId T = 0; T < G.size(); ++T)
    Bound = std::max(Bound, Head[T] + (G.cost(T) / Speeds.front()) + Tail[T]);
  if (double Quantum = timeQuantum(G, M); Quantum > 0)
    return std::ceil(Bound / Quantum * (1 - 1e-12)) * Quantum;
  return Bound;
}

double lowerBound(const TaskGraph &G, const Machine &M) {
  if (!G.hasDivisibleTasks())
    return wholeTaskBound(G, M);
  std::vector<double> Speeds = combinedSpeeds(M);
  std::vector<double> Finish(G.size());
  double Bound = G.work() / Speeds.back();
  for (TaskId T : G.topologicalOrder()) {
    for (const Arc &A : G.predecessors(T))
      Finish[T] = std::max(Finish[T], Finish[A.Other]);
    Finish[T] +=
        G.cost(T) / Speeds[std::min<uint64_t>(G.task(T).Range, M.size()) - 1];
    Bound = std::max(Bound, Finish[T]);
  }
  return Bound;
}

double lowerBound(const TaskGraph &G, const Machine &M, const Plan &P) {
  // The minimum hides rounding.
  double Length = makespan(G, M, P);
  return P.ProvedOptimal ? Length : std::min(Length, lowerBound(G, M));
}

} // namespace heddle
