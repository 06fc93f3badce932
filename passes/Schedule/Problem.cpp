#include "Problem.h"
#include <cmath>
#include <queue>

using namespace llvm;

namespace heddle {

Problem::Problem(GraphView G, const Machine &M) : G(G), M(&M) {
  double Need = 0;
  for (const Task &T : G.graph().tasks())
    Need += T.Memory;
  for (const Processor &P : M.Processors) {
    Uniform &= P == M.Processors.front();
    MemoryBinds |= P.Memory < Need;
    MeanSlowness += 1 / P.Speed;
  }
  MeanSlowness /= M.size();
}

double Problem::meanDuration() const {
  double Work = G.graph().work() * MeanSlowness;
  return Work > 1e-200 ? Work / G.size() : 1;
}

double Problem::meanTransfer() const {
  ArrayRef<Edge> Edges = G.graph().edges();
  double Mean = 0;
  for (const Edge &E : Edges)
    Mean += E.Cost / double(Edges.size());
  return Mean;
}

std::vector<double> bottomLevels(GraphView G, double TaskScale,
                                 double EdgeScale) {
  std::vector<double> Level(G.size());
  for (TaskId I = G.size(); I-- > 0;) {
    TaskId T = G.inOrder(I);
    double Tail = 0;
    for (const Arc &A : G.successors(T))
      Tail = std::max(Tail, (A.Cost * EdgeScale) + Level[A.Other]);
    Level[T] = (G.cost(T) * TaskScale) + Tail;
  }
  return Level;
}

std::vector<TaskId> priorityOrder(GraphView G, ArrayRef<double> Priority) {
  // Complementing the number makes the lowest one the greatest.
  std::priority_queue<std::pair<double, TaskId>> Ready;
  std::vector<uint32_t> Waiting(G.size());
  for (TaskId T = 0; T < G.size(); ++T) {
    Waiting[T] = G.predecessors(T).size();
    if (Waiting[T] == 0)
      Ready.emplace(Priority[T], ~T);
  }
  std::vector<TaskId> Order;
  Order.reserve(G.size());
  while (!Ready.empty()) {
    Order.push_back(~Ready.top().second);
    Ready.pop();
    for (const Arc &A : G.successors(Order.back()))
      if (--Waiting[A.Other] == 0)
        Ready.emplace(Priority[A.Other], ~A.Other);
  }
  return Order;
}

std::vector<TaskId> startOrder(GraphView G, ArrayRef<Placement> Tasks) {
  // Of two tasks that start together on a processor, the empty one is first.
  std::vector<double> Priority(G.size());
  for (TaskId T = 0; T < G.size(); ++T)
    Priority[T] = G.cost(T) > 0 ? -Tasks[T].Start
                                : std::nextafter(-Tasks[T].Start, Never);
  return priorityOrder(G, Priority);
}

} // namespace heddle
