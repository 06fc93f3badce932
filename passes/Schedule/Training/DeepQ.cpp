// Deep Q-learning for the offline scheduler: epsilon-greedy play, a replay
// buffer and a target network.
#include "Losses.h"
#include "Round.h"
#include <numeric>

using namespace llvm;

namespace heddle {
namespace {

constexpr unsigned MovesPerEpisode = 20, MovesPerUpdate = 4, BatchSize = 32;
constexpr unsigned BufferSize = 5000, UpdatesPerTargetCopy = 500;
constexpr float Discount = 0.8F;
/// The price of having all of a task's parents elsewhere, in mean tasks.
constexpr float LocalityWeight = 0.02F;

struct Transition {
  WorkerView Taken;
  float Reward;
  /// Empty after the last task.
  std::vector<WorkerView> Next;
};

class Learner {
public:
  explicit Learner(Round &R)
      : R(R), Target(R.State.Current), Gradient(Target.Weights.size()) {}

  void play(const Exercise &Given);
  bool done() const {
    return Moves >= uint64_t(R.Options.Episodes) * MovesPerEpisode;
  }
  double meanLoss() const { return Loss / std::max(1U, Updates) / BatchSize; }

private:
  void remember(Transition Move);
  void update();

  Round &R;
  Model Target;
  std::vector<float> Gradient;
  std::vector<Transition> Buffer;
  uint64_t Moves = 0;
  unsigned Updates = 0;
  double Loss = 0;
};

} // namespace

/// Penalizes imbalance, as the queue joined beyond the shortest, and the
/// parents' work left on other workers.
static float reward(const DqnState &State, unsigned Worker) {
  float Excess = State.QueueLoad[Worker] - std::ranges::min(State.QueueLoad);
  float Parents =
      std::accumulate(State.ParentWork.begin(), State.ParentWork.end(), 0.0F);
  return -std::sqrt(std::min(Excess, 16.0F)) -
         (LocalityWeight * squash(Parents - State.ParentWork[Worker], 1));
}

void Learner::update() {
  std::array<WorkerView, BatchSize> Views{};
  std::array<float, BatchSize> Targets{};
  for (unsigned I = 0; I < BatchSize; ++I) {
    const Transition &Move = R.Rng.pick(Buffer);
    Views[I] = Move.Taken;
    Targets[I] = Move.Reward;
    if (!Move.Next.empty())
      Targets[I] +=
          Discount * qValue(Target, Move.Next[bestWorker(Target, Move.Next)]);
  }
  Loss += dqnLoss(R.State.Current, Views, Targets, Gradient);
  R.descend(Gradient, BatchSize);
  if (++Updates % UpdatesPerTargetCopy == 0)
    Target = R.State.Current;
}

void Learner::remember(Transition Move) {
  if (Buffer.size() < BufferSize)
    Buffer.emplace_back();
  Buffer[Moves++ % BufferSize] = std::move(Move);
  if (Moves >= BatchSize && Moves % MovesPerUpdate == 0)
    update();
}

void Learner::play(const Exercise &Given) {
  Problem Input(Given.Graph, Given.Target);
  DqnEpisode Episode(Input, R.Rng.chance(0.5) ? VisitOrder::BreadthFirst
                                              : VisitOrder::DepthFirst);
  double Exploration = std::max(0.1, 1 - (3 * R.Progress));
  std::vector<WorkerView> Views;
  const DqnState &State = Episode.observe();
  State.views(Views);
  while (!Episode.done() && !done()) {
    unsigned Worker = R.Rng.chance(Exploration)
                          ? R.Rng.below(Views.size())
                          : bestWorker(R.State.Current, Views);
    Transition Move = {Views[Worker], reward(State, Worker), {}};
    Episode.assign(Worker);
    if (!Episode.done()) {
      Episode.observe().views(Views);
      Move.Next = Views;
    }
    remember(std::move(Move));
  }
}

double runDeepQRound(Round &R) {
  Learner Agent(R);
  while (!Agent.done())
    Agent.play(drawExercise(R.Options, R.Options.Tasks, R.Rng));
  return Agent.meanLoss();
}

} // namespace heddle
