// What training minimizes, and its gradient.
#ifndef HEDDLE_PASSES_SCHEDULE_TRAINING_LOSSES_H
#define HEDDLE_PASSES_SCHEDULE_TRAINING_LOSSES_H

#include "../Dqn.h"
#include "../Gnn.h"

namespace heddle {

/// The decisions studied in one graph, with the Q-values found for them. A
/// Q-value is split into the state's value and the action's advantage.
struct GnnSample {
  /// \p To takes this share of its mean from the neighbour \p From.
  struct Link {
    TaskId From, To;
    float Weight;
  };
  struct Decision {
    TaskId Task;
    unsigned ActionCount;
  };

  GnnSample(GraphView G, const GraphFeatures &Features);

  std::vector<Floats<gnn::TaskFeatures>> Tasks;
  /// Messages from predecessors, then from successors.
  std::array<std::vector<Link>, 2> Links;
  /// One of each for every decision.
  std::vector<Decision> Decisions;
  std::vector<Floats<gnn::StateFeatures>> States;
  std::vector<float> Values;
  /// One of each for every action, decision after decision.
  std::vector<Floats<gnn::PairFeatures>> Actions;
  std::vector<float> Advantages;
};

/// The summed squared error of values and of advantages, the latter up to a
/// constant for each decision. Adds its gradient to \p Gradient.
double gnnLoss(const Model &Net, const GnnSample &Sample,
               std::vector<float> &Gradient);

/// The summed Huber error of Q-values. Adds its gradient to \p Gradient.
double dqnLoss(const Model &Net, llvm::ArrayRef<WorkerView> Views,
               llvm::ArrayRef<float> Targets, std::vector<float> &Gradient);

} // namespace heddle

#endif
