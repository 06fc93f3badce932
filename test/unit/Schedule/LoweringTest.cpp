#include "heddle/Schedule/Lowering.h"
#include "Instances.h"

using namespace heddle;
using namespace heddle::test;

static llvm::ArrayRef<uint32_t> waitsOf(const StepTables &Tables,
                                        const heddle_step &Step) {
  return llvm::ArrayRef(Tables.Waits).slice(Step.first_wait, Step.wait_count);
}

/// Always runs the latest step whose waits are done, as a thief might.
static void runOutOfOrder(const TaskGraph &G, const StepTables &Tables) {
  std::vector<bool> StepDone(Tables.Steps.size()), TaskDone(G.size());
  for (size_t S = StepDone.size(); S-- > 0;) {
    const heddle_step &Step = Tables.Steps[S];
    if (StepDone[S] || !llvm::all_of(waitsOf(Tables, Step), [&](uint32_t W) {
          return bool(StepDone[W]);
        }))
      continue;
    for (TaskId T :
         llvm::ArrayRef(Tables.Tasks).slice(Step.first_task, Step.task_count)) {
      for (const Arc &A : G.predecessors(T))
        ASSERT_TRUE(TaskDone[A.Other]);
      TaskDone[T] = true;
    }
    StepDone[S] = true;
    S = StepDone.size();
  }
  ASSERT_FALSE(llvm::is_contained(TaskDone, false));
}

TEST(Lowering, WaitsAloneOrderTheTasksAndNoneIsImplied) {
  for (unsigned Seed = 0; Seed < 200; ++Seed) {
    SCOPED_TRACE(Seed);
    Random Rng(Seed);
    auto [G, M] = awkwardInstance(Rng, 50, 5, {.Ranges = true});
    LoweringOptions Options;
    Options.Grain = Rng.below(4) * 15;
    for (TaskId T = 0; T < G.size() && Seed % 2; ++T)
      Options.OnCaller.push_back(Rng.chance(0.2));
    StepTables Tables = must(lowerPlan(G, planWith("heft", G, M), Options));
    ASSERT_NO_FATAL_FAILURE(runOutOfOrder(G, Tables));
    for (heddle_step &Step : Tables.Steps)
      for (uint32_t I = 0; I < Step.wait_count; ++I) {
        uint32_t *Waits = &Tables.Waits[Step.first_wait];
        std::swap(Waits[I], Waits[--Step.wait_count]);
        ASSERT_TRUE(
            failsWith(verifySteps(G, Tables, Options), "no waits lead"));
        std::swap(Waits[I], Waits[Step.wait_count++]);
      }
  }
}

TEST(Lowering, FusesTinyTasksAndKeepsLanesApart) {
  TaskGraph G = graphOf({1, 1, 1, 1, 1, 1}, {{0, 1}, {1, 2}, {3, 4}, {4, 5}});
  Plan P = planWith("heft", G, Machine::uniform(2));
  StepTables Tables = must(lowerPlan(G, P, {.Grain = 10}));
  EXPECT_EQ(Tables.Steps.size(), 2U);
  EXPECT_EQ(Tables.LaneCount, 2U);
  EXPECT_TRUE(Tables.Waits.empty());
}

TEST(StepVerifier, FindsEachFault) {
  TaskGraph G = graphOf({1, 1}, {{0, 1}});
  auto Verify = [&](const std::function<void(StepTables &)> &Spoil,
                    const LoweringOptions &Options = {}) {
    StepTables Tables = {
        {{0, 1, 0, 0, 0, 0}, {1, 1, 0, 1, 0, 0}}, {0, 1}, {0}, 1};
    Spoil(Tables);
    return verifySteps(G, Tables, Options);
  };
  EXPECT_TRUE(succeeds(Verify([](StepTables &) {})));
  EXPECT_TRUE(
      failsWith(Verify([](StepTables &) {}, {.OnCaller = {false, true}}),
                "must run on the caller"));
  EXPECT_TRUE(failsWith(Verify([](StepTables &T) { T.Steps.pop_back(); }),
                        "in no step"));
  EXPECT_TRUE(failsWith(Verify([](StepTables &T) { T.Tasks = {1, 0}; }),
                        "before its predecessor"));
  EXPECT_TRUE(failsWith(Verify([](StepTables &T) { T.Tasks = {0, 0}; }),
                        "listed before"));
  EXPECT_TRUE(
      failsWith(Verify([](StepTables &T) { T.Waits = {1}; }), "not earlier"));
  EXPECT_TRUE(
      failsWith(Verify([](StepTables &T) { T.LaneCount = 0; }), "outside"));
}
