// What holds for every scheduler, and the constructive ones against their
// definitions. schedule() verifies its result, so every plan here is legal.
#include "Instances.h"
#include "Schedule/Problem.h"
#include <set>

using namespace heddle;
using namespace heddle::test;

class EveryScheduler : public testing::TestWithParam<llvm::StringLiteral> {};

INSTANTIATE_TEST_SUITE_P(, EveryScheduler,
                         testing::ValuesIn(schedulerNames().vec()),
                         [](const auto &Info) { return Info.param.str(); });

TEST_P(EveryScheduler, IsLegalRepeatableAndAboveTheBound) {
  for (unsigned Seed = 0; Seed < 400; ++Seed) {
    SCOPED_TRACE(Seed);
    Random Rng(Seed);
    auto [G, M] = awkwardInstance(Rng, 40, 6, {.Ranges = Seed % 3 == 0});
    Plan P = planWith(GetParam(), G, M), Again = planWith(GetParam(), G, M);
    ASSERT_TRUE(P.Tasks == Again.Tasks && P.Shares == Again.Shares);
    ASSERT_GE(makespan(G, M, P), lowerBound(G, M) * (1 - 1e-12));
  }
}

TEST_P(EveryScheduler, TakesExtremeInput) {
  Machine Many = Machine::uniform(MaxProcessors);
  EXPECT_EQ(lengthWith(GetParam(), graphOf({}), Many), 0);
  EXPECT_EQ(lengthWith(GetParam(), graphOf({0, 0}, {{0, 1, 0}}), Many), 0);
  EXPECT_EQ(lengthWith(GetParam(),
                       graphOf({MaxCost, 1e-300}, {{0, 1, MaxCost}}), Many),
            MaxCost);
}

TEST_P(EveryScheduler, AvoidsADearTransfer) {
  TaskGraph G = graphOf({10, 10, 10, 10}, {{0, 1, 100}, {2, 3, 100}});
  EXPECT_EQ(lengthWith(GetParam(), G, Machine::uniform(4)), 20);
}

TEST_P(EveryScheduler, PrefersAFastProcessor) {
  TaskGraph G = graphOf({8, 8}, {{0, 1, 1}});
  EXPECT_EQ(lengthWith(GetParam(), G, {{{1}, {4}}}), 4);
}

static llvm::Expected<Plan> pack(llvm::StringRef Scheduler,
                                 llvm::ArrayRef<double> Needs, double Room) {
  std::vector<Task> Tasks;
  for (double Need : Needs)
    Tasks.push_back({"t" + std::to_string(Tasks.size()), 20 - Need, Need});
  return schedule(must(TaskGraph::create(Tasks, {})), {{{1, Room}, {1, Room}}},
                  {.Scheduler = Scheduler.str()});
}

TEST_P(EveryScheduler, FindsAPackingThatGreedMisses) {
  EXPECT_TRUE(succeeds(pack(GetParam(), {3, 3, 2, 2, 2, 2}, 7).takeError()));
  EXPECT_TRUE(succeeds(pack(GetParam(), {5, 4, 4, 3, 2, 2}, 10).takeError()));
  EXPECT_TRUE(succeeds(pack(GetParam(), {0.1, 0.2, 0.3}, 0.3).takeError()));
}

TEST_P(EveryScheduler, ExplainsWhatCannotFit) {
  EXPECT_TRUE(failsWith(pack(GetParam(), {1, 9}, 8), "task 't1' needs 9"));
  EXPECT_TRUE(
      failsWith(pack(GetParam(), {6, 6, 6}, 8), "need 18 of memory in all"));
  EXPECT_TRUE(
      failsWith(pack(GetParam(), {5, 5, 5}, 8), "every way of dividing"));
}

TEST_P(EveryScheduler, SpreadsALoopOverIdleProcessors) {
  TaskGraph G = must(TaskGraph::create({{"loop", 120, 0, 1200}}, {}));
  EXPECT_NEAR(lengthWith(GetParam(), G, Machine::uniform(4)), 30, 1e-9);
  G = must(TaskGraph::create({{"loop", 120, 0, 3}}, {}));
  EXPECT_NEAR(lengthWith(GetParam(), G, Machine::uniform(8)), 40, 1e-9);
}

TEST(Dividing, LetsASerialTaskFinishAndThenHelp) {
  TaskGraph G =
      must(TaskGraph::create({{"loop", 100, 0, 100}, {"call", 60}}, {}));
  EXPECT_NEAR(lengthWith("auto", G, Machine::uniform(2)), 80, 1e-9);
  EXPECT_TRUE(
      must(schedule(G, Machine::uniform(2), {.Divide = false})).Shares.empty());
}

TEST(Dividing, StaysHomeWhenTransfersCostMore) {
  TaskGraph G =
      must(TaskGraph::create({{"loop", 10, 0, 10}, {"use", 1}}, {{0, 1, 50}}));
  EXPECT_TRUE(planWith("auto", G, Machine::uniform(4)).Shares.empty());
}

TEST(Schedule, NamesTheSchedulersItKnows) {
  EXPECT_TRUE(failsWith(schedule(graphOf({1}), Machine::uniform(1), {"hef"}),
                        "'hef'; choose from auto, heft"));
}

/// When the inputs of \p T reach \p Q, by \p P.
static double readyTime(const Instance &In, const Plan &P, TaskId T,
                        ProcessorId Q) {
  double Ready = 0;
  for (const Arc &A : In.G.predecessors(T)) {
    auto [From, Start] = P.Tasks[A.Other];
    Ready = std::max(Ready, Start + In.M.duration(In.G.cost(A.Other), From) +
                                (From == Q ? 0 : A.Cost));
  }
  return Ready;
}

static Plan textbookHeft(const Instance &In) {
  Plan P = {std::vector<Placement>(In.G.size())};
  std::vector<std::multiset<std::pair<double, double>>> Busy(In.M.size());
  for (TaskId T : priorityOrder(In.G, bottomLevels(In.G, 1, 1))) {
    P.Tasks[T].Start = Never;
    for (ProcessorId Q = 0; Q < In.M.size(); ++Q) {
      double Start = readyTime(In, P, T, Q);
      for (auto [Begin, End] : Busy[Q])
        if (Start + In.G.cost(T) > Begin && Start < End)
          Start = End;
      if (Start < P.Tasks[T].Start)
        P.Tasks[T] = {Q, Start};
    }
    Busy[P.Tasks[T].Processor].emplace(P.Tasks[T].Start,
                                       P.Tasks[T].Start + In.G.cost(T));
  }
  return P;
}

TEST(Heft, MatchesTheTextbook) {
  for (unsigned Seed = 0; Seed < 150; ++Seed) {
    Random Rng(Seed);
    Instance In = awkwardInstance(
        Rng, 300, 6, {.Fractions = false, .Speeds = false, .Memory = false});
    ASSERT_TRUE(planWith("heft", In.G, In.M).Tasks == textbookHeft(In).Tasks)
        << Seed;
  }
}

TEST(Etf, NeverIdlesWhileATaskCouldStart) {
  for (unsigned Seed = 0; Seed < 150; ++Seed) {
    Random Rng(Seed);
    Instance In = awkwardInstance(Rng, 40, 5, {.Memory = false});
    Plan P = planWith("etf", In.G, In.M);
    std::vector<double> Finish = finishTimes(In.G, In.M, P);
    for (TaskId T = 0; T < In.G.size(); ++T)
      for (ProcessorId Q = 0; Q < In.M.size(); ++Q) {
        double Free = readyTime(In, P, T, Q);
        for (TaskId U : executionOrder(In.G, P))
          if (U != T && P.Tasks[U].Processor == Q && P.Tasks[U].Start <= Free)
            Free = std::max(Free, Finish[U]);
        ASSERT_GE(Free, P.Tasks[T].Start) << Seed;
      }
  }
}

TEST(Cluster, BeatsHeftWhereTransfersDominate) {
  Random Rng(1);
  Machine M = Machine::uniform(4);
  double Sum = 0;
  for (const GraphFamily &Family : graphFamilies()) {
    TaskGraph G = generateGraph(Family, 50, 20, Rng);
    Sum += lengthWith("cluster", G, M) / lengthWith("heft", G, M);
  }
  EXPECT_LT(Sum / graphFamilies().size(), 0.85);
}
