#include "heddle/MLIR/Index.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/MathExtras.h"
#include <numeric>

using namespace llvm;
using namespace mlir;

namespace heddle::tensors {

namespace {
using Kind = AffineExprKind;
/// Of a subscript that is computed from data.
constexpr int64_t Anything = int64_t(1) << 40;

Index leftOf(Index E) { return cast<AffineBinaryOpExpr>(E).getLHS(); }
Index rightOf(Index E) { return cast<AffineBinaryOpExpr>(E).getRHS(); }

/// An order that does not depend on addresses.
bool precedes(Index A, Index B) {
  if (A.getKind() != B.getKind())
    return A.getKind() < B.getKind();
  if (auto Loop = dyn_cast<AffineDimExpr>(A))
    return Loop.getPosition() < cast<AffineDimExpr>(B).getPosition();
  if (auto Symbol = dyn_cast<AffineSymbolExpr>(A))
    return Symbol.getPosition() < cast<AffineSymbolExpr>(B).getPosition();
  if (!isa<AffineBinaryOpExpr>(A))
    return asConstant(A) < asConstant(B);
  return leftOf(A) != leftOf(B) ? precedes(leftOf(A), leftOf(B))
                                : precedes(rightOf(A), rightOf(B));
}

Linear single(Index Atom) { return {{{Atom, 1}}}; }

Linear multiply(const Linear &A, const Linear &B) {
  Linear Product;
  Product.add(A, B.Constant);
  Product.add({B.Terms}, A.Constant);
  for (auto [X, Times] : A.Terms)
    for (auto [Y, More] : B.Terms)
      Product.add(single(precedes(X, Y) ? X * Y : Y * X), Times * More);
  return Product;
}

/// Of an expression without loops, over all batch sizes.
double extremeOf(Index E, bool Most) {
  Linear Sum = Linear::of(E);
  auto Result = double(Sum.Constant);
  for (auto [Atom, Times] : Sum.Terms) {
    bool Up = Most == (Times > 0);
    double Own = 0;
    if (auto Symbol = dyn_cast<AffineSymbolExpr>(Atom))
      Own = Symbol.getPosition() ? double(Up * Anything) : Up ? MaxBatch : 1;
    else if (Atom.getKind() == Kind::Mod)
      Own = Up ? extremeOf(rightOf(Atom), true) - 1 : 0;
    else if (Atom.getKind() == Kind::Mul)
      Own = extremeOf(leftOf(Atom), Up) * extremeOf(rightOf(Atom), Up);
    else if (double Top = extremeOf(leftOf(Atom), Up); Top != 0)
      Own = std::floor(
          Top / std::max(1.0, extremeOf(rightOf(Atom), Up == (Top < 0))));
    Result += Own * double(Times);
  }
  return Result;
}

class Simplifier {
public:
  Simplifier(MLIRContext *Context, Extents Loops)
      : Context(Context), Loops(Loops) {}
  Linear visit(Index E);

private:
  bool isBelow(const Linear &X, Index Limit) const {
    return isNonNegative(X.expr(Context), Loops) &&
           isNonNegative(Limit - 1 - X.expr(Context), Loops);
  }
  Index number(int64_t Value) const {
    return getAffineConstantExpr(Value, Context);
  }
  std::pair<Linear, Linear> divide(const Linear &X, int64_t By);
  std::pair<Linear, Linear> divide(const Linear &X, Index By);
  Linear recombine(const Linear &X);

  MLIRContext *Context;
  Extents Loops;
};

/// X is By times the first, plus the second.
std::pair<Linear, Linear> separate(const Linear &X, int64_t By) {
  Linear Whole{{}, divideFloorSigned(X.Constant, By)};
  Linear Rest{{}, mod(X.Constant, By)};
  for (auto [Atom, Times] : X.Terms)
    if (Times % By == 0)
      Whole.Terms.emplace_back(Atom, Times / By);
    else
      Rest.Terms.emplace_back(Atom, Times);
  return {Whole, Rest};
}

/// The quotient and the remainder.
std::pair<Linear, Linear> Simplifier::divide(const Linear &X, int64_t By) {
  auto [Whole, Rest] = separate(X, By);
  if (isBelow(Rest, number(By)))
    return {Whole, Rest};
  // Low digits that never carry have no bearing on the quotient.
  for (auto [Atom, Times] : Rest.Terms) {
    int64_t Unit = std::gcd(Times, By);
    auto [High, Low] = separate(Rest, Unit);
    if (Unit == 1 || !isBelow(Low, number(Unit)))
      continue;
    auto [Quotient, Remainder] = divide(High, By / Unit);
    Whole.add(Quotient);
    Low.add(Remainder, Unit);
    return {Whole, Low};
  }
  Index Left = Rest.expr(Context), Quotient = Left.floorDiv(By);
  Linear Remainder = Linear::of(Left % By);
  int64_t Inner =
      isa<AffineBinaryOpExpr>(Left) ? asConstant(rightOf(Left)).value_or(0) : 0;
  if (Left.getKind() == Kind::FloorDiv && Inner)
    Quotient = leftOf(Left).floorDiv(Inner * By);
  if (Left.getKind() == Kind::Mod && Inner && Inner % By == 0) {
    Quotient = leftOf(Left).floorDiv(By) % (Inner / By);
    Remainder = Linear::of(leftOf(Left) % By);
  }
  Whole.add(Linear::of(Quotient));
  return {Whole, Remainder};
}

std::pair<Linear, Linear> Simplifier::divide(const Linear &X, Index By) {
  if (std::optional<int64_t> Fixed = asConstant(By); Fixed > 0)
    return divide(X, *Fixed);
  Linear Whole, Rest = X;
  if (Linear Divisor = Linear::of(By);
      Divisor.Terms.size() == 1 && !Divisor.Constant) {
    auto [Size, Each] = Divisor.Terms[0];
    for (auto [Atom, Times] : X.Terms) {
      Index Other = Atom == Size                  ? number(1)
                    : Atom.getKind() != Kind::Mul ? Index()
                    : rightOf(Atom) == Size       ? leftOf(Atom)
                                                  : Index();
      if (Other && Times % Each == 0) {
        Whole.add(Linear::of(Other), Times / Each);
        Rest.add(single(Atom), -Times);
      }
    }
  }
  if (isBelow(Rest, By))
    return {Whole, Rest};
  Whole.add(Linear::of(Rest.expr(Context).floorDiv(By)));
  return {Whole, Linear::of(Rest.expr(Context) % By)};
}

/// Puts the digits of a number together again.
Linear Simplifier::recombine(const Linear &X) {
  for (auto [Atom, Times] : X.Terms) {
    if (Atom.getKind() != Kind::Mod)
      continue;
    Linear Whole = Linear::of(leftOf(Atom)), Other = X;
    Other.add(single(Atom), -Times);
    Other.add(Whole, Times);
    Other.add(
        multiply(divide(Whole, rightOf(Atom)).first, Linear::of(rightOf(Atom))),
        -Times);
    auto Divisions = [](const Linear &Sum) {
      return count_if(Sum.Terms, [](auto Each) {
        return is_contained({Kind::Mod, Kind::FloorDiv}, Each.first.getKind());
      });
    };
    if (Divisions(Other) < Divisions(X))
      return recombine(Other);
  }
  return X;
}

Linear Simplifier::visit(Index E) {
  if (auto Loop = dyn_cast<AffineDimExpr>(E);
      Loop && asConstant(Loops[Loop.getPosition()]) == 1)
    return {};
  if (!isa<AffineBinaryOpExpr>(E))
    return Linear::of(E);
  Linear Left = visit(leftOf(E)), Right = visit(rightOf(E));
  if (E.getKind() == Kind::Mul)
    return multiply(Left, Right);
  if (E.getKind() == Kind::Add || E.getKind() == Kind::CeilDiv)
    Left.add(Right);
  if (E.getKind() == Kind::Add)
    return recombine(Left);
  Left.Constant -= E.getKind() == Kind::CeilDiv;
  auto [Quotient, Remainder] = divide(Left, Right.expr(Context));
  return E.getKind() == Kind::Mod ? Remainder : Quotient;
}
} // namespace

Linear Linear::of(Index E) {
  if (std::optional<int64_t> Value = asConstant(E))
    return {{}, *Value};
  if (E.getKind() == Kind::Mul)
    return multiply(of(leftOf(E)), of(rightOf(E)));
  if (E.getKind() == Kind::CeilDiv)
    return of((leftOf(E) + rightOf(E) - 1).floorDiv(rightOf(E)));
  if (E.getKind() != Kind::Add)
    return single(E);
  Linear Sum = of(leftOf(E));
  Sum.add(of(rightOf(E)));
  return Sum;
}

void Linear::add(const Linear &Other, int64_t Times) {
  Constant += Other.Constant * Times;
  for (auto [Atom, More] : Other.Terms) {
    auto *At = partition_point(
        Terms, [&](const auto &Each) { return precedes(Each.first, Atom); });
    if (At == Terms.end() || At->first != Atom)
      At = Terms.insert(At, {Atom, 0});
    if ((At->second += More * Times) == 0)
      Terms.erase(At);
  }
}

Index Linear::expr(MLIRContext *Context) const {
  Index Sum = getAffineConstantExpr(0, Context);
  for (auto [Atom, Times] : Terms)
    Sum = Sum + Atom * Times;
  return Sum + Constant;
}

Index simplify(Index E, Extents Loops) {
  return Simplifier(E.getContext(), Loops).visit(E).expr(E.getContext());
}

Index substitute(Index E, ArrayRef<Index> With, Extents Loops) {
  return simplify(E.replaceDims(With), Loops);
}

Index boundOf(Index E, End Which, Extents Loops) {
  Linear Sum = Linear::of(E), Bound{{}, Sum.Constant};
  Index Zero = getAffineConstantExpr(0, E.getContext());
  for (auto [Atom, Times] : Sum.Terms) {
    bool Up = (Which == End::Most) == (Times > 0);
    auto Of = [&](Index Part) {
      return boundOf(Part, Up ? End::Most : End::Least, Loops);
    };
    Index Own;
    if (!loopsIn(Atom))
      Own = Atom;
    else if (auto Loop = dyn_cast<AffineDimExpr>(Atom))
      Own = Up ? Loops[Loop.getPosition()] - 1 : Zero;
    else if (Atom.getKind() == Kind::Mod)
      Own = Up ? rightOf(Atom) - 1 : Zero;
    else if (Atom.getKind() == Kind::Mul)
      Own = Of(leftOf(Atom)) * Of(rightOf(Atom));
    else
      Own = simplify(Of(leftOf(Atom)).floorDiv(rightOf(Atom)));
    Bound.add(Linear::of(Own), Times);
  }
  return Bound.expr(E.getContext());
}

bool isNonNegative(Index E, Extents Loops) {
  return extremeOf(boundOf(E, End::Least, Loops), /*Most=*/false) >= 0;
}

std::optional<int64_t> asConstant(Index E) {
  if (auto Fixed = dyn_cast_if_present<AffineConstantExpr>(E))
    return Fixed.getValue();
  return std::nullopt;
}

int64_t valueAt(Index E, int64_t Batch, ArrayRef<int64_t> Point) {
  if (auto Loop = dyn_cast<AffineDimExpr>(E))
    return Loop.getPosition() < Point.size() ? Point[Loop.getPosition()] : 0;
  if (auto Symbol = dyn_cast<AffineSymbolExpr>(E))
    return Symbol.getPosition() ? 0 : Batch;
  if (std::optional<int64_t> Value = asConstant(E))
    return *Value;
  int64_t Left = valueAt(leftOf(E), Batch, Point);
  int64_t Right = valueAt(rightOf(E), Batch, Point);
  switch (E.getKind()) {
  case Kind::Add:
    return Left + Right;
  case Kind::Mul:
    return Left * Right;
  case Kind::Mod:
    return Right > 0 ? mod(Left, Right) : 0;
  case Kind::FloorDiv:
    return Right > 0 ? divideFloorSigned(Left, Right) : 0;
  default:
    return Right > 0 ? divideCeilSigned(Left, Right) : 0;
  }
}

std::optional<int64_t> strideOf(Index E, unsigned Loop) {
  int64_t Stride = 0;
  for (auto [Atom, Times] : Linear::of(E).Terms)
    if (Atom.isFunctionOfDim(Loop)) {
      if (!isa<AffineDimExpr>(Atom))
        return std::nullopt;
      Stride = Times;
    }
  return Stride;
}

uint32_t loopsIn(Index E) {
  if (auto Loop = dyn_cast<AffineDimExpr>(E))
    return 1U << Loop.getPosition();
  return isa<AffineBinaryOpExpr>(E) ? loopsIn(leftOf(E)) | loopsIn(rightOf(E))
                                    : 0;
}

Index productOf(ArrayRef<Index> Factors, MLIRContext *Context) {
  Linear Product{{}, 1};
  for (Index Each : Factors)
    Product = multiply(Product, Linear::of(Each));
  return Product.expr(Context);
}

Indices loopsFrom(unsigned First, unsigned Count, MLIRContext *Context) {
  Indices All;
  while (All.size() < Count)
    All.push_back(getAffineDimExpr(First + All.size(), Context));
  return All;
}

Growth growthOf(Index Size) {
  Linear Sum = Linear::of(Size);
  Growth All{0, std::max<int64_t>(Sum.Constant, 0)};
  for (auto [Atom, Times] : Sum.Terms) {
    Growth Own{1, 1};
    if (isa<AffineBinaryOpExpr>(Atom)) {
      Growth Left = growthOf(leftOf(Atom)), Right = growthOf(rightOf(Atom));
      if (Atom.getKind() == Kind::Mul)
        Own = {Left.Power + Right.Power, Left.Factor * Right.Factor};
      else if (Atom.getKind() == Kind::Mod)
        Own = Right;
      else
        Own = {Left.Power,
               divideCeilSigned(Left.Factor,
                                asConstant(rightOf(Atom)).value_or(1))};
    }
    if (Times > 0)
      All = {std::max(All.Power, Own.Power), All.Factor + Own.Factor * Times};
  }
  return All;
}

} // namespace heddle::tensors
