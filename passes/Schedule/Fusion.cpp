#include "heddle/Schedule/Fusion.h"
#include "llvm/ADT/STLExtras.h"
#include <queue>

using namespace llvm;

namespace heddle {
namespace {

template <typename T>
using MinHeap = std::priority_queue<T, std::vector<T>, std::greater<>>;

/// Simulates lanes that each fill a group with ready tasks whenever they are
/// free. Tasks are either tied to lanes, or go to any.
class Fuser {
public:
  Fuser(const TaskGraph &G, ArrayRef<TaskId> Order, ArrayRef<uint32_t> Lanes,
        uint32_t LaneCount, double Grain);

  TaskGroups Groups;
  double Length = 0;

private:
  /// At equal times tasks come first, so that a lane sees all that are ready.
  enum class Kind : uint8_t { TaskReady, LaneFree };
  using Event = std::tuple<double, Kind, uint32_t>;

  struct Queue {
    MinHeap<uint32_t> Ranks;
    std::vector<uint32_t> IdleLanes;
  };

  bool isTied() const { return !Lanes.empty(); }
  Queue &queueOfLane(uint32_t Lane) { return Queues[isTied() ? Lane : 0]; }
  double readyTime(TaskId T, uint32_t Lane) const;
  std::optional<TaskId> take(uint32_t Lane, double Room);
  void release(TaskId Done, uint32_t Lane, double Start);
  void fillGroup(uint32_t Lane, double Start);

  const TaskGraph &G;
  ArrayRef<TaskId> Order;
  ArrayRef<uint32_t> Lanes;
  double Grain;
  std::vector<uint32_t> Rank, Pending, RanOn;
  /// When other lanes may count on a task.
  std::vector<double> Visible;
  std::vector<Queue> Queues;
  MinHeap<Event> Events;
  /// Successors of the open group: those it may take itself, and the rest.
  std::vector<TaskId> Chain, Later;
};

} // namespace

constexpr uint32_t NoLane = UINT32_MAX;

Fuser::Fuser(const TaskGraph &G, ArrayRef<TaskId> Order,
             ArrayRef<uint32_t> Lanes, uint32_t LaneCount, double Grain)
    : G(G), Order(Order), Lanes(Lanes), Grain(Grain), Rank(G.size()),
      Pending(G.size()), RanOn(G.size()), Visible(G.size()),
      Queues(isTied() ? LaneCount : 1) {
  for (auto [Position, T] : enumerate(Order)) {
    Rank[T] = Position;
    Pending[T] = G.predecessors(T).size();
    if (Pending[T] == 0)
      Events.emplace(0, Kind::TaskReady, T);
  }
  for (uint32_t Lane = 0; Lane < LaneCount; ++Lane)
    Events.emplace(0, Kind::LaneFree, Lane);

  while (!Events.empty()) {
    auto [Time, What, Id] = Events.top();
    Events.pop();
    if (What == Kind::LaneFree) {
      fillGroup(Id, Time);
      continue;
    }
    Queue &Into = queueOfLane(isTied() ? Lanes[Id] : 0);
    Into.Ranks.push(Rank[Id]);
    if (!Into.IdleLanes.empty()) {
      Events.emplace(Time, Kind::LaneFree, Into.IdleLanes.back());
      Into.IdleLanes.pop_back();
    }
  }
}

/// A lane has no need to wait for itself.
double Fuser::readyTime(TaskId T, uint32_t Lane) const {
  double Time = 0;
  for (const Arc &From : G.predecessors(T))
    if (RanOn[From.Other] != Lane)
      Time = std::max(Time, Visible[From.Other]);
  return Time;
}

std::optional<TaskId> Fuser::take(uint32_t Lane, double Room) {
  MinHeap<uint32_t> &Ranks = queueOfLane(Lane).Ranks;
  if (Chain.empty() && Ranks.empty())
    return std::nullopt;
  TaskId T = Chain.empty() ? Order[Ranks.top()] : Chain.back();
  if (G.cost(T) > Room)
    return std::nullopt;
  Chain.empty() ? Ranks.pop() : Chain.pop_back();
  return T;
}

void Fuser::release(TaskId Done, uint32_t Lane, double Start) {
  size_t Older = Chain.size();
  for (const Arc &To : G.successors(Done)) {
    TaskId T = To.Other;
    if (--Pending[T] != 0)
      continue;
    if ((isTied() && Lanes[T] != Lane) || readyTime(T, Lane) > Start)
      Later.push_back(T);
    else if (isTied())
      queueOfLane(Lane).Ranks.push(Rank[T]);
    else
      Chain.push_back(T);
  }
  sort(drop_begin(Chain, Older),
       [&](TaskId A, TaskId B) { return Rank[A] > Rank[B]; });
}

void Fuser::fillGroup(uint32_t Lane, double Start) {
  std::vector<TaskId> Group;
  double Cost = 0;
  while (std::optional<TaskId> T =
             take(Lane, Group.empty() ? Unlimited : Grain - Cost)) {
    Group.push_back(*T);
    Cost += G.cost(*T);
    RanOn[*T] = Lane;
    release(*T, Lane, Start);
  }
  if (Group.empty()) {
    queueOfLane(Lane).IdleLanes.push_back(Lane);
    return;
  }

  double Finish = Start + Cost;
  // The slack absorbs the drift between lanes at run time.
  for (TaskId T : Group)
    Visible[T] = Finish + std::min(Cost, Grain);
  for (TaskId T : concat<TaskId>(Chain, Later))
    Events.emplace(std::max(Start, readyTime(T, isTied() ? Lanes[T] : NoLane)),
                   Kind::TaskReady, T);
  Chain.clear();
  Later.clear();
  Events.emplace(Finish, Kind::LaneFree, Lane);
  Length = std::max(Length, Finish);
  Groups.push_back(std::move(Group));
}

static uint32_t countLanes(ArrayRef<uint32_t> Lanes) {
  return Lanes.empty() ? 0 : *max_element(Lanes) + 1;
}

TaskGroups fuseWithinLanes(const TaskGraph &G, ArrayRef<TaskId> Order,
                           ArrayRef<uint32_t> Lanes, double Grain) {
  return Fuser(G, Order, Lanes, countLanes(Lanes), Grain).Groups;
}

/// Tries ever smaller grains. Returns 0 if none of a few tasks will do.
static double largestGrain(const TaskGraph &G, ArrayRef<TaskId> Order,
                           ArrayRef<uint32_t> Lanes, uint32_t LaneCount) {
  constexpr double GroupsPerLane = 128, Tolerance = 1.03;
  if (G.work() == 0)
    return 0;
  auto LengthAt = [&](double Grain) {
    return Fuser(G, Order, Lanes, LaneCount, Grain).Length;
  };
  double Unfused = LengthAt(0);
  double MeanCost = G.work() / G.size();
  double Grain = Unfused / GroupsPerLane;
  while (Grain > MeanCost && LengthAt(Grain) > Tolerance * Unfused)
    Grain /= 2;
  return Grain > MeanCost ? Grain : 0;
}

double chooseGrain(const TaskGraph &G, const Plan &P) {
  std::vector<uint32_t> Lanes(G.size());
  for (TaskId T = 0; T < G.size(); ++T)
    Lanes[T] = P.Tasks[T].Processor;
  return largestGrain(G, executionOrder(G, P), Lanes, countLanes(Lanes));
}

/// Those with the longest path ahead come first.
static std::vector<TaskId> orderByUrgency(const TaskGraph &G) {
  std::vector<TaskId> Order = G.topologicalOrder().vec();
  std::vector<double> Ahead(G.size());
  for (TaskId T : reverse(Order)) {
    for (const Arc &To : G.successors(T))
      Ahead[T] = std::max(Ahead[T], Ahead[To.Other]);
    Ahead[T] += G.cost(T);
  }
  sort(Order, [&](TaskId A, TaskId B) {
    return std::pair(Ahead[A], B) > std::pair(Ahead[B], A);
  });
  return Order;
}

static Expected<TaskGraph> contract(const TaskGraph &G,
                                    const TaskGroups &Groups) {
  std::vector<Task> Tasks(Groups.size());
  std::vector<TaskId> GroupOf(G.size());
  for (auto [Index, Group] : enumerate(Groups))
    for (TaskId T : Group) {
      GroupOf[T] = Index;
      Tasks[Index].Cost += G.cost(T);
    }
  std::vector<Edge> Edges;
  for (const Edge &E : G.edges())
    if (GroupOf[E.From] != GroupOf[E.To])
      Edges.push_back({GroupOf[E.From], GroupOf[E.To], E.Cost});
  return TaskGraph::create(std::move(Tasks), std::move(Edges));
}

/// Keeps the order of the groups, and starts each task as early as that allows.
static Plan expand(const TaskGraph &G, const TaskGroups &Groups,
                   const TaskGraph &Coarse, const Plan &CoarsePlan,
                   uint32_t Processors) {
  Plan P{.Tasks = std::vector<Placement>(G.size()),
         .Scheduler = CoarsePlan.Scheduler + " on chains"};
  std::vector<double> Free(Processors);
  for (TaskId Group : executionOrder(Coarse, CoarsePlan)) {
    ProcessorId Here = CoarsePlan.Tasks[Group].Processor;
    for (TaskId T : Groups[Group]) {
      for (const Arc &From : G.predecessors(T))
        if (const Placement &Source = P.Tasks[From.Other];
            Source.Processor != Here)
          Free[Here] = std::max(Free[Here],
                                Source.Start + G.cost(From.Other) + From.Cost);
      P.Tasks[T] = {Here, Free[Here]};
      Free[Here] += G.cost(T);
    }
  }
  return P;
}

Expected<Plan> scheduleInChains(const TaskGraph &G, uint32_t Processors,
                                const ScheduleOptions &Options) {
  if (Processors > MaxProcessors)
    return createStringError("a plan may have at most " + Twine(MaxProcessors) +
                             " processors");
  Machine M = Machine::uniform(Processors);
  std::vector<TaskId> Order = orderByUrgency(G);
  double Grain = largestGrain(G, Order, {}, std::max(Processors, 1U));
  if (Grain == 0 || Processors == 0)
    return schedule(G, M, Options);

  TaskGroups Groups = Fuser(G, Order, {}, Processors, Grain).Groups;
  Expected<TaskGraph> Coarse = contract(G, Groups);
  if (!Coarse)
    return Coarse.takeError();
  Expected<Plan> CoarsePlan = schedule(*Coarse, M, Options);
  if (!CoarsePlan)
    return CoarsePlan.takeError();
  Plan P = expand(G, Groups, *Coarse, *CoarsePlan, Processors);
  if (Error Failure = verifyPlan(G, M, P))
    return Failure;
  return P;
}

} // namespace heddle
