// Graphs, machines and plans that are wrong, each in one way.
#include "Instances.h"
#include <cmath>

using namespace heddle;
using namespace heddle::test;

TEST(TaskGraph, RefusesBadCosts) {
  for (double Cost : {-1.0, Unlimited, std::nan(""), 1e101}) {
    EXPECT_TRUE(
        failsWith(TaskGraph::create({{"x", Cost}}, {}), "task 'x' has weight"));
    EXPECT_TRUE(failsWith(TaskGraph::create({{"x", 1, Cost}}, {}),
                          "task 'x' has memory"));
    EXPECT_TRUE(failsWith(TaskGraph::create({{"x"}, {"y"}}, {{0, 1, Cost}}),
                          "from task 'x' to task 'y'"));
  }
  EXPECT_TRUE(failsWith(TaskGraph::create({{"x", 1, 0, 0}}, {}), "range 0"));
  EXPECT_TRUE(
      failsWith(TaskGraph::create({{"x"}}, {{0, 1}}), "task 1 of only 1"));
}

TEST(TaskGraph, ListsOnlyTheTasksOfACycle) {
  EXPECT_TRUE(
      failsWith(TaskGraph::create({{"after"}, {"p"}, {"q"}, {"r"}, {"before"}},
                                  {{4, 1}, {1, 2}, {2, 3}, {3, 1}, {3, 0}}),
                "cycle: 'p' -> 'q' -> 'r' -> 'p'"));
  EXPECT_TRUE(failsWith(TaskGraph::create({{"p"}}, {{0, 0}}), "'p' -> 'p'"));
}

TEST(TaskGraph, KeepsTheDearestOfRepeatedEdges) {
  TaskGraph G = graphOf({1, 1}, {{0, 1, 2}, {0, 1, 7}, {0, 1, 3}});
  ASSERT_EQ(G.edges().size(), 1U);
  EXPECT_EQ(G.predecessors(1).front().Cost, 7);
}

TEST(Machine, RefusesNonsense) {
  EXPECT_TRUE(failsWith(Machine().validate(), "not 0"));
  EXPECT_TRUE(
      failsWith(Machine{{{1}, {0}}}.validate(), "processor 1 has speed 0"));
  EXPECT_TRUE(failsWith(Machine{{{1, -1}}}.validate(), "has memory -1"));
}

TEST(Verifier, ChecksEachRule) {
  TaskGraph G = graphOf({2, 3, 4}, {{0, 1, 5}});
  auto Verify = [&](std::vector<Placement> Tasks) {
    return verifyPlan(G, Machine::uniform(2), {std::move(Tasks)});
  };
  EXPECT_TRUE(succeeds(Verify({{0, 0}, {0, 2}, {1, 0}})));
  EXPECT_TRUE(succeeds(Verify({{0, 0}, {1, 7}, {0, 2}})));
  EXPECT_TRUE(failsWith(Verify({{0, 0}, {0, 2}, {1, -1}}), "'c' starts at -1"));
  EXPECT_TRUE(failsWith(Verify({{0, 0}, {0, 2}, {1, std::nan("")}}), "finite"));
  EXPECT_TRUE(
      failsWith(Verify({{0, 0}, {0, 2}, {0, 4.999999}}), "overlaps task 'b'"));
  EXPECT_TRUE(
      failsWith(Verify({{0, 3}, {0, 0}, {1, 0}}), "before its predecessor"));
  EXPECT_TRUE(failsWith(Verify({{0, 0}, {1, 6}, {0, 2}}), "arrives at 7"));
  EXPECT_TRUE(failsWith(Verify({{0, 0}, {0, 2}, {2, 0}}), "on processor 2"));
  EXPECT_TRUE(failsWith(Verify({{0, 0}}), "places 1 tasks"));
}

TEST(Verifier, LetsEmptyTasksTouchButNotInterrupt) {
  TaskGraph G = graphOf({4, 0, 0});
  Machine M = Machine::uniform(1);
  EXPECT_TRUE(succeeds(verifyPlan(G, M, {{{0, 0}, {0, 0}, {0, 4}}})));
  EXPECT_TRUE(
      failsWith(verifyPlan(G, M, {{{0, 0}, {0, 0}, {0, 2}}}), "overlaps"));
}

TEST(Verifier, KnowsSpeedAndMemory) {
  TaskGraph G = must(TaskGraph::create({{"a", 4, 3}, {"b", 4, 3}}, {}));
  Plan P = {{{0, 0}, {0, 2}}};
  EXPECT_TRUE(succeeds(verifyPlan(G, {{{2, 6}}}, P)));
  EXPECT_TRUE(failsWith(verifyPlan(G, {{{1, 6}}}, P), "overlaps"));
  EXPECT_TRUE(failsWith(verifyPlan(G, {{{2, 5}}}, P), "need 6 of memory"));
}

TEST(Verifier, GivesSharesTheirTasksEdges) {
  TaskGraph G = must(TaskGraph::create({{"a", 1}, {"loop", 8, 0, 4}, {"c", 1}},
                                       {{0, 1, 1}, {1, 2, 2}}));
  auto Verify = [&](Share S, double LastStart) {
    return verifyPlan(G, Machine::uniform(2),
                      {{{0, 0}, {0, 1}, {0, LastStart}}, {S}});
  };
  EXPECT_TRUE(succeeds(Verify({1, 1, 2, 1}, 7)));
  EXPECT_TRUE(failsWith(Verify({1, 1, 1, 1}, 7), "arrives at 2"));
  EXPECT_TRUE(failsWith(Verify({1, 1, 4, 1}, 7), "arrives at 8"));
  EXPECT_TRUE(failsWith(Verify({1, 0, 2, 1}, 9), "overlaps"));
  EXPECT_TRUE(failsWith(Verify({1, 1, 2, 4}, 20), "range of 4"));
  EXPECT_TRUE(failsWith(Verify({0, 1, 0, 1}, 20), "range of 1"));
  EXPECT_TRUE(failsWith(Verify({9, 1, 0, 1}, 20), "task 9"));
}

TEST(Plan, CountsProcessors) {
  Plan P = {std::vector<Placement>(20)};
  P.Tasks[0].Processor = 3;
  EXPECT_EQ(processorUse(Machine::uniform(4), P).Carrying95, 1U);
  P.Tasks[1].Processor = 2;
  EXPECT_EQ(processorUse(Machine::uniform(4), P).Carrying95, 2U);
  EXPECT_EQ(processorUse(Machine::uniform(4), P).Used, 3U);
}
