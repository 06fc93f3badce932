#include "Regions.h"

#include "heddle/Replay.hpp"

#include <gmock/gmock.h>
#include <omp.h>

#include <cmath>
#include <fstream>
#include <random>
#include <thread>
#include <unistd.h>

namespace heddle::replay {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

/// A random graph whose tasks check that they run in order.
struct Circuit {
  Circuit(uint32_t Size, uint32_t Reach) : Inputs(Size) {
    std::mt19937 Random(Size + Reach);
    for (uint32_t Task = 0; Task < Size; ++Task) {
      Tasks.addTask(Random() % 20);
      for (unsigned I = Task == 0 ? 0 : Random() % 3; I > 0; --I) {
        Inputs[Task].push_back(Task - 1 - (Random() % std::min(Task, Reach)));
        Tasks.addEdge(Inputs[Task].back(), Task, Random() % 3);
      }
    }
  }

  void check(const Plan &Made, int Times) const {
    std::vector<int> Runs(Inputs.size());
    for (int Time = 1; Time <= Times; ++Time)
      Made.run([&](uint32_t Task) {
        for (uint32_t Input : Inputs[Task])
          EXPECT_EQ(Runs[Input], Time);
        ++Runs[Task];
      });
    EXPECT_THAT(Runs, testing::Each(Times));
  }

  Graph Tasks;
  std::vector<std::vector<uint32_t>> Inputs;
};

class Replays : public testing::TestWithParam<int> {
protected:
  Replays() { omp_set_num_threads(GetParam()); }
};
INSTANTIATE_TEST_SUITE_P(Threads, Replays, testing::Values(1, 2, 7));

TEST_P(Replays, RunEachTaskOnceAfterItsPredecessors) {
  for (uint32_t Size : {0, 1, 2, 50, 5000})
    for (uint32_t Reach : {3, 1000}) {
      Circuit C(Size, Reach);
      for (uint32_t Processors : {0, 1, 3, 16})
        C.check(Plan::make(C.Tasks, Processors, "heft"), 3);
    }
}

TEST_P(Replays, OverlapIndependentTasks) {
  if (GetParam() == 1)
    GTEST_SKIP();
  Graph Pair;
  Pair.addTask(1);
  Pair.addTask(1);
  std::atomic<int> Started = 0;
  Plan::make(Pair, 2).run([&](uint32_t) {
    ++Started;
    EXPECT_TRUE(test::eventually([&] { return Started == 2; }));
  });
}

TEST_P(Replays, PassAnExceptionToTheCallerAndSkipItsDependents) {
  Circuit C(2000, 30);
  Plan Made = Plan::make(C.Tasks, 4, "heft");
  for (uint32_t Thrower : {0, 700, 1999}) {
    std::vector<char> Finished(2000);
    auto Body = [&](uint32_t Task) {
      for (uint32_t Input : C.Inputs[Task])
        EXPECT_TRUE(Finished[Input]);
      if (Task == Thrower)
        throw std::range_error("task " + std::to_string(Task));
      Finished[Task] = true;
    };
    EXPECT_THAT(
        [&] { Made.run(Body); },
        ThrowsMessage<std::range_error>("task " + std::to_string(Thrower)));
  }
  EXPECT_THROW(Made.run([](uint32_t Task) { throw Task; }), uint32_t);
  C.check(Made, 1);
}

TEST_P(Replays, RunFromSeveralThreadsAndFromATask) {
  Circuit C(40, 10);
  Plan Made = Plan::make(C.Tasks, 3, "heft");
  auto Nested = [&] { Made.run([&](uint32_t) { C.check(Made, 2); }); };
  std::jthread A(Nested), B(Nested);
  Nested();
}

TEST(ReplayInC, ReturnsTheStatusOfTheFailedTask) {
  Circuit C(100, 10);
  heddle_plan *Made = heddle_plan_make(C.Tasks.get(), 2, nullptr);
  ASSERT_NE(Made, nullptr);
  auto FailAt = [](void *Context, uint32_t Task) {
    return Task == *static_cast<uint32_t *>(Context) ? 42 : 0;
  };
  for (uint32_t Task : {60, 100})
    EXPECT_EQ(heddle_plan_run(Made, FailAt, &Task), Task < 100 ? 42 : 0);
  heddle_plan_destroy(Made);
}

class ReplayFiles : public testing::Test {
protected:
  ~ReplayFiles() override { unlink(Path.c_str()); }
  const std::string &holding(const char *Text) {
    std::ofstream(Path) << Text;
    return Path;
  }

  std::string Path =
      testing::TempDir() + "heddle-replay-" + std::to_string(getpid());
};

TEST_F(ReplayFiles, KeepAPlanForTheSameGraphOnly) {
  Circuit C(3000, 100);
  Plan::make(C.Tasks, 3, "heft").save(Path);
  C.check(Plan::load(C.Tasks, Path), 2);
  EXPECT_THAT([&] { Plan::load(Circuit(2999, 100).Tasks, Path); },
              ThrowsMessage<Error>(HasSubstr(Path)));
}

TEST_F(ReplayFiles, GiveAGraphAndRefuseAnIllegalPlanForIt) {
  Graph Loaded = Graph::load(
      holding("digraph { late [Weight=2]; soon [Weight=3]; soon -> late }"));
  ASSERT_EQ(Loaded.size(), 2U);
  EXPECT_EQ(Loaded.cost(1), 3);
  std::string Order;
  Plan::make(Loaded).run([&](uint32_t Task) { Order += Loaded.name(Task); });
  EXPECT_EQ(Order, "soonlate");

  holding(R"({"version": 1, "tasks": [
      {"id": "late", "processor": 0, "start": 0},
      {"id": "soon", "processor": 1, "start": 0}]})");
  EXPECT_THAT([&] { Plan::load(Loaded, Path); },
              ThrowsMessage<Error>(HasSubstr("'late'")));
}

TEST_F(ReplayFiles, NameTheCauseOfEachFailure) {
  auto Fails = [](const char *Cause) {
    return ThrowsMessage<Error>(HasSubstr(Cause));
  };
  Graph G;
  G.addTask(1, "a");
  G.addTask(1, "b");
  G.addEdge(0, 1);
  EXPECT_THAT([&] { Graph::load(Path); }, Fails(Path.c_str()));
  EXPECT_THAT([&] { G.addEdge(0, 2); }, Fails("no task 2"));
  EXPECT_THAT([&] { G.name(5); }, Fails("no task 5"));
  EXPECT_THAT([&] { Plan::make(G, 2, "magic"); }, Fails("magic"));
  EXPECT_THAT([&] { Plan::make(G, UINT32_MAX); }, Fails("processors"));
  EXPECT_THAT([&] { Plan::make(G).save(Path + "/x"); }, Fails(Path.c_str()));
  G.addEdge(1, 0);
  EXPECT_THAT([&] { Plan::make(G); }, Fails("cycle"));
  G.addTask(NAN, "c");
  EXPECT_THAT([&] { Plan::make(G); }, Fails("'c'"));
}

} // namespace
} // namespace heddle::replay
