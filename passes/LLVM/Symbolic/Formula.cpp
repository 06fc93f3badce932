#include "heddle/LLVM/Symbolic/Formula.h"
#include "llvm/ADT/STLExtras.h"
#include <numeric>

using namespace llvm;

namespace heddle {

int64_t commonFactor(Expr E) {
  int64_t Factor = 0;
  if (E)
    for (const Term &T : E.terms())
      if (!T.Factors.empty())
        Factor = std::gcd(Factor, T.Coefficient);
  return Factor;
}

Expr divideExactly(Expr E, int64_t Divisor) {
  if (!E || Divisor == 0)
    return E.asConstant() == 0 ? E : Expr();
  SmallVector<Term, 8> Terms(E.terms());
  for (Term &T : Terms) {
    if (T.Coefficient % Divisor != 0)
      return {};
    T.Coefficient /= Divisor;
  }
  return E.context().polynomial(Terms);
}

unsigned Logic::unknownFor(ArrayRef<const Atom *> Factors, ExprContext &In) {
  auto [Known, New] = Unknowns.try_emplace(Factors, Meaning.size());
  unsigned Unknown = Known->second;
  if (!New)
    return Unknown;
  Meaning.push_back(truth());
  SmallVector<const Formula *, 4> Facts;
  Expr X = In.of(Factors[0]);
  if (Factors.size() == 1) {
    Interval Range = Factors[0]->Range;
    if (Range.Lo > -Interval::Infinity)
      Facts.push_back(bound(X, -Range.Lo));
    if (Range.Hi < Interval::Infinity)
      Facts.push_back(bound(-X, Range.Hi));
    if (const Formula *Given = Definitions.lookup(Factors[0]))
      Facts.push_back(Given);
  } else {
    SmallVector<Term, 1> Others{{1, Factors.drop_front()}};
    Expr Y = In.polynomial(Others);
    const Formula *Signed = any({negative(X), negative(Y)});
    Facts.push_back(any({Signed, nonNegative(X * Y)}));
    // The start of one of a few parts, as in a + i * (n / 4).
    for (auto [Few, Other] : {std::pair(X, Y), std::pair(Y, X)})
      for (int64_t Most : {1, 2, 3, 7})
        Facts.push_back(any({Signed, negative(-Few + Most),
                             nonNegative(Other * Most - X * Y)}));
    Facts.push_back(
        any({Signed, negative(-X + SmallFactor), negative(-Y + SmallFactor),
             nonNegative(-(X * Y), SmallFactor * SmallFactor)}));
  }
  const Formula *Whole = all(Facts);
  Meaning[Unknown] = Whole;
  return Unknown;
}

void Logic::define(const Atom *A, const Formula *Given) {
  Definitions[A] = Given;
  if (auto Known = Unknowns.find(ArrayRef(A)); Known != Unknowns.end())
    Meaning[Known->second] = all({Meaning[Known->second], Given});
}

Formula *Logic::bound(Expr E, Wide Plus) {
  SmallVector<Formula::Summand, 8> Summands;
  for (const Term &T : E.terms())
    if (!T.Factors.empty())
      Summands.push_back({unknownFor(T.Factors, E.context()), T.Coefficient});
  return new (Arena) Formula{Formula::Bound, ArrayRef(Summands).copy(Arena),
                             Plus + E.constantTerm()};
}

const Formula *Logic::nonNegative(Expr E, Wide Plus) {
  if (!E)
    return truth();
  Interval Range = E.range() + Interval{Plus, Plus};
  if (Range.Lo >= 0 || Range.Hi < 0)
    return Range.Lo >= 0 ? &Truth : &Falsity;
  int64_t Factor = commonFactor(E);
  if (Factor == 1)
    return bound(E, Plus);
  Expr Reduced = divideExactly(E - E.constantTerm(), Factor);
  return bound(Reduced, divideDown(Plus + E.constantTerm(), Factor));
}

const Formula *Logic::guessed(Expr Instance, const Guess &G) {
  if (!Instance)
    return truth();
  Formula *Result = bound(Instance, 0);
  Result->Guessed = &G;
  return Result;
}

const Formula *Logic::join(Formula::Kind Is, ArrayRef<const Formula *> Parts) {
  const Formula *Neutral = Is == Formula::All ? &Truth : &Falsity;
  const Formula *Decisive = Is == Formula::All ? &Falsity : &Truth;
  SmallVector<const Formula *, 8> Kept;
  for (const Formula *Part : Parts) {
    if (Part == Decisive)
      return Decisive;
    if (Is == Formula::Any && Part->Is == Formula::Any)
      append_range(Kept, Part->Parts);
    else if (Part != Neutral)
      Kept.push_back(Part);
  }
  if (Kept.size() <= 1)
    return Kept.empty() ? Neutral : Kept[0];
  return new (Arena) Formula{.Is = Is, .Parts = ArrayRef(Kept).copy(Arena)};
}

const Formula *Logic::all(ArrayRef<const Formula *> Parts) {
  return join(Formula::All, Parts);
}

const Formula *Logic::any(ArrayRef<const Formula *> Parts) {
  return join(Formula::Any, Parts);
}

} // namespace heddle
