// Branch and bound against brute force, and the promises of `auto`.
#include "Schedule/Search.h"
#include "Instances.h"
#include "Schedule/Heuristics.h"
#include "Schedule/Sweep.h"

using namespace heddle;
using namespace heddle::test;

namespace {

/// Tries every order with every assignment.
class BruteForce {
public:
  explicit BruteForce(const Instance &In)
      : In(In), Where(In.G.size(), NoProcessor), Finish(In.G.size()),
        Free(In.M.size()), Held(In.M.size()) {
    extend(0, 0);
  }

  double Best = Never;

private:
  void extend(TaskId Placed, double Length) {
    if (Placed == In.G.size())
      Best = std::min(Best, Length);
    for (TaskId T = 0; T < In.G.size() && Length < Best; ++T)
      for (ProcessorId P = 0; P < In.M.size() && Where[T] == NoProcessor; ++P) {
        double Start = Free[P], Need = In.G.task(T).Memory;
        for (const Arc &A : In.G.predecessors(T))
          Start = Where[A.Other] == NoProcessor
                      ? Never
                      : std::max(Start, Finish[A.Other] +
                                            (Where[A.Other] == P ? 0 : A.Cost));
        if (Start == Never || Held[P] + Need > In.M.Processors[P].Memory)
          continue;
        Finish[T] = Start + In.M.duration(In.G.cost(T), P);
        double WasFree = std::exchange(Free[P], Finish[T]);
        Where[T] = P;
        Held[P] += Need;
        extend(Placed + 1, std::max(Length, Finish[T]));
        Held[P] -= Need;
        Where[T] = NoProcessor;
        Free[P] = WasFree;
      }
  }

  const Instance &In;
  std::vector<ProcessorId> Where;
  std::vector<double> Finish, Free, Held;
};

} // namespace

TEST(Exact, MatchesBruteForceWithoutAGoodFirstPlan) {
  for (unsigned Seed = 0; Seed < 700; ++Seed) {
    SCOPED_TRACE(Seed);
    Random Rng(Seed);
    Instance In = awkwardInstance(Rng, 6, 3);
    double Optimum = BruteForce(In).Best;
    Candidate Best = {{}, 1e6};
    Budget Effort(1e9);
    ASSERT_TRUE(searchExactly({In.G, In.M}, Best, Effort));
    ASSERT_TRUE(succeeds(verifyPlan(In.G, In.M, {Best.Tasks})));
    ASSERT_NEAR(makespan(In.G, In.M, {Best.Tasks}), Optimum, 1e-9);
    ASSERT_LE(lowerBound(In.G, In.M), Optimum + 1e-9);
  }
}

TEST(Exact, SaysWhetherItProved) {
  Random Rng(3);
  Machine M = Machine::uniform(3);
  const GraphFamily &Layered = graphFamilies().front();
  TaskGraph Small = generateGraph(Layered, 11, 1, Rng);
  Plan Proved = planWith("exact", Small, M, std::nullopt);
  EXPECT_TRUE(Proved.ProvedOptimal);
  EXPECT_GT(makespan(Small, M, Proved), lowerBound(Small, M));
  EXPECT_FALSE(planWith("exact", Small, M, 0).ProvedOptimal);
  EXPECT_FALSE(
      planWith("exact", generateGraph(Layered, 300, 5, Rng), M).ProvedOptimal);
}

TEST(Sweep, NeverLengthensAPlanWhenCold) {
  for (unsigned Seed = 0; Seed < 300; ++Seed) {
    SCOPED_TRACE(Seed);
    Random Rng(Seed);
    auto [G, M] = awkwardInstance(Rng, 50, 5);
    Problem Input(G, M);
    Candidate Current = {planWith("etf", G, M).Tasks, lengthWith("etf", G, M)};
    Sweeper Walk(Input, Rng);
    Walk.load(Current);
    for (unsigned I = 0; I < 6; ++I) {
      double Before = Current.Length;
      Walk.sweep({0, Before});
      bool Reversed = Walk.save(Current);
      ASSERT_LE(Current.Length, Before + 1e-9);
      if (!Reversed) {
        ASSERT_TRUE(succeeds(verifyPlan(G, M, {Current.Tasks})));
      }
    }
  }
}

TEST(Auto, IsNeverWorseThanHeftOrOneProcessor) {
  for (unsigned Seed = 0; Seed < 500; ++Seed) {
    SCOPED_TRACE(Seed);
    Random Rng(Seed);
    auto [G, M] = awkwardInstance(Rng, 60, 8, {.Ranges = Seed % 3 == 0});
    double Length =
        lengthWith("auto", G, M, Seed % 2 ? 0 : Rng.below(2'000'000));
    ASSERT_LE(Length, lengthWith("heft", G, M));
    for (const Processor &P : M.Processors)
      if (P.Memory == Unlimited) {
        ASSERT_LE(Length, G.work() / P.Speed * (1 + 1e-12));
      }
  }
}

TEST(Auto, PrefersFewerProcessors) {
  TaskGraph G = graphOf({12, 3, 3, 2, 2, 2});
  Machine M = Machine::uniform(8);
  EXPECT_EQ(processorUse(M, planWith("heft", G, M)).Used, 6U);
  Plan P = planWith("auto", G, M);
  EXPECT_EQ(makespan(G, M, P), 12);
  EXPECT_EQ(processorUse(M, P).Used, 2U);
  for (const Placement &At : P.Tasks)
    EXPECT_LT(At.Processor, 2U);
}

TEST(Auto, UsesNoProcessorThatExactCanDoWithout) {
  for (unsigned Seed = 0; Seed < 150; ++Seed) {
    Random Rng(Seed);
    auto [G, M] = awkwardInstance(
        Rng, 9, 6, {.Fractions = false, .Speeds = false, .Memory = false});
    Plan P = planWith("auto", G, M, std::nullopt);
    if (unsigned Used = processorUse(M, P).Used; Used > 1) {
      ASSERT_GT(
          lengthWith("exact", G, Machine::uniform(Used - 1), std::nullopt),
          makespan(G, M, P))
          << Seed;
    }
  }
}

TEST(Auto, HalvesTheExcessOfHeftOverAKnownOptimum) {
  Random Rng(1);
  double Heft = 0, Auto = 0;
  for (unsigned Tasks : {24, 60, 150})
    for (double Ratio : {0.1, 1.0, 10.0}) {
      Machine M = Machine::uniform(4);
      auto [G, Optimum] = generateAroundPlan(Tasks, M.size(), Ratio, Rng);
      ASSERT_TRUE(succeeds(verifyPlan(G, M, Optimum)));
      double Best = makespan(G, M, Optimum);
      ASSERT_EQ(Best * M.size(), G.work());
      Heft += (lengthWith("heft", G, M) / Best) - 1;
      Auto += (lengthWith("auto", G, M, 20 * EffortPerMillisecond) / Best) - 1;
    }
  EXPECT_LT(Auto, Heft / 2);
}
