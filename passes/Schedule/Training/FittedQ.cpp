// Fitted Q-learning for the processor classifier. A round plays graphs with the
// weights frozen and computes n-step targets, then fits the network to them.
#include "Losses.h"
#include "Round.h"

using namespace llvm;

namespace heddle {
namespace {

constexpr unsigned DecisionsPerGraph = 24, ActionsPerDecision = 6;
constexpr unsigned Epochs = 3, GraphsPerBatch = 8;
constexpr double Exploration = 0.03;

class Player {
public:
  Player(Round &R, const Exercise &Given)
      : R(R), Net(R.State.Current), Input(Given.Graph, Given.Target),
        Features(Input), Embeddings(embedTasks(Net, Input.G, Features)),
        Trial(Input, Features) {
    if (R.Options.MakeMeter)
      Meter = R.Options.MakeMeter(Given.Graph, Given.Target);
  }

  GnnSample play();

private:
  double reward(const Candidate &Done) const;
  double target(const GnnEpisode &From, const GnnAction &Action);
  void study(const GnnEpisode &At, std::vector<GnnAction> Actions,
             GnnSample &Sample);

  Round &R;
  const Model &Net;
  Problem Input;
  GraphFeatures Features;
  std::vector<Embedding> Embeddings;
  GnnEpisode Trial;
  std::vector<GnnAction> TrialActions;
  SpeedupMeter Meter;
};

} // namespace

/// Both rewards are 1 for a plan that reaches the work-span bound.
double Player::reward(const Candidate &Done) const {
  return Features.WorkSpanBound /
         (Meter ? Input.G.graph().work() / Meter({Done.Tasks}) : Done.Length);
}

/// Takes \p Action, then greedy ones. The only reward comes at the end; if that
/// is out of sight, the greatest Q-value of the last state stands in for it.
double Player::target(const GnnEpisode &From, const GnnAction &Action) {
  Trial = From;
  Trial.take(Action.Where);
  for (unsigned Step = 1; Step < R.Options.Lookahead && !Trial.done(); ++Step)
    Trial.take(Trial.score(Net, Embeddings, TrialActions)->Where);
  if (Trial.done())
    return reward(Trial.result());
  auto Hidden = applyLayer<gnn::ValueHidden>(Net, Trial.stateFeatures());
  return std::clamp(applyLayer<gnn::Value>(Net, Hidden)[0], 0.01F, 1.0F);
}

/// Actions are compared from one state, so luck common to them cancels.
void Player::study(const GnnEpisode &At, std::vector<GnnAction> Actions,
                   GnnSample &Sample) {
  // The favourites, and one other at random.
  std::ranges::sort(Actions, {}, [](const GnnAction &A) {
    return std::pair(-A.Score, A.Where.Processor);
  });
  if (Actions.size() > ActionsPerDecision) {
    Actions[ActionsPerDecision - 1] =
        Actions[R.Rng.between(ActionsPerDecision - 1, Actions.size() - 1)];
    Actions.resize(ActionsPerDecision);
  }
  SmallVector<double, ActionsPerDecision> Targets;
  for (const GnnAction &Action : Actions)
    Targets.push_back(target(At, Action));
  double Best = std::ranges::max(Targets);

  Sample.Decisions.push_back({At.nextTask(), unsigned(Actions.size())});
  Sample.States.push_back(At.stateFeatures());
  Sample.Values.push_back(static_cast<float>(Best));
  for (auto [Action, Target] : zip(Actions, Targets)) {
    // As time lost, in tasks, an advantage is the same in a graph of any size.
    // The root spends the network's precision on the close calls.
    double Lost = Features.WorkSpanBound * (1 / Target - 1 / Best);

    Sample.Actions.push_back(Action.Features);
    Sample.Advantages.push_back(
        static_cast<float>(-std::sqrt(0.02 + (Lost / Features.Unit))));
  }
}

GnnSample Player::play() {
  GnnSample Sample(Input.G, Features);
  GnnEpisode Episode(Input, Features);
  std::vector<GnnAction> Actions;
  while (!Episode.done()) {
    const GnnAction *Best = Episode.score(Net, Embeddings, Actions);
    if (Actions.size() > 1 &&
        R.Rng.chance(double(DecisionsPerGraph) / Input.G.size()))
      study(Episode, Actions, Sample);
    Episode.take(R.Rng.chance(Exploration) ? R.Rng.pick(Actions).Where
                                           : Best->Where);
  }
  return Sample;
}

double runFittedQRound(Round &R) {
  std::vector<GnnSample> Samples;
  for (unsigned I = 0; I < R.Options.Episodes; ++I) {
    Exercise Given = drawExercise(R.Options, R.Options.Tasks, R.Rng);
    GnnSample Sample = Player(R, Given).play();
    if (!Sample.Decisions.empty())
      Samples.push_back(std::move(Sample));
  }

  std::vector<float> Gradient(R.State.Current.Weights.size());
  double Loss = 0;
  size_t Seen = 0, Pending = 0;
  for (unsigned Epoch = 0; Epoch < Epochs; ++Epoch) {
    R.Rng.shuffle(Samples);
    for (auto [I, Sample] : enumerate(Samples)) {
      Loss += gnnLoss(R.State.Current, Sample, Gradient);
      Seen += Sample.Decisions.size();
      Pending += Sample.Decisions.size();
      if ((I + 1) % GraphsPerBatch == 0 || I + 1 == Samples.size())
        R.descend(Gradient, std::exchange(Pending, 0));
    }
  }
  return Loss / double(std::max<size_t>(Seen, 1));
}

} // namespace heddle
