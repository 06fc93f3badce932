#include "heddle/LLVM/Symbolic/Bounds.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/SaveAndRestore.h"
#include <numeric>

using namespace llvm;

namespace heddle {

namespace {
/// For one bound. Past it, the answer is unknown.
constexpr uint64_t MaxWork = 20000;
/// A static range wider than this says only "it is an int", and a guard built
/// on it would never pass.
constexpr Interval UsefulRange{-(1 << 26), 1 << 26};

Expr tighter(Expr A, Expr B) { return A && B ? minOf(A, B) : A ? A : B; }

/// The factor to eliminate next: one that holds the innermost variable, and the
/// variable itself only when no other does.
const Atom *nextFactor(Expr E) {
  const Atom *Variable = E.innermost(), *Best = Variable;
  for (const Term &T : E.terms())
    for (const Atom *A : T.Factors)
      if (A != Variable && A->Innermost == Variable &&
          (Best == Variable || A->Id > Best->Id))
        Best = A;
  return Best;
}
} // namespace

Bounds::Bounds(ExprContext &Context, ArrayRef<Expr> Facts, Scanning Scans,
               const Atom *Kept)
    : Context(&Context), Kept(Kept), Facts(Facts), Scans(Scans),
      Assumed(Context.constant(0)) {}

Expr Bounds::attempt(function_ref<Expr()> Try) {
  Expr Before = Assumed, Result = Try();
  if (!Result)
    Assumed = Before;
  return Result;
}

Expr Bounds::withoutScans(function_ref<Expr()> Try) {
  SaveAndRestore Off(Scans, Scanning::Never);
  return attempt(Try);
}

Expr Bounds::upper(Expr E) {
  SaveAndRestore Outermost(Deadline,
                           Deadline ? Deadline : Context->work() + MaxWork);
  return attempt([&] { return bound(E); });
}

bool Bounds::require(Expr Condition) {
  return Condition && attempt([&]() -> Expr {
           for (Expr Part : conjuncts(Condition)) {
             if (alwaysHolds(Part) || is_contained(Facts, Part))
               continue;
             Expr Least = lower(Part);
             Assumed = allOf(Assumed, Least);
             if (!Assumed)
               break;
           }
           return Assumed;
         });
}

bool Bounds::fits(const Atom *Wrap) {
  Expr X = Wrap->Operands[0];
  // A value that is meant to wrap, such as a hash, overflows at any size.
  return bool(attempt([&]() -> Expr {
    Expr Least = lower(X), Most = upper(X);
    auto Limit = double(Wrap->Range.Hi);
    if (!Least || !Most || std::abs(typicalValue(Most, 16)) > Limit)
      return {};
    return Assumed = allOf(Assumed, isWithin(Least, Most, Wrap->Range));
  }));
}

Expr Bounds::unwrap(Expr E) {
  return Rewriter([&](const Atom &A, Rewriter &Self) -> std::optional<Expr> {
    if (A.Is == Atom::Wrap && (A.Bits >= 32 || A.Innermost) && fits(&A))
      return Self(A.Operands[0]);
    // y*w + x is i again, when y is i/w and x is i%w.
    if (A.Is == Atom::Mod) {
      Expr Whole = floorDiv(A.Operands[0], A.Operands[1]);
      if (Whole.asAtom() && E.mentions(Whole.asAtom()) &&
          require(A.Operands[1] - 1))
        return Self(A.Operands[0]) - Whole * Self(A.Operands[1]);
    }
    return Context->of(&A);
  })(E);
}

std::optional<bool> Bounds::isIncreasing(Expr Coefficient) {
  if (Coefficient.range().Lo >= 0 || Coefficient.range().Hi <= 0)
    return Coefficient.range().Lo >= 0;
  bool Likely = !leansNegative(Coefficient);
  if (require(Likely ? Coefficient : -Coefficient))
    return Likely;
  return std::nullopt;
}

Expr Bounds::bound(Expr E) {
  if (!E || isSettled(E.innermost()))
    return E;
  if (Context->work() > Deadline)
    return {};
  const Atom *A = nextFactor(E);
  return E.split(A).first ? eliminate(E, A) : eliminatePower(E, A);
}

Expr Bounds::boundGiven(Expr E, Expr Fact) {
  SaveAndRestore Restore(Facts);
  append_range(Facts, conjuncts(Fact));
  return upper(E);
}

/// With A >= 0, each power of it grows with it, so each is bounded apart.
Expr Bounds::eliminatePower(Expr E, const Atom *A) {
  Expr Self = Context->of(A);
  if (!require(Self))
    return {};
  SmallVector<Term, 8> Powers, Others;
  for (const Term &T : E.terms())
    (count(T.Factors, A) > 1 ? Powers : Others).push_back(T);
  Expr Result = Context->polynomial(Others);
  for (const Term &T : Powers) {
    Expr Coefficient = Context->constant(T.Coefficient);
    for (const Atom *Factor : T.Factors)
      if (Factor != A)
        Coefficient = Coefficient * Context->of(Factor);
    std::optional<bool> Up = isIncreasing(Coefficient);
    if (!Up)
      return {};
    Expr Limit = *Up ? upper(Self) : maxOf(lower(Self), Context->constant(0));
    for (auto Power = count(T.Factors, A); Power > 0; --Power)
      Coefficient = Coefficient * Limit;
    Result = Result + Coefficient;
  }
  return bound(Result);
}

Expr Bounds::eliminateChoice(Expr E, const Atom *A, Expr Coefficient) {
  auto With = [&](unsigned I) { return substitute(E, A, A->Operands[I]); };
  if (A->Is == Atom::Select) {
    Expr Test = A->Operands[0];
    Expr Then = boundGiven(With(1), Test);
    Expr Both = maxOf(Then, boundGiven(With(2), negate(Test)));
    // The second case may turn out never to arise, as in (i + n - 1) % n.
    Expr Least = withoutScans([&] { return lower(Test); });
    return Both && isPlausible(Least) ? selectOf(Least, Then, Both) : Both;
  }
  // The greatest min(x, y) is no more than the greatest of either. Putting x in
  // its place is right only where it is a factor, not within other atoms.
  std::optional<bool> Up = isIncreasing(Coefficient);
  if (Up && *Up == (A->Is == Atom::Min)) {
    Expr Rest = E.split(A).second;
    Expr First = upper(Coefficient * A->Operands[0] + Rest);
    auto Second = [&] { return bound(Coefficient * A->Operands[1] + Rest); };
    return tighter(First, First ? withoutScans(Second) : attempt(Second));
  }
  Expr First = upper(With(0));
  return First ? maxOf(First, upper(With(1))) : First;
}

Expr Bounds::eliminate(Expr E, const Atom *A) {
  auto [Coefficient, Rest] = E.split(A);
  if (A->Is == Atom::Min || A->Is == Atom::Max || A->Is == Atom::Select)
    return eliminateChoice(E, A, Coefficient);
  if (A->Is == Atom::Assume)
    return require(A->Operands[0]) ? bound(substitute(E, A, A->Operands[1]))
                                   : Expr();
  if (A->Is == Atom::Wrap && A->Bits > 16)
    if (Expr Result = attempt([&] {
          return fits(A) ? bound(substitute(E, A, A->Operands[0])) : Expr();
        }))
      return Result;

  std::optional<bool> Up = isIncreasing(Coefficient);
  if (!Up)
    return {};
  if (A->Is == Atom::Div) {
    // y * floor(x / y) lies in (x - y, x], and x may then cancel.
    Expr X = A->Operands[0], Y = A->Operands[1];
    auto [Times, Left] = Coefficient.divide(Y);
    if (Left.asConstant() == 0 && require(Y - 1))
      return bound(Times * (*Up ? X : X - Y + 1) + Rest);
  }
  auto Own = [&, Coefficient = Coefficient, Rest = Rest] {
    return bound(Coefficient * ownLimit(A, *Up) + Rest);
  };
  if (A->Is != Atom::Variable) {
    // What the program checks is cheaper to trust than an array is to scan.
    Expr Checked = withoutScans([&, Coefficient = Coefficient, Rest = Rest] {
      return limitsFromFacts(A, *Up, Coefficient, Rest);
    });
    return tighter(Checked, Checked ? withoutScans(Own) : attempt(Own));
  }
  Expr Result = attempt(Own);
  SaveAndRestore Cheap(Scans, Result ? Scanning::Never : Scans);
  return tighter(Result, limitsFromFacts(A, *Up, Coefficient, Rest));
}

Expr Bounds::limitsFromFacts(const Atom *A, bool Up, Expr Coefficient,
                             Expr Rest) {
  Expr Best;
  for (size_t I = 0; I < Facts.size(); ++I) {
    Expr Fact = Facts[I];
    auto [Slope, Offset] = Fact.split(A);
    std::optional<int64_t> C = Slope.asConstant();
    if (!C || *C == 0 || (*C < 0) != Up || Fact.innermost() != A->Innermost ||
        Offset.mentions(A))
      continue;
    Expr Limit = floorDiv(Offset, Context->constant(std::abs(*C)));
    // Each fact is used once on a path, so that the recursion ends.
    SaveAndRestore Restore(Facts);
    Facts.erase(Facts.begin() + I);
    Best = tighter(Best, upper(Coefficient * (Up ? Limit : -Limit) + Rest));
  }
  return Best;
}

Expr Bounds::ownLimit(const Atom *A, bool Up) {
  Expr Limit;
  if (A->Is == Atom::Variable) {
    Limit = Up ? A->Upper : A->Lower;
  } else if (A->Is == Atom::Div && isSettled(A->Operands[1].innermost())) {
    Expr X = A->Operands[0];
    Limit = floorDiv(Up ? upper(X) : lower(X), A->Operands[1]);
  } else if (A->Is == Atom::Mod && require(A->Operands[1] - 1)) {
    Limit = Up ? A->Operands[1] - 1 : Context->constant(0);
  } else if (A->Is == Atom::Load && A->Bits > 8) {
    Limit = scan(A, Up);
    if (!Limit && Up)
      return {};
  }
  if (Interval::Wide End = Up ? A->Range.Hi : A->Range.Lo;
      !Limit && UsefulRange.contains({End, End}))
    Limit = Context->constant(int64_t(End));
  if (!Limit && A->Is == Atom::Div && Up && A->Range.Hi < INT32_MAX)
    Limit = Context->constant(int64_t(A->Range.Hi));

  // `if (i != 0)` and `if (i != n - 1)` take one value off an end.
  for (Expr Fact : Facts)
    if (Limit && substitute(nonZeroIn(Fact), A, Limit).asConstant() == 0)
      Limit = Limit + (Up ? -1 : 1);
  return Limit;
}

Expr Bounds::scan(const Atom *Load, bool Up) {
  if (Scans == Scanning::Never)
    return {};
  Expr Address = unwrap(Load->Operands[0]);
  if (!Address)
    return {};
  // The address is Start + Stride * Position.
  SmallVector<Term, 8> Fixed, Moving;
  int64_t Stride = 0;
  for (const Term &T : Address.terms()) {
    bool Moves = any_of(
        T.Factors, [&](const Atom *A) { return !isSettled(A->Innermost); });
    (Moves ? Moving : Fixed).push_back(T);
    Stride = Moves ? std::gcd(Stride, T.Coefficient) : Stride;
  }
  if (Stride < Load->Bits / 8)
    return {};
  Expr Step = Context->constant(Stride);
  Expr Position = floorDiv(Context->polynomial(Moving), Step);
  Expr First = lower(Position), Last = upper(Position);
  return Context->atom(
      Up ? Atom::ScanMax : Atom::ScanMin,
      {Context->polynomial(Fixed) + First * Stride, Last - First + 1, Step},
      Load->Bits, Load->Signed);
}

} // namespace heddle
