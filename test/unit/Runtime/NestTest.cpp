#include "Sweep.h"

#include <algorithm>
#include <array>

namespace heddle::test {
namespace {

using Point = std::array<int64_t, 2>;

/// Each part has two axes, and is a phase of its own.
class Nest : public Region {
public:
  using Region::Region;

  /// Over [0, Rows) x [0, Columns).
  void part(heddle_axis Shape, int64_t Rows, int64_t Columns,
            bool IsWavefront) {
    Phases.push_back({static_cast<uint32_t>(Parts.size()), 1,
                      static_cast<uint32_t>(Waits.size()), 0, 2,
                      IsWavefront ? 1U : 2U, IsWavefront});
    Parts.push_back(
        {{Shape, Shape}, 2, static_cast<uint32_t>(Limits.size()), 0});
    Code.push_back({nullptr, Code.empty() ? general<0> : general<1>});
    limit(1, 0, 0);
    limit(-1, 0, Rows - 1);
    limit(0, 1, 0);
    limit(0, -1, Columns - 1);
  }
  /// These two are for the last part.
  void limit(int32_t Row, int32_t Column, int64_t Constant) {
    Limits.push_back(
        {{Row, Column}, constant(Constant), Parts.back().limit_count++ == 0});
  }
  void wait(const heddle_phase_wait &Wait) {
    Waits.push_back(Wait);
    ++Phases.back().wait_count;
  }

  void forEach(std::function<void(unsigned, Point)> Each) {
    General = [Each = std::move(Each)](unsigned Part, const heddle_box &Box) {
      for (int64_t I = Box.first[0]; I <= Box.last[0]; ++I)
        for (int64_t J = Box.first[1]; J <= Box.last[1]; ++J)
          Each(Part, {I, J});
    };
  }

  bool run() {
    if (Quick)
      Code[0].quick = quick;
    heddle_nest Table{describe(),
                      Phases.data(),
                      Parts.data(),
                      Code.data(),
                      Limits.data(),
                      Waits.data(),
                      Arrays.data(),
                      nullptr,
                      static_cast<uint32_t>(Phases.size()),
                      static_cast<uint32_t>(Limits.size()),
                      static_cast<uint32_t>(Arrays.size()),
                      0,
                      Suits,
                      DataBytes,
                      0,
                      CacheBytes,
                      0};
    return heddle_run_nest(&Table, this, MuchWork) != 0;
  }

  std::function<void(unsigned, const heddle_box &)> General;
  std::function<uint32_t(const heddle_box &, void *const *)> Quick;
  std::vector<heddle_array> Arrays;
  uint32_t Suits = 0, DataBytes = 0, CacheBytes = 0;

private:
  template <unsigned Part>
  static uint32_t general(void *Self, const int64_t * /*Parameters*/,
                          void *const * /*Arrays*/, const heddle_box *Box) {
    static_cast<Nest *>(Self)->General(Part, *Box);
    return 0;
  }
  static uint32_t quick(void *Self, const int64_t * /*Parameters*/,
                        void *const *Arrays, const heddle_box *Box) {
    return static_cast<Nest *>(Self)->Quick(*Box, Arrays);
  }

  std::vector<heddle_phase> Phases;
  std::vector<heddle_part> Parts;
  std::vector<heddle_part_code> Code;
  std::vector<heddle_limit> Limits;
  std::vector<heddle_phase_wait> Waits;
};

constexpr int64_t Side = 61;

/// Plain memory, so ThreadSanitizer checks every wait.
struct Counts {
  int &operator[](Point At) { return All[At[0]][At[1]]; }
  [[nodiscard]] bool areAll(int Count) const {
    return std::ranges::all_of(All, [&](const auto &Row) {
      return std::ranges::count(Row, Count) == Side;
    });
  }
  std::array<std::array<int, Side>, Side> All{};
};

constexpr heddle_axis Shapes[] = {{1, 1, 1}, {5, 2, 1}, {12, 8, 4}, {99, 3, 3}};

class Nests : public Sweep {};
INSTANTIATE_TEST_SUITE_P(Threads, Nests, everySetting());

TEST_P(Nests, CutBoxesToTheirSizeAndGrain) {
  for (heddle_axis Shape : Shapes) {
    Nest N(forced());
    N.part(Shape, Side, Side, /*IsWavefront=*/false);
    Counts Runs;
    N.forEach([&](unsigned, Point At) { ++Runs[At]; });
    N.General = [&, Rest = N.General](unsigned Part, const heddle_box &Box) {
      for (unsigned Axis : {0, 1}) {
        EXPECT_LT(Box.last[Axis] - Box.first[Axis], Shape.size);
        EXPECT_EQ(Box.first[Axis] % Shape.grain, 0);
      }
      Rest(Part, Box);
    };
    ASSERT_TRUE(N.run());
    EXPECT_TRUE(Runs.areAll(1));
  }
}

// A slanted band, so that a task has no points where the next one needs it.
TEST_P(Nests, KeepAWavefrontBehindAllEarlierTasks) {
  for (heddle_axis Shape : Shapes)
    for (int32_t Slant : {1, -1}) {
      Nest N(forced());
      N.part(Shape, Side, Side, /*IsWavefront=*/true);
      int64_t Offset = Slant > 0 ? 9 - Side : 9;
      N.limit(Slant, 1, Offset);
      N.limit(-Slant, -1, 18 - Offset);
      auto IsPoint = [&](int64_t I, int64_t J) {
        int64_t Across = (Slant * I) + J + Offset;
        return Across >= 0 && Across <= 18;
      };
      Counts Runs;
      N.forEach([&](unsigned, Point At) {
        if (!IsPoint(At[0], At[1]))
          return;
        ++Runs[At];
        for (int64_t I = 0; I <= At[0]; I += 3)
          for (int64_t J = 0; J <= At[1]; J += 2)
            ASSERT_EQ((Runs[{I, J}]), IsPoint(I, J));
      });
      ASSERT_TRUE(N.run());
      for (int64_t Cell = 0; Cell < Side * Side; ++Cell)
        ASSERT_EQ((Runs[{Cell / Side, Cell % Side}]),
                  IsPoint(Cell / Side, Cell % Side));
    }
}

/// The second phase reads the first one's transpose, up to two rows back.
void addTransposition(Nest &N, heddle_axis Shape) {
  N.part(Shape, Side, Side, /*IsWavefront=*/false);
  N.part({7, 7, 1}, Side, Side, /*IsWavefront=*/false);
  N.wait({0, {1, 0}, {0, 0}, {2, 0}});
}

TEST_P(Nests, WaitForNeighboursInAnEarlierPhase) {
  for (heddle_axis Shape : Shapes) {
    Nest N(forced());
    addTransposition(N, Shape);
    Counts First, Second;
    N.forEach([&](unsigned Part, Point At) {
      ++(Part == 0 ? First : Second)[At];
      for (int64_t Back = 0; Part == 1 && Back <= std::min(At[1], 2L); ++Back)
        ASSERT_EQ((First[{At[1] - Back, At[0]}]), 1);
    });
    ASSERT_TRUE(N.run());
    EXPECT_TRUE(First.areAll(1) && Second.areAll(1));
  }
}

TEST_P(Nests, HaveNoBarrierBetweenPhases) {
  if (threads() == 1)
    GTEST_SKIP();
  Nest N(forced());
  addTransposition(N, {7, 7, 1});
  std::atomic<bool> Begun = false;
  N.forEach([&](unsigned Part, Point At) {
    if (Part == 1)
      Begun = true;
    else if (At == Point{Side - 1, Side - 1})
      EXPECT_TRUE(eventually([&] { return Begun.load(); }));
  });
  ASSERT_TRUE(N.run());
}

TEST_P(Nests, HalveTheBoxesThatAShortcutRefuses) {
  Nest N(forced());
  N.part({32, 32, 4}, Side, Side, /*IsWavefront=*/false);
  Counts Runs;
  N.forEach([&](unsigned, Point At) { ++Runs[At]; });
  auto Count = N.General;
  N.Quick = [&](const heddle_box &Box, void *const *) {
    if (Box.first[0] <= Box.last[1] && Box.first[1] <= Box.last[0])
      return 3;
    Count(0, Box);
    return 0;
  };
  N.General = [&](unsigned Part, const heddle_box &Box) {
    EXPECT_EQ(Box.first[0], Box.first[1]);
    EXPECT_LT(Box.last[0] - Box.first[0], 4);
    Count(Part, Box);
  };
  ASSERT_TRUE(N.run());
  EXPECT_TRUE(Runs.areAll(1));
}

TEST_P(Nests, GiveEachThreadItsPrivateArrays) {
  Nest N(forced());
  N.part({1, 1, 1}, Side, Side, /*IsWavefront=*/false);
  N.Arrays = {{N.constant(5), 1}, {N.constant(Side * Side), 0}};
  std::atomic<void *> Shared = nullptr;
  N.Quick = [&](const heddle_box &Box, void *const *Arrays) {
    EXPECT_EQ(reinterpret_cast<uintptr_t>(Arrays[0]) % 64, 0U);
    void *Before = Shared.exchange(Arrays[1], std::memory_order_relaxed);
    EXPECT_TRUE(!Before || Before == Arrays[1]);
    auto *Own = static_cast<volatile char *>(Arrays[0]);
    Own[4] = static_cast<char>(Box.first[1]);
    static_cast<char *>(Arrays[1])[(Box.first[0] * Side) + Box.first[1]] = 99;
    EXPECT_EQ(Own[4], Box.first[1]);
    return 0;
  };
  ASSERT_TRUE(N.run());
}

TEST_P(Nests, RunNothingOfAnEmptyPhase) {
  Nest N(forced());
  N.part({4, 4, 1}, 0, Side, /*IsWavefront=*/true);
  N.part({4, 4, 1}, Side, Side, /*IsWavefront=*/false);
  N.wait({0, {-1, -1}, {}, {}});
  Counts Runs;
  N.forEach([&](unsigned Part, Point At) { Runs[At] += Part == 1 ? 1 : 9; });
  ASSERT_TRUE(N.run());
  EXPECT_TRUE(Runs.areAll(1));
}

TEST_P(Nests, LeaveToTheOriginalWhatIsUnsafeOrWouldLose) {
  auto RunsWith = [](const std::function<void(Nest &)> &Change) {
    Nest N(emission());
    N.part({8, 8, 1}, Side, Side, /*IsWavefront=*/false);
    N.DataBytes = N.constant(1 << 20);
    N.Flags |= HEDDLE_REGION_FIXED_SHAPE;
    Counts Runs;
    N.forEach([&](unsigned, Point At) { ++Runs[At]; });
    Change(N);
    bool Ran = N.run();
    EXPECT_TRUE(Runs.areAll(Ran));
    return Ran;
  };
  EXPECT_TRUE(RunsWith([](Nest &N) { N.CacheBytes = 1 << 19; }));
  EXPECT_FALSE(RunsWith([](Nest &N) { N.CacheBytes = 1 << 21; }));
  EXPECT_FALSE(RunsWith([](Nest &N) { N.Guard = N.constant(-1); }));
  EXPECT_FALSE(RunsWith([](Nest &N) { N.Suits = N.constant(-1); }));
  EXPECT_FALSE(
      RunsWith([](Nest &N) { N.Arrays = {{N.constant(1 << 30), 0}}; }));
}

} // namespace
} // namespace heddle::test
