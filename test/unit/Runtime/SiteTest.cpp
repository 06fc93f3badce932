// Replays made-up histories, so that no test depends on a real clock.
#include "Site.h"

#include <gtest/gtest.h>

#include <functional>

namespace heddle::rt {
namespace {

class Sites : public testing::Test {
protected:
  Sites() { Region.site = &Storage; }

  Site &site() { return Site::of(Region); }

  struct Times {
    Cycles Elapsed, Busy;
  };

  /// Calls a region that takes `Serial` on one thread, as the site advises.
  /// Returns the total time, in thousandths of the sequential time.
  int64_t simulate(Cycles Serial, const std::function<Times(int)> &Parallel) {
    constexpr int Calls = 200000;
    Cycles Start = Now;
    for (int Call = 0; Call < Calls; ++Call) {
      if (site().isPaused(Serial, Now)) {
        Now += Serial;
      } else if (site().wantsSerialTrial(Serial)) {
        site().noteSerialTrial(Serial, Serial, 2, Now += Serial);
      } else {
        Times Run = Parallel(Call);
        site().noteParallel({Serial, Run.Elapsed, Run.Busy, 2},
                            Now += Run.Elapsed);
      }
    }
    return scale(Now - Start, 1000, Calls * Serial);
  }

  static constexpr Cycles Short = 20 * Microsecond;
  static Times wins(int /*Call*/) { return {Short * 6 / 10, Short}; }
  /// The threads are busy throughout, but get in each other's way.
  static Times thrashes(int /*Call*/) { return {2 * Short, 4 * Short}; }

  heddle_site Storage{8000, {}};
  heddle_region Region{};
  Cycles Now = Millisecond;
};

TEST_F(Sites, KeepAWinnerParallel) { EXPECT_LT(simulate(Short, wins), 605); }

TEST_F(Sites, StopARegionWhoseThreadsSlowEachOther) {
  EXPECT_LT(simulate(Short, thrashes), 1010);
}

TEST_F(Sites, StopARegionThatOftenWaitsForALateThread) {
  auto Stalls = [](int Call) {
    return Call % 100 == 99 ? Times{4 * Millisecond, Short} : wins(Call);
  };
  EXPECT_LT(simulate(Short, Stalls), 1020);
}

TEST_F(Sites, ShrugOffARareStall) {
  auto Stalls = [](int Call) {
    return Call % 20000 == 0 ? Times{4 * Millisecond, Short} : wins(Call);
  };
  EXPECT_LT(simulate(Short, Stalls), 625);
}

TEST_F(Sites, FollowAChangeEitherWay) {
  simulate(Short, thrashes);
  EXPECT_LT(simulate(Short, wins), 620);
  EXPECT_LT(simulate(Short, thrashes), 1020);
}

TEST_F(Sites, DoNotMultiplyALargeLossByEarlierSmallOnes) {
  for (int Loss = 0; Loss < 4; ++Loss)
    site().noteParallel({Short, 10 * Short, Short, 2}, Now);
  site().noteParallel({Short, 4 * Millisecond, Short, 2}, Now);
  EXPECT_FALSE(site().isPaused(Short, Now + (20 * Millisecond)));
}

TEST_F(Sites, PauseOnlyCallsLikeThoseThatLost) {
  site().noteParallel({Short, 10 * Millisecond, Short, 2}, Now);
  EXPECT_TRUE(site().isPaused(Short, Now));
  EXPECT_FALSE(site().isPaused(100 * Short, Now));
}

TEST_F(Sites, MoveTheThresholdToWhereParallelGains) {
  site().learn(100000, 1000);
  EXPECT_NEAR(site().predict(200000), 2000, 10);
  site().dismissIfShort(100000);
  EXPECT_NEAR(Storage.threshold, 100 * ShortestParallel, ShortestParallel);

  for (int Call = 0; Call < 30; ++Call)
    site().learn(1000, 100000);
  site().dismissIfShort(1000);
  site().admitIfLong(1000);
  EXPECT_NEAR(Storage.threshold, ShortestParallel / 100.0, 1);
}

TEST_F(Sites, SpendLittleOnAGuardThatKeepsFailing) {
  constexpr Cycles Cost = Microsecond;
  int Evaluations = 0;
  for (int Call = 0; Call < 100000; ++Call, Now += 10 * Cost)
    if (!site().isGuardResting(Now)) {
      ++Evaluations;
      site().noteGuardFailed(Cost, Now);
    }
  EXPECT_GT(Evaluations, 100);
  EXPECT_LT(Evaluations, 5000);
  site().noteGuardHeld();
  site().noteGuardFailed(Cost, Now);
  EXPECT_FALSE(site().isGuardResting(Now));
}

} // namespace
} // namespace heddle::rt
