#include "Instances.h"
#include "Schedule/Heuristics.h"
#include "Schedule/Training/Losses.h"
#include "heddle/Schedule/Training.h"

using namespace heddle;
using namespace heddle::test;

using Loss = llvm::function_ref<double(const Model &, std::vector<float> &)>;

/// Biases that are not zero keep dead units away from the rectifier's corner.
static Model noisyModel(ModelKind Kind) {
  Model Net = Model::untrained(Kind, 1);
  Random Rng(2);
  for (float &Weight : Net.Weights)
    Weight += static_cast<float>(Rng.unit() / 20);
  return Net;
}

/// Compares each layer's gradient with central differences. A few of those
/// straddle a corner, so the measure is the error over the whole layer.
static void checkGradient(Model Net, Loss Compute) {
  std::vector<float> Gradient(Net.Weights.size()), Unused = Gradient;
  Compute(Net, Gradient);
  for (const Layer &L : layersOf(Net.Kind)) {
    double Error = 0, Size = 0;
    for (unsigned I = L.Offset; I < L.end(); ++I) {
      constexpr float Step = 1.0F / 1024;
      float Weight = Net.Weights[I];
      Net.Weights[I] = Weight + Step;
      double Above = Compute(Net, Unused);
      Net.Weights[I] = Weight - Step;
      double Slope = (Above - Compute(Net, Unused)) / (2 * Step);
      Net.Weights[I] = Weight;
      Error += std::abs(Slope - Gradient[I]);
      Size += std::abs(Slope);
    }
    EXPECT_LT(Error, 0.02 * Size) << "the layer at " << L.Offset;
  }
}

/// Every decision of a random play, with the network's own outputs as targets.
static GnnSample playAtRandom(const Model &Net) {
  Random Rng(4);
  TaskGraph G = generateGraph(graphFamilies().front(), 12, 2, Rng);
  Machine M = {{{1}, {2}, {1}}};
  Problem Input(G, M);
  GraphFeatures Features(Input);
  std::vector<Embedding> Embeddings = embedTasks(Net, G, Features);
  GnnSample Sample(G, Features);
  std::vector<GnnAction> Actions;
  for (GnnEpisode Episode(Input, Features); !Episode.done();
       Episode.take(Rng.pick(Actions).Where)) {
    Episode.score(Net, Embeddings, Actions);
    Sample.Decisions.push_back({Episode.nextTask(), unsigned(Actions.size())});
    Sample.States.push_back(Episode.stateFeatures());
    Sample.Values.push_back(applyLayer<gnn::Value>(
        Net, applyLayer<gnn::ValueHidden>(Net, Sample.States.back()))[0]);
    for (const GnnAction &Action : Actions) {
      Sample.Actions.push_back(Action.Features);
      Sample.Advantages.push_back(Action.Score);
    }
  }
  return Sample;
}

TEST(Gnn, TrainingAndInferenceComputeTheSame) {
  Model Net = noisyModel(ModelKind::Gnn);
  std::vector<float> Gradient(Net.Weights.size());
  EXPECT_LT(gnnLoss(Net, playAtRandom(Net), Gradient), 1e-9);
}

TEST(Gnn, GradientMatchesDifferences) {
  GnnSample Sample = playAtRandom(Model::untrained(ModelKind::Gnn, 9));
  checkGradient(noisyModel(ModelKind::Gnn),
                [&](const Model &Net, std::vector<float> &Gradient) {
                  return gnnLoss(Net, Sample, Gradient);
                });
}

TEST(Dqn, GradientMatchesDifferences) {
  Model Start = noisyModel(ModelKind::Dqn);
  std::vector<WorkerView> Views;
  DqnState{{0, 1, 3, 0.5}, {2, 0, 1, 0}, 0.7F}.views(Views);
  std::vector<float> Targets, Unused(Start.Weights.size());
  for (const WorkerView &View : Views)
    Targets.push_back(qValue(Start, View));
  EXPECT_LT(dqnLoss(Start, Views, Targets, Unused), 1e-9);
  // On both sides of the bend in Huber's loss.
  Targets = {Targets[0] + 0.3F, Targets[1] - 3, Targets[2] - 0.6F, 5};
  checkGradient(Start, [&](const Model &Net, std::vector<float> &Gradient) {
    return dqnLoss(Net, Views, Targets, Gradient);
  });
}

TEST(Dqn, SeesQueuesParentsAndOwnWork) {
  TaskGraph G = graphOf({4, 1, 1}, {{0, 1, 6}, {0, 2, 0}});
  Machine M = Machine::uniform(2);
  Problem Input(G, M);
  DqnEpisode Episode(Input, VisitOrder::BreadthFirst);
  Episode.observe();
  Episode.assign(0);
  const DqnState &State = Episode.observe();
  EXPECT_EQ(State.QueueLoad, (std::vector<float>{0, 3}));
  EXPECT_EQ(State.ParentWork, (std::vector<float>{2, 0}));
  EXPECT_EQ(State.OwnWork, 0.5F);
  Episode.assign(0);
  EXPECT_EQ(Episode.observe().QueueLoad, (std::vector<float>{0.5, 0}));
}

TEST(Dqn, VisitsBreadthOrDepthFirst) {
  TaskGraph G = graphOf({1, 1, 1, 1}, {{0, 1}, {2, 3}});
  auto Visits = [&](VisitOrder Order) {
    return executionOrder(G,
                          must(schedule(G, Machine::uniform(1),
                                        {.Scheduler = "dqn", .Order = Order})));
  };
  EXPECT_EQ(Visits(VisitOrder::BreadthFirst),
            (std::vector<TaskId>{0, 2, 1, 3}));
  EXPECT_EQ(Visits(VisitOrder::DepthFirst), (std::vector<TaskId>{0, 1, 2, 3}));
}

static double overHeftOnUnseenFamilies(const Model &Net) {
  Random Rng(1);
  double Sum = 0, Count = 0;
  for (const GraphFamily &Family : graphFamilies())
    for (unsigned I = 0; I < 12 && Family.HeldOut; ++I, ++Count) {
      TaskGraph G = generateGraph(Family, 400, I % 3 * 2, Rng);
      Machine M = Machine::uniform(2 << I % 4);
      Problem Input(G, M);
      Candidate Result =
          Net.Kind == ModelKind::Gnn
              ? scheduleGnn(Input, Net)
              : scheduleDqn(Input, Net, VisitOrder::BreadthFirst);
      Sum += Result.Length / scheduleHeft(Input).Length;
    }
  return Sum / Count;
}

TEST(BuiltInModels, EarnTheirResults) {
  EXPECT_LT(overHeftOnUnseenFamilies(Model::builtIn(ModelKind::Gnn)), 1);
  EXPECT_LT(overHeftOnUnseenFamilies(Model::builtIn(ModelKind::Dqn)), 1.1);
  for (ModelKind Kind : {ModelKind::Gnn, ModelKind::Dqn}) {
    double Trained = overHeftOnUnseenFamilies(Model::builtIn(Kind));
    for (unsigned Seed = 1; Seed <= 4; ++Seed)
      EXPECT_GT(overHeftOnUnseenFamilies(Model::untrained(Kind, Seed)),
                Trained + 0.02);
  }
}

static std::vector<float> curveOf(const TrainingOptions &Options) {
  Checkpoint State = Checkpoint::start(Options);
  Trainer Run = must(Trainer::create(Options, State));
  while (State.roundsDone() < Options.Rounds)
    must(Run.runRound());
  return State.Curve;
}

TEST(Training, Learns) {
  for (ModelKind Kind : {ModelKind::Gnn, ModelKind::Dqn}) {
    TrainingOptions Options = TrainingOptions::defaults(Kind);
    Options.Seed = 2;
    Options.Rounds = 4;
    Options.Episodes = 400;
    std::vector<float> Curve = curveOf(Options);
    EXPECT_GT(Curve.front(), 1.3);
    EXPECT_LT(Curve.back(), 1.15);
  }
}

TEST(Training, FollowsTheMeter) {
  TrainingOptions Options = TrainingOptions::defaults(ModelKind::Gnn);
  Options.Rounds = 4;
  Options.Episodes = 300;
  Options.Tasks = 20;
  auto FinalScore = [&](bool Honest) {
    Options.MakeMeter = [=](const TaskGraph &G,
                            const Machine &M) -> SpeedupMeter {
      return [&, Honest](const Plan &P) {
        double Speedup = G.work() / makespan(G, M, P);
        return Honest ? Speedup : 1 / Speedup;
      };
    };
    return curveOf(Options).back();
  };
  EXPECT_LT(FinalScore(true), 1.15);
  EXPECT_GT(FinalScore(false), 1.5);
}
