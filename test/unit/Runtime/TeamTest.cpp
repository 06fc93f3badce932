// The team's life, and the per-thread state that regions must carry.
#include "Sweep.h"

#include <algorithm>
#include <cerrno>
#include <cfenv>
#include <csignal>

namespace heddle::test {
namespace {

class Teams : public Sweep {};
INSTANTIATE_TEST_SUITE_P(Threads, Teams, everySetting());

TEST_P(Teams, LeaveTheErrnoOfTheLastWriter) {
  constexpr int64_t Count = 500;
  for (int Last : {ERANGE, 0})
    for (int64_t Writer : {int64_t{3}, Count / 2, Count - 1}) {
      Loop L(forced(), Count);
      L.forEach([&](int64_t I) {
        if (I <= Writer)
          errno = I == Writer ? Last : EDOM;
      });
      errno = EINTR;
      ASSERT_TRUE(L.run());
      EXPECT_EQ(errno, Last);
    }
}

TEST_P(Teams, OrderErrnoByTaskAndNotByTime) {
  Graph G(forced());
  G.step(1, {G.step(0)});
  G.Tasks = {1, 0};
  G.Task = [](uint32_t Task) { errno = Task == 1 ? ERANGE : EDOM; };
  ASSERT_TRUE(G.run());
  EXPECT_EQ(errno, ERANGE);
}

TEST_P(Teams, PassErrnoAndFlagsOutOfNestedRegions) {
  Loop Outer(forced(), 8);
  Outer.forEach([](int64_t I) {
    Loop Inner(forced(), 8);
    Inner.forEach([I](int64_t J) {
      if (I < 6 && J < 7) {
        errno = static_cast<int>((10 * I) + J);
        std::feraiseexcept(FE_INVALID);
      }
    });
    EXPECT_TRUE(Inner.run());
  });
  std::feclearexcept(FE_ALL_EXCEPT);
  ASSERT_TRUE(Outer.run());
  EXPECT_EQ(errno, 56);
  EXPECT_EQ(std::fetestexcept(FE_ALL_EXCEPT), FE_INVALID);
}

TEST_P(Teams, TouchNeitherErrnoNorFlagsThemselves) {
  Loop L(forced(), 100);
  // The load fails, with a system call that sets errno.
  L.Guard = L.apply(HEDDLE_OP_ANY, L.load(L.constant(1 << 12), 32), 0);
  L.forEach([](int64_t) {});
  std::feclearexcept(FE_ALL_EXCEPT);
  errno = EINTR;
  ASSERT_TRUE(L.run());
  EXPECT_EQ(errno, EINTR);
  EXPECT_EQ(std::fetestexcept(FE_ALL_EXCEPT), 0);
}

template <typename T> T divide(T A, T B) {
  volatile T Dividend = A, Divisor = B;
  volatile T Quotient = Dividend / Divisor;
  return Quotient;
}

TEST_P(Teams, MergeFlagsAndForgetThemAfterwards) {
  Witness Threads;
  Loop L(forced(), 100);
  L.forEach([&](int64_t) {
    if (Threads.isHelper() || threads() == 1) {
      divide(1.0, 0.0);
      divide(0.0L, 0.0L);
    }
  });
  std::feclearexcept(FE_ALL_EXCEPT);
  divide(1.0L, 3.0L);
  ASSERT_TRUE(L.run());
  EXPECT_EQ(std::fetestexcept(FE_ALL_EXCEPT),
            FE_DIVBYZERO | FE_INVALID | FE_INEXACT);

  std::feclearexcept(FE_ALL_EXCEPT);
  L.forEach([](int64_t) {});
  ASSERT_TRUE(L.run());
  EXPECT_EQ(std::fetestexcept(FE_ALL_EXCEPT), 0);
}

TEST_P(Teams, FollowTheRoundingModeWhileHeld) {
  {
    Hold Keep;
    for (int Mode : {FE_TONEAREST, FE_DOWNWARD, FE_UPWARD}) {
      std::fesetround(Mode);
      double Third = divide(1.0, 3.0);
      long double LongThird = divide(1.0L, 3.0L);
      Loop L(forced(), 50);
      L.forEach([&](int64_t) {
        EXPECT_EQ(divide(1.0, 3.0), Third);
        EXPECT_EQ(divide(1.0L, 3.0L), LongThird);
      });
      EXPECT_TRUE(L.run());
    }
  }
  EXPECT_GT(divide(1.0, 3.0), 1.0 / 3.0);
  std::fesetround(FE_TONEAREST);
}

#if defined(__x86_64__)
TEST_P(Teams, FollowFlushToZero) {
  constexpr unsigned FlushToZero = 0x8040;
  unsigned Before = __builtin_ia32_stmxcsr();
  for (bool Flushes : {true, false}) {
    __builtin_ia32_ldmxcsr(Flushes ? Before | FlushToZero : Before);
    Loop L(forced(), 50);
    L.forEach([&](int64_t) { EXPECT_EQ(divide(1e-300, 1e10) == 0, Flushes); });
    EXPECT_TRUE(L.run());
  }
}

TEST_P(Teams, StayOnTheCallerWhenTrapsAreEnabled) {
  Witness Threads;
  Loop L(forced(), 50);
  L.forEach([&](int64_t) { Threads.note(); });
  std::feclearexcept(FE_ALL_EXCEPT);
  feenableexcept(FE_DIVBYZERO);
  bool Ran = L.run();
  fedisableexcept(FE_DIVBYZERO);
  EXPECT_EQ(Ran, threads() == 1);
  EXPECT_FALSE(Threads.sawHelper());
}
#endif

bool isBlocked(int Signal) {
  sigset_t Mask;
  pthread_sigmask(SIG_BLOCK, nullptr, &Mask);
  return sigismember(&Mask, Signal) == 1;
}

TEST_P(Teams, BlockAsynchronousSignalsInWorkersOnly) {
  Witness Threads;
  Loop L(forced(), 50);
  L.forEach([&](int64_t) {
    EXPECT_EQ(isBlocked(SIGALRM), Threads.isHelper());
    EXPECT_FALSE(isBlocked(SIGSEGV));
  });
  ASSERT_TRUE(L.run());
  EXPECT_FALSE(isBlocked(SIGALRM));
}

TEST_P(Teams, StayOpenOnlyUnderAHoldFromOutside) {
  std::vector<int> Values(64);
  Loop L(forced(), 64);
  L.forEach([&](int64_t I) {
    Hold Inner;
    ++Values[I];
  });
  {
    Hold Outer;
    for (int Step = 0; Step < 200; ++Step) {
      ASSERT_TRUE(L.run(LittleWork));
      std::ranges::rotate(Values, Values.begin() + 1);
      if (Step % 50 == 0) // Long enough for the workers to fall asleep.
        std::this_thread::sleep_for(std::chrono::milliseconds(3));
    }
    EXPECT_EQ(heddle_this_thread.team_open, threads() > 1);
  }
  EXPECT_FALSE(omp_in_parallel());
  ASSERT_TRUE(L.run());
  EXPECT_FALSE(omp_in_parallel());
  EXPECT_EQ(Values, std::vector<int>(64, 201));
}

TEST_P(Teams, ChangeKindUnderAHold) {
  Hold Keep;
  for (int Step = 0; Step < 4; ++Step) {
    Witness Threads;
    Loop L(forced() ^ (Step % 2 ? HEDDLE_REGION_OPENMP_TASKS : 0), 20);
    L.forEach([&](int64_t) { Threads.note(); });
    ASSERT_TRUE(L.run());
    EXPECT_EQ(Threads.sawHelper(), threads() > 1);
  }
}

// No lost wake-up and no stale post, over many regions with uneven pauses.
TEST_P(Teams, SurviveManyShortRegions) {
  constexpr int Calls = 2000;
  int Counts[4] = {};
  Loop L(forced(), 2);
  L.forEach([&](int64_t I) { ++Counts[I]; });
  Graph G(forced());
  G.step(0);
  G.step(1);
  G.Task = [&](uint32_t Task) { ++Counts[2 + Task]; };
  Hold Keep;
  for (int Call = 0; Call < Calls; ++Call) {
    ASSERT_TRUE(L.run(LittleWork) && G.run(LittleWork));
    if (Call % 100 == 0)
      std::this_thread::sleep_for(std::chrono::microseconds(Call));
  }
  EXPECT_EQ(std::ranges::count(Counts, Calls), 4);
}

TEST_P(Teams, ServeSeveralUserThreadsOneAtATime) {
  heddle_site Shared{InitialThreshold, {}};
  auto User = [&] {
    std::vector<int> Values(100);
    Loop L(forced(), 100);
    L.SharedSite = &Shared;
    L.forEach([&](int64_t I) { ++Values[I]; });
    for (int Call = 0; Call < 30; ++Call)
      L.enter(MuchWork);
    EXPECT_EQ(Values, std::vector<int>(100, 30));
  };
  std::jthread A(User), B(User), C(User);
}

TEST_P(Teams, DeclineARegionThatNeedsMoreStackThanWorkersHave) {
  Loop L(HEDDLE_REGION_FORCED | emission(), 50);
  L.forEach([](int64_t) {});
  L.StackBytes = uint64_t{1} << 44;
  EXPECT_FALSE(L.run());
  L.StackBytes = HEDDLE_UNBOUNDED_STACK;
  EXPECT_EQ(L.run(), threads() > 1);
}

} // namespace
} // namespace heddle::test
