#include "heddle/Schedule/Fusion.h"
#include "heddle/Schedule/Generators.h"
#include "heddle/Schedule/Lowering.h"

#include <gtest/gtest.h>

namespace heddle {
namespace {

using llvm::cantFail;

// Both steps verify their own results, so success is much of the test.
TEST(Fusion, KeepsPlansLegalAndAboutAsShort) {
  Random Rng(1);
  ScheduleOptions Heft{.Scheduler = "heft"};
  for (const GraphFamily &Family : graphFamilies())
    for (uint32_t Processors : {2, 5}) {
      TaskGraph G = generateGraph(Family, 4000, 0, Rng);
      Machine M = Machine::uniform(Processors);
      Plan Chained = cantFail(scheduleInChains(G, Processors, Heft));
      EXPECT_LE(makespan(G, M, Chained),
                1.1 * makespan(G, M, cantFail(schedule(G, M, Heft))))
          << Family.Name.str();
      for (double Grain : {chooseGrain(G, Chained), G.work() / 50, G.work()})
        EXPECT_EQ(cantFail(lowerPlan(G, Chained, {Grain})).Tasks.size(),
                  G.size());
    }
}

TaskGraph parallelChains(TaskId Chains, TaskId Length) {
  std::vector<Edge> Edges;
  for (TaskId T = Chains; T < Chains * Length; ++T)
    Edges.push_back({T - Chains, T});
  return cantFail(TaskGraph::create(
      std::vector<Task>(Chains * Length, Task{"", 1}), Edges));
}

TEST(Fusion, KeepsChainsOnOneProcessorInFewSteps) {
  TaskGraph G = parallelChains(999, 20);
  Plan P = cantFail(scheduleInChains(G, 2, {.Scheduler = "heft"}));
  size_t Crossings = llvm::count_if(G.edges(), [&](const Edge &E) {
    return P.Tasks[E.From].Processor != P.Tasks[E.To].Processor;
  });
  EXPECT_LT(Crossings, G.edges().size() / 50);
  StepTables Tables = cantFail(lowerPlan(G, P, {chooseGrain(G, P)}));
  EXPECT_LT(Tables.Steps.size(), G.size() / 50);
  EXPECT_EQ(Tables.LaneCount, 2U);
}

TEST(Fusion, LeavesAFewLargeTasksAlone) {
  TaskGraph G = parallelChains(3, 4);
  EXPECT_EQ(chooseGrain(G, cantFail(scheduleInChains(G, 2))), 0);
}

TEST(Fusion, DoesNotHoldAReadyTaskBackForAnother) {
  // Task 2 waits for the long task 0 on the other lane.
  TaskGraph G = cantFail(
      TaskGraph::create({{"", 100}, {"", 1}, {"", 1}, {"", 1}}, {{0, 2}}));
  EXPECT_EQ(fuseWithinLanes(G, {0, 1, 2, 3}, {0, 1, 1, 1}, 10),
            (TaskGroups{{0}, {1, 3}, {2}}));
}

} // namespace
} // namespace heddle
