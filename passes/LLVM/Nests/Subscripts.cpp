// Recovers dimensions from addresses. For a[i*n + j] the subscripts are i and
// j, provided that all the values of j fit in a window that is n wide.
#include "Arrays.h"

using namespace llvm;

namespace heddle::nests {

namespace {
constexpr double ModestSize = 16;

/// Takes each term to the nearest multiple, so that a step along a diagonal or
/// a neighbour to the left stays a small step within the row.
std::pair<Expr, Expr> divideNearest(Expr Offset, Expr Pitch) {
  std::optional<int64_t> By = Pitch.asConstant();
  if (!By)
    return Offset.divide(Pitch);
  SmallVector<Term, 8> Whole;
  for (const Term &T : Offset.terms()) {
    int64_t Times = (std::abs(T.Coefficient) + (*By - 1) / 2) / *By;
    Whole.push_back({T.Coefficient < 0 ? -Times : Times, T.Factors});
  }
  Expr Quotient = Offset.context().polynomial(Whole);
  return {Quotient, Offset - Quotient * Pitch};
}

/// The rows by which a column in [Least, Most] is off from the usual window.
int64_t carryOf(Expr Least, Expr Most, Expr Pitch) {
  Interval::Wide Low = Least.range().Lo, High = Most.range().Hi;
  if (std::optional<int64_t> By = Pitch.asConstant(); By && High - Low < *By)
    return divideFloorSigned(int64_t((Low + High) / 2), *By);
  if (!isPlausible(Most))
    return -1;
  return isPlausible(Pitch - 1 - Least) ? 0 : 1;
}

/// Moves one more subscript out of what is left of each offset.
bool splitAt(Expr Pitch, Group &G, MutableArrayRef<Expr> Left, Shape &Flow) {
  SmallVector<std::pair<Expr, Expr>, 8> Split;
  Expr Least, Most;
  for (auto [U, Offset] : zip(G.Uses, Left)) {
    auto [Row, Column] = divideNearest(Offset, Pitch);
    auto [Low, High] = Flow.boundsOf(Column, U->At);
    if (!isAffine(Row) || !Low)
      return false;
    int64_t Carry = carryOf(Low, High, Pitch);
    Expr Shift = Pitch * Carry;
    Least = Split.empty() ? Low - Shift : minOf(Least, Low - Shift);
    Most = Split.empty() ? High - Shift : maxOf(Most, High - Shift);
    Split.emplace_back(Row + Carry, Column - Shift);
  }
  Expr Fits = Pitch - (Most - Least) - G.Uses[0]->bytes();
  // Nothing can be guessed of a pitch that is not made of the sizes.
  bool IsFree = Pitch.anyAtom(
      [&](const Atom &A) { return !(Most - Least).mentions(&A); });
  bool Likely = Pitch.asConstant()
                    ? typicalValue(Fits, ModestSize) >= 0
                    : IsFree || Flow.guess(Fits) >= -Flow.guess(Pitch) / 4;
  if (!Likely || !Flow.N.require(Fits))
    return false;
  for (auto [U, Offset, Parts] : zip(G.Uses, Left, Split)) {
    U->Named.Subscripts.push_back(Parts.first);
    Offset = Parts.second;
  }
  return true;
}
} // namespace

void collectStrides(Expr Offset, const Shape &Flow,
                    SmallVectorImpl<Expr> &Strides) {
  for (const Term &T : Offset.terms())
    for (const Atom *A : T.Factors) {
      Expr Stride = A->Innermost ? Offset.split(A).first : Expr();
      Stride = Flow.guess(Stride) < 0 ? -Stride : Stride;
      if (Stride.isInvariant() && !is_contained(Strides, Stride))
        Strides.push_back(Stride);
    }
  sort(Strides, [&](Expr A, Expr B) {
    // Of two pitches that are passed in, the one for more loops comes later.
    return std::pair(Flow.guess(A), A.id()) > std::pair(Flow.guess(B), B.id());
  });
}

bool findSubscripts(Group &G, Shape &Flow) {
  Expr Size = Flow.Context.constant(G.Uses[0]->bytes());
  SmallVector<Expr, 8> Left, Pitches;
  for (Use *U : G.Uses) {
    if (U->bytes() != G.Uses[0]->bytes())
      return false;
    if (U->Turning)
      U->Named.Subscripts.push_back(U->Turning->Slot);
    for (auto [Rows, Offset] : zip(G.Tables, U->Offsets))
      U->Named.Subscripts.push_back(
          floorDiv(Offset - Rows.Start, Flow.Context.constant(Rows.Step)));
    Left.push_back(U->Offsets.back());
    collectStrides(Left.back(), Flow, Pitches);
  }
  for (Expr Pitch : Pitches) {
    Expr Guard = Flow.N.Guard;
    if (Pitch != Size && !splitAt(Pitch, G, Left, Flow))
      Flow.N.Guard = Guard;
  }
  // A field need not lie at a multiple of its size.
  int64_t Misalignment = Left[0].constantTerm() % Size.constantTerm();
  for (auto [U, Offset] : zip(G.Uses, Left)) {
    auto [Column, Rest] = (Offset - Misalignment).divide(Size);
    U->Named.Subscripts.push_back(Column);
    if (Rest.asConstant() != 0 || !all_of(U->Named.Subscripts, isAffine))
      return false;
  }
  return true;
}

} // namespace heddle::nests
