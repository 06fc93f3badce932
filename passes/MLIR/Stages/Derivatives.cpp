#include "Derivatives.h"
#include "llvm/ADT/StringMap.h"
#include <numbers>

using namespace llvm;
using namespace mlir;

namespace heddle::tensors {

namespace {
/// Lets the rules read as formulas.
struct Real {
  Graph *G;
  const Term *Of;

  Real operator()(double Value) const {
    return {G, G->constant(Value, Of->Type)};
  }
  Real operator[](StringRef Function) const { return {G, G->op(Function, Of)}; }
  [[nodiscard]] Real with(StringRef Name, Real B) const {
    return {G, G->op(Name, {Of, B.Of})};
  }
  Real operator+(Real B) const { return with("arith.addf", B); }
  Real operator-(Real B) const { return with("arith.subf", B); }
  Real operator*(Real B) const { return with("arith.mulf", B); }
  Real operator/(Real B) const { return with("arith.divf", B); }
  Real operator-() const { return (*this)["arith.negf"]; }
  [[nodiscard]] const Term *is(StringRef Predicate, Real B) const {
    return G->compare(Predicate, Of, B.Of);
  }
  /// Otherwise 0.
  [[nodiscard]] Real when(const Term *Test, bool Is = true) const {
    const Term *Zero = (*this)(0).Of;
    return {G, G->select(Test, Is ? Of : Zero, Is ? Zero : Of)};
  }
};

/// Y is the function of X, and D its cotangent.
using Rule = Real (*)(Real D, Real X, Real Y);

Rule ruleFor(StringRef Name) {
  using std::numbers::inv_sqrtpi, std::numbers::ln10, std::numbers::ln2;
  // clang-format off
  static const StringMap<Rule> Rules{
    {"negf",  [](Real D, Real, Real) { return -D; }},
    {"exp",   [](Real D, Real, Real Y) { return D * Y; }},
    {"exp2",  [](Real D, Real, Real Y) { return D * Y * Y(ln2); }},
    {"expm1", [](Real D, Real, Real Y) { return D * (Y + Y(1)); }},
    {"log",   [](Real D, Real X, Real) { return D / X; }},
    {"log2",  [](Real D, Real X, Real) { return D / (X * X(ln2)); }},
    {"log10", [](Real D, Real X, Real) { return D / (X * X(ln10)); }},
    {"log1p", [](Real D, Real X, Real) { return D / (X + X(1)); }},
    {"sqrt",  [](Real D, Real, Real Y) { return D / (Y + Y); }},
    {"rsqrt", [](Real D, Real, Real Y) { return D * (Y * Y * Y * Y(-0.5)); }},
    {"cbrt",  [](Real D, Real, Real Y) { return D / (Y * Y * Y(3)); }},
    {"sin",   [](Real D, Real X, Real) { return D * X["math.cos"]; }},
    {"cos",   [](Real D, Real X, Real) { return -D * X["math.sin"]; }},
    {"tan",   [](Real D, Real, Real Y) { return D * (Y * Y + Y(1)); }},
    {"asin",  [](Real D, Real X, Real) { return D / (X(1) - X * X)["math.sqrt"]; }},
    {"acos",  [](Real D, Real X, Real) { return -D / (X(1) - X * X)["math.sqrt"]; }},
    {"atan",  [](Real D, Real X, Real) { return D / (X * X + X(1)); }},
    {"sinh",  [](Real D, Real X, Real) { return D * X["math.cosh"]; }},
    {"cosh",  [](Real D, Real X, Real) { return D * X["math.sinh"]; }},
    {"tanh",  [](Real D, Real, Real Y) { return D * (Y(1) - Y * Y); }},
    {"asinh", [](Real D, Real X, Real) { return D / (X * X + X(1))["math.sqrt"]; }},
    {"acosh", [](Real D, Real X, Real) { return D / (X * X - X(1))["math.sqrt"]; }},
    {"atanh", [](Real D, Real X, Real) { return D / (X(1) - X * X); }},
    {"erf",   [](Real D, Real X, Real) { return D * (-X * X)["math.exp"] * X(2 * inv_sqrtpi); }},
    {"erfc",  [](Real D, Real X, Real) { return D * (-X * X)["math.exp"] * X(-2 * inv_sqrtpi); }},
    {"absf",  [](Real D, Real X, Real) {
       return D.when(X.is("ogt", X(0))) - D.when(X.is("olt", X(0))); }},
  };
  // clang-format on
  return Rules.lookup(Name);
}

/// Whether it is a maximum or a minimum of two tensors, however spelt.
bool choosesBetweenTensors(const Term &Op) {
  ArrayRef<const Term *> Sides = ArrayRef(Op.Operands).take_back(2);
  if (Sides.size() != 2 || Sides[0]->constant() || Sides[1]->constant())
    return false;
  if (Op.is("arith.select"))
    return Op.Operands[0]->is("arith.cmpf") &&
           std::ranges::is_permutation(Op.Operands[0]->Operands, Sides);
  return Op.Name.getValue().starts_with("arith.max") ||
         Op.Name.getValue().starts_with("arith.min");
}

/// The cotangent of one operand. Null if there is no rule.
const Term *pullBack(const Term &Op, unsigned Operand, Real D) {
  Graph &G = *D.G;
  Real X{&G, Op.Operands[0]}, Y{&G, &Op};
  Real W{&G, Op.Operands[Op.Operands.size() > 1]};
  StringRef Name = Op.Name.getValue().split('.').second;
  auto Either = [&](Real First, Real Second) {
    return (Operand == 0 ? First : Second).Of;
  };
  if (Op.Is == Term::Check || Name == "addf" || (Name == "fma" && Operand == 2))
    return D.Of;
  if (Rule Own = ruleFor(Name))
    return Own(D, X, Y).Of;
  if (Name == "subf")
    return Either(D, -D);
  if (Name == "mulf" || Name == "fma")
    return Either(D * W, D * X);
  if (Name == "divf")
    return Either(W.Of->constant() ? D * (W(1) / W) : D / W, -(D * Y) / W);
  if (Name == "remf")
    return Either(D, -D * (X / W)["math.trunc"]);
  if (Name == "select")
    return D.when(X.Of, Operand == 1).Of;
  if (Name == "extf" || Name == "truncf")
    return G.op(Name == "extf" ? "arith.truncf" : "arith.extf", D.Of,
                X.Of->Type);
  // A tie with a constant goes to the constant.
  if (Name.starts_with("max") || Name.starts_with("min")) {
    bool Swaps = bool(X.Of->constant());
    const Term *Wins =
        (Swaps ? W : X)
            .is(Name.starts_with("max") ? "ogt" : "olt", Swaps ? X : W);
    return D.when(Wins, Operand == unsigned(Swaps)).Of;
  }
  if (Name == "powf")
    return Either(
        (D * W * X.with("math.powf", W - W(1))).when(W.is("une", W(0))),
        (D * Y * X["math.log"]).when(X.is("une", X(0))));
  if (Name == "atan2")
    return Either(D * W / (X * X + W * W), -D * X / (X * X + W * W));
  if (Name == "copysign")
    return (D * X(1).with(Op.Name, X) * X(1).with(Op.Name, W)).Of;
  return nullptr;
}

/// Exporters spell smooth functions with parts that have kinks, or overflow.
const Term *pullBackSafely(const Term &Op, unsigned Operand, Real D) {
  Real More{D.G, pullBack(Op, Operand, D)};
  if (!More.Of || Op.Is != Term::Op)
    return More.Of;
  // ELU is max(0, x) + exp(min(0, x)) - 1, whose slope at 0 needs the halves.
  if (choosesBetweenTensors(Op))
    return D.G->select(
        D.G->compare("oeq", Op.Operands.end()[-2], Op.Operands.back()),
        (D * D(0.5)).Of, More.Of);
  // What has no effect passes none on, even through an infinite slope, as
  // exp's is in 1 / (1 + exp(100)).
  bool MayBeSteep = Op.Name.getValue().starts_with("math.") ||
                    (Op.is("arith.divf") && !Op.Operands[1]->constant());
  return MayBeSteep ? More.when(D.is("une", D(0))).Of : More.Of;
}

/// Whether the derivative by that operand is 0 wherever there is one.
bool isFlat(const Term &Op, unsigned Operand) {
  return (Op.is("math.copysign") && Operand == 1) ||
         any_of(std::array{"math.floor", "math.ceil", "math.round",
                           "math.roundeven", "math.trunc"},
                [&](StringRef Name) { return Op.is(Name); });
}
} // namespace

std::optional<Cotangents>
backpropagate(Graph &G, const Term *Root, const Term *Seed,
              function_ref<bool(const Node *)> Matters, Location Place) {
  TermList Order = postOrder(Root);
  SmallPtrSet<const Term *, 16> Varying;
  for (const Term *T : Order)
    if (isa<FloatType>(T->Type) &&
        (T->Is == Term::Read
             ? Matters(T->From)
             : T->Is == Term::Carried || any_of(T->Operands, [&](auto *X) {
                 return Varying.contains(X);
               })))
      Varying.insert(T);
  DenseMap<const Term *, const Term *> Sums{{Root, Seed}};
  Cotangents Leaves;
  for (const Term *T : reverse(Order)) {
    const Term *Own = Sums.lookup(T);
    if (!Own || !Varying.contains(T))
      continue;
    if (T->Is == Term::Read || T->Is == Term::Carried) {
      Leaves[T] = Own;
      continue;
    }
    for (auto [Number, Operand] : enumerate(T->Operands)) {
      if (!Varying.contains(Operand) || isFlat(*T, Number))
        continue;
      const Term *More = pullBackSafely(*T, Number, {&G, Own});
      if (!More) {
        emitError(Place) << "'" << T->Name.getValue() << "' has no derivative";
        return std::nullopt;
      }
      const Term *&Sum = Sums[Operand];
      Sum = Sum ? G.op("arith.addf", {Sum, More}) : More;
    }
  }
  return Leaves;
}

} // namespace heddle::tensors
