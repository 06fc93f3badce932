#include "Dqn.h"
#include <numeric>

using namespace llvm;

namespace heddle {

/// Level by level. Levels count from the exits, so that a task comes just
/// before the first one that needs it, and longer paths lead within a level.
static std::vector<TaskId> breadthFirst(GraphView G, ArrayRef<double> Level) {
  std::vector<uint32_t> Height(G.size());
  std::vector<TaskId> Order(G.size());
  for (TaskId I = G.size(); I-- > 0;) {
    TaskId T = Order[I] = G.inOrder(I);
    for (const Arc &A : G.successors(T))
      Height[T] = std::max(Height[T], Height[A.Other] + 1);
  }
  std::ranges::sort(Order, std::greater(), [&](TaskId T) {
    return std::tuple(Height[T], Level[T], ~T);
  });
  return Order;
}

/// Finishes everything that one exit needs before it turns to the next. Longer
/// paths lead, which leaves the short ones to fill the gaps.
static std::vector<TaskId> depthFirst(GraphView G, ArrayRef<double> Depth) {
  enum class Mark : uint8_t { New, Open, Done };
  std::vector<Mark> Marks(G.size());
  std::vector<TaskId> Stack, Order;
  for (TaskId T = 0; T < G.size(); ++T)
    if (G.successors(T).empty())
      Stack.push_back(T);
  for (ptrdiff_t Sorted = 0; !Stack.empty();) {
    std::ranges::sort(Stack.begin() + Sorted, Stack.end(), {},
                      [&](TaskId T) { return std::pair(Depth[T], ~T); });
    TaskId T = Stack.back();
    if (Marks[T] != Mark::New) {
      if (std::exchange(Marks[T], Mark::Done) == Mark::Open)
        Order.push_back(T);
      Stack.pop_back();
      Sorted = std::ssize(Stack);
      continue;
    }
    Marks[T] = Mark::Open;
    Sorted = std::ssize(Stack);
    for (const Arc &A : G.predecessors(T))
      if (Marks[A.Other] == Mark::New)
        Stack.push_back(A.Other);
  }
  return Order;
}

void DqnState::views(std::vector<WorkerView> &Views) const {
  float Shortest = std::ranges::min(QueueLoad);
  float Mean = std::accumulate(QueueLoad.begin(), QueueLoad.end(), 0.0F) /
               float(QueueLoad.size());
  float Parents = std::accumulate(ParentWork.begin(), ParentWork.end(), 0.0F);
  WorkerView View = {squash(Shortest, 1), squash(Mean - Shortest, 1),
                     squash(OwnWork, 1), squash(Parents, 1)};
  Views.clear();
  for (auto [Load, Work] : zip(QueueLoad, ParentWork)) {
    View[4] = squash(Load - Shortest, 2);
    View[5] = squash(Load - Shortest, 0.1);
    View[6] = Parents > 0 ? 1 - (Work / Parents) : 0;
    Views.push_back(View);
  }
}

float qValue(const Model &Net, const WorkerView &View) {
  auto Hidden = applyLayer<dqn::Hidden>(Net, applyLayer<dqn::Input>(Net, View));
  return applyLayer<dqn::Output>(Net, Hidden)[0];
}

unsigned bestWorker(const Model &Net, ArrayRef<WorkerView> Views) {
  unsigned Best = 0;
  float BestValue = qValue(Net, Views.front());
  for (unsigned I = 1; I < Views.size(); ++I) {
    if (Views[I] == Views[I - 1])
      continue;
    if (float Value = qValue(Net, Views[I]); Value > BestValue) {
      Best = I;
      BestValue = Value;
    }
  }
  return Best;
}

DqnEpisode::DqnEpisode(const Problem &Input, VisitOrder Visit)
    : Input(Input), Builder(Input), ParentCost(Input.M->size()) {
  Order =
      Visit == VisitOrder::BreadthFirst
          ? breadthFirst(Input.G, bottomLevels(Input.G, Input.MeanSlowness, 1))
          : depthFirst(Input.G,
                       bottomLevels(Input.G.reversed(), Input.MeanSlowness, 1));
  MeanCost = Input.meanDuration() / Input.MeanSlowness;
}

const DqnState &DqnEpisode::observe() {
  TaskId T = Order[Position];
  double ParentsDone = 0, Quickest = Never;
  std::fill_n(ParentCost.begin(), Builder.horizon(), 0);
  for (const Arc &A : Input.G.predecessors(T)) {
    ParentsDone = std::max(ParentsDone, Builder.finishOf(A.Other));
    ParentCost[result().Tasks[A.Other].Processor] += Input.G.cost(A.Other);
  }
  Arrival Inputs = Builder.arrival(T);
  Offers.clear();
  for (ProcessorId P = 0; P < Builder.horizon(); ++P) {
    if (!Builder.admits(T, P))
      continue;
    Offers.push_back(Builder.offer(T, P, Inputs.on(P)));
    Quickest = std::min(Quickest, Input.duration(T, P));
  }

  // Queues decay as the parents' clock advances. A transfer, or the extra time
  // that a slow worker takes, counts as queue.
  State.QueueLoad.clear();
  State.ParentWork.clear();
  for (const Offer &At : Offers) {
    double Wait = At.Finish - Quickest - ParentsDone;
    State.QueueLoad.push_back(static_cast<float>(
        std::min(Wait / (MeanCost * Input.MeanSlowness), 1e30)));
    State.ParentWork.push_back(
        static_cast<float>(ParentCost[At.Processor] / MeanCost));
  }
  State.OwnWork = static_cast<float>(Input.G.cost(T) / MeanCost);
  return State;
}

void DqnEpisode::assign(unsigned Worker) {
  Builder.place(Order[Position++], Offers[Worker]);
}

Candidate scheduleDqn(const Problem &Input, const Model &Net,
                      VisitOrder Order) {
  DqnEpisode Episode(Input, Order);
  std::vector<WorkerView> Views;
  while (!Episode.done()) {
    const DqnState &State = Episode.observe();
    if (State.QueueLoad.empty())
      return {};
    State.views(Views);
    Episode.assign(bestWorker(Net, Views));
  }
  return Episode.result();
}

} // namespace heddle
