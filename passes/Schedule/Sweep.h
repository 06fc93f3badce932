// The neighbourhood of the local search.
#ifndef HEDDLE_PASSES_SCHEDULE_SWEEP_H
#define HEDDLE_PASSES_SCHEDULE_SWEEP_H

#include "PlanBuilder.h"
#include "heddle/Schedule/Random.h"

namespace heddle {

/// Rebuilds a plan again and again, alternately from its start and its end.
///
/// During a sweep, the tasks already rebuilt lie as early as they can, and the
/// others wait in their lanes with the lengths of the longest paths after them,
/// which the previous sweep left behind. So for a task at the front of a lane,
/// the longest path through it is known exactly, in constant time, for every
/// processor that it could move to, and for every exchange with another front.
/// One sweep tries all those moves for all tasks, for the price of one pass.
class Sweeper {
public:
  struct Mood {
    /// How much longer a path may get by luck. At 0, no sweep lengthens a plan.
    double Temperature = 0;
    /// Paths up to this length count for less.
    double Target = 0;
    /// Take the lowest-numbered processor that keeps within the target.
    bool Pack = false;
  };

  Sweeper(const Problem &Input, Random &Rng);

  void load(const Candidate &From);
  /// Returns the new length.
  double sweep(const Mood &How);
  /// Saves the plan in the direction of the last sweep, which the result tells.
  bool save(Candidate &Into) const;

private:
  /// The work that waits on a processor, and when that can begin.
  struct Lane {
    TaskId Front = NoTask, Rebuilt = NoTask;
    double Free = 0;
    /// The longest path from the start of the front task.
    double Tail = 0;
    double Slowness = 1, Room = Unlimited;
    /// Valid while the front task is ready.
    Arrival Inputs, Outputs;
    bool Ready = false;
  };
  struct Node {
    /// When the task finishes once rebuilt, and until then its path to the end.
    double Reach = 0;
    ProcessorId Processor = 0;
    /// The next in its lane, in the direction in which it is still to be swept.
    TaskId Next = NoTask;
    uint32_t Waiting = 0;
  };

  void begin();
  void refreshFront(Lane &L);
  Arrival gather(llvm::ArrayRef<Arc> Arcs) const;
  double tailAfter(TaskId T) const {
    return Nodes[T].Next == NoTask ? 0 : Nodes[Nodes[T].Next].Reach;
  }
  /// The longest path through \p From's front task, were it next on \p To and
  /// followed there by a path of \p Tail.
  double pathThrough(const Lane &From, ProcessorId To, double Tail) const {
    return std::max(Lanes[To].Free, From.Inputs.on(To)) +
           (G.cost(From.Front) * Lanes[To].Slowness) +
           std::max(Tail, From.Outputs.on(To));
  }
  double overtakingGain(ProcessorId P, const Mood &How) const;
  ProcessorId pickLane(double Lateness) const;
  void advance(ProcessorId P, const Mood &How);
  void rebuild(TaskId T, ProcessorId To, double Ready);

  const Problem &Input;
  Random &Rng;
  GraphView G;
  std::vector<Lane> Lanes;
  std::vector<Node> Nodes;
  std::vector<double> Starts;
  /// Lanes from this one on are empty and alike.
  ProcessorId Horizon = 0;
  TaskId Left = 0;
  double Length = 0;
};

} // namespace heddle

#endif
