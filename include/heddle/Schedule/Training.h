// Trains the learned schedulers.
#ifndef HEDDLE_SCHEDULE_TRAINING_H
#define HEDDLE_SCHEDULE_TRAINING_H

#include "heddle/Schedule/Generators.h"
#include "heddle/Schedule/Model.h"
#include <functional>

namespace heddle {

/// Runs a plan of one graph for real, and returns its speed-up over sequential
/// execution.
using SpeedupMeter = std::function<double(const Plan &)>;

struct TrainingOptions {
  ModelKind Kind = ModelKind::Gnn;
  uint64_t Seed = 1;
  unsigned Rounds = 0;
  /// The graphs that `gnn` plays in a round; `dqn` makes 20 moves for each.
  unsigned Episodes = 1000;
  /// Generated graphs have a quarter of this many tasks, up to this many.
  unsigned Tasks = 0;
  /// Machines have from two processors up to this many.
  unsigned Processors = 0;
  /// The steps that `gnn` plays out before it trusts its own estimate.
  unsigned Lookahead = 16;
  std::vector<const GraphFamily *> Families = {};
  /// Besides the families, these supply a tenth of the episodes.
  llvm::ArrayRef<TaskGraph> Graphs = {};
  /// If set, `gnn` is rewarded by measurement instead of the work-span bound.
  std::function<SpeedupMeter(const TaskGraph &, const Machine &)> MakeMeter =
      nullptr;

  /// The settings of the built-in model, without its graph files.
  static TrainingOptions defaults(ModelKind Kind);
};

/// All that carries over from one round to the next, so that a run resumed from
/// it ends with the same bits as one that never stopped.
struct Checkpoint {
  /// The options, as text. A run resumes only under the same ones.
  std::string Settings;
  Model Current, Best;
  std::vector<float> FirstMoments, SecondMoments;
  uint64_t Updates = 0;
  /// Before training and after each round: the mean over the validation graphs
  /// of the model's length divided by HEFT's.
  std::vector<float> Curve;

  unsigned roundsDone() const { return Curve.empty() ? 0 : Curve.size() - 1; }
  static Checkpoint start(const TrainingOptions &Options);
  static llvm::Expected<Checkpoint> load(llvm::StringRef Path,
                                         const TrainingOptions &Options);
  void write(llvm::raw_ostream &OS) const;
};

struct Exercise {
  TaskGraph Graph;
  Machine Target;
};

/// Advances a checkpoint round by round. It and the options must outlive this.
class Trainer {
public:
  /// Checks the options, draws the validation graphs and starts the curve.
  static llvm::Expected<Trainer> create(const TrainingOptions &Options,
                                        Checkpoint &State);

  /// Returns the round's mean loss.
  llvm::Expected<double> runRound();

private:
  Trainer(const TrainingOptions &Options, Checkpoint &State);
  float validate() const;

  const TrainingOptions &Options;
  Checkpoint &State;
  std::vector<Exercise> Validation;
  std::vector<double> HeftLengths;
};

} // namespace heddle

#endif
