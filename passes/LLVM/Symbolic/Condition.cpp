#include "heddle/LLVM/Symbolic/Condition.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"
#include <cmath>

using namespace llvm;

namespace heddle {

namespace {
constexpr unsigned MaxCaseSplits = 4;
/// A longer guard would take more time than most regions save.
constexpr size_t MaxConjuncts = 192;

/// Decides E >= 0 by Test, after splitting minima and maxima into their cases
/// so that their operands can cancel against the other terms.
bool decideByCases(Expr E, function_ref<bool(Expr)> Test, unsigned Splits) {
  if (!E)
    return false;

  if (E.range().Lo >= 0 || E.range().Hi < 0)
    return E.range().Lo >= 0;
  for (const Term &T : E.terms()) {
    if (Splits == 0 || T.Factors.size() != 1)
      continue;
    const Atom *A = T.Factors[0];
    if (A->Is != Atom::Min && A->Is != Atom::Max)
      continue;
    auto Case = [&](Expr Operand) {
      Expr Change = (Operand - E.context().of(A)) * T.Coefficient;
      return decideByCases(E + Change, Test, Splits - 1);
    };
    bool OneSuffices = (A->Is == Atom::Max) == (T.Coefficient > 0);
    return OneSuffices ? any_of(A->Operands, Case) : all_of(A->Operands, Case);
  }
  return Test(E);
}

Interval likelyRange(Expr E);

Interval likelyRange(const Atom &A) {
  SmallVector<Interval, 2> Operands;
  if (A.Is != Atom::Load)
    for (Expr Operand : A.Operands)
      Operands.push_back(likelyRange(Operand));
  auto Of = [&](unsigned I) { return Operands[I]; };
  switch (A.Is) {
  case Atom::Value:
  case Atom::Load:
    return A.Range.Hi <= 2
               ? A.Range
               : Interval{std::max<Interval::Wide>(A.Range.Lo, 2), A.Range.Hi};

  case Atom::Assume:
    return Of(1);
  case Atom::Div:
    return {Of(0).Lo < 0 ? Of(0).Lo : Of(0).Lo > 0, Of(0).Hi};
  case Atom::Min:
    return {std::min(Of(0).Lo, Of(1).Lo), std::min(Of(0).Hi, Of(1).Hi)};
  case Atom::Max:
    return {std::max(Of(0).Lo, Of(1).Lo), std::max(Of(0).Hi, Of(1).Hi)};
  default:
    return A.Range;
  }
}

Interval likelyRange(Expr E) {
  Interval Sum{0, 0};
  for (const Term &T : E.terms()) {
    Interval Product{T.Coefficient, T.Coefficient};
    for (const Atom *A : T.Factors)
      Product = Product * likelyRange(*A);
    Sum = Sum + Product;
  }
  return Sum;
}

/// Sizes seldom wrap or need clamping, so let n cancel against its unsigned
/// twin and against max(n, 1).
std::optional<Expr> likelyForm(const Atom &A, Rewriter &Self) {
  if (A.Is == Atom::Wrap && A.Bits >= 32)
    return Self(A.Operands[0]);
  if (A.Is == Atom::Max)
    for (unsigned Side : {0, 1})
      if (A.Operands[1 - Side].asConstant())
        if (Expr Size = Self(A.Operands[Side]);
            Size && likelyRange(Size).Lo >= A.Operands[1 - Side].constantTerm())
          return Size;
  return std::nullopt;
}

/// Tries each factor small and large. Unlike a range for each term, this sees
/// that 2*n - n*m is negative.
bool holdsAtSomeCorner(Expr E) {
  constexpr size_t MaxFactors = 6;
  constexpr double Small = 8;
  SmallVector<const Atom *, MaxFactors> Factors;
  SmallVector<std::array<double, 2>, MaxFactors> Ends;
  for (const Term &T : E.terms())
    for (const Atom *A : T.Factors)
      if (!is_contained(Factors, A)) {
        Interval Range = likelyRange(*A);
        auto Most = double(std::min<Interval::Wide>(Range.Hi, 1LL << 40));
        Factors.push_back(A);
        Ends.push_back({Range.Lo < 0
                            ? double(Range.Lo)
                            : std::min(std::max(double(Range.Lo), Small), Most),
                        Most});
      }
  if (Factors.size() > MaxFactors)
    return true;
  return any_of(seq(1U << Factors.size()), [&](unsigned Corner) {
    double Sum = 0;
    for (const Term &T : E.terms()) {
      auto Product = double(T.Coefficient);
      for (const Atom *A : T.Factors) {
        size_t Index = find(Factors, A) - Factors.begin();
        Product *= Ends[Index][Corner >> Index & 1];
      }
      Sum += Product;
    }
    return Sum >= 0;
  });
}

double typicalValue(const Atom &A, double Size, double Subtracted) {
  auto Of = [&](unsigned I) {
    return typicalValue(A.Operands[I], Size, Subtracted);
  };
  switch (A.Is) {
  case Atom::Wrap:
    return std::clamp(Of(0), double(A.Range.Lo), double(A.Range.Hi));
  case Atom::Div:
    return std::floor(Of(0) / std::max(1.0, Of(1)));
  case Atom::Min:
  case Atom::All:
    return *min_element(SmallVector<double, 2>(
        map_range(seq<unsigned>(A.Operands.size()), Of)));
  case Atom::Max:
  case Atom::Any:
    return *max_element(SmallVector<double, 2>(
        map_range(seq<unsigned>(A.Operands.size()), Of)));
  case Atom::Select:
    return Of(0) >= 0 ? Of(1) : Of(2);
  case Atom::Assume:
    return Of(1);
  default:
    return std::clamp(Size, double(A.Range.Lo), double(A.Range.Hi));
  }
}

ArrayRef<Expr> partsOf(const Expr &Condition, Atom::Kind Is) {
  const Atom *A = Condition.asAtom();
  return A && A->Is == Is ? A->Operands : ArrayRef(Condition);
}
} // namespace

bool alwaysHolds(Expr Condition) {
  // These are made only of parts that might fail.
  if (const Atom *A = Condition.asAtom(); A && A->Is >= Atom::All)
    return false;
  return decideByCases(Condition, [](Expr) { return false; }, MaxCaseSplits);
}

bool isPlausible(Expr Condition) {
  if (!Condition || Condition.range().Lo >= 0)
    return bool(Condition);
  // These are made only of plausible parts.
  if (const Atom *A = Condition.asAtom(); A && A->Is >= Atom::All)
    return true;
  auto CanHold = [](Expr E) {
    bool Linear = E.terms().empty() || E.terms().back().Factors.size() < 2;
    return likelyRange(E).Hi >= 0 && (Linear || holdsAtSomeCorner(E));
  };
  Expr Plain = Rewriter(likelyForm)(Condition);
  return decideByCases(Plain ? Plain : Condition, CanHold, MaxCaseSplits);
}

double typicalValue(Expr E, double Size, double Subtracted) {
  double Sum = 0;
  if (!E)
    return Sum;
  for (const Term &T : E.terms()) {
    auto Product = double(T.Coefficient);
    for (const Atom *A : T.Factors)
      Product *= typicalValue(*A, Size, Subtracted);
    Sum += Product < 0 && !T.Factors.empty() ? Product * Subtracted : Product;
  }
  return Sum;
}

bool leansNegative(Expr E) {
  double Typical = typicalValue(E);
  // In end - begin, the value that was met first is the greater.
  return Typical != 0 ? Typical < 0
                      : E && !E.terms().empty() && E.terms()[0].Coefficient < 0;
}

Expr allOf(Expr A, Expr B) {
  if (!A || !B)
    return {};
  if (const Atom *Checked = A.asAtom();
      Checked && Checked->Is == Atom::All && B.range().Lo >= 0)
    return A;
  SmallVector<Expr, 8> Parts;
  auto Add = [&](Expr New) {
    if (alwaysHolds(New))
      return true;
    if (!isPlausible(New))
      return false;
    // Of two conditions that differ by a constant, one implies the other.
    for (Expr &Old : Parts) {
      auto Shape = [](Expr E) {
        return E.terms().drop_front(!!E.constantTerm());
      };
      if (Shape(Old) == Shape(New)) {
        Old = New.constantTerm() < Old.constantTerm() ? New : Old;
        return true;
      }
    }
    Parts.push_back(New);
    return true;
  };
  if (ArrayRef<Expr> Checked = partsOf(A, Atom::All); Checked.size() > 1)
    Parts.assign(Checked);
  else if (!Add(A))
    return {};
  if (!all_of(partsOf(B, Atom::All), Add) || Parts.size() > MaxConjuncts)
    return {};
  if (Parts.size() <= 1)
    return Parts.empty() ? A.context().constant(0) : Parts[0];
  // Inspections come last: a cheap failure saves them.
  SmallVector<Expr, 8> Ordered;
  for (bool Scans : {false, true})
    copy_if(Parts, std::back_inserter(Ordered),
            [&](Expr E) { return E.has(ExprNode::Scans) == Scans; });
  return A.context().atom(Atom::All, Ordered);
}

Expr anyOf(Expr A, Expr B) {
  SmallVector<Expr, 4> Parts;
  for (const Expr &Side : {A, B})
    for (Expr Part : partsOf(Side, Atom::Any)) {
      if (alwaysHolds(Part))
        return Part.context().constant(0);
      if (isPlausible(Part) && !is_contained(Parts, Part))
        Parts.push_back(Part);
    }
  if (Parts.size() <= 1)
    return Parts.empty() ? Expr() : Parts[0];
  return Parts[0].context().atom(Atom::Any, Parts);
}

Expr isWithin(Expr Least, Expr Most, Interval Type) {
  constexpr Interval::Wide Far = Interval::Wide(1) << 62;
  return allOf(Least - int64_t(std::max(Type.Lo, -Far)),
               -Most + int64_t(std::min(Type.Hi, Far)));
}

SmallVector<Expr, 4> conjuncts(Expr Condition) {
  const Atom *A = Condition.asAtom();
  if (!A || (A->Is != Atom::All && A->Is != Atom::Min))
    return {Condition};
  SmallVector<Expr, 4> Parts;
  for (Expr Operand : A->Operands)
    append_range(Parts, conjuncts(Operand));
  return Parts;
}

Expr nonZeroIn(Expr Fact) {
  const Atom *A = Fact.asAtom();
  bool Is = A && A->Is == Atom::Max &&
            (A->Operands[0] + A->Operands[1]).asConstant() == -2;
  return Is ? A->Operands[0] + 1 : Expr();
}

Expr negate(Expr Test) {
  const Atom *A = Test.asAtom();
  if (!A || (A->Is != Atom::Min && A->Is != Atom::Max))
    return -Test - 1;
  Expr X = negate(A->Operands[0]), Y = negate(A->Operands[1]);
  return A->Is == Atom::Min ? maxOf(X, Y) : minOf(X, Y);
}

Expr withoutAssumptions(Expr E) {
  return Rewriter([](const Atom &A, Rewriter &Self) -> std::optional<Expr> {
    return A.Is == Atom::Assume ? std::optional(Self(A.Operands[1]))
                                : std::nullopt;
  })(E);
}

} // namespace heddle
