#include "heddle/Schedule/Generators.h"
#include "heddle/Schedule/Mirror.h"
#include "heddle/Schedule/StreamScheduler.h"
#include "gmock/gmock.h"

using namespace heddle;
using llvm::cantFail;
using testing::HasSubstr;

namespace {

TaskGraph graphOf(const std::vector<double> &Costs, std::vector<Edge> Edges) {
  std::vector<Task> Tasks;
  Tasks.reserve(Costs.size());
  for (double Cost : Costs)
    Tasks.push_back({"", Cost});
  return cantFail(TaskGraph::create(std::move(Tasks), std::move(Edges)));
}

struct Instance {
  explicit Instance(uint64_t Seed)
      : Rng(Seed),
        G(generateGraph(Rng.pick(graphFamilies()), Rng.between(2, 40), 0, Rng)),
        On{Rng.between(1, 132), Rng.between(1, 16), 8 * Rng.unit(),
           double(Rng.below(2)), Rng.below(3) * Rng.unit()} {}

  Random Rng;
  TaskGraph G;
  Gpu On;
};

TEST(Streams, NoOrderOfBlocksExceedsTheBound) {
  for (uint64_t Seed = 0; Seed < 500; ++Seed) {
    auto [Rng, G, On] = Instance(Seed);
    TaskGraph Backward = cantFail(backwardGraph(G, 2));
    StreamBaselines Others = streamBaselines(G, On);
    for (llvm::StringRef Name : streamSchedulerNames()) {
      SCOPED_TRACE(Name.str() + " " + std::to_string(Seed));
      StreamPlan P = cantFail(scheduleStreams(G, On, Name));
      double Bound = makespanBound(G, On, P) * (1 + 1e-9);
      ASSERT_LE(worstSimulated(G, On, P, 10), Bound);
      double Usual = simulate(G, On, P).Makespan;
      ASSERT_GE(Usual * (1 + 1e-9), Others.LowerBound);
      ASSERT_TRUE(Name == "greedy" || Usual <= Others.OneStream * (1 + 1e-9));
      StreamPlan Back = cantFail(mirrorStreams(Backward, On, P));
      ASSERT_LE(worstSimulated(Backward, On, Back, 4),
                makespanBound(Backward, On, Back) * (1 + 1e-9));
    }
  }
}

TEST(Streams, EveryWaitIsNeeded) {
  size_t Tried = 0;
  for (uint64_t Seed = 0; Seed < 100; ++Seed)
    for (llvm::StringRef Name : {"balanced", "greedy"}) {
      auto [Rng, G, On] = Instance(Seed);
      StreamPlan P = cantFail(scheduleStreams(G, On, Name));
      for (Launch &Each : P.Launches)
        if (!Each.Waits.empty()) {
          auto *At = &Each.Waits[Rng.below(Each.Waits.size())];
          uint32_t Dropped = *At;
          Each.Waits.erase(At);
          ASSERT_THAT(toString(verifyStreamPlan(G, On, P)),
                      HasSubstr("may start before"));
          Each.Waits.push_back(Dropped);
          ++Tried;
        }
    }
  EXPECT_GT(Tried, 1000U);
}

TEST(Streams, SharesFollowTheLoads) {
  TaskGraph G = graphOf({60, 20}, {});
  Gpu On{.Multiprocessors = 8, .LeastTime = 10};
  StreamPlan P = cantFail(scheduleStreams(G, On, "balanced"));
  ASSERT_EQ(P.Launches.size(), 2U);
  EXPECT_EQ(P.Launches[0].Multiprocessors, 6U);
  EXPECT_EQ(P.Launches[1].Multiprocessors, 2U);
  EXPECT_EQ(makespanBound(G, On, P), 10);
}

TEST(Streams, ALongKernelFillsTheRoomBesideAChain) {
  TaskGraph G = graphOf({1, 1, 1, 9}, {{0, 1}, {1, 2}});
  Gpu On{.Multiprocessors = 4};
  StreamPlan P = cantFail(scheduleStreams(G, On, "balanced"));
  EXPECT_EQ(P.Launches.size(), 6U);
  EXPECT_DOUBLE_EQ(makespanBound(G, On, P), 3);

  std::vector<KernelTraits> Traits(4);
  Traits[3].IsOpaque = true;
  P = cantFail(scheduleStreams(G, On, "balanced", Traits));
  EXPECT_DOUBLE_EQ(makespanBound(G, On, P), 3 + 2.25);
}

TEST(Streams, TheSimulatorFindsAStraggler) {
  // The second kernel starves the first one's last block.
  TaskGraph G = graphOf({40, 4}, {});
  Gpu On{.Multiprocessors = 4};
  StreamPlan P = cantFail(scheduleStreams(G, On, "greedy"));
  EXPECT_EQ(simulate(G, On, P).Makespan, 11);
  EXPECT_GE(worstSimulated(G, On, P, 4), 13);
}

TEST(Streams, ChainsTakeTheFewestWaits) {
  // Giving task 2 the stream of task 1 would leave task 3 a second wait.
  TaskGraph G = graphOf({1, 1, 1, 1}, {{0, 2}, {1, 2}, {1, 3}});
  StreamPlan P = cantFail(scheduleStreams(G, {.Multiprocessors = 4}, "greedy"));
  EXPECT_EQ(P.streams(), 2U);
  EXPECT_EQ(P.events(), 1U);
}

TEST(Streams, ThroughputKeepsToOneStreamWhereWaitsCostMore) {
  TaskGraph G = graphOf({1, 1, 1, 1}, {{0, 1}, {0, 2}, {1, 3}, {2, 3}});
  Gpu On{.Multiprocessors = 4};
  EXPECT_EQ(cantFail(scheduleStreams(G, On, "throughput")).streams(), 2U);
  On.WaitTime = 2;
  EXPECT_EQ(cantFail(scheduleStreams(G, On, "throughput")).streams(), 1U);
}

TEST(Streams, FreeAndEmptyGraphsArePlanned) {
  Gpu On{.Multiprocessors = 2, .LeastTime = 0};
  for (const TaskGraph &G : {graphOf({}, {}), graphOf({0, 0, 0, 0}, {{0, 3}})})
    for (llvm::StringRef Name : streamSchedulerNames())
      EXPECT_EQ(makespanBound(G, On, cantFail(scheduleStreams(G, On, Name))),
                0);
}

} // namespace
