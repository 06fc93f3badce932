// The offline deep-Q scheduler.
#ifndef HEDDLE_PASSES_SCHEDULE_DQN_H
#define HEDDLE_PASSES_SCHEDULE_DQN_H

#include "Network.h"
#include "PlanBuilder.h"
#include "heddle/Schedule/Scheduler.h"

namespace heddle {

using WorkerView = Floats<dqn::WorkerFeatures>;

/// The 2N + 1 numbers for N virtual workers, in units of the mean task.
struct DqnState {
  /// What lies between the end of the task's parents and its turn on a worker.
  std::vector<float> QueueLoad;
  /// The work of the task's parents that ran on each worker.
  std::vector<float> ParentWork;
  float OwnWork = 0;

  /// The state as each worker sees it. One network scores every view, so the
  /// same weights serve any N.
  void views(std::vector<WorkerView> &Views) const;
};

float qValue(const Model &Net, const WorkerView &View);

/// The worker of highest Q-value, and the first of equals.
unsigned bestWorker(const Model &Net, llvm::ArrayRef<WorkerView> Views);

/// The virtual workers, which stand in for a machine while nothing runs.
class DqnEpisode {
public:
  DqnEpisode(const Problem &Input, VisitOrder Order);

  bool done() const { return Position == Order.size(); }
  /// The state for the next task, over the workers that have room for it.
  const DqnState &observe();
  /// Queues that task on a worker of the state last observed.
  void assign(unsigned Worker);
  const Candidate &result() const { return Builder.result(); }

private:
  const Problem &Input;
  std::vector<TaskId> Order;
  PlanBuilder Builder;
  DqnState State;
  std::vector<Offer> Offers;
  std::vector<double> ParentCost;
  double MeanCost = 1;
  size_t Position = 0;
};

Candidate scheduleDqn(const Problem &Input, const Model &Net, VisitOrder Order);

} // namespace heddle

#endif
