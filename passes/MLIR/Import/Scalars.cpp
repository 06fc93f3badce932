// Operations on numbers. Those on sizes and loop indices are worked out as
// expressions, so that a tensor.extract at such a place is a plain read.
#include "Importer.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace llvm;
using namespace mlir;

namespace heddle::tensors {

namespace {
constexpr size_t MaxOperations = 4096;

/// The comparison of two indices holds if all of these are at least 0.
Indices conditionsOf(const Term *Test) {
  if (!Test->is("arith.cmpi") || !Test->Operands[0]->index() ||
      !Test->Operands[1]->index())
    return {};
  Index Gap = Test->Operands[0]->index() - Test->Operands[1]->index();
  using Predicate = arith::CmpIPredicate;
  switch (
      Predicate(Test->Attributes.getAs<IntegerAttr>("predicate").getInt())) {
  case Predicate::eq:
    return {Gap, -Gap};
  case Predicate::sge:
    return {Gap};
  case Predicate::sgt:
    return {Gap - 1};
  case Predicate::sle:
    return {-Gap};
  case Predicate::slt:
    return {-Gap - 1};
  default:
    return {};
  }
}

std::optional<bool> decide(const Term *Test, Extents Loops) {
  Indices All = conditionsOf(Test);
  auto Holds = [&](Index E) {
    return isNonNegative(simplify(E, Loops), Loops);
  };
  if (any_of(All, [&](Index E) { return Holds(-E - 1); }))
    return false;
  if (!All.empty() && all_of(All, Holds))
    return true;
  return std::nullopt;
}

/// Exporters write `size == 1 ? 0 : i` wherever a dynamic size may broadcast.
bool isNeedless(const Term *Test, Index Then, Index Else, Extents Loops) {
  Indices All = conditionsOf(Test);
  Linear Gap = All.size() == 2 ? Linear::of(All[0]) : Linear();
  if (!Then || !Else || Gap.Terms.size() != 1 ||
      !isa<AffineSymbolExpr>(Gap.Terms[0].first))
    return false;
  Index Batch = getAffineConstantExpr(-Gap.Constant / Gap.Terms[0].second,
                                      Then.getContext());
  auto AtThatSize = [&](Index E) { return E.replaceSymbols(Batch); };
  return asConstant(simplify(AtThatSize(Then - Else),
                             map_to_vector(Loops, AtThatSize))) == 0;
}

/// As a product, if the exponent is a small whole constant. Otherwise null.
const Term *smallPower(Graph &G, const Term *Base, const Term *Exponent) {
  constexpr double Largest = 16;
  double Times = NAN;
  if (auto Real = dyn_cast_if_present<FloatAttr>(Exponent->constant()))
    Times = Real.getValueAsDouble();
  if (auto Whole = dyn_cast_if_present<IntegerAttr>(Exponent->constant()))
    Times = double(Whole.getInt());
  bool IsReal = isa<FloatType>(Base->Type);
  if (Times != std::round(Times) || std::abs(Times) > Largest ||
      (Times < 0 && !IsReal))
    return nullptr;
  const Term *One = G.constant(1, Base->Type), *Product = One;
  for (int Count = 0; Count < std::abs(Times); ++Count)
    Product = G.op(IsReal ? "arith.mulf" : "arith.muli", {Product, Base});
  return Times < 0 ? G.op("arith.divf", {One, Product}) : Product;
}
} // namespace

const Term *Importer::onIndices(StringRef Name, ArrayRef<const Term *> Of,
                                Operation &Op) {
  auto Number = [&](Index E) { return G.number(simplify(E, Loops)); };
  if (Name == "select")
    return isNeedless(Of[0], Of[1]->index(), Of[2]->index(), Loops) ? Of[2]
                                                                    : nullptr;
  if (Of.size() != 2 || !Of[0]->index() || !Of[1]->index() ||
      (Of[0]->constant() && Of[1]->constant()))
    return nullptr;
  Index A = Of[0]->index(), B = Of[1]->index();
  auto Holds = [&](Index E) {
    return isNonNegative(simplify(E, Loops), Loops);
  };
  if (auto Compare = dyn_cast<arith::CmpIOp>(Op)) {
    bool Negated = Compare.getPredicate() == arith::CmpIPredicate::ne;
    std::optional<bool> Known =
        decide(G.compare(Negated ? "eq" : stringifyEnum(Compare.getPredicate()),
                         Of[0], Of[1]),
               Loops);
    return Known ? G.constant(*Known != Negated, Compare.getType()) : nullptr;
  }
  if (Name == "addi" || Name == "subi")
    return Number(Name == "addi" ? A + B : A - B);
  if (Name == "muli" && (!loopsIn(A) || !loopsIn(B)) &&
      double(std::abs(valueAt(boundOf(A, End::Most, Loops), 1)) + 1) *
              double(std::abs(valueAt(boundOf(B, End::Most, Loops), 1)) + 1) <
          0x1p36)
    return Number(loopsIn(A) ? A * B : B * A);
  if ((Name == "maxsi" || Name == "minsi") && (Holds(A - B) || Holds(B - A)))
    return Of[Holds(A - B) != (Name == "maxsi")];
  if (loopsIn(B) || !Holds(B - 1) || (!Holds(A) && Name != "floordivsi"))
    return nullptr;
  if (Name == "divsi" || Name == "divui" || Name == "floordivsi")
    return Number(A.floorDiv(B));
  if (Name == "ceildivsi" || Name == "ceildivui")
    return Number(A.ceilDiv(B));
  return Name == "remsi" || Name == "remui" ? Number(A % B) : nullptr;
}

const Term *Importer::arithmetic(Operation &Op, TermList Operands) {
  Type Result = elementFor(Op.getResult(0).getType(), Op.getLoc());
  if (!Result)
    return nullptr;
  StringRef Name = Op.getName().stripDialect();
  if (Name == "constant") {
    auto Value = Op.getAttrOfType<TypedAttr>("value");
    return G.constant(
        Value.getType().isIndex()
            ? IntegerAttr::get(Result, cast<IntegerAttr>(Value).getInt())
            : Value);
  }
  if (Name.starts_with("index_cast")) {
    unsigned From = Operands[0]->Type.getIntOrFloatBitWidth();
    StringRef Widen = Name.ends_with("ui") ? "arith.extui" : "arith.extsi";
    if (From == Result.getIntOrFloatBitWidth())
      return Operands[0];
    return G.op(From == 64 ? "arith.trunci" : Widen, Operands, Result);
  }
  if (const Term *Known = onIndices(Name, Operands, Op))
    return Known;
  if (Name == "powf" || Name == "fpowi" || Name == "ipowi")
    if (const Term *Product = smallPower(G, Operands[0], Operands[1]))
      return Product;
  if (Name == "ipowi")
    return unsupported(Op);
  if (Name == "fpowi")
    return G.op("math.powf",
                {Operands[0], G.op("arith.sitofp", Operands[1], Result)});
  // LLVM's PTX for the direct conversion has the truth values inverted.
  if (Name.starts_with("fpto") && Result.isInteger(1))
    return G.compare("une", G.op("math.trunc", Operands),
                     G.constant(0, Operands[0]->Type));
  if (Name == "clampf")
    return G.op(
        "arith.minimumf",
        {G.op("arith.maximumf", {Operands[0], Operands[1]}), Operands[2]});
  // The processor would trap.
  if (Result.isInteger() && (Name.contains("div") || Name.starts_with("rem"))) {
    const Term *Holds = G.compare("ne", Operands[1], G.constant(0, Result));
    const Term *One = G.constant(1, Result), *Safe = Operands[1];
    // The least number over -1 wraps round to itself.
    if (Name.ends_with("si") &&
        (!Safe->constant() || Safe == G.constant(-1, Result))) {
      const Term *Least = G.constant(IntegerAttr::get(
          Result, APInt::getSignedMinValue(Result.getIntOrFloatBitWidth())));
      Safe = G.select(
          G.op("arith.andi", {G.compare("eq", Operands[0], Least),
                              G.compare("eq", Safe, G.constant(-1, Result))}),
          One, Safe);
    }
    Operands[1] = G.check(
        G.select(Holds, Safe, One),
        Reached ? G.select(Reached, Holds, G.constant(1, Holds->Type)) : Holds,
        "an integer is divided by zero");
  }
  NamedAttrList Attributes(Op.getAttrDictionary());
  for (StringRef Promise : {"fastmath", "overflowFlags", "isExact"})
    Attributes.erase(Promise);
  return G.op(Op.getName().getStringRef(), Operands, Result,
              Attributes.getDictionary(G.Context));
}

const Term *Importer::element(Node *From, ArrayRef<const Term *> Subscripts) {
  Indices At;
  TermList Computed;
  for (auto [Subscript, Size] : zip(Subscripts, From->Shape)) {
    if (Index Known = Subscript->index();
        Known && isNonNegative(Known, Loops) &&
        isNonNegative(Size - 1 - Known, Loops)) {
      At.push_back(Known);
      continue;
    }
    const Term *Holds = G.compare("ult", Subscript, G.number(Size));
    Computed.push_back(G.check(
        G.select(Holds, Subscript, G.number(G.size(0))),
        Reached ? G.select(Reached, Holds, G.constant(1, Holds->Type)) : Holds,
        "an index is outside its tensor"));
    At.push_back(getAffineSymbolExpr(Computed.size(), G.Context));
  }
  return G.read(From, At, Computed);
}

const Term *Importer::scalarFor(Operation &Op) {
  StringRef Name = Op.getName().getStringRef();
  Node *Of = Op.getNumOperands() ? Tensors.lookup(Op.getOperand(0)) : nullptr;
  TermList Operands;
  for (Value Each : drop_begin(Op.getOperands(), Of != nullptr))
    if (!Operands.emplace_back(Scalars.lookup(Each)))
      return unsupported(Op);
  if (Name == "tensor.extract")
    return element(Of, Operands);
  if (Name == "tensor.dim")
    if (int64_t Number = asConstant(Operands[0]->index()).value_or(-1);
        Number >= 0 && Number < int64_t(Of->Shape.size()))
      return G.number(Of->Shape[Number]);
  if (Name == "linalg.index")
    return G.number(
        simplify(getAffineDimExpr(Op.getAttrOfType<IntegerAttr>("dim").getInt(),
                                  G.Context),
                 Loops));
  if (StringRef Dialect = Op.getName().getDialectNamespace();
      !Of && (Dialect == "arith" || Dialect == "math"))
    return arithmetic(Op, Operands);
  return unsupported(Op);
}

LogicalResult Importer::addAssertion(Operation &Op) {
  const Term *Holds = Scalars.at(Op.getOperand(0));
  StringRef Message = Op.getAttrOfType<StringAttr>("msg");
  if (Reached)
    Holds = G.select(Reached, Holds, G.constant(1, Holds->Type));
  if (Holds == G.constant(0, Holds->Type))
    return emitError(Op.getLoc(), "an assertion always fails: " + Message);
  if (Holds->constant())
    return success();
  if (InBody) {
    Checks.emplace_back(Holds, Message);
    return success();
  }
  Indices Needed = conditionsOf(Holds);
  if (Needed.empty())
    G.compute(Op.getLoc(), {}, G.check(Holds, Holds, Message))->Kept = true;
  return success(all_of(Needed, [&](Index Each) {
    return succeeded(require(Each, Message, Op.getLoc()));
  }));
}

/// Both sides are computed, which no operation here can fail at.
LogicalResult Importer::addBranch(Operation &Op) {
  const Term *Test = Scalars.at(Op.getOperand(0));
  const Term *Opposite = G.op("arith.xori", {Test, G.constant(1, Test->Type)});
  std::array<std::optional<TermList>, 2> Sides;
  for (auto [Side, Body, Taken] :
       zip(Sides, Op.getRegions(), std::array{Test, Opposite})) {
    SaveAndRestore Within(
        Reached, Reached ? G.op("arith.andi", {Reached, Taken}) : Taken);
    if (!(Side = Body.empty() ? TermList() : evaluate(Body.front())))
      return failure();
  }
  for (auto [Result, Then, Else] : zip(Op.getResults(), *Sides[0], *Sides[1]))
    Scalars[Result] = G.select(Test, Then, Else);
  return success();
}

LogicalResult Importer::addScalar(Operation &Op) {
  StringRef Name = Op.getName().getStringRef();
  if (Name == "cf.assert")
    return addAssertion(Op);
  if (any_of(Op.getResultTypes(), IsaPred<ShapedType>) ||
      (Name != "scf.if" && Op.getNumResults() != 1))
    return success(unsupported(Op) != nullptr);
  if (Name == "scf.if")
    return addBranch(Op);
  const Term *Made = scalarFor(Op);
  Scalars[Op.getResult(0)] = Made;
  return success(Made != nullptr);
}

std::optional<TermList> Importer::evaluate(Block &Body) {
  if (hasNItemsOrMore(Body, MaxOperations)) {
    emitError(Body.getParentOp()->getLoc())
        << "its body has more than " << MaxOperations << " operations";
    return std::nullopt;
  }
  for (Operation &Op : Body.without_terminator())
    if (failed(addScalar(Op)))
      return std::nullopt;
  return map_to_vector<16>(Body.getTerminator()->getOperands(),
                           [&](Value Each) { return Scalars.at(Each); });
}

const Term *Importer::checked(const Term *Value) {
  for (auto [Holds, Message] : reverse(Checks))
    Value = G.check(Value, Holds, Message);
  return Value;
}

std::optional<Indices> Importer::sizes(ArrayRef<OpFoldResult> All,
                                       Location Place) {
  Indices Known;
  for (OpFoldResult Each : All) {
    std::optional<int64_t> Fixed = getConstantIntValue(Each);
    if (!Known.emplace_back(Fixed ? G.size(*Fixed)
                                  : Scalars.at(cast<Value>(Each))->index())) {
      emitError(Place,
                "a size or an offset depends on more than the batch size");
      return std::nullopt;
    }
  }
  return Known;
}

} // namespace heddle::tensors
