// Interning and polynomial arithmetic.
#include "heddle/LLVM/Symbolic/Expr.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SmallPtrSet.h"
#include "llvm/Support/MathExtras.h"
#include <algorithm>
#include <utility>

using namespace llvm;

namespace heddle {

namespace {
constexpr size_t MaxTerms = 64, MaxDegree = 10, MaxSize = 400,
                 MaxConditionSize = 20000;
using Wide = Interval::Wide;

Wide saturate(Wide X) {
  return std::clamp(X, -Interval::Infinity, Interval::Infinity);
}
Wide magnitude(Wide X) { return X < 0 ? -X : X; }

Wide times(Wide A, Wide B) {
  if (magnitude(A) <= INT64_MAX && magnitude(B) <= INT64_MAX)
    return saturate(A * B);
  if (A == 0 || B == 0)
    return 0;
  if (magnitude(A) >= Interval::Infinity / magnitude(B))
    return (A < 0) == (B < 0) ? Interval::Infinity : -Interval::Infinity;
  return A * B;
}

bool byId(const Atom *A, const Atom *B) { return A->Id < B->Id; }

/// Graded order: the constant comes first, and the leading term last.
bool comesBefore(const Term &A, const Term &B) {
  if (A.Factors.size() != B.Factors.size())
    return A.Factors.size() < B.Factors.size();
  return std::ranges::lexicographical_compare(A.Factors, B.Factors, byId);
}

/// The top bit stays clear, since DenseMap reserves the largest keys.
uint64_t mix(uint64_t Hash, uint64_t Word) {
  Hash = (Hash ^ Word) * 0x9e3779b97f4a7c15;
  return (Hash ^ (Hash >> 32)) & INT64_MAX;
}

void inherit(ExprNode &To, unsigned Traits, const Atom *Innermost) {
  To.Traits |= Traits;
  if (Innermost && (!To.Innermost || To.Innermost->Rank < Innermost->Rank))
    To.Innermost = Innermost;
}

Interval rangeOf(const Atom &A) {
  auto Of = [&](unsigned I) { return A.Operands[I].range(); };
  switch (A.Is) {
  case Atom::Load:
  case Atom::ScanMin:
  case Atom::ScanMax:
  case Atom::Wrap:
    return Interval::ofType(A.Bits, A.Signed);
  case Atom::Div: {
    // A range would let callers fold away the test of the divisor's sign.
    Wide Least = Of(1).Lo;
    if (Least < 1)
      return {};
    Interval X = Of(0);
    if (X.Lo > -Interval::Infinity)
      X.Lo = X.Lo < 0 ? X.Lo / Least - 1 : X.Lo / Of(1).Hi;
    if (X.Hi < Interval::Infinity)
      X.Hi = X.Hi < 0 ? -1 : X.Hi / Least;
    return X;
  }
  case Atom::Mod:
    return Of(1).Lo < 0 ? Interval()
                        : Interval{0, std::max<Wide>(Of(1).Hi - 1, 0)};
  case Atom::Min:
    return {std::min(Of(0).Lo, Of(1).Lo), std::min(Of(0).Hi, Of(1).Hi)};
  case Atom::Max:
    return {std::max(Of(0).Lo, Of(1).Lo), std::max(Of(0).Hi, Of(1).Hi)};
  case Atom::Select:
    return {std::min(Of(1).Lo, Of(2).Lo), std::max(Of(1).Hi, Of(2).Hi)};
  case Atom::All:
  case Atom::Any:
  case Atom::Apart:
    return {-1, 0};
  case Atom::Index:
    return {0, INT64_MAX};
  default:
    return {};
  }
}

bool anyAtomIn(Expr E, function_ref<bool(const Atom &)> Test,
               SmallPtrSetImpl<const Atom *> &Seen) {
  for (const Term &T : E.terms())
    for (const Atom *A : T.Factors)
      if (Seen.insert(A).second &&
          (Test(*A) || any_of(A->Operands, [&](Expr Operand) {
             return anyAtomIn(Operand, Test, Seen);
           })))
        return true;
  return false;
}
} // namespace

Interval Interval::ofType(unsigned Bits, bool Signed) {
  Wide Size = Wide(1) << Bits;
  return Signed ? Interval{-Size / 2, Size / 2 - 1} : Interval{0, Size - 1};
}

Interval Interval::operator+(Interval Other) const {
  bool Below = Lo <= -Infinity || Other.Lo <= -Infinity;
  bool Above = Hi >= Infinity || Other.Hi >= Infinity;
  return {Below ? -Infinity : saturate(Lo + Other.Lo),
          Above ? Infinity : saturate(Hi + Other.Hi)};
}

Interval Interval::operator*(Interval Other) const {
  auto [Least, Most] = std::minmax({times(Lo, Other.Lo), times(Lo, Other.Hi),
                                    times(Hi, Other.Lo), times(Hi, Other.Hi)});
  return {Least, Most};
}

std::optional<int64_t> Expr::asConstant() const {
  if (!P || (!terms().empty() && !terms().back().Factors.empty()))
    return std::nullopt;
  return constantTerm();
}

int64_t Expr::constantTerm() const {
  bool Has = !terms().empty() && terms()[0].Factors.empty();
  return Has ? terms()[0].Coefficient : 0;
}

const Atom *Expr::asAtom() const {
  bool Is = P && terms().size() == 1 && terms()[0].Coefficient == 1 &&
            terms()[0].Factors.size() == 1;
  return Is ? terms()[0].Factors[0] : nullptr;
}

bool Expr::anyAtom(function_ref<bool(const Atom &)> Test) const {
  SmallPtrSet<const Atom *, 16> Seen;
  return P && anyAtomIn(*this, Test, Seen);
}

bool Expr::mentions(const Atom *A) const {
  return anyAtom([&](const Atom &Other) { return &Other == A; });
}

std::pair<Expr, Expr> Expr::split(const Atom *A) const {
  if (!P)
    return {};
  SmallVector<Term, 8> With, Without;
  for (const Term &T : terms()) {
    auto Power = count(T.Factors, A);
    if (Power > 1)
      return {};
    if (Power == 0) {
      Without.push_back(T);
      continue;
    }
    size_t At = find(T.Factors, A) - T.Factors.begin();
    With.push_back(
        {T.Coefficient, context().product(T.Factors.take_front(At),
                                          T.Factors.drop_front(At + 1))});
  }
  return {context().polynomial(With), context().polynomial(Without)};
}

std::pair<Expr, Expr> Expr::divide(Expr Divisor) const {
  if (!P || !Divisor || Divisor.terms().empty())
    return {};
  const Term &Lead = Divisor.terms().back();
  auto NextQuotient = [&](Expr Rest) -> Expr {
    for (const Term &T : reverse(Rest.terms())) {
      if (T.Coefficient / Lead.Coefficient == 0 ||
          !std::ranges::includes(T.Factors, Lead.Factors, byId))
        continue;
      SmallVector<const Atom *, 4> Others;
      std::ranges::set_difference(T.Factors, Lead.Factors,
                                  std::back_inserter(Others), byId);
      SmallVector<Term, 1> One{{T.Coefficient / Lead.Coefficient, Others}};
      return context().polynomial(One);
    }
    return {};
  };
  Expr Quotient = context().constant(0), Rest = *this;
  for (size_t Round = 0; Rest && Round < MaxTerms; ++Round) {
    Expr Next = NextQuotient(Rest);
    if (!Next)
      break;
    Quotient = Quotient + Next;
    Rest = Rest - Next * Divisor;
  }
  return {Quotient, Rest};
}

ArrayRef<const Atom *> ExprContext::product(ArrayRef<const Atom *> A,
                                            ArrayRef<const Atom *> B) {
  if (A.empty() || B.empty())
    return A.empty() ? B : A;
  const Atom **Merged = Arena.Allocate<const Atom *>(A.size() + B.size());
  std::ranges::merge(A, B, Merged, byId);
  return {Merged, A.size() + B.size()};
}

Expr ExprContext::polynomial(SmallVectorImpl<Term> &Terms) {
  Work += 1 + Terms.size();
  sort(Terms, comesBefore);
  SmallVector<Term, 8> Sum;
  for (const Term &T : Terms) {
    if (Sum.empty() || Sum.back().Factors != T.Factors)
      Sum.push_back(T);
    else if (AddOverflow(Sum.back().Coefficient, T.Coefficient,
                         Sum.back().Coefficient))
      return {};
  }
  erase_if(Sum, [](const Term &T) { return T.Coefficient == 0; });
  if (Sum.size() > MaxTerms)
    return {};

  uint64_t Hash = Sum.size();
  for (const Term &T : Sum) {
    if (T.Factors.size() > MaxDegree || T.Coefficient == INT64_MIN)
      return {};
    Hash = mix(Hash, T.Coefficient);
    for (const Atom *A : T.Factors)
      Hash = mix(Hash, A->Id);
  }
  const ExprNode *&First = Polynomials[Hash];
  for (const ExprNode *Node = First; Node; Node = Node->SameHash)
    if (const auto *Known = static_cast<const Expr::Polynomial *>(Node);
        Known->Terms == ArrayRef(Sum))
      return Expr(Known);

  auto *P = new (Arena) Expr::Polynomial;
  P->SameHash = std::exchange(First, P);
  P->Id = NextId++;
  P->Context = this;
  P->Range = {0, 0};
  for (Term &T : Sum) {
    T.Factors = T.Factors.copy(Arena);
    Interval Range{T.Coefficient, T.Coefficient};
    for (const Atom *A : T.Factors) {
      Range = Range * A->Range;
      P->Size += A->Size;
      inherit(*P, A->Traits, A->Innermost);
    }
    P->Range = P->Range + Range;
  }
  P->Terms = ArrayRef(Sum).copy(Arena);
  return Expr(P);
}

Expr ExprContext::monomial(Term Only, Expr &Cached) {
  if (Cached) {
    Work += 2;
    return Cached;
  }
  SmallVector<Term, 1> Terms{Only};
  return Cached = polynomial(Terms);
}

Expr ExprContext::constant(int64_t C) {
  Expr Unkept;
  uint64_t Index = uint64_t(C) + (SmallConstants.size() / 2);
  return monomial({C, {}}, Index < SmallConstants.size() ? SmallConstants[Index]
                                                         : Unkept);
}

Expr ExprContext::of(const Atom *A) { return monomial({1, A}, A->Alone); }

Atom *ExprContext::newAtom(Atom::Kind Is) {
  auto *A = new (Arena) Atom;
  A->Is = Is;
  A->Id = NextId++;
  return A;
}

Expr ExprContext::value(Value *V, Interval Range) {
  const Atom *&Known = Values[V];
  if (!Known) {
    Atom *A = newAtom(Atom::Value);
    A->Source = V;
    A->Range = Range;
    Known = A;
  }
  return of(Known);
}

Atom *ExprContext::variable(uint64_t Rank, Interval Range) {
  Atom *A = newAtom(Atom::Variable);
  A->Rank = Rank;
  A->Range = Range;
  A->Innermost = A;
  return A;
}

Expr ExprContext::index() { return atom(Atom::Index, {}); }

Expr ExprContext::atom(Atom::Kind Is, ArrayRef<Expr> Operands, unsigned Bits,
                       bool Signed) {
  uint64_t Hash = mix(0, Is | Bits << 8 | unsigned(Signed) << 16);
  unsigned Size = 1;
  for (Expr Operand : Operands) {
    if (!Operand)
      return {};
    Hash = mix(Hash, Operand.id());
    Size += Operand.P->Size;
  }
  Work += Operands.size();
  if (Size > (Is >= Atom::All ? MaxConditionSize : MaxSize))
    return {};
  const ExprNode *&First = Atoms[Hash];
  for (const ExprNode *Node = First; Node; Node = Node->SameHash)
    if (const auto *Known = static_cast<const Atom *>(Node);
        Known->Is == Is && Known->Bits == Bits && Known->Signed == Signed &&
        Known->Operands == Operands)
      return of(Known);

  Atom *A = newAtom(Is);
  A->SameHash = std::exchange(First, A);
  A->Size = Size;
  A->Bits = Bits;
  A->Signed = Signed;
  A->Operands = Operands.copy(Arena);
  A->Range = rangeOf(*A);
  for (Expr Operand : Operands)
    inherit(*A, Operand.P->Traits, Operand.innermost());
  if (Is == Atom::Load)
    A->Traits |= ExprNode::Loads;
  else if (Is == Atom::Index)
    A->Traits |= ExprNode::Indexed;
  else if (Is == Atom::ScanMin || Is == Atom::ScanMax || Is == Atom::Apart)
    A->Traits |= ExprNode::Loads | ExprNode::Scans;
  if (Is == Atom::Apart)
    A->Traits &= ~unsigned(ExprNode::Indexed);
  return of(A);
}

/// No coefficient is INT64_MIN, so a change of sign cannot overflow.
static Expr addSigned(Expr A, Expr B, int Sign) {
  if (!A || !B)
    return {};
  SmallVector<Term, 16> Terms(A.terms());
  for (const Term &T : B.terms())
    Terms.push_back({Sign * T.Coefficient, T.Factors});
  return A.context().polynomial(Terms);
}

Expr operator+(Expr A, Expr B) { return addSigned(A, B, 1); }
Expr operator-(Expr A, Expr B) { return addSigned(A, B, -1); }

Expr operator*(Expr A, Expr B) {
  if (!A || !B || A.terms().size() * B.terms().size() > 4 * MaxTerms)
    return {};
  SmallVector<Term, 16> Terms;
  for (const Term &X : A.terms())
    for (const Term &Y : B.terms()) {
      int64_t Coefficient = 0;
      if (MulOverflow(X.Coefficient, Y.Coefficient, Coefficient))
        return {};
      Terms.push_back({Coefficient, A.context().product(X.Factors, Y.Factors)});
    }
  return A.context().polynomial(Terms);
}

Expr operator+(Expr A, int64_t B) {
  return A ? A + A.context().constant(B) : A;
}
Expr operator*(Expr A, int64_t B) {
  return A ? A * A.context().constant(B) : A;
}
Expr operator-(Expr A, int64_t B) {
  return A ? A - A.context().constant(B) : A;
}
Expr operator-(Expr A) { return A * -1; }

} // namespace heddle
