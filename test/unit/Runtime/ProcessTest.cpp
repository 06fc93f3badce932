// What depends on the state of a whole process. Each case runs in a fresh one,
// and is judged by what that prints.
#include "Regions.h"

#include <gtest/gtest.h>
#include <omp.h>

#include <dlfcn.h>
#include <filesystem>
#include <map>
#include <sched.h>
#include <sys/resource.h>
#include <sys/wait.h>

// GCC's omp.h lacks it. NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int kmp_get_blocktime();

namespace heddle::test {
namespace {

using namespace std::chrono_literals;

/// Whether a forced loop ran, with the help of a second thread.
bool runsInParallel(uint64_t StackBytes = 4096) {
  Witness Threads;
  Loop L(HEDDLE_REGION_FORCED, 20);
  L.StackBytes = StackBytes;
  L.forEach([&](int64_t) { Threads.note(); });
  return L.run() && Threads.sawHelper();
}

const bool RanInConstructor = getenv("TEST_CONSTRUCTOR") && runsInParallel();

int64_t threadCount() {
  return std::distance(std::filesystem::directory_iterator("/proc/self/task"),
                       {});
}

void require(bool Condition) {
  if (!Condition)
    abort();
}

class Process : public testing::Test {
protected:
  Process() {
    GTEST_FLAG_SET(death_test_style, "threadsafe");
    getrlimit(RLIMIT_STACK, &Stack);
  }
  ~Process() override { setrlimit(RLIMIT_STACK, &Stack); }

  void expectPrints(const std::string &Pattern,
                    const std::function<void()> &Program) {
    for (const auto &[Name, Value] : Environment)
      Value ? setenv(Name, Value, 1) : unsetenv(Name);
    EXPECT_EXIT((Program(), exit(0)), testing::ExitedWithCode(0), Pattern);
    for (const auto &[Name, Value] : Environment)
      unsetenv(Name);
  }

  struct ByName {
    bool operator()(std::string_view A, std::string_view B) const {
      return A < B;
    }
  };
  std::map<const char *, const char *, ByName> Environment{
      {"HEDDLE_STATS", "1"},
      {"HEDDLE_FORCE", nullptr},
      {"OMP_NUM_THREADS", "2"}};
  rlimit Stack{};
};

TEST_F(Process, PrintsCountsForEachRegion) {
  Environment["HEDDLE_FORCE"] = "1";
  expectPrints("^heddle: a.c:1 f kind=loop parallel=3 serial=0 guard_failed=1\n"
               "heddle: a.c:2 g kind=graph parallel=1 serial=1 guard_failed=0\n"
               "heddle: teams=2\n$",
               [] {
                 Loop L(0, 10);
                 L.Name = "a.c:1 f";
                 L.forEach([](int64_t) {});
                 {
                   Hold Keep;
                   require(L.run(1) && L.run(1) && L.run(1));
                 }
                 L.Guard = L.constant(-1);
                 require(!L.run(1));
                 Graph G(0);
                 G.Name = "a.c:2 g";
                 G.Task = [](uint32_t) {};
                 G.step(G.step(0));
                 require(G.run(1));
                 omp_set_num_threads(1);
                 require(!G.run(1));
               });
}

TEST_F(Process, StartsNoThreadForLittleWork) {
  expectPrints("parallel=0 .*teams=0", [] {
    Loop L(0, 4);
    L.forEach([](int64_t) {});
    for (int Call = 0; Call < 5; ++Call)
      L.enter(InitialThreshold);
    require(threadCount() == 1);
  });
}

TEST_F(Process, SharesALongFirstCallThatLookedShort) {
  expectPrints("loop parallel=1 serial=0", [] {
    std::vector<int> Visits(100);
    Loop L(0, 100);
    L.forEach([&](int64_t I) {
      ++Visits[I];
      std::this_thread::sleep_for(200us);
    });
    require(L.run(InitialThreshold) && Visits == std::vector<int>(100, 1));
  });
}

TEST_F(Process, OverlapsTheFirstCallOfAGuess) {
  std::atomic<int> Started = 0;
  auto Meet = [&](auto) {
    ++Started;
    require(eventually([&] { return Started == 2; }));
  };
  expectPrints("loop parallel=1 ", [&] {
    Loop L(HEDDLE_REGION_GUESSED_WORK, 2);
    L.forEach(Meet);
    require(L.run(100));
  });
  expectPrints("graph parallel=1 ", [&] {
    Graph G(HEDDLE_REGION_GUESSED_WORK);
    G.step(0);
    G.step(1);
    G.Task = Meet;
    require(G.run(100));
  });
}

TEST_F(Process, StopsATinyRegionFromCallingButSamplesIt) {
  for (const char *Threads : {"1", "2"}) {
    Environment["OMP_NUM_THREADS"] = Threads;
    expectPrints("teams=", [] {
      Loop L(HEDDLE_REGION_GUESSED_WORK, 4);
      L.Body = [](const Block &) {};
      int Calls = 0;
      for (int Call = 0; Call < 1000000; ++Call)
        Calls += L.enter(InitialThreshold);
      require(Calls > 500 && Calls < 200000);
    });
  }
}

TEST_F(Process, RespectsAffinityUnlessToldOtherwise) {
  auto OnOneProcessor = [] {
    cpu_set_t Mask;
    CPU_ZERO(&Mask);
    CPU_SET(sched_getcpu(), &Mask);
    require(sched_setaffinity(0, sizeof(Mask), &Mask) == 0);
    runsInParallel();
  };
  expectPrints("parallel=1 ", OnOneProcessor);
  Environment["OMP_NUM_THREADS"] = nullptr;
  expectPrints("parallel=0 .*teams=0", OnOneProcessor);
}

TEST_F(Process, LeavesTheUsersOpenMPAlone) {
  expectPrints("teams=2", [] {
    int SpinTime = kmp_get_blocktime();
    require(runsInParallel());
    std::atomic<int> Members = 0;
#pragma omp parallel
    {
      require(!runsInParallel() && kmp_get_blocktime() == SpinTime);
      ++Members;
    }
    require(Members == 2 && runsInParallel());
  });
}

TEST_F(Process, WorksOnBothSidesOfAFork) {
  expectPrints("teams=1\n.*teams=2\n", [] {
    require(runsInParallel());
    pid_t Child = fork();
    if (Child == 0)
      exit(runsInParallel() ? 0 : 1);
    int Status = -1;
    waitpid(Child, &Status, 0);
    require(Status == 0 && runsInParallel());
  });
}

TEST_F(Process, WorksBeforeAndAfterMain) {
  Environment["TEST_CONSTRUCTOR"] = "1";
  expectPrints("teams=2", [] {
    require(RanInConstructor);
    atexit([] { require(runsInParallel()); });
  });
}

TEST_F(Process, ExitsWhileATeamIsHeld) {
  expectPrints("teams=1", [] {
    ++heddle_this_thread.holds;
    require(runsInParallel());
  });
}

double sumFromModule() {
  void *Module = dlopen(SUM_MODULE, RTLD_NOW);
  require(Module != nullptr);
  double Sum = reinterpret_cast<double (*)()>(dlsym(Module, "harmonicSum"))();
  dlclose(Module);
  require(!dlopen(SUM_MODULE, RTLD_NOW | RTLD_NOLOAD));
  return Sum;
}

TEST_F(Process, OutlivesTheLibraryOfARegion) {
  expectPrints("harmonicSum kind=loop parallel=1 .*harmonicSum.*teams=2", [] {
    double First = sumFromModule();
    require(sumFromModule() == First);
  });
}

TEST_F(Process, GetsTheSameBitsFromAStaticLink) {
  char Sum[32];
  snprintf(Sum, sizeof(Sum), "%a", sumFromModule());
  std::string Mantissa(Sum, strchr(Sum, 'p'));
  expectPrints(Mantissa + "p.*parallel=0 serial=1 ",
               [] { execl(STATIC_PROGRAM, STATIC_PROGRAM, nullptr); });
}

TEST_F(Process, DeclinesWhatASmallWorkerStackCannotHold) {
  Environment["OMP_STACKSIZE"] = "256K";
  expectPrints("teams=1", [] {
    require(!runsInParallel(HEDDLE_UNBOUNDED_STACK));
    require(!runsInParallel(1 << 20));
    require(runsInParallel(100 << 10));
  });
}

TEST_F(Process, GivesWorkersAsMuchStackAsTheMainThread) {
  rlimit Largest{Stack.rlim_max, Stack.rlim_max};
  if (Largest.rlim_max < (1 << 30) || setrlimit(RLIMIT_STACK, &Largest) != 0)
    GTEST_SKIP() << "the hard limit on the stack is too low";
  expectPrints("parallel=1 ", [] {
    Loop L(HEDDLE_REGION_FORCED, 2);
    L.StackBytes = HEDDLE_UNBOUNDED_STACK;
    L.forEach([](int64_t) {
      // More than the 64 MiB that libomp would give.
      volatile char Frame[100 << 20];
      for (size_t At = sizeof(Frame); At > 0; At -= 1 << 20)
        Frame[At - 1] = 1;
    });
    require(L.run());
  });
}

TEST_F(Process, RunsOnOneThreadWhenThereIsNoRoomForMore) {
  Environment["OMP_STACKSIZE"] = "4G";
  expectPrints("teams=0", [] {
    rlimit Small{1 << 30, 1 << 30};
    require(setrlimit(RLIMIT_AS, &Small) == 0 && !runsInParallel());
  });
}

} // namespace
} // namespace heddle::test
