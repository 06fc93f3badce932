// Random subscripts, checked at every point of their loops.
#include "heddle/MLIR/Graph.h"
#include "gtest/gtest.h"
#include <random>

namespace heddle::tensors {
namespace {

class TensorIndex : public testing::Test {
protected:
  static constexpr int Rounds = 3000;

  int64_t between(int64_t Low, int64_t High) {
    return Low + int64_t(Random() % uint64_t(High - Low + 1));
  }
  Index number(int64_t Value) {
    return mlir::getAffineConstantExpr(Value, &Context);
  }
  Index size() {
    Index Own = number(between(1, 6));
    return between(0, 4) ? Own : mlir::getAffineSymbolExpr(0, &Context) * Own;
  }
  /// Never negative, as subscripts are not.
  Index subscript(int Depth) {
    auto Loop = unsigned(between(0, 2));
    Index Counter = mlir::getAffineDimExpr(Loop, &Context);
    switch (Depth ? between(2, 7) : between(0, 3)) {
    case 0:
      return Loops[Loop] - 1 - Counter;
    case 1:
      return Counter + between(0, 9);
    case 2:
      return Counter * size();
    case 3:
      return Counter * between(1, 12);
    case 4:
      return subscript(Depth - 1).floorDiv(size());
    case 5:
      return subscript(Depth - 1) % size();
    default:
      Index First = subscript(Depth - 1);
      First = First * between(1, 6);
      return First + subscript(Depth - 1);
    }
  }
  void newLoops() { Loops = {size(), size(), size()}; }
  template <typename F> void atEachPoint(F Check) {
    for (int64_t Batch : {1, 3})
      for (int64_t I = 0; I < valueAt(Loops[0], Batch); ++I)
        for (int64_t J = 0; J < valueAt(Loops[1], Batch); ++J)
          for (int64_t K = 0; K < valueAt(Loops[2], Batch) && !HasFailure();
               ++K)
            Check([&](Index E) { return valueAt(E, Batch, {I, J, K}); });
  }
  static std::string text(Index E) {
    std::string Text;
    llvm::raw_string_ostream(Text) << E;
    return Text;
  }

  mlir::MLIRContext Context{mlir::MLIRContext::Threading::DISABLED};
  std::mt19937_64 Random{1};
  Indices Loops;
};

TEST_F(TensorIndex, SimplifyingKeepsEveryValue) {
  int Changed = 0;
  for (int Round = 0; Round < Rounds; ++Round) {
    newLoops();
    Index E = subscript(4), Simple = simplify(E, Loops);
    Changed += E != Simple;
    atEachPoint([&](auto At) { ASSERT_EQ(At(Simple), At(E)) << text(E); });
  }
  EXPECT_GT(Changed, Rounds / 4);
}

TEST_F(TensorIndex, BoundsHold) {
  int Proved = 0;
  for (int Round = 0; Round < Rounds; ++Round) {
    newLoops();
    Index E = subscript(3);
    E = simplify(E - subscript(1), Loops);
    Index Least = boundOf(E, End::Least, Loops);
    Index Most = boundOf(E, End::Most, Loops);
    bool IsProved = isNonNegative(E, Loops);
    Proved += IsProved;
    atEachPoint([&](auto At) {
      ASSERT_LE(At(Least), At(E)) << text(E);
      ASSERT_GE(At(Most), At(E)) << text(E);
      ASSERT_TRUE(!IsProved || At(E) >= 0) << text(E);
    });
  }
  EXPECT_GT(Proved, Rounds / 50);
}

TEST_F(TensorIndex, AReshapeAndItsReverseLeaveNoDivision) {
  for (int Round = 0; Round < Rounds; ++Round) {
    Loops = {size(), number(between(2, 9)), number(between(2, 9))};
    Indices Point = loopsFrom(0, 3, &Context);
    Indices Other{simplify(Loops[0] * Loops[2]), Loops[1]};
    Index Position = simplify(positionOf(Point, Loops, &Context), Loops);
    Indices There = digitsOf(Position, Other);
    Index Back = simplify(positionOf(There, Other, &Context), Loops);
    ASSERT_EQ(text(Back), text(Position));
  }
}

TEST_F(TensorIndex, OnlySubscriptsThatReachEachElementOnceAreInverted) {
  Loops = {number(2), number(3), number(4)};
  Indices D = loopsFrom(0, 3, &Context), Shape{number(8), number(3)};
  Indices At{D[0] + D[2] * 2, D[1]};
  std::optional<Indices> Inverse = invert(At, Loops, Shape);
  ASSERT_TRUE(Inverse);
  for (auto [Own, Loop] : llvm::zip(*Inverse, D))
    EXPECT_EQ(text(substitute(Own, At, Loops)), text(Loop));
  EXPECT_FALSE(invert({D[0] + D[2], D[1]}, Loops, {number(5), number(3)}));
  EXPECT_FALSE(invert({D[2] * 2, D[1]}, Loops, Shape));
  EXPECT_FALSE(invert({D[1], D[1]}, Loops, {number(3), number(3)}));
}

} // namespace
} // namespace heddle::tensors
