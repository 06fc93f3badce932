#include "Sweep.h"

#include <random>

namespace heddle::test {
namespace {

class Graphs : public Sweep {};
INSTANTIATE_TEST_SUITE_P(Threads, Graphs, everySetting());

// The values are plain memory, so ThreadSanitizer checks every wait.
TEST_P(Graphs, RespectWaitsInRandomSchedules) {
  std::mt19937 Random(threads());
  for (uint32_t Size : {2, 3, 10, 65, 400, 3000})
    for (uint32_t Lanes : {1, 2, 5, 64}) {
      Graph G(forced());
      std::vector<std::vector<uint32_t>> Waits(Size);
      for (uint32_t Step = 0; Step < Size; ++Step) {
        for (unsigned I = Step == 0 ? 0 : Random() % 4; I > 0; --I)
          Waits[Step].push_back(Step - 1 - (Random() % std::min(Step, 20U)));
        G.step(Random() % Lanes, Waits[Step],
               Random() % 16 == 0 ? HEDDLE_STEP_ON_CALLER : 0);
      }
      Witness Threads;
      std::vector<int> Runs(Size);
      G.Task = [&](uint32_t Task) {
        for (uint32_t Earlier : Waits[Task])
          EXPECT_EQ(Runs[Earlier], 1);
        EXPECT_FALSE(G.Steps[Task].flags && Threads.isHelper());
        ++Runs[Task];
      };
      ASSERT_TRUE(G.run());
      EXPECT_EQ(Runs, std::vector<int>(Size, 1));
    }
}

TEST_P(Graphs, RunTheTasksOfAStepInOrder) {
  Graph G(forced());
  G.Tasks = {4, 0, 2, 3, 1};
  G.Waits = {0};
  G.Steps = {{0, 3, 0, 0, 0, 0}, {3, 2, 0, 1, 1, 0}};
  G.Lanes = 2;
  std::vector<uint32_t> Order;
  G.Task = [&](uint32_t Task) { Order.push_back(Task); };
  ASSERT_TRUE(G.run());
  EXPECT_EQ(Order, G.Tasks);
}

TEST_P(Graphs, TakeReadyStepsFromALateLane) {
  if (threads() == 1)
    GTEST_SKIP();
  for (uint32_t FirstFlags : {0U, uint32_t{HEDDLE_STEP_ON_CALLER}}) {
    Graph G(forced());
    G.step(0, {}, FirstFlags);
    for (int Step = 0; Step < 5; ++Step)
      G.step(0);
    std::atomic<int> Finished = 0;
    G.Task = [&](uint32_t Task) {
      if (Task == 0) {
        EXPECT_TRUE(eventually([&] { return Finished == 5; }));
      }
      ++Finished;
    };
    ASSERT_TRUE(G.run());
  }
}

TEST_P(Graphs, WakeThreadsThatFellAsleepWaiting) {
  if (threads() == 1)
    GTEST_SKIP();
  Graph G(forced());
  uint32_t Slow = G.step(0);
  G.step(0, {Slow});
  G.step(1, {Slow});
  std::atomic<int> Started = 0;
  G.Task = [&](uint32_t Task) {
    if (Task == Slow)
      return std::this_thread::sleep_for(std::chrono::milliseconds(20));
    ++Started;
    EXPECT_TRUE(eventually([&] { return Started == 2; }));
  };
  ASSERT_TRUE(G.run());
}

TEST_P(Graphs, DeclineWhenTheGuardFails) {
  Graph G(forced());
  G.step(0);
  G.step(1);
  G.Guard = G.constant(-1);
  G.Task = [](uint32_t) { ADD_FAILURE(); };
  EXPECT_FALSE(G.run());
}

TEST_P(Graphs, LetIdleThreadsJoinALoopInsideATask) {
  if (threads() == 1)
    GTEST_SKIP();
  Graph G(forced());
  G.step(0);
  G.step(1);
  for (uint32_t Host : {0, 1}) {
    G.Task = [&](uint32_t Task) {
      if (Task != Host)
        return;
      std::atomic<int> Started = 0;
      Loop Inner(forced(), 2);
      Inner.forEach([&](int64_t) {
        ++Started;
        EXPECT_TRUE(eventually([&] { return Started == 2; }));
      });
      EXPECT_TRUE(Inner.run());
    };
    ASSERT_TRUE(G.run());
  }
}

int64_t countLeaves(uint32_t Flags, int Depth, bool Chain) {
  if (Depth == 0)
    return 1;
  int64_t Halves[2] = {};
  Graph G(Flags);
  G.step(0);
  G.step(1);
  G.Task = [&](uint32_t Task) {
    Halves[Task] =
        Chain && Task == 1 ? 1 : countLeaves(Flags, Depth - 1, Chain);
  };
  EXPECT_TRUE(G.run());
  return Halves[0] + Halves[1];
}

TEST_P(Graphs, NestWideAndDeep) {
  EXPECT_EQ(countLeaves(forced(), 9, /*Chain=*/false), 512);
  EXPECT_EQ(countLeaves(forced(), 100, /*Chain=*/true), 101);
}

} // namespace
} // namespace heddle::test
