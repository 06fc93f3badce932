// Checks the symbolic arithmetic against plain integers, on random expressions.
#include "heddle/LLVM/Symbolic/Bounds.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/LLVMContext.h"
#include "gtest/gtest.h"
#include <random>

using namespace heddle;

namespace {
/// The counters I in [0, N) and J in [0, N - I), over the inputs N and M.
struct Point {
  int64_t N, M, I, J;
};
using Reference = std::function<int64_t(Point)>;

int64_t divideDown(int64_t X, int64_t Y) {
  return llvm::divideFloorSigned(X, Y);
}
int64_t lowBits(int64_t X, unsigned Bits, bool Signed) {
  return Signed ? llvm::SignExtend64(X, Bits) : X & ((int64_t(1) << Bits) - 1);
}

class Symbolic : public testing::Test {
protected:
  Symbolic() { I->Upper = N - 1, J->Upper = N - Context.of(I) - 1; }

  Expr input(int Name) {
    return Context.value(
        llvm::ConstantInt::get(llvm::Type::getInt32Ty(IR), Name),
        Interval::ofType(32, true));
  }

  int64_t evaluate(const Atom &A, Point At) {
    auto Of = [&](unsigned K) { return evaluate(A.Operands[K], At); };
    auto Holds = [&](Expr E) { return evaluate(E, At) >= 0; };
    switch (A.Is) {
    case Atom::Value:
      return &A == N.asAtom() ? At.N : At.M;
    case Atom::Variable:
      return &A == I ? At.I : At.J;
    case Atom::Wrap:
      return lowBits(Of(0), A.Bits, A.Signed);
    case Atom::Div:
      return divideDown(Of(0), Of(1));
    case Atom::Mod:
      return Of(0) - divideDown(Of(0), Of(1)) * Of(1);
    case Atom::Min:
      return std::min(Of(0), Of(1));
    case Atom::Max:
      return std::max(Of(0), Of(1));
    case Atom::Select:
      return Of(0) >= 0 ? Of(1) : Of(2);
    case Atom::All:
      return std::ranges::all_of(A.Operands, Holds) ? 0 : -1;
    default:
      ADD_FAILURE() << "unexpected atom " << int(A.Is);
      return 0;
    }
  }

  int64_t evaluate(Expr E, Point At) {
    int64_t Sum = 0;
    for (const Term &T : E.terms()) {
      int64_t Product = T.Coefficient;
      for (const Atom *A : T.Factors)
        Product *= evaluate(*A, At);
      Sum += Product;
    }
    return Sum;
  }

  std::pair<Expr, Reference> leaf() {
    int64_t C = int64_t(Random() % 9) - 4;
    const std::pair<Expr, Reference> Leaves[] = {
        {N, &Point::N},
        {M, &Point::M},
        {Context.of(I), &Point::I},
        {Context.of(J), &Point::J},
        {Context.constant(C), [C](Point) { return C; }}};
    return Leaves[Random() % std::size(Leaves)];
  }

  std::pair<Expr, Reference> random(unsigned Depth) {
    if (Depth == 0)
      return leaf();
    auto [X, F] = random(Depth - 1);
    auto [Y, G] = random(Random() % Depth);
    auto [Z, H] = leaf();
    int64_t C = 2 + int64_t(Random() % 4);
    unsigned Bits = Random() % 2 ? 3 : 32;
    bool Signed = Random() % 2;
    switch (Random() % 9) {
    case 0:
      return {X + Y, [=](Point P) { return F(P) + G(P); }};
    case 1:
      return {X - Y, [=](Point P) { return F(P) - G(P); }};
    case 2:
      return {X * Z, [=](Point P) { return F(P) * H(P); }};
    case 3:
      return {minOf(X, Y), [=](Point P) { return std::min(F(P), G(P)); }};
    case 4:
      return {maxOf(X, Y), [=](Point P) { return std::max(F(P), G(P)); }};
    case 5:
      return {floorDiv(X, Context.constant(C)),
              [=](Point P) { return divideDown(F(P), C); }};
    case 6:
      return {floorMod(X, Context.constant(C)),
              [=](Point P) { return F(P) - divideDown(F(P), C) * C; }};
    case 7:
      return {wrap(X, Bits, Signed),
              [=](Point P) { return lowBits(F(P), Bits, Signed); }};
    default:
      return {selectOf(Y, X, Z),
              [=](Point P) { return G(P) >= 0 ? F(P) : H(P); }};
    }
  }

  static std::vector<Point> points() {
    std::vector<Point> All;
    for (int64_t Size : {1, 2, 6})
      for (int64_t Other : {-3, 0, 1, 7})
        for (int64_t Row = 0; Row < Size; ++Row)
          for (int64_t Column = 0; Column < Size - Row; ++Column)
            All.push_back({Size, Other, Row, Column});
    return All;
  }

  llvm::LLVMContext IR;
  ExprContext Context;
  std::mt19937 Random{1};
  Expr N = input(0), M = input(1);
  Atom *I = Context.variable(1, {0, 1 << 30}),
       *J = Context.variable(2, {0, 1 << 30});
};

TEST_F(Symbolic, SimplifyingKeepsValuesAndRanges) {
  for (int Round = 0; Round < 2000; ++Round) {
    auto [E, Truth] = random(3);
    ASSERT_TRUE(E);
    for (Point At : points()) {
      ASSERT_EQ(evaluate(E, At), Truth(At)) << "round " << Round;
      ASSERT_TRUE(E.range().contains({Truth(At), Truth(At)}))
          << "round " << Round;
      ASSERT_TRUE(!alwaysHolds(E) || Truth(At) >= 0) << "round " << Round;
    }
  }
}

TEST_F(Symbolic, BoundsHoldWhereTheirAssumptionsDo) {
  unsigned Checked = 0;
  for (int Round = 0; Round < 3000; ++Round) {
    auto [E, Truth] = random(3);
    Expr Fact = Round % 3 ? random(1).first : isNonZero(random(1).first);
    Bounds Range(Context, Fact, Scanning::Never);
    Expr Least = Range.lower(E), Most = Range.upper(E);
    if (!Least || !Most)
      continue;
    ASSERT_TRUE(Least.isInvariant() && Most.isInvariant());
    for (Point At : points()) {
      if (evaluate(Fact, At) < 0 || evaluate(Range.assumptions(), At) < 0)
        continue;
      ASSERT_LE(evaluate(Least, At), Truth(At)) << "round " << Round;
      ASSERT_GE(evaluate(Most, At), Truth(At)) << "round " << Round;
      ++Checked;
    }
  }
  EXPECT_GT(Checked, 100000U);
}

TEST_F(Symbolic, ATriangleCancels) {
  Expr Row = Context.of(I), Column = Row + Context.of(J);
  Bounds Range(Context, {}, Scanning::Never);
  EXPECT_EQ(Range.upper(Row * M + Column), (N - 1) * M + N - 1);
  EXPECT_EQ(Range.assumptions(), M);
}

TEST_F(Symbolic, OnlyEmptyLoopsAreImplausible) {
  EXPECT_FALSE(isPlausible(-N + 1));
  EXPECT_FALSE(isPlausible(N * 2 - N * M));
  EXPECT_FALSE(isPlausible((N - 2 - maxOf(N - 1, Context.constant(0))) * M));
  EXPECT_TRUE(isPlausible(N - M));
  EXPECT_TRUE(isPlausible(-N + 100));
}

TEST_F(Symbolic, OverflowIsUnknown) {
  EXPECT_FALSE(N * INT64_MAX * 2);
  EXPECT_FALSE(Context.constant(INT64_MAX) + 1);
}
} // namespace
