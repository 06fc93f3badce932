// The simplifying constructors of atoms, and rewriting through them.
#include "heddle/LLVM/Symbolic/Condition.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/MathExtras.h"
#include <numeric>

using namespace llvm;

namespace heddle {

namespace {
Expr extreme(Atom::Kind Is, Expr X, Expr Y) {
  if (!X || !Y)
    return {};
  Interval Difference = (X - Y).range();
  if (Difference.Lo >= 0 || Difference.Hi <= 0)
    return (Difference.Lo >= 0) == (Is == Atom::Max) ? X : Y;
  Expr Common = commonPart(X, Y);
  X = X - Common;
  Y = Y - Common;
  // max(max(a, b), a + 1) is max(a + 1, b).
  for (auto [Nested, Other] : {std::pair(X, Y), std::pair(Y, X)})
    if (const Atom *A = Nested.asAtom(); A && A->Is == Is)
      for (unsigned I : {0, 1})
        if ((A->Operands[I] - Other).asConstant())
          return Common + extreme(Is, extreme(Is, A->Operands[I], Other),
                                  A->Operands[1 - I]);
  if (Y.id() < X.id())
    std::swap(X, Y);
  return Common + Common.context().atom(Is, {X, Y});
}
} // namespace

Expr commonPart(Expr X, Expr Y) {
  SmallVector<Term, 8> Shared;
  for (const Term &T : X.terms())
    if (!T.Factors.empty() && is_contained(Y.terms(), T))
      Shared.push_back(T);
  return X.context().polynomial(Shared);
}

Expr loadOf(Expr Address, unsigned Bits, bool Signed) {
  return Address ? Address.context().atom(Atom::Load, Address, Bits, Signed)
                 : Expr();
}

Expr stripWraps(Expr X, unsigned Bits) {
  return Rewriter([&](const Atom &A, Rewriter &Self) -> std::optional<Expr> {
    if (A.Is == Atom::Wrap && A.Bits >= Bits)
      return Self(A.Operands[0]);
    return X.context().of(&A);
  })(X);
}

Expr wrap(Expr X, unsigned Bits, bool Signed) {
  Interval Type = Interval::ofType(Bits, Signed);
  if (!X || Type.contains(X.range()))
    return X;
  X = stripWraps(X, Bits);
  if (!X || Type.contains(X.range()))
    return X;
  if (std::optional<int64_t> C = X.asConstant(); C && (Signed || Bits < 64))
    return X.context().constant(
        Signed ? SignExtend64(*C, Bits)
               : int64_t(*C & maskTrailingOnes<uint64_t>(Bits)));
  if (const Atom *A = X.asAtom(); A && A->Is == Atom::Load && A->Bits == Bits)
    return loadOf(A->Operands[0], Bits, Signed);
  return X.context().atom(Atom::Wrap, X, Bits, Signed);
}

Expr floorDiv(Expr X, Expr Y) {
  if (!X || !Y)
    return {};
  std::optional<int64_t> Divisor = Y.asConstant();
  if (!Divisor || *Divisor <= 0)
    return X.context().atom(Atom::Div, {X, Y});
  SmallVector<Term, 8> Whole, Rest;
  for (const Term &T : X.terms()) {
    if (T.Coefficient % *Divisor == 0)
      Whole.push_back({T.Coefficient / *Divisor, T.Factors});
    else
      Rest.push_back(T);
  }
  Expr Quotient = X.context().polynomial(Whole);
  Expr Remainder = X.context().polynomial(Rest);
  // wrap(4*i, 32) / 4 is wrap(i, 30): how the optimizer spells 4*i + 1.
  if (const Atom *A = Remainder.asAtom();
      A && A->Is == Atom::Wrap && isPowerOf2_64(*Divisor) &&
      Log2_64(*Divisor) < A->Bits &&
      all_of(A->Operands[0].terms(),
             [&](const Term &T) { return T.Coefficient % *Divisor == 0; }))
    return Quotient + wrap(floorDiv(A->Operands[0], Y),
                           A->Bits - Log2_64(*Divisor), A->Signed);
  if (std::optional<int64_t> C = Remainder.asConstant())
    return Quotient + divideFloorSigned(*C, *Divisor);
  return Quotient + X.context().atom(Atom::Div, {Remainder, Y});
}

Expr floorMod(Expr X, Expr Y) {
  if (!X || !Y)
    return {};
  if (Expr Exact = X - floorDiv(X, Y) * Y; Exact.asConstant())
    return Exact;
  return X.context().atom(Atom::Mod, {X, Y});
}

Expr minOf(Expr X, Expr Y) { return extreme(Atom::Min, X, Y); }
Expr maxOf(Expr X, Expr Y) { return extreme(Atom::Max, X, Y); }

Expr selectOf(Expr Test, Expr X, Expr Y) {
  if (Test.range().Lo >= 0 || X == Y)
    return X;
  if (Test.range().Hi < 0)
    return Y;
  if (!Test || !X || !Y)
    return {};
  auto Decides = [&](Expr Difference) {
    return Difference == Test || Difference == Test + 1;
  };
  if (Decides(X - Y))
    return maxOf(X, Y);
  if (Decides(Y - X))
    return minOf(X, Y);
  Expr Common = commonPart(X, Y);
  return Common +
         Test.context().atom(Atom::Select, {Test, X - Common, Y - Common});
}

Expr assuming(Expr Condition, Expr X) {
  if (!Condition || alwaysHolds(Condition))
    return Condition ? X : Expr();
  return Condition.context().atom(Atom::Assume, {Condition, X});
}

Expr Rewriter::rewrite(const Atom &A, ExprContext &Context) {
  if (std::optional<Expr> Replacement = Replace(A, *this))
    return *Replacement;
  SmallVector<Expr, 3> Ops;
  for (Expr Operand : A.Operands)
    Ops.push_back((*this)(Operand));
  if (ArrayRef(Ops) == A.Operands)
    return Context.of(&A);
  switch (A.Is) {
  case Atom::Wrap:
    return wrap(Ops[0], A.Bits, A.Signed);
  case Atom::Div:
    return floorDiv(Ops[0], Ops[1]);
  case Atom::Mod:
    return floorMod(Ops[0], Ops[1]);
  case Atom::Min:
  case Atom::Max:
    return extreme(A.Is, Ops[0], Ops[1]);
  case Atom::Select:
    return selectOf(Ops[0], Ops[1], Ops[2]);
  case Atom::Assume:
    return assuming(Ops[0], Ops[1]);
  case Atom::Any:
    return std::accumulate(Ops.begin(), Ops.end(), Expr(), anyOf);
  case Atom::All:
    return std::accumulate(Ops.begin(), Ops.end(), Context.constant(0), allOf);
  default:
    return Context.atom(A.Is, Ops, A.Bits, A.Signed);
  }
}

Expr Rewriter::operator()(Expr E) {
  if (!E)
    return E;
  ExprContext &Context = E.context();
  SmallVector<Term, 8> Sum;
  bool Changed = false;
  for (const Term &T : E.terms()) {
    SmallVector<Expr, 4> Factors;
    bool Same = true;
    for (const Atom *A : T.Factors) {
      auto Known = Done.find(A);
      Expr New = Known != Done.end() ? Known->second : rewrite(*A, Context);
      Factors.push_back(Done[A] = New);
      Same &= New.asAtom() == A;
    }
    if (Same) {
      Sum.push_back(T);
      continue;
    }
    Changed = true;
    Expr Product = Context.constant(T.Coefficient);
    for (Expr Factor : Factors)
      Product = Product * Factor;
    if (!Product)
      return {};
    append_range(Sum, Product.terms());
  }
  return Changed ? Context.polynomial(Sum) : E;
}

Expr substitute(Expr E, const Atom *From, Expr To) {
  return Rewriter([&](const Atom &A, Rewriter &) -> std::optional<Expr> {
    return &A == From ? std::optional(To) : std::nullopt;
  })(E);
}

} // namespace heddle
