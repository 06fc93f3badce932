// Earliest task first, as a simulation in which time only moves forward.
#include "Heuristics.h"
#include <numeric>
#include <queue>

using namespace llvm;

namespace heddle {
namespace {

/// From \p Time on, \p Task can start on \p Processor, or with none, anywhere.
/// An event without a task marks the moment when a processor becomes idle.
struct Event {
  double Time;
  TaskId Task;
  ProcessorId Processor;

  bool operator<(const Event &Other) const { return Time > Other.Time; }
};

/// Tasks by static level, and the lowest-numbered first.
using TaskQueue = std::priority_queue<std::pair<double, TaskId>>;

class Simulation {
public:
  explicit Simulation(const Problem &Input);

  Candidate run();

private:
  void release(TaskId T);
  void enqueue(TaskQueue &Queue, TaskId T) { Queue.emplace(Level[T], ~T); }
  TaskId top(TaskQueue &Queue, ProcessorId MustFit);
  bool startBestTask();

  const Problem &Input;
  PlanBuilder Builder;
  std::vector<double> Level;
  std::vector<uint32_t> Waiting;
  std::vector<bool> Started;
  std::vector<ProcessorId> BySpeed;
  std::priority_queue<Event> Events;
  TaskQueue Anywhere;
  std::vector<TaskQueue> Local;
  double Now = 0;
};

} // namespace

Simulation::Simulation(const Problem &Input)
    : Input(Input), Builder(Input),
      Level(bottomLevels(Input.G, Input.MeanSlowness, 0)),
      Waiting(Input.G.size()), Started(Input.G.size()),
      BySpeed(Input.M->size()), Local(Input.M->size()) {
  std::iota(BySpeed.begin(), BySpeed.end(), 0);
  std::ranges::sort(BySpeed, {}, [&](ProcessorId P) {
    return std::pair(-Input.M->Processors[P].Speed, P);
  });
  for (TaskId T = 0; T < Input.G.size(); ++T) {
    Waiting[T] = Input.G.predecessors(T).size();
    if (Waiting[T] == 0)
      release(T);
  }
}

void Simulation::release(TaskId T) {
  Arrival Inputs = Builder.arrival(T);
  Events.push({Inputs.Elsewhere, T, NoProcessor});
  if (Inputs.Sender != NoProcessor && Inputs.AtSender < Inputs.Elsewhere)
    Events.push({Inputs.AtSender, T, Inputs.Sender});
}

TaskId Simulation::top(TaskQueue &Queue, ProcessorId MustFit) {
  for (; !Queue.empty(); Queue.pop())
    if (TaskId T = ~Queue.top().second;
        !Started[T] && (MustFit == NoProcessor || Builder.admits(T, MustFit)))
      return T;
  return NoTask;
}

/// Returns whether it made progress.
bool Simulation::startBestTask() {
  TaskId Best = NoTask, Roaming = top(Anywhere, NoProcessor);
  ProcessorId Where = NoProcessor;
  bool AnyIdle = false, RoamingFits = false;
  for (ProcessorId P : ArrayRef(BySpeed).take_front(Builder.horizon())) {
    if (Builder.endOf(P) > Now)
      continue;
    AnyIdle = true;
    bool Fits = Roaming != NoTask && Builder.admits(Roaming, P);
    RoamingFits |= Fits;
    for (TaskId T : {top(Local[P], P), Fits ? Roaming : NoTask})
      if (T != NoTask && (Best == NoTask || Level[T] > Level[Best])) {
        Best = T;
        Where = P;
      }
  }
  if (AnyIdle && Roaming != NoTask && !RoamingFits) {
    // It must not block the others while it waits for a processor with room.
    Anywhere.pop();
    for (ProcessorId P = 0; P < Input.M->size(); ++P)
      if (Builder.admits(Roaming, P))
        enqueue(Local[P], Roaming);
    return true;
  }
  if (Best == NoTask)
    return false;

  double Finish = Now + Input.duration(Best, Where);
  Builder.place(Best, {Where, {Now, 0}, Finish});
  Started[Best] = true;
  Events.push({Finish, NoTask, Where});
  for (const Arc &A : Input.G.successors(Best))
    if (--Waiting[A.Other] == 0)
      release(A.Other);
  return true;
}

Candidate Simulation::run() {
  while (!Events.empty()) {
    Now = std::max(Now, Events.top().Time);
    do {
      for (; !Events.empty() && Events.top().Time <= Now; Events.pop())
        if (const Event &E = Events.top(); E.Task != NoTask && !Started[E.Task])
          enqueue(E.Processor == NoProcessor ? Anywhere : Local[E.Processor],
                  E.Task);
    } while (startBestTask());
  }
  return is_contained(Started, false) ? Candidate() : Builder.result();
}

Candidate scheduleEtf(const Problem &Input) { return Simulation(Input).run(); }

} // namespace heddle
