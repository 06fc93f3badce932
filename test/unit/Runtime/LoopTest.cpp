#include "Sweep.h"

#include <algorithm>
#include <cstring>
#include <numeric>
#include <sys/mman.h>

namespace heddle::test {
namespace {

class Loops : public Sweep {};
INSTANTIATE_TEST_SUITE_P(Threads, Loops, everySetting());

TEST_P(Loops, RunEachIterationOnce) {
  for (int64_t Count : {1, 2, 3, 7, 8, 63, 64, 1000, 4099, 70001})
    for (int64_t Work : {LittleWork, MuchWork}) {
      if (Count == 1 && threads() > 1)
        continue;
      std::vector<int> Visits(Count);
      Witness Helpers;
      Loop L(forced(), Count);
      L.Body = [&](const Block &B) {
        Helpers.note();
        EXPECT_LT(B.Begin, B.End);
        for (int64_t I = B.Begin; I < B.End; ++I)
          ++Visits[I];
      };
      ASSERT_TRUE(L.run(Work));
      EXPECT_EQ(std::ranges::count(Visits, 1), Count);
      EXPECT_EQ(Helpers.sawHelper(), threads() > 1) << Count;
    }
}

TEST_P(Loops, CutTheLargestCountWithoutOverflow) {
  std::atomic<int64_t> Total = 0;
  Loop L(forced(), INT64_MAX);
  L.Body = [&](const Block &B) {
    EXPECT_LT(B.Begin, B.End);
    Total += B.End - B.Begin;
  };
  ASSERT_TRUE(L.run(INT64_MAX));
  EXPECT_EQ(Total, INT64_MAX);
}

TEST_P(Loops, DeclineWithoutRunningAnything) {
  auto Declines = [](int64_t Count, auto Spoil) {
    Loop L(forced(), Count);
    L.Body = [](const Block &) { ADD_FAILURE(); };
    Spoil(L);
    return !L.run();
  };
  for (int64_t Count : {int64_t{0}, int64_t{-5}, INT64_MIN})
    EXPECT_TRUE(Declines(Count, [](Loop &) {}));
  EXPECT_TRUE(Declines(100, [](Loop &L) { L.Guard = L.constant(-1); }));
  EXPECT_TRUE(Declines(100, [](Loop &L) { ++L.Version; }));
}

TEST_P(Loops, AdvanceAndCombineInOrderOnTheCaller) {
  struct Slot {
    int64_t Begin, End, Seed, Sum;
  };
  constexpr int64_t Count = 5000;
  Witness Threads;
  int64_t Advanced = 0, Combined = 0, Total = 0;
  Loop L(forced(), Count);
  L.SlotBytes = sizeof(Slot);
  L.Advance = [&](const Block &B) {
    EXPECT_FALSE(Threads.isHelper());
    EXPECT_EQ(B.Begin, Advanced);
    *static_cast<Slot *>(B.Slot) = {B.Begin, B.End, 3 * Advanced, 0};
    Advanced = B.End;
  };
  L.Body = [](const Block &B) {
    auto &Mine = *static_cast<Slot *>(B.Slot);
    for (int64_t I = B.Begin; I < B.End; ++I, Mine.Seed += 3)
      Mine.Sum += Mine.Seed;
  };
  L.Combine = [&](const void *Bytes) {
    const auto &Done = *static_cast<const Slot *>(Bytes);
    EXPECT_FALSE(Threads.isHelper());
    EXPECT_EQ(Done.Begin, Combined);
    Combined = Done.End;
    Total += Done.Sum;
  };
  ASSERT_TRUE(L.run());
  EXPECT_EQ(Total, 3 * Count * (Count - 1) / 2);
}

TEST_P(Loops, StealFromAThreadThatIsStuck) {
  if (threads() == 1)
    GTEST_SKIP();
  constexpr int64_t Count = 14;
  for (int64_t Stuck : {int64_t{0}, Count / 2}) {
    std::atomic<int64_t> Finished = 0;
    Loop L(forced(), Count);
    L.forEach([&](int64_t I) {
      if (I == Stuck) {
        EXPECT_TRUE(eventually([&] { return Finished == Count - 1; }));
      }
      ++Finished;
    });
    ASSERT_TRUE(L.run());
  }
}

TEST_P(Loops, GiveScratchToEachThreadAndTheOriginalToTheLast) {
  constexpr int64_t Count = 300;
  alignas(256) int64_t Shared[40] = {};
  Loop L(forced(), Count);
  // The range starts before the base, at elements 4 to 35.
  L.Buffers = {{L.address(Shared + 8), L.constant(-32), L.constant(224), 256,
                HEDDLE_BUFFER_SCRATCH, 0}};
  L.Body = [&](const Block &B) {
    auto *Base = static_cast<int64_t *>(B.Bases[0]);
    EXPECT_EQ(reinterpret_cast<uintptr_t>(Base) % 256, 64U);
    for (int64_t I = B.Begin; I < B.End; ++I) {
      std::fill(Base - 4, Base + 28, I);
      EXPECT_EQ(std::accumulate(Base - 4, Base + 28, int64_t{0}), 32 * I);
    }
  };
  ASSERT_TRUE(L.run());
  for (int I = 0; I < 40; ++I)
    EXPECT_EQ(Shared[I], I >= 4 && I < 36 ? Count - 1 : 0);
}

template <typename T> T accumulate(int Kind, T A, T B) {
  auto SignedA = static_cast<std::make_signed_t<T>>(A);
  auto SignedB = static_cast<std::make_signed_t<T>>(B);
  const T Results[] = {0,
                       T(A + B),
                       T(A & B),
                       T(A | B),
                       T(A ^ B),
                       T(std::min(SignedA, SignedB)),
                       T(std::max(SignedA, SignedB)),
                       std::min(A, B),
                       std::max(A, B)};
  return Results[Kind];
}

template <typename T> void checkAccumulator(uint32_t Flags, uint16_t Kind) {
  constexpr int64_t Count = 200, Bins = 97;
  auto Update = [Kind](T *Table, int64_t I) {
    uint64_t Hash = (I + 1) * 0x9e3779b97f4a7c15;
    T &Bin = Table[(Hash >> 40) % Bins];
    Bin = accumulate<T>(Kind, Bin, static_cast<T>(Hash ^ (Hash >> 29)));
  };
  std::vector<T> Actual(Bins, 0x55), Expected = Actual;
  for (int64_t I = 0; I < Count; ++I)
    Update(Expected.data(), I);
  Loop L(Flags, Count);
  L.Buffers = {{L.address(Actual.data()), 0, L.constant(Bins * sizeof(T)),
                sizeof(T), Kind, sizeof(T)}};
  L.Body = [&](const Block &B) {
    for (int64_t I = B.Begin; I < B.End; ++I)
      Update(static_cast<T *>(B.Bases[0]), I);
  };
  ASSERT_TRUE(L.run());
  EXPECT_EQ(Actual, Expected) << "kind " << Kind << ", bytes " << sizeof(T);
}

TEST_P(Loops, FoldEveryKindOfAccumulator) {
  for (uint16_t Kind = HEDDLE_BUFFER_ADD; Kind <= HEDDLE_BUFFER_UMAX; ++Kind) {
    checkAccumulator<uint8_t>(forced(), Kind);
    checkAccumulator<uint16_t>(forced(), Kind);
    checkAccumulator<uint32_t>(forced(), Kind);
    checkAccumulator<uint64_t>(forced(), Kind);
  }
}

TEST_P(Loops, LeaveUnchangedAccumulatorsUntouched) {
  constexpr size_t Half = 1 << 16;
  auto *Table = static_cast<char *>(
      mmap(nullptr, 2 * Half, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  ASSERT_EQ(mprotect(Table, Half, PROT_READ | PROT_WRITE), 0);
  Loop L(forced(), 100);
  L.Buffers = {
      {L.address(Table), 0, L.constant(2 * Half), 1, HEDDLE_BUFFER_ADD, 1}};
  L.Body = [](const Block &B) {
    *static_cast<char *>(B.Bases[0]) += static_cast<char>(B.End - B.Begin);
  };
  ASSERT_TRUE(L.run());
  EXPECT_EQ(*Table, 100);
  munmap(Table, 2 * Half);
}

TEST_P(Loops, DeclineHugeBuffersUnlessTheShapeIsFixed) {
  char Byte = 0;
  int64_t Iterations = 0;
  for (uint32_t Shape : {0U, uint32_t{HEDDLE_REGION_FIXED_SHAPE}}) {
    Loop L(HEDDLE_REGION_FORCED | emission() | Shape, 100);
    L.Buffers = {{L.address(&Byte), 0, L.constant(int64_t{1} << 50), 1,
                  HEDDLE_BUFFER_SCRATCH, 0}};
    L.Body = [&](const Block &B) {
      EXPECT_EQ(B.Bases[0], &Byte);
      Iterations += B.End - B.Begin;
    };
    EXPECT_EQ(L.run(), Shape != 0);
  }
  EXPECT_EQ(Iterations, 100);
}

std::vector<int64_t> cutsOf(Loop &L, int64_t Work) {
  std::vector<int64_t> Ends;
  L.SlotBytes = sizeof(int64_t);
  L.Body = [](const Block &B) { *static_cast<int64_t *>(B.Slot) = B.End; };
  L.Combine = [&](const void *Slot) {
    Ends.push_back(*static_cast<const int64_t *>(Slot));
  };
  L.run(Work);
  return Ends;
}

TEST_P(Loops, CutAFixedShapeAlikeWhateverTheThreadsAndHistory) {
  for (int64_t Work : {LittleWork, int64_t{300000}, MuchWork}) {
    Loop L(HEDDLE_REGION_FIXED_SHAPE | emission(), 100003);
    omp_set_num_threads(1);
    std::vector<int64_t> Expected = cutsOf(L, Work);
    ASSERT_GT(Expected.size(), 1U);
    omp_set_num_threads(threads());
    for (int Call = 0; Call < 100; ++Call)
      ASSERT_EQ(cutsOf(L, Work), Expected);
    EXPECT_EQ(L.Site.threshold, InitialThreshold);
    EXPECT_TRUE(cutsOf(L, InitialThreshold - 1).empty());
  }
}

TEST_P(Loops, LeaveAFewIterationsToTheLoopsInside) {
  if (threads() != 7)
    GTEST_SKIP();
  for (int64_t Count : {2, 8, 7, 100}) {
    Loop L(HEDDLE_REGION_HAS_INNER | emission(), Count);
    L.forEach([](int64_t) {});
    EXPECT_EQ(L.run(), Count == 7 || Count == 100);
  }
}

} // namespace
} // namespace heddle::test
