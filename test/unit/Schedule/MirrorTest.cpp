#include "heddle/Schedule/Mirror.h"
#include "Instances.h"

using namespace heddle;
using namespace heddle::test;

/// Backward costs of up to three times the forward ones, or for free work, 0 to 2.
static TaskGraph withBackwardCosts(const TaskGraph &G, Random &Rng) {
  auto Draw = [&](double Cost) {
    return Cost > 0 ? Cost * 3 * Rng.unit() : Rng.below(3);
  };
  std::vector<Task> Tasks = G.tasks();
  std::vector<Edge> Edges = G.edges();
  for (Task &T : Tasks)
    T.BackwardCost = Draw(T.Cost);
  for (Edge &E : Edges)
    E.BackwardCost = Draw(E.Cost);
  return must(TaskGraph::create(std::move(Tasks), std::move(Edges)));
}

TEST(Mirror, IsLegalAndAtMostC0TimesAsLong) {
  for (unsigned Seed = 0; Seed < 600; ++Seed) {
    SCOPED_TRACE(Seed);
    Random Rng(Seed);
    auto [Plain, M] = awkwardInstance(Rng, 30, 5);
    TaskGraph G = withBackwardCosts(Plain, Rng);
    TaskGraph Back = must(backwardGraph(G, std::nullopt));
    Plan P = planWith(Seed % 2 ? "heft" : "etf", G, M);
    MirroredPlan Result = must(mirrorPlan(G, Back, M, P));
    ASSERT_TRUE(succeeds(verifyPlan(Back, M, Result.Mirrored)));
    ASSERT_TRUE(succeeds(verifyPlan(Back, M, Result.Compacted)));

    double Length = makespan(G, M, P),
           Mirrored = makespan(Back, M, Result.Mirrored);
    ASSERT_LE(Result.C0, 3);
    ASSERT_LE(Mirrored, (Result.C0 * Length) + Result.Unmatched + 1e-9);
    ASSERT_LE(Length + Mirrored, Result.IterationBound + 1e-9);
    ASSERT_LE(makespan(Back, M, Result.Compacted), Mirrored);
    std::vector<double> Finish = finishTimes(G, M, P);
    for (TaskId T = 0; T < G.size(); ++T) {
      ASSERT_EQ(Result.Compacted.Tasks[T].Processor, P.Tasks[T].Processor);
      ASSERT_NEAR(Result.Mirrored.Tasks[T].Start,
                  Result.C0 * (Length - Finish[T]), Result.Unmatched + 1e-9);
    }
  }
}

TEST(Mirror, OfAnOptimumIsOptimalAtAConstantRatio) {
  for (unsigned Seed = 0; Seed < 150; ++Seed) {
    SCOPED_TRACE(Seed);
    Random Rng(Seed);
    auto [G, M] = awkwardInstance(Rng, 9, 3);
    TaskGraph Back = must(backwardGraph(G, Rng.between(1, 12) / 4.0));
    Plan Forward = planWith("exact", G, M, std::nullopt);
    Plan Backward = planWith("exact", Back, M, std::nullopt);
    ASSERT_TRUE(Forward.ProvedOptimal && Backward.ProvedOptimal);
    MirroredPlan Result = must(mirrorPlan(G, Back, M, Forward));
    ASSERT_NEAR(makespan(Back, M, Result.Mirrored), makespan(Back, M, Backward),
                1e-9);
  }
}

TEST(Mirror, CompactingRemovesTheSlackOfOneLargeRatio) {
  TaskGraph G = must(
      TaskGraph::create({{"a", 1, 0, 1, 10}, {"b", 9, 0, 1, 9}}, {{0, 1}}));
  TaskGraph Back = must(backwardGraph(G, std::nullopt));
  Machine M = Machine::uniform(1);
  MirroredPlan Result = must(mirrorPlan(G, Back, M, planWith("heft", G, M)));
  EXPECT_EQ(Result.C0, 10);
  EXPECT_EQ(Result.IterationBound, 110);
  EXPECT_EQ(makespan(Back, M, Result.Mirrored), 100);
  EXPECT_EQ(makespan(Back, M, Result.Compacted), 19);
}

TEST(Mirror, RefusesWhatItCannotMirror) {
  TaskGraph G = graphOf({1, 1}, {{0, 1}});
  Machine M = Machine::uniform(1);
  EXPECT_TRUE(
      failsWith(backwardGraph(G, std::nullopt), "task 'a' has no backward"));
  EXPECT_TRUE(failsWith(backwardGraph(G, -1), "ratio is -1"));
  EXPECT_TRUE(failsWith(mirrorPlan(G, G, M, planWith("heft", G, M)),
                        "not the forward one reversed"));
  EXPECT_TRUE(
      failsWith(mirrorPlan(G, must(backwardGraph(G, 2)), M, {{{0, 0}, {0, 0}}}),
                "before its predecessor"));
}
