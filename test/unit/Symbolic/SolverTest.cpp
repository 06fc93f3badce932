// Checks the solver against enumeration, and induction on small loops.
#include "heddle/LLVM/Symbolic/Solver.h"
#include "heddle/LLVM/Symbolic/Induction.h"
#include "llvm/ADT/STLExtras.h"
#include "gtest/gtest.h"
#include <random>

using namespace heddle;

namespace {
constexpr int Reach = 4;
using Point = std::array<int64_t, 3>;

class Proofs : public testing::Test {
protected:
  struct Sample {
    const Formula *Says;
    std::function<bool(Point)> Holds;
  };

  Expr symbol(Interval Range = {}) {
    return Context.of(Context.variable(0, Range));
  }
  int64_t between(int Least, int Most) {
    return Least + int64_t(Random() % (Most - Least + 1));
  }

  Sample bound() {
    Point Times{between(-3, 3), between(-3, 3), between(-3, 3)};
    int64_t Constant = between(-6, 9), Product = between(0, 9) == 0;
    Expr Sum = Small[0] * Small[1] * Product + Constant;
    for (auto [Symbol, Each] : llvm::zip(Small, Times))
      Sum = Sum + Symbol * Each;
    return {Terms.nonNegative(Sum), [=](Point At) {
              return Product * At[0] * At[1] + Times[0] * At[0] +
                         Times[1] * At[1] + Times[2] * At[2] + Constant >=
                     0;
            }};
  }
  Sample formula(int Depth) {
    if (Depth == 0)
      return bound();
    Sample A = formula(Depth - 1), B = formula(Depth - 1);
    if (between(0, 2) == 0)
      return {Terms.any({A.Says, B.Says}),
              [=](Point At) { return A.Holds(At) || B.Holds(At); }};
    return {Terms.all({A.Says, B.Says}),
            [=](Point At) { return A.Holds(At) && B.Holds(At); }};
  }

  bool proves(const Formula *Given, Expr Goal) {
    return Solver(Terms, Given, Work).implies(*Terms.nonNegative(Goal)) ==
           Solver::Proved;
  }

  ExprContext Context;
  Logic Terms;
  uint64_t Work = 0;
  std::mt19937 Random{1};
  std::array<Expr, 3> Small{symbol({-Reach, Reach}), symbol({-Reach, Reach}),
                            symbol({-Reach, Reach})};
};

TEST_F(Proofs, AgreeWithEnumeration) {
  constexpr int Side = 2 * Reach + 1;
  int True = 0, Proved = 0;
  for (int Round = 0; Round < 4000; ++Round) {
    Sample Given = formula(Round % 5), Goal = bound();
    if (Goal.Says->Is != Formula::Bound)
      continue;
    bool Follows = true;
    for (int Index = 0; Index < Side * Side * Side && Follows; ++Index) {
      Point At{Index % Side - Reach, Index / Side % Side - Reach,
               Index / Side / Side - Reach};
      Follows = !Given.Holds(At) || Goal.Holds(At);
    }
    bool Claimed =
        Solver(Terms, Given.Says, Work).implies(*Goal.Says) == Solver::Proved;
    ASSERT_TRUE(Follows || !Claimed) << "round " << Round;
    True += Follows;
    Proved += Claimed;
  }
  EXPECT_GT(True, 400);
  // Products are what it misses.
  EXPECT_GT(Proved, True * 6 / 10);
}

TEST_F(Proofs, KnowThatValuesAreIntegers) {
  Expr N = symbol(), K = symbol(), I = symbol();
  const Formula *Given =
      Terms.all({Terms.zero(N - K * 32), Terms.negative(I * 8 - N)});
  EXPECT_TRUE(proves(Given, N - I * 8 - 8));
  EXPECT_FALSE(proves(Given, N - I * 8 - 9));
}

TEST_F(Proofs, GiveUpOnHugeCoefficients) {
  Expr X = symbol(), Y = symbol();
  int64_t Huge = (int64_t(1) << 61) - 1;
  const Formula *Given = Terms.all({Terms.nonNegative(X * Huge - Y * 3),
                                    Terms.nonNegative(Y * Huge - X * 5 - 1)});
  EXPECT_FALSE(proves(Given, X - 2));
}

/// for (i = 0; i < n; i++), with n >= 0 and m unrelated.
TEST_F(Proofs, WeakenGuessesUntilTheyAreInductive) {
  Expr I = symbol(), N = symbol(), M = symbol();
  Relation Entry, Loop;
  Guess *Size = Entry.guess(N, {0}), *Other = Entry.guess(M, {0});
  Guess *Upper = Loop.guess(N - I, {-2, -1, 0, 1});
  Guess *Lower = Loop.guess(I, {-1, 0}), *Wrong = Loop.guess(M - I, {0, 1, 2});
  const Formula *Before = Terms.all(Entry.instances(Terms, Binding()));
  const Formula *Inside =
      Terms.all({Before, Terms.all(Loop.instances(Terms, Binding())),
                 Terms.negative(I - N)});
  Induction Proof(Terms, Work, UINT64_MAX);
  Proof.require(Inside, Loop, Binding{{I.asAtom(), I + 1}});
  Proof.require(Before, Loop, Binding{{I.asAtom(), Context.constant(0)}});
  ASSERT_TRUE(Proof.solve());
  ASSERT_TRUE(Upper->holds() && Lower->holds());
  EXPECT_EQ(Upper->slack(), 0);
  EXPECT_EQ(Lower->slack(), 0);
  EXPECT_FALSE(Wrong->holds());
  EXPECT_TRUE(Proof.support({Upper}).contains(Size));
  EXPECT_FALSE(Proof.support({Upper}).contains(Other));
}

TEST_F(Proofs, SayWhenTheWorkRunsOut) {
  Expr I = symbol();
  Relation Loop;
  Loop.guess(I, {0});
  Induction Proof(Terms, Work, 1);
  Proof.require(Terms.truth(), Loop, Binding());
  EXPECT_FALSE(Proof.solve());
}
} // namespace
