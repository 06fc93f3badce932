// What all schedulers share: their input, task levels and task orders.
#ifndef HEDDLE_PASSES_SCHEDULE_PROBLEM_H
#define HEDDLE_PASSES_SCHEDULE_PROBLEM_H

#include "heddle/Schedule/Plan.h"

namespace heddle {

constexpr double Never = Unlimited;

/// A graph, seen with its edges as they are or reversed. A plan for one view,
/// read from its end, is a plan of the same length for the other.
class GraphView {
public:
  GraphView(const TaskGraph &G, bool Reversed = false)
      : G(&G), Reversed(Reversed) {}

  const TaskGraph &graph() const { return *G; }
  bool isReversed() const { return Reversed; }
  GraphView reversed() const { return {*G, !Reversed}; }
  TaskId size() const { return G->size(); }
  double cost(TaskId T) const { return G->cost(T); }
  llvm::ArrayRef<Arc> predecessors(TaskId T) const {
    return Reversed ? G->successors(T) : G->predecessors(T);
  }
  llvm::ArrayRef<Arc> successors(TaskId T) const {
    return Reversed ? G->predecessors(T) : G->successors(T);
  }
  /// The task at \p Position in a topological order of this view.
  TaskId inOrder(TaskId Position) const {
    return G->topologicalOrder()[Reversed ? size() - 1 - Position : Position];
  }

private:
  const TaskGraph *G;
  bool Reversed;
};

struct Problem {
  Problem(GraphView G, const Machine &M);

  Problem reversed() const {
    Problem Result = *this;
    Result.G = G.reversed();
    return Result;
  }
  double duration(TaskId T, ProcessorId P) const {
    return M->duration(G.cost(T), P);
  }
  double memory(TaskId T) const { return G.graph().task(T).Memory; }
  /// Positive even in a graph without work, to serve as a unit.
  double meanDuration() const;
  double meanTransfer() const;

  GraphView G;
  const Machine *M;
  /// All processors are alike.
  bool Uniform = true;
  /// Some processor cannot hold all the tasks.
  bool MemoryBinds = false;
  /// The mean over processors of the time that a unit of cost takes.
  double MeanSlowness = 0;
  /// Empty, or for each task a processor that keeps room for it, so that a
  /// greedy scheduler cannot run out of memory.
  llvm::ArrayRef<ProcessorId> Reserved;
};

/// For each task the longest path from its start to the end of the graph, with
/// task and edge costs scaled by the two factors.
std::vector<double> bottomLevels(GraphView G, double TaskScale,
                                 double EdgeScale);

/// The topological order that always takes the ready task of highest priority,
/// and the lowest-numbered of equals.
std::vector<TaskId> priorityOrder(GraphView G, llvm::ArrayRef<double> Priority);

/// A topological order that follows the starts in \p Tasks.
std::vector<TaskId> startOrder(GraphView G, llvm::ArrayRef<Placement> Tasks);

} // namespace heddle

#endif
