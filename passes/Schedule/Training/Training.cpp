#include "../Dqn.h"
#include "../Gnn.h"
#include "../Heuristics.h"
#include "Round.h"
#include "heddle/Schedule/Text.h"

using namespace llvm;

namespace heddle {

TrainingOptions TrainingOptions::defaults(ModelKind Kind) {
  bool Gnn = Kind == ModelKind::Gnn;
  TrainingOptions Options;
  Options.Kind = Kind;
  Options.Rounds = Gnn ? 80 : 30;
  Options.Tasks = Gnn ? 40 : 400;
  Options.Processors = Gnn ? 8 : 16;
  for (const GraphFamily &Family : graphFamilies())
    if (!Family.HeldOut)
      Options.Families.push_back(&Family);
  return Options;
}

static TaskGraph drawGraph(const TrainingOptions &Options, unsigned Tasks,
                           Random &Rng) {
  if (!Options.Graphs.empty() && (Options.Families.empty() || Rng.chance(0.1)))
    return Rng.pick(Options.Graphs);
  static constexpr std::array Ratios = {0.0, 0.1, 0.3, 1.0,
                                        1.0, 2.0, 4.0, 10.0};
  const GraphFamily &Family = *Rng.pick(Options.Families);
  unsigned Count = Rng.between(Tasks / 4, Tasks);
  double Ratio = Rng.pick(Ratios);
  return generateGraph(Family, Count, Ratio, Rng);
}

Exercise drawExercise(const TrainingOptions &Options, unsigned Tasks,
                      Random &Rng) {
  Exercise Drawn = {drawGraph(Options, Tasks, Rng),
                    Machine::uniform(Rng.between(2, Options.Processors))};
  if (!Options.MakeMeter && Rng.chance(0.2))
    for (Processor &P : Drawn.Target.Processors)
      P.Speed = Rng.between(2, 8) / 4.0;
  return Drawn;
}

void Round::descend(std::vector<float> &Gradient, size_t Count) {
  constexpr float Beta1 = 0.9F, Beta2 = 0.999F, Epsilon = 1e-8F;
  // A linear warm-up takes the place of Adam's bias correction.
  double WarmUp = std::min(1.0, double(++State.Updates) / 500);
  auto Rate = static_cast<float>(2e-3 * WarmUp * (1.02 - Progress));
  for (auto [Weight, Sum, First, Second] :
       zip_equal(State.Current.Weights, Gradient, State.FirstMoments,
                 State.SecondMoments)) {
    float Slope = std::exchange(Sum, 0) / float(Count);
    First = (Beta1 * First) + ((1 - Beta1) * Slope);
    Second = (Beta2 * Second) + ((1 - Beta2) * Slope * Slope);
    // The moments of a dead unit would decay into slow subnormal numbers.
    if (std::abs(First) < 1e-20F)
      First = 0;
    Second = std::max(Second, 1e-30F);
    Weight -= Rate * First / (std::sqrt(Second) + Epsilon);
  }
}

/// Validation graphs come from a random stream that no round uses, at one and
/// five times the training size.
Trainer::Trainer(const TrainingOptions &Options, Checkpoint &State)
    : Options(Options), State(State) {
  Random Rng(Options.Seed, UINT64_MAX);
  unsigned Count = std::clamp(Options.Episodes * 24 / Options.Tasks, 8U, 600U);
  for (unsigned I = 0; I < Count; ++I) {
    const Exercise &Given = Validation.emplace_back(
        drawExercise(Options, Options.Tasks * (I % 2 ? 5 : 1), Rng));
    HeftLengths.push_back(scheduleHeft({Given.Graph, Given.Target}).Length);
  }
  if (State.Curve.empty())
    State.Curve.push_back(validate());
}

float Trainer::validate() const {
  const Model &Net = State.Current;
  double Sum = 0;
  for (auto [Given, Reference] : zip(Validation, HeftLengths)) {
    Problem Input(Given.Graph, Given.Target);
    Candidate Result = Net.Kind == ModelKind::Gnn
                           ? scheduleGnn(Input, Net)
                           : scheduleDqn(Input, Net, VisitOrder::BreadthFirst);
    Sum += Result.Length / Reference;
  }
  return static_cast<float>(Sum / double(Validation.size()));
}

static Error checkOptions(const TrainingOptions &Options) {
  if (Options.Families.empty() && Options.Graphs.empty())
    return createStringError("there are no families or graphs to train on");
  for (const TaskGraph &G : Options.Graphs)
    if (G.work() == 0)
      return createStringError("the graph " + quote(G.name()) +
                               " has no work to learn from");
  if (Options.MakeMeter && Options.Kind != ModelKind::Gnn)
    return createStringError("only gnn trains on measured speed-up");
  if (Options.Tasks < 4 || Options.Tasks > 100'000)
    return createStringError("training graphs have 4 to 100000 tasks");
  if (Options.Processors < 2 || Options.Processors > 1024)
    return createStringError("training needs 2 to 1024 processors");
  if (Options.Episodes == 0 || Options.Episodes > 100'000)
    return createStringError("a round has 1 to 100000 episodes");
  if (Options.Lookahead == 0)
    return createStringError("the lookahead is at least 1");
  return Error::success();
}

Expected<Trainer> Trainer::create(const TrainingOptions &Options,
                                  Checkpoint &State) {
  if (Error Failure = checkOptions(Options))
    return Failure;
  return Trainer(Options, State);
}

Expected<double> Trainer::runRound() {
  Round R{Options, State, Random(Options.Seed, State.Curve.size()),
          double(State.roundsDone()) / Options.Rounds};
  double Loss =
      Options.Kind == ModelKind::Gnn ? runFittedQRound(R) : runDeepQRound(R);
  if (!std::isfinite(Loss))
    return createStringError("training diverged in round " +
                             Twine(State.Curve.size()));
  float Score = validate();
  if (Score < std::ranges::min(State.Curve))
    State.Best = State.Current;
  State.Curve.push_back(Score);
  return Loss;
}

} // namespace heddle
