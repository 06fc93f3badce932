#include "Regions.h"

#include <gtest/gtest.h>
#include <omp.h>

#include <algorithm>
#include <cstring>
#include <numeric>
#include <random>
#include <span>
#include <sys/mman.h>
#include <unistd.h>

namespace heddle::test {
namespace {

constexpr int64_t Undefined = INT64_MIN;

/// Reads the values of nodes back as the base of a buffer.
class Guards : public testing::Test, protected Loop {
protected:
  Guards() : Loop(HEDDLE_REGION_FORCED, 2) { omp_set_num_threads(2); }

  int64_t valueOf(uint32_t Node) {
    int64_t Value = Undefined;
    Buffers = {{Node, 0, 0, 1, HEDDLE_BUFFER_SCRATCH, 0}};
    Body = [&](const Block &B) {
      if (B.End == 2)
        Value = reinterpret_cast<intptr_t>(B.Bases[0]);
    };
    run();
    return Value;
  }

  int64_t binary(heddle_opcode Opcode, int64_t A, int64_t B, int64_t Imm = 0) {
    return valueOf(apply(Opcode, constant(A), constant(B), 0, Imm));
  }
  int64_t wrap(int64_t A, uint8_t Bits, bool Signed) {
    return valueOf(typed(apply(HEDDLE_OP_WRAP, constant(A)), Bits, Signed));
  }
  int64_t peek(const void *Where, uint8_t Bits, bool Signed = true) {
    return valueOf(load(address(Where), Bits, Signed));
  }
  std::pair<int64_t, int64_t> scan(const void *Where, int64_t Size,
                                   int64_t Stride, uint8_t Bits, bool Signed) {
    auto Extreme = [&](heddle_opcode Opcode) {
      return valueOf(
          typed(apply(Opcode, address(Where), constant(Size), 0, Stride), Bits,
                Signed));
    };
    return {Extreme(HEDDLE_OP_SCAN_MIN), Extreme(HEDDLE_OP_SCAN_MAX)};
  }

  template <typename T> void checkScans();

  struct Span {
    int64_t Begin, End, Owner;
  };
  void addExtent(std::span<const Span> Spans, bool Writes) {
    uint32_t Index = index();
    auto Field = [&](size_t Offset) {
      auto First = reinterpret_cast<intptr_t>(Spans.data()) + Offset;
      return load(mulAdd(constant(First), Index, sizeof(Span)), 64);
    };
    Extents.push_back({constant(Spans.size()), Field(offsetof(Span, Begin)),
                       Field(offsetof(Span, End)), Field(offsetof(Span, Owner)),
                       Writes});
  }
  void clear() {
    Nodes.resize(Count + 1);
    Extents.clear();
  }
};

TEST_F(Guards, ComputeWithMathematicalIntegers) {
  EXPECT_EQ(binary(HEDDLE_OP_MULADD, 5, 7, -3), -16);
  EXPECT_EQ(binary(HEDDLE_OP_MULADD, -INT64_MAX, INT64_MAX, 2), INT64_MAX);
  EXPECT_EQ(binary(HEDDLE_OP_MULADD, INT64_MAX, 1, 1), Undefined);
  EXPECT_EQ(binary(HEDDLE_OP_MULADD, -INT64_MAX, 1, -1), Undefined);
  EXPECT_EQ(binary(HEDDLE_OP_MULADD, 1, 1, INT64_MIN), -INT64_MAX);
  EXPECT_EQ(binary(HEDDLE_OP_MUL, -6, 7), -42);
  EXPECT_EQ(binary(HEDDLE_OP_MUL, 1LL << 32, 1LL << 32), Undefined);
  EXPECT_EQ(binary(HEDDLE_OP_DIV, -7, 2), -4);
  EXPECT_EQ(binary(HEDDLE_OP_DIV, 7, 2), 3);
  EXPECT_EQ(binary(HEDDLE_OP_DIV, 7, 0), Undefined);
  EXPECT_EQ(binary(HEDDLE_OP_DIV, 7, -1), Undefined);
  EXPECT_EQ(binary(HEDDLE_OP_MIN, 7, -1), -1);
  EXPECT_EQ(binary(HEDDLE_OP_MAX, 7, -1), 7);
  EXPECT_EQ(wrap(0x1ff, 8, true), -1);
  EXPECT_EQ(wrap(-1, 33, false), (1LL << 33) - 1);
  EXPECT_EQ(wrap(-1, 64, true), -1);
  EXPECT_EQ(wrap(-1, 64, false), Undefined);
}

TEST_F(Guards, SpreadUndefinedValuesExceptThroughConditions) {
  for (heddle_opcode Opcode : {HEDDLE_OP_MULADD, HEDDLE_OP_MUL, HEDDLE_OP_DIV,
                               HEDDLE_OP_MIN, HEDDLE_OP_MAX}) {
    EXPECT_EQ(binary(Opcode, Undefined, 1), Undefined);
    EXPECT_EQ(binary(Opcode, 0, Undefined), Undefined);
  }
  EXPECT_EQ(wrap(Undefined, 8, true), Undefined);
  EXPECT_EQ(binary(HEDDLE_OP_ALL, 3, 0), 0);
  EXPECT_EQ(binary(HEDDLE_OP_ALL, 3, Undefined), -1);
  EXPECT_EQ(binary(HEDDLE_OP_ANY, Undefined, 3), 0);
  EXPECT_EQ(binary(HEDDLE_OP_ANY, Undefined, -1), -1);
  EXPECT_EQ(binary(HEDDLE_OP_SELECT, Undefined, 1), Undefined);
}

TEST_F(Guards, EvaluateOnDemand) {
  uint32_t Crash = load(constant(8), 64);
  Nodes[Crash].flags |= HEDDLE_NODE_READABLE;
  uint32_t No = constant(-1);
  EXPECT_EQ(valueOf(apply(HEDDLE_OP_SELECT, 0, No, Crash)), -1);
  EXPECT_EQ(valueOf(apply(HEDDLE_OP_SELECT, No, Crash, 0)), 0);
  EXPECT_EQ(valueOf(apply(HEDDLE_OP_ALL, No, Crash)), -1);
  EXPECT_EQ(valueOf(apply(HEDDLE_OP_ANY, 0, Crash)), 0);
}

TEST_F(Guards, EvaluateSharedNodesOnceAndRefuseEndlessChains) {
  int32_t One = 1;
  uint32_t Node = load(address(&One), 32);
  for (int Level = 0; Level < 1000; ++Level)
    Node = apply(HEDDLE_OP_MAX, Node, Node);
  EXPECT_EQ(valueOf(Node), 1);
  for (int Level = 0; Level < 500000; ++Level)
    Node = apply(HEDDLE_OP_MAX, Node, Node);
  EXPECT_EQ(valueOf(Node), Undefined);
}

TEST_F(Guards, ReadInputsFromTheContext) {
  int64_t First = 0;
  memcpy(&First, static_cast<const void *>(&Site), sizeof(First));
  auto Offset = reinterpret_cast<int64_t *>(&Site) -
                reinterpret_cast<int64_t *>(static_cast<Loop *>(this));
  EXPECT_EQ(valueOf(apply(HEDDLE_OP_INPUT, 0, 0, 0, Offset)), First);
}

/// Five pages of ones, of which the second cannot be read.
class Pages {
public:
  Pages() {
    memset(Base, 0xff, 5 * Size);
    mprotect(at(1), Size, PROT_NONE);
  }
  Pages(const Pages &) = delete;
  ~Pages() { munmap(Base, 5 * Size); }
  [[nodiscard]] char *at(int Number) const { return Base + (Number * Size); }

  int64_t Size = getpagesize();

private:
  char *Base =
      static_cast<char *>(mmap(nullptr, 5 * Size, PROT_READ | PROT_WRITE,
                               MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
};

TEST_F(Guards, LoadFromAnyAddressWithoutFaulting) {
  Pages Memory;
  EXPECT_EQ(peek(Memory.at(1) - 1, 8), -1);
  EXPECT_EQ(peek(Memory.at(1) - 3, 16, false), 0xffff);
  EXPECT_EQ(peek(Memory.at(1) - 5, 32, false), 0xffffffff);
  EXPECT_EQ(peek(Memory.at(1) - 8, 64), -1);
  EXPECT_EQ(peek(Memory.at(1) - 8, 64, false), Undefined);
  EXPECT_EQ(peek(Memory.at(1) - 7, 64), Undefined);
  EXPECT_EQ(peek(Memory.at(2) - 1, 16), Undefined);
  for (int64_t Wild : {int64_t{0}, int64_t{8}, int64_t{-8}, int64_t{1} << 46,
                       int64_t{1} << 55, INT64_MAX})
    EXPECT_EQ(valueOf(load(constant(Wild), 32)), Undefined);
}

TEST_F(Guards, ForgetWhatWasReadableInAnEarlierCall) {
  Pages Memory;
  uint32_t Node = load(address(Memory.at(3)), 8);
  EXPECT_EQ(valueOf(Node), -1);
  mprotect(Memory.at(3), Memory.Size, PROT_NONE);
  EXPECT_EQ(valueOf(Node), Undefined);
}

TEST_F(Guards, ScanOnlyWhatIsReadable) {
  Pages Memory;
  using Pair = std::pair<int64_t, int64_t>;
  Pair Unknown{Undefined, Undefined};
  EXPECT_EQ(scan(Memory.at(0), Memory.Size, 1, 8, true), Pair(-1, -1));
  EXPECT_EQ(scan(Memory.at(0), Memory.Size + 1, 1, 8, true), Unknown);
  EXPECT_EQ(scan(Memory.at(0), 3, 2 * Memory.Size, 8, true), Pair(-1, -1));
  EXPECT_EQ(scan(Memory.at(0), 1 << 20, 4, 32, true), Unknown);
  EXPECT_EQ(scan(Memory.at(0), INT64_MAX, 8, 64, true), Unknown);
  EXPECT_EQ(scan(Memory.at(0), 4, 8, 64, false), Unknown);
  EXPECT_EQ(scan(nullptr, 0, 4, 32, true), Pair(0, 0));
}

template <typename T> void Guards::checkScans() {
  std::mt19937_64 Random(sizeof(T));
  for (int64_t Size : {1, 5, 67, 1000, 70001})
    for (int64_t Stride : {sizeof(T), sizeof(T) + 3}) {
      std::vector<char> Bytes((Size * Stride) + 1);
      int64_t Min = INT64_MAX;
      int64_t Max = INT64_MIN;
      for (int64_t I = 0; I < Size; ++I) {
        // The extremes are rare, so that missing one element shows.
        auto Value = static_cast<T>(I == 0 || I + 1 == Size ? Random() : 77);
        memcpy(&Bytes[1 + (I * Stride)], &Value, sizeof(T));
        Min = std::min(Min, int64_t{Value});
        Max = std::max(Max, int64_t{Value});
      }
      EXPECT_EQ(
          scan(&Bytes[1], Size, Stride, 8 * sizeof(T), std::is_signed_v<T>),
          std::pair(Min, Max));
    }
}

TEST_F(Guards, ScanMemoryKnownToBeReadable) {
  for (size_t Size : {10, 100000}) {
    std::vector<int32_t> Values(Size, 4);
    Values.back() = 9;
    uint32_t Node =
        apply(HEDDLE_OP_SCAN_MAX, address(Values.data()), constant(Size), 0, 4);
    Nodes[Node].flags |= HEDDLE_NODE_READABLE;
    EXPECT_EQ(valueOf(typed(Node, 32, true)), 9);
  }
}

TEST_F(Guards, ScanEveryTypeAndStride) {
  checkScans<int8_t>();
  checkScans<uint8_t>();
  checkScans<int16_t>();
  checkScans<uint16_t>();
  checkScans<int32_t>();
  checkScans<uint32_t>();
  checkScans<int64_t>();
}

// The shapes are drawn so that each of the methods gets its share: sorted or not,
// dense or sparse, with one owner for each interval or a few for all.
TEST_F(Guards, FindIntervalsApartExactlyWhenAllPairsAre) {
  std::mt19937 Random(1);
  int Verdicts[2] = {};
  for (int Case = 0; Case < 1500; ++Case) {
    clear();
    int64_t Pitch = int64_t{1} << (Random() % 3 * 12);
    bool Sorted = Random() % 3 == 0;
    bool Distinct = Random() % 2 == 0;
    std::vector<int64_t> Places(Case % 25 == 0 ? 600 : 2 + (Random() % 12));
    std::iota(Places.begin(), Places.end(), -3);
    if (!Sorted)
      std::ranges::shuffle(Places, Random);

    std::vector<std::vector<Span>> Lists(1 + (Random() % 3));
    std::vector<std::pair<Span, bool>> All;
    for (std::vector<Span> &List : Lists) {
      bool Writes = &List == Lists.data() || Random() % 2 == 0;
      int64_t Array = (Random() % 2) << 40;
      for (int64_t Place : Places) {
        int64_t Begin = Array + (Place * 4 * Pitch);
        int64_t Length =
            Random() % Places.size() == 0 ? 4 * Pitch + 1 : Random() % 6 - 1;
        auto Index = static_cast<int64_t>(List.size());
        List.push_back({Begin, Begin + Length, Distinct ? Index : Index / 3});
        All.emplace_back(List.back(), Writes);
      }
      addExtent(List, Writes);
    }

    bool Apart = std::ranges::none_of(All, [&](const auto &A) {
      return A.second && std::ranges::any_of(All, [&](const auto &B) {
               return A.first.Owner != B.first.Owner &&
                      std::max(A.first.Begin, B.first.Begin) <
                          std::min(A.first.End, B.first.End);
             });
    });
    ++Verdicts[Apart];
    ASSERT_EQ(valueOf(apart()), Apart ? 0 : -1) << "case " << Case;
  }
  EXPECT_GT(std::min(Verdicts[0], Verdicts[1]), 300);
}

TEST_F(Guards, FindOneRepeatInALongPermutation) {
  std::vector<int32_t> Targets(100000);
  std::iota(Targets.begin(), Targets.end(), 0);
  std::ranges::shuffle(Targets, std::mt19937(2));
  uint32_t Index = index();
  uint32_t Target = load(mulAdd(address(Targets.data()), Index, 4), 32);
  uint32_t Begin = mulAdd(constant(1 << 20), Target, 8);
  Extents = {{constant(Targets.size()), Begin, mulAdd(Begin, constant(1), 8),
              Index, 1}};
  uint32_t Node = apart();
  EXPECT_EQ(valueOf(Node), 0);

  // It is not worth finding out for a loop that does almost nothing.
  Flags = HEDDLE_REGION_FIXED_SHAPE;
  Guard = Node;
  Body = [](const Block &) {};
  Buffers.clear();
  EXPECT_FALSE(run(100000));
  EXPECT_TRUE(run(100000000));
  Targets.back() = Targets.front();
  EXPECT_FALSE(run(100000000));
}

TEST_F(Guards, ComputeVaryingNodesLikeOthers) {
  std::vector<int16_t> Rows = {0, 2, 1, 4, 3, 5, 6, 8, 7};
  uint32_t Index = index();
  uint32_t Row = mulAdd(address(Rows.data()), Index, 6);
  auto Extreme = [&](heddle_opcode Opcode) {
    return typed(apply(Opcode, Row, constant(3), 0, 2), 16, true);
  };
  uint32_t Wild = load(mulAdd(0, Index, 8), 8);
  uint32_t Yes = apply(HEDDLE_OP_ALL, Index, apply(HEDDLE_OP_ANY, Wild, Index));
  uint32_t Twice = apply(HEDDLE_OP_MUL, Index, constant(2));
  uint32_t Same = typed(
      apply(HEDDLE_OP_WRAP, apply(HEDDLE_OP_DIV, Twice, constant(2))), 8, true);
  uint32_t Owner = apply(HEDDLE_OP_MIN, apply(HEDDLE_OP_MAX, Same, 0), Twice);
  Extents = {{constant(3), Extreme(HEDDLE_OP_SCAN_MIN),
              mulAdd(Extreme(HEDDLE_OP_SCAN_MAX), constant(1), 1),
              apply(HEDDLE_OP_SELECT, Yes, Owner, Wild), 1}};
  uint32_t Node = apart();
  EXPECT_EQ(valueOf(Node), 0);
  Rows[4] = 6;
  EXPECT_EQ(valueOf(Node), -1);
  Rows[4] = 3;
  Extents[0].owner = Wild;
  EXPECT_EQ(valueOf(Node), -1);
}

} // namespace
} // namespace heddle::test
