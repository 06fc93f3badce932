// What a nest takes for granted about its sizes and strides, at the price of a
// condition in its guard, and the plainer expressions that follow from it.
#include "Shape.h"
#include "llvm/Analysis/LoopInfo.h"

using namespace llvm;

namespace heddle::nests {

namespace {
/// A test that a size is at least this is taken to pass.
constexpr int64_t SmallSize = 16;

/// Whether the invariant condition says that some size is not tiny.
bool asksForSize(Expr Condition) {
  if (!Condition.isInvariant() || Condition.constantTerm() < -SmallSize)
    return false;
  return all_of(Condition.terms(), [](const Term &T) {
    return T.Factors.empty() ||
           (T.Coefficient > 0 && all_of(T.Factors, [](const Atom *A) {
              return A->Range.Hi > SmallSize;
            }));
  });
}

/// X % By, spelt in one way if By is a constant.
Expr withSmallFactors(Expr X, Expr By) {
  int64_t Modulus = By.asConstant().value_or(0);
  if (!X || Modulus <= 0)
    return floorMod(X, By);
  X = Rewriter([&](const Atom &A, Rewriter &) {
    return A.Is == Atom::Mod && A.Operands[1] == By ? A.Operands[0]
                                                    : X.context().of(&A);
  })(X);
  SmallVector<Term, 4> Terms;
  for (const Term &T : X.terms())
    Terms.push_back({mod(T.Coefficient, Modulus), T.Factors});
  return floorMod(X.context().polynomial(Terms), By);
}

/// The dimension whose stride in bytes the atom is, if it is read from the
/// right place in a Fortran descriptor.
std::optional<int64_t> dimensionOf(const Atom &A, Translator &Values) {
  constexpr int64_t FirstStride = 40, PerDimension = 24, MaxRank = 7;
  auto *Load = dyn_cast_if_present<LoadInst>(A.Source);
  Expr Address = A.Is == Atom::Load ? A.Operands[0]
                 : Load ? Values.signedValue(Load->getPointerOperand())
                        : Expr();
  int64_t Place =
      Address.isInvariant() ? Address.constantTerm() - FirstStride : -1;
  if (Place < 0 || Place % PerDimension || Place / PerDimension >= MaxRank)
    return std::nullopt;
  return Place / PerDimension;
}
} // namespace

/// The optimizer carries `row[i + 1]` over to the next iteration, and reads the
/// first `row[i]` ahead of the loop. It also folds `i * n` where i is 0.
Expr Shape::withoutCarrying(Expr Test, Expr Then, Expr Else) {
  const Atom *Index = Test.innermost();
  if (!Index || !Index->IsCounter)
    return {};
  Expr Turns = Context.of(Index) - Index->Lower;
  if (Test != Turns - 1 && Test != -Turns)
    return {};
  auto [AtFirst, Later] =
      Test == -Turns ? std::pair(Then, Else) : std::pair(Else, Then);
  Expr Difference = substitute(Later - AtFirst, Index, Index->Lower);
  if (Difference.asConstant() == 0 ||
      (Difference.isInvariant() && Later.has(ExprNode::Loads) &&
       N.require(isZero(Difference))))
    return Later;
  return {};
}

std::optional<Expr> Shape::plainAtom(const Atom &A, Rewriter &Self,
                                     const Block &At) {
  auto Of = [&](unsigned I) { return Self(A.Operands[I]); };
  Bounds Range(Context, At.Facts, Scanning::Never);
  auto Relying = [&](Expr Result) {
    return N.require(Range.assumptions()) ? Result : Expr();
  };
  switch (A.Is) {
  case Atom::Value:
  case Atom::Load:
    if (Expr Assumed = Strides.lookup(&A))
      return Assumed;
    return std::nullopt;
  case Atom::Mod:
    return withSmallFactors(Of(0), Of(1));
  case Atom::Variable:
    return Counters.lookup_or(&A, Context.of(&A));
  case Atom::Assume:
    return Range.require(Of(0)) ? Relying(Of(1)) : Expr();
  case Atom::Wrap:
    if (A.Bits == 1)
      return withSmallFactors(stripWraps(Of(0), 1), Context.constant(2)) *
             (A.Signed ? -1 : 1);
    return Relying(Range.unwrap(wrap(Of(0), A.Bits, A.Signed)));
  case Atom::Max:
  case Atom::Min:
    for (unsigned Side : {0, 1})
      if (Expr Larger = Of(Side) - Of(1 - Side); Of(1 - Side).asConstant() &&
                                                 asksForSize(Larger) &&
                                                 Range.require(Larger))
        return Relying(Of(A.Is == Atom::Max ? Side : 1 - Side));
    return std::nullopt;
  case Atom::Select: {
    if (Expr Later = withoutCarrying(Of(0), Of(1), Of(2)))
      return Later;
    if (Expr Test = Of(0); Interval{-1, 0}.contains(Test.range())) {
      if ((Of(1) - Of(2)).asConstant())
        return Of(1) + (Of(1) - Of(2)) * Test;
      if (Expr Either = alternation(Test, Of(1), Of(2)))
        return Either;
    }
    // A signed division, of what is never negative in practice.
    const Atom *Then = Of(1).asAtom();
    if (Then && (Then->Is == Atom::Div || Then->Is == Atom::Mod) &&
        Then->Operands[0] == Of(0) && Range.require(Of(0)))
      return Relying(Of(1));
    return std::nullopt;
  }
  default:
    return std::nullopt;
  }
}

Expr Shape::plain(Expr E, const Block &At) {
  return Rewriter(
      [&](const Atom &A, Rewriter &Self) { return plainAtom(A, Self, At); })(E);
}

/// Takes an array of assumed shape to be contiguous along its columns, and its
/// other strides to be whole elements.
void Shape::assumeStrides() {
  for (Instruction *I : Where.code()) {
    Value *Pointer = getLoadStorePointerOperand(I);
    Values.takeSteering();
    Expr Address =
        Pointer ? stripWraps(Values.signedValue(Pointer), 64) : Expr();
    LoadSet Needed = Values.takeSteering();
    if (!Address)
      continue;
    Expr Bytes = Context.constant(
        int64_t(N.Layout->getTypeAllocSize(getLoadStoreType(I))));
    // Flang's version for contiguous columns counts in elements.
    SmallVector<Term, 8> Terms(Address.terms());
    for (const Term &T : Address.terms())
      if (T.Factors.size() == 1 && T.Factors[0]->Is == Atom::Div)
        append_range(Terms, stripWraps(T.Factors[0]->Operands[0], 64).terms());
    for (const Term &T : Terms)
      for (const Atom *A : T.Factors) {
        if (T.Factors.size() != 2 || std::abs(T.Coefficient) != 1 ||
            Bytes.asConstant() == 1 || Strides.contains(A))
          continue;
        if (std::optional<int64_t> Dimension = dimensionOf(*A, Values)) {
          Expr Own = Context.of(A);
          Strides[A] = *Dimension ? floorDiv(Own, Bytes) * Bytes : Bytes;
          N.require(isZero(Own - Strides[A]));
          Steering.insert_range(Needed);
        }
      }
  }
}

/// Whether a branch before the nest has found those strides to be otherwise.
bool Shape::hasOtherStrides() {
  Expr Before = N.Guard;
  bool Found = !Strides.empty() &&
               any_of(Values.conditionsOf(Code.Entry), [&](auto Branch) {
                 auto Opposite = Values.factsFrom(Branch.first, !Branch.second);
                 return !Opposite.empty() && all_of(Opposite, [&](Expr Fact) {
                   return plain(Fact, {}).asConstant() >= 0;
                 });
               });
  N.Guard = Before;
  Values.takeSteering();
  return Found;
}

/// Takes the loops whose length is a size to run. That does away with the
/// optimizer's versions for when they do not.
void Shape::assumeSizes() {
  N.Given = N.Space.everywhere();
  SmallVector<Expr, 8> Sizes;
  Expr Before = N.Guard;
  for (BasicBlock *BB : Code.Blocks) {
    if (!View.LI.isLoopHeader(BB))
      continue;
    Expr Last = Values.exactLastIteration(*View.LI.getLoopFor(BB));
    if (Last.isInvariant())
      Sizes.push_back(plain(Last, {}));
    N.Guard = Before;
  }
  Values.takeSteering();
  for (Expr Last : Sizes)
    if (asksForSize(Last) && !Last.asConstant() && N.require(Last))
      N.Given = N.Given.where(Last);
  guessRoles(Sizes);
}

/// What is taken from a length is the width of a window, if it is a length too,
/// and otherwise a position.
void Shape::guessRoles(ArrayRef<Expr> Lengths) {
  constexpr double Window = 5;
  auto Has = [&](const Atom *A, int Sign) {
    return any_of(Lengths, [&](Expr Length) {
      return Length.split(A).first.asConstant().value_or(0) * Sign > 0;
    });
  };
  size_t Depth = 0;
  for (BasicBlock *BB : Code.Blocks)
    Depth = std::max<size_t>(Depth, View.LI.getLoopDepth(BB) -
                                        View.LI.getLoopDepth(Code.Entry));
  Size = Depth < 3 ? 4000 : Depth == 3 ? 1000 : 160;
  forEachAtom(Lengths, [&](const Atom &A) {
    if (Has(&A, -1))
      Guesses[&A] = Context.constant(int64_t(
          Has(&A, 1) && !isa_and_nonnull<PHINode>(A.Source) ? Window
                                                            : Size / 2));
  });
}

double Shape::guess(Expr E) const {
  return typicalValue(Rewriter([&](const Atom &A, Rewriter &) {
                        auto Found = Guesses.find(&A);
                        return Found == Guesses.end()
                                   ? std::nullopt
                                   : std::optional(Found->second);
                      })(E),
                      Size);
}

} // namespace heddle::nests
