// The task graph that every front end produces and every scheduler reads.
#ifndef HEDDLE_SCHEDULE_TASKGRAPH_H
#define HEDDLE_SCHEDULE_TASKGRAPH_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Error.h"
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace heddle {

using TaskId = uint32_t;

constexpr size_t MaxTasks = 20'000'000;
constexpr size_t MaxEdges = 200'000'000;
/// Keeps every sum of costs finite.
constexpr double MaxCost = 1e100;
constexpr uint64_t MaxRange = uint64_t(1) << 53;

struct Task {
  /// Any text. Names need not be distinct.
  std::string Name;
  /// Time on a processor of speed 1.
  double Cost = 0;
  /// Held on the task's processor for the whole plan.
  double Memory = 0;
  /// Above 1, the task is divisible: it has this many independent iterations of
  /// equal cost, each worth handing to another processor.
  uint64_t Range = 1;
  /// The cost in the backward pass, for mirroring.
  std::optional<double> BackwardCost = std::nullopt;
};

struct Edge {
  TaskId From = 0;
  TaskId To = 0;
  /// The delay when the two tasks are on different processors.
  double Cost = 0;
  std::optional<double> BackwardCost = std::nullopt;
};

/// An edge as seen from one of its ends.
struct Arc {
  TaskId Other;
  uint32_t EdgeIndex;
  double Cost;
};

/// An immutable directed acyclic graph with valid costs.
class TaskGraph {
public:
  /// Tasks keep their numbers. Repeated edges merge into the dearest. Fails on
  /// a cost that is negative or not finite, an edge to no task, or a cycle,
  /// whose tasks the message lists.
  static llvm::Expected<TaskGraph> create(std::vector<Task> Tasks,
                                          std::vector<Edge> Edges,
                                          std::string Name = "");

  const std::string &name() const { return Name; }
  TaskId size() const { return Tasks.size(); }
  const Task &task(TaskId T) const { return Tasks[T]; }
  double cost(TaskId T) const { return Costs[T]; }
  llvm::ArrayRef<Task> tasks() const { return Tasks; }
  /// Sorted by source, then target.
  llvm::ArrayRef<Edge> edges() const { return Edges; }
  llvm::ArrayRef<Arc> predecessors(TaskId T) const { return In.of(T); }
  llvm::ArrayRef<Arc> successors(TaskId T) const { return Out.of(T); }
  /// Breadth first.
  llvm::ArrayRef<TaskId> topologicalOrder() const { return Order; }
  double work() const { return Work; }
  bool hasDivisibleTasks() const { return Divisible; }

private:
  struct Adjacency {
    std::vector<uint32_t> First;
    std::vector<Arc> Arcs;

    void build(size_t TaskCount, llvm::ArrayRef<Edge> Edges, TaskId Edge::*Near,
               TaskId Edge::*Far);
    llvm::ArrayRef<Arc> of(TaskId T) const {
      return {Arcs.data() + First[T], Arcs.data() + First[T + 1]};
    }
  };

  TaskGraph() = default;
  llvm::Error sortTopologically();

  std::string Name;
  std::vector<Task> Tasks;
  std::vector<double> Costs;
  std::vector<Edge> Edges;
  Adjacency In, Out;
  std::vector<TaskId> Order;
  double Work = 0;
  bool Divisible = false;
};

} // namespace heddle

#endif
