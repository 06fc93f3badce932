// The graph-network processor classifier.
#ifndef HEDDLE_PASSES_SCHEDULE_GNN_H
#define HEDDLE_PASSES_SCHEDULE_GNN_H

#include "Network.h"
#include "PlanBuilder.h"

namespace heddle {

/// What the network is told about a problem. No feature depends on the unit of
/// time, and none grows with the size of the graph or the machine.
struct GraphFeatures {
  explicit GraphFeatures(const Problem &Input);

  /// How much a task listens to the neighbour behind \p A, before normalizing.
  float attention(const Arc &A) const {
    return static_cast<float>((A.Cost / Unit) + 0.25);
  }

  std::vector<Floats<gnn::TaskFeatures>> Tasks;
  /// Bottom levels with and without transfers.
  std::vector<double> Level, StaticLevel;
  /// Tasks are classified by falling bottom level.
  std::vector<TaskId> Order;
  double MeanDuration = 1;
  /// The mean duration plus half the mean transfer.
  double Unit = 1;
  double TotalSpeed = 0;
  /// max(work / total speed, span).
  double WorkSpanBound = 0;
};

using Embedding = Floats<gnn::Width>;

/// Passes messages along and against the edges, once for a whole graph.
std::vector<Embedding> embedTasks(const Model &Net, GraphView G,
                                  const GraphFeatures &Features);

struct GnnAction {
  Offer Where;
  Floats<gnn::PairFeatures> Features;
  float Score;
};

/// A partial plan. Copies are independent, so training can try each action.
class GnnEpisode {
public:
  GnnEpisode(const Problem &Input, const GraphFeatures &Features);

  bool done() const { return Position == Input->G.size(); }
  TaskId nextTask() const { return Features->Order[Position]; }
  /// Lists and scores the processors with room for the next task. Returns the
  /// best, or null if there is none.
  const GnnAction *score(const Model &Net, llvm::ArrayRef<Embedding> Embeddings,
                         std::vector<GnnAction> &Actions) const;
  void take(const Offer &Where);
  Floats<gnn::StateFeatures> stateFeatures() const;
  const Candidate &result() const { return Builder.result(); }

private:
  void describe(std::vector<GnnAction> &Actions) const;
  double loadBound() const;

  const Problem *Input;
  const GraphFeatures *Features;
  PlanBuilder Builder;
  /// For each task, the inputs from its predecessors placed so far.
  std::vector<Arrival> Inputs;
  /// For each processor, the time it is busy, and the cost of the unplaced
  /// tasks whose last input it sends.
  std::vector<double> Busy, Attracted;
  TaskId Position = 0;
  double WorkLeft, WorkInEnds = 0;
  /// The longest paths through placed tasks, with and without later transfers.
  double Reach = 0, StaticReach = 0;
};

/// Gives each task the processor that \p Net scores highest, and nothing else.
Candidate scheduleGnn(const Problem &Input, const Model &Net);

} // namespace heddle

#endif
