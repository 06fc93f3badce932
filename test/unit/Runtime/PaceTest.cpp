// Replays the histories of flows, with no clock and no thread.
#include "FlowPace.h"

#include <gtest/gtest.h>

using namespace heddle::rt;

namespace {

constexpr Cycles ItemCost = 240;

/// A balanced tree, cut at the depth that the pace asks for.
struct Tree {
  Pace Pacing;
  Cycles Overhead = 0, Longest = 0;

  void run(Cycles Work, int Ways, int Depth = 0) {
    if (Depth >= Pacing.reserve() || Work < 20) {
      Longest = std::max(Longest, Work);
      Pacing.earn(Work / 128);
      return;
    }
    for (int Child = 0; Child < Ways; ++Child) {
      Overhead += ItemCost;
      Pacing.spend(ItemCost);
      if (Pacing.isOverdrawn())
        Pacing.retrench(ItemCost);
    }
    for (int Child = 0; Child < Ways; ++Child)
      run(Work / Ways, Ways, Depth + 1);
  }
};

TEST(Pace, KeepsTasksSmallAndOverheadLowAtAnyFanOut) {
  constexpr Cycles Work = 1000 * Millisecond;
  for (int Ways : {2, 3, 8, 20}) {
    Tree Search{Pace::ofRecursion(Work)};
    Search.run(Work, Ways);
    EXPECT_LT(Search.Overhead, Work / 64) << Ways;
    EXPECT_LE(Search.Longest, Work / 256) << Ways;
  }
}

TEST(Pace, StopsDeferringEverLongerWhenTasksAreTiny) {
  Pace Pacing = Pace::ofLoop(256);
  int32_t Last = 0;
  for (int Round = 0; Round < 4; ++Round) {
    while (!Pacing.isOverdrawn())
      Pacing.spend(ItemCost);
    int32_t Direct = Pacing.retrench(ItemCost);
    EXPECT_GT(Direct, Last);
    Last = Direct;
  }
  Pacing.earn(10 * Millisecond);
  EXPECT_EQ(Pacing.shortfalls(), 0);
}

Cycles Now;

bool findsNoGain(Cycles Took, Cycles Elapsed) {
  GainWatch Gains;
  for (int Task = 0; Task < 1000; ++Task) {
    Now += Elapsed;
    Gains.note(Took, 16, [] { return Now; });
  }
  return Gains.isAbsent();
}

TEST(GainWatch, TellsAChainFromOverlap) {
  EXPECT_TRUE(findsNoGain(1000, 1000));
  EXPECT_FALSE(findsNoGain(1000, 700));
}

} // namespace
