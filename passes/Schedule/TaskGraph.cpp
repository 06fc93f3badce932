#include "heddle/Schedule/TaskGraph.h"
#include "heddle/Schedule/Text.h"
#include <algorithm>
#include <numeric>

using namespace llvm;

namespace heddle {

static bool isAmount(double Value) { return Value >= 0 && Value <= MaxCost; }

static Error badAmount(const std::string &Owner, StringRef What, double Value) {
  return createStringError(Owner + " has " + What + " " + formatNumber(Value) +
                           "; it must be between 0 and " +
                           formatNumber(MaxCost));
}

static Error checkTask(const TaskGraph &G, TaskId T) {
  const Task &Info = G.task(T);
  if (!isAmount(Info.Cost))
    return badAmount(describeTask(G, T), "weight", Info.Cost);
  if (!isAmount(Info.Memory))
    return badAmount(describeTask(G, T), "memory", Info.Memory);
  if (double Cost = Info.BackwardCost.value_or(0); !isAmount(Cost))
    return badAmount(describeTask(G, T), "backward weight", Cost);
  if (Info.Range == 0 || Info.Range > MaxRange)
    return createStringError(describeTask(G, T) + " has range " +
                             Twine(Info.Range) + "; it must be between 1 and " +
                             Twine(MaxRange));
  return Error::success();
}

static Error checkEdge(const TaskGraph &G, const Edge &E) {
  if (std::max(E.From, E.To) >= G.size())
    return createStringError("an edge names task " +
                             Twine(std::max(E.From, E.To)) + " of only " +
                             Twine(G.size()));
  for (double Cost : {E.Cost, E.BackwardCost.value_or(0)})
    if (!isAmount(Cost))
      return badAmount("the edge from " + describeTask(G, E.From) + " to " +
                           describeTask(G, E.To),
                       "weight", Cost);
  return Error::success();
}

static void mergeRepeatedEdges(std::vector<Edge> &Edges) {
  auto Ends = [](const Edge &E) { return uint64_t(E.From) << 32 | E.To; };
  std::ranges::sort(Edges, {}, Ends);
  size_t Kept = 0;
  for (const Edge &E : Edges) {
    if (Kept == 0 || Ends(Edges[Kept - 1]) != Ends(E)) {
      Edges[Kept++] = E;
      continue;
    }
    Edge &First = Edges[Kept - 1];
    First.Cost = std::max(First.Cost, E.Cost);
    First.BackwardCost = std::max(First.BackwardCost, E.BackwardCost);
  }
  Edges.resize(Kept);
}

/// Every task with \p Waiting predecessors has one that waits too, so walking
/// back from any of them ends in a cycle.
static Error describeCycle(const TaskGraph &G, ArrayRef<uint32_t> Waiting) {
  auto StepBack = [&](TaskId T) {
    return find_if(G.predecessors(T),
                   [&](const Arc &A) { return Waiting[A.Other] != 0; })
        ->Other;
  };
  std::vector<bool> Seen(G.size());
  TaskId T = find_if(Waiting, [](uint32_t N) { return N; }) - Waiting.begin();
  for (; !Seen[T]; T = StepBack(T))
    Seen[T] = true;
  std::vector<TaskId> Cycle = {T};
  for (TaskId U = StepBack(T); U != T; U = StepBack(U))
    Cycle.push_back(U);
  std::ranges::reverse(Cycle);
  std::ranges::rotate(Cycle, std::ranges::min_element(Cycle));

  constexpr size_t MaxListed = 50;
  auto Label = [&](TaskId U) {
    return G.task(U).Name.empty() ? std::to_string(U) : quote(G.task(U).Name);
  };
  std::string Text = "the graph has a cycle: ";
  for (TaskId U : ArrayRef(Cycle).take_front(MaxListed))
    Text += Label(U) + " -> ";
  if (Cycle.size() > MaxListed)
    Text += "(" + std::to_string(Cycle.size() - MaxListed) + " more) -> ";
  return createStringError(Text + Label(Cycle.front()));
}

void TaskGraph::Adjacency::build(size_t TaskCount, ArrayRef<Edge> Edges,
                                 TaskId Edge::*Near, TaskId Edge::*Far) {
  First.assign(TaskCount + 1, 0);
  for (const Edge &E : Edges)
    ++First[E.*Near];
  std::partial_sum(First.begin(), First.end(), First.begin());
  Arcs.resize(Edges.size());
  for (uint32_t I = Edges.size(); I-- > 0;)
    Arcs[--First[Edges[I].*Near]] = {Edges[I].*Far, I, Edges[I].Cost};
}

Error TaskGraph::sortTopologically() {
  std::vector<uint32_t> Waiting(size());
  Order.reserve(size());
  for (TaskId T = 0; T < size(); ++T) {
    Waiting[T] = predecessors(T).size();
    if (Waiting[T] == 0)
      Order.push_back(T);
  }
  for (size_t I = 0; I < Order.size(); ++I)
    for (const Arc &A : successors(Order[I]))
      if (--Waiting[A.Other] == 0)
        Order.push_back(A.Other);
  return Order.size() == size() ? Error::success()
                                : describeCycle(*this, Waiting);
}

Expected<TaskGraph> TaskGraph::create(std::vector<Task> Tasks,
                                      std::vector<Edge> Edges,
                                      std::string Name) {
  if (Tasks.size() > MaxTasks || Edges.size() > MaxEdges)
    return createStringError("the graph is too large: the limits are " +
                             Twine(MaxTasks) + " tasks and " + Twine(MaxEdges) +
                             " edges");
  TaskGraph G;
  G.Name = std::move(Name);
  G.Tasks = std::move(Tasks);
  G.Costs.reserve(G.size());
  for (TaskId T = 0; T < G.size(); ++T) {
    if (Error Failure = checkTask(G, T))
      return Failure;
    G.Costs.push_back(G.Tasks[T].Cost);
    G.Work += G.Tasks[T].Cost;
    G.Divisible |= G.Tasks[T].Range > 1;
  }
  for (const Edge &E : Edges)
    if (Error Failure = checkEdge(G, E))
      return Failure;
  mergeRepeatedEdges(Edges);
  G.Edges = std::move(Edges);
  G.In.build(G.size(), G.Edges, &Edge::To, &Edge::From);
  G.Out.build(G.size(), G.Edges, &Edge::From, &Edge::To);
  if (Error Failure = G.sortTopologically())
    return Failure;
  return G;
}

} // namespace heddle
