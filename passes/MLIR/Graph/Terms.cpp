#include "heddle/MLIR/Graph.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/StringSwitch.h"

using namespace llvm;
using namespace mlir;

namespace heddle::tensors {

TypedAttr Term::constant() const {
  return is("arith.constant") ? Attributes.getAs<TypedAttr>("value")
                              : TypedAttr();
}

Index Term::index() const {
  if (Is == Number)
    return At[0];
  auto Value = dyn_cast_if_present<IntegerAttr>(constant());
  // Larger ones could overflow in sums of sizes.
  return Value && Type.isInteger(64) && isInt<41>(Value.getInt())
             ? getAffineConstantExpr(Value.getInt(), Type.getContext())
             : Index();
}

TypedAttr identityOf(const Term &Combiner) {
  using Kind = arith::AtomicRMWKind;
  auto Which = StringSwitch<std::optional<Kind>>(Combiner.Name)
                   .Case("arith.addf", Kind::addf)
                   .Case("arith.mulf", Kind::mulf)
                   .Case("arith.maximumf", Kind::maximumf)
                   .Case("arith.minimumf", Kind::minimumf)
                   .Case("arith.maxnumf", Kind::maxnumf)
                   .Case("arith.minnumf", Kind::minnumf)
                   .Case("arith.addi", Kind::addi)
                   .Case("arith.muli", Kind::muli)
                   .Case("arith.maxsi", Kind::maxs)
                   .Case("arith.minsi", Kind::mins)
                   .Case("arith.andi", Kind::andi)
                   .Case("arith.ori", Kind::ori)
                   .Default(std::nullopt);
  OpBuilder B(Combiner.Type.getContext());
  return Which ? arith::getIdentityValueAttr(*Which, Combiner.Type, B,
                                             B.getUnknownLoc())
               : TypedAttr();
}

const Term *Term::summand() const {
  const Term &Next = *Operands.back();
  if (Operands.size() != 2 || Next.Is != Op || !identityOf(Next))
    return nullptr;
  for (unsigned Side : {0, 1})
    if (Next.Operands[Side]->Is == Carried && !Next.Operands[1 - Side]->Carries)
      return Next.Operands[1 - Side];
  return nullptr;
}

void Term::Profile(FoldingSetNodeID &Id) const {
  Id.AddInteger(Is + 8 * Variable);
  Id.AddInteger(Operands.size());
  for (const void *Part :
       {Type.getAsOpaquePointer(), Name.getAsOpaquePointer(),
        Attributes.getAsOpaquePointer(), static_cast<const void *>(From)})
    Id.AddPointer(Part);
  for (const Term *Operand : Operands)
    Id.AddPointer(Operand);
  for (Index Subscript : At)
    Id.AddPointer(Subscript.getAsOpaquePointer());
}

TermList postOrder(ArrayRef<const Term *> Roots) {
  TermList Order;
  SmallPtrSet<const Term *, 32> Seen;
  auto Visit = [&](auto &Self, const Term *T) {
    if (!T || !Seen.insert(T).second)
      return;
    for (const Term *Operand : T->Operands)
      Self(Self, Operand);
    Order.push_back(T);
  };
  for (const Term *Root : Roots)
    Visit(Visit, Root);
  return Order;
}

TypedAttr foldOperation(const Term &Op, ArrayRef<Attribute> Operands) {
  Block Scratch;
  OpBuilder B(Op.Type.getContext());
  B.setInsertionPointToEnd(&Scratch);
  SmallVector<Value, 3> Inputs;
  for (Attribute Each : Operands)
    Inputs.push_back(
        arith::ConstantOp::create(B, B.getUnknownLoc(), cast<TypedAttr>(Each)));
  Operation *Made = B.create(B.getUnknownLoc(), Op.Name, Inputs, Op.Type,
                             Op.Attributes ? Op.Attributes.getValue()
                                           : ArrayRef<NamedAttribute>());
  SmallVector<OpFoldResult, 1> Folded;
  if (failed(Made->fold(Operands, Folded)) || Folded.size() != 1)
    return {};
  auto Result = dyn_cast<Attribute>(Folded[0]);
  if (!Result)
    matchPattern(cast<Value>(Folded[0]), m_Constant(&Result));
  return isa_and_nonnull<IntegerAttr, FloatAttr>(Result)
             ? cast<TypedAttr>(Result)
             : TypedAttr();
}

const Term *Terms::simplified(const Term &New) {
  auto Is = [&](unsigned Operand, auto Pattern) {
    Attribute Value = New.Operands[Operand]->constant();
    return Value && matchPattern(Value, Pattern);
  };
  if (New.Is == Term::Number && asConstant(New.At[0]))
    return constant(IntegerAttr::get(New.Type, *asConstant(New.At[0])));
  if (New.Is == Term::Check && Is(1, m_One()))
    return New.Operands[0];
  if (New.Is != Term::Op || New.Operands.empty())
    return nullptr;
  if (New.is("arith.select") &&
      (New.Operands[0]->constant() || New.Operands[1] == New.Operands[2]))
    return New.Operands[Is(0, m_One()) ? 1 : 2];
  if (New.is("arith.mulf"))
    for (unsigned Side : {0, 1})
      if (Is(Side, m_OneFloat()))
        return New.Operands[1 - Side];
  if (New.is("arith.andi") || New.is("arith.ori"))
    for (unsigned Side : {0, 1})
      if (New.Type.isInteger(1) && New.Operands[Side]->constant())
        return New
            .Operands[Is(Side, m_One()) == New.is("arith.ori") ? Side
                                                               : 1 - Side];
  SmallVector<Attribute, 3> Values;
  for (const Term *Operand : New.Operands)
    if (!Values.emplace_back(Operand->constant()))
      return nullptr;
  // MLIR folds a truncation only if it is exact.
  TypedAttr Value =
      New.is("arith.truncf") && !New.Attributes
          ? FloatAttr::get(New.Type,
                           cast<FloatAttr>(Values[0]).getValueAsDouble())
          : foldOperation(New, Values);
  return Value ? constant(Value) : nullptr;
}

const Term *Terms::make(Term New) {
  New.SetNextInBucket(nullptr);
  if (New.Attributes && New.Attributes.empty())
    New.Attributes = {};
  FoldingSetNodeID Id;
  New.Profile(Id);
  void *Position = nullptr;
  if (const Term *Old = Known.FindNodeOrInsertPos(Id, Position))
    return Old;
  if (const Term *Simpler = simplified(New))
    return Simpler;
  Term &Made = All.emplace_back(std::move(New));
  Made.Loops = 0;
  Made.Carries = Made.Is == Term::Carried;
  Made.Reduction = Made.Is == Term::Reduce ? &Made : nullptr;
  for (Index Subscript : Made.At)
    Made.Loops |= loopsIn(Subscript);
  for (const Term *Operand : Made.Operands) {
    Made.Loops |= Operand->Loops;
    Made.Carries |= Operand->Carries && Made.Is != Term::Reduce;
    Made.Reduction = Made.Reduction ? Made.Reduction : Operand->Reduction;
  }
  Known.InsertNode(&Made);
  return &Made;
}

static Term blank(Term::Kind Is, Type Of, ArrayRef<const Term *> Operands) {
  Term New;
  New.Is = Is;
  New.Type = Of;
  New.Operands.assign(Operands);
  return New;
}

const Term *Terms::op(StringRef Name, ArrayRef<const Term *> Operands,
                      mlir::Type Type, DictionaryAttr Attributes) {
  Term New = blank(Term::Op, Type ? Type : Operands.back()->Type, Operands);
  New.Name = StringAttr::get(Context, Name);
  New.Attributes = Attributes;
  return make(std::move(New));
}

const Term *Terms::constant(TypedAttr Value) {
  return op("arith.constant", {}, Value.getType(),
            DictionaryAttr::get(Context, NamedAttribute("value", Value)));
}

const Term *Terms::constant(double Value, mlir::Type Type) {
  if (isa<FloatType>(Type))
    return constant(FloatAttr::get(Type, Value));
  return constant(
      IntegerAttr::get(Type, APInt(64, int64_t(Value), /*isSigned=*/true)
                                 .trunc(Type.getIntOrFloatBitWidth())));
}

const Term *Terms::compare(StringRef Predicate, const Term *A, const Term *B) {
  Builder Make(Context);
  bool IsReal = isa<FloatType>(A->Type);
  int64_t Number = IsReal ? int64_t(*arith::symbolizeCmpFPredicate(Predicate))
                          : int64_t(*arith::symbolizeCmpIPredicate(Predicate));
  return op(IsReal ? "arith.cmpf" : "arith.cmpi", {A, B}, Make.getI1Type(),
            Make.getDictionaryAttr(
                NamedAttribute("predicate", Make.getI64IntegerAttr(Number))));
}

const Term *Terms::read(Node *From, ArrayRef<Index> At,
                        ArrayRef<const Term *> Computed, TypedAttr Outside) {
  Term New = blank(Term::Read, From->Element, Computed);
  if (Outside)
    New.Attributes =
        DictionaryAttr::get(Context, NamedAttribute("outside", Outside));
  New.From = From;
  New.At.assign(At);
  return make(std::move(New));
}

const Term *Terms::number(Index Value) {
  Term New = blank(Term::Number, IntegerType::get(Context, 64), {});
  New.At = {Value};
  return make(std::move(New));
}

const Term *Terms::carried(unsigned Variable, mlir::Type Type) {
  Term New = blank(Term::Carried, Type, {});
  New.Variable = Variable;
  return make(std::move(New));
}

const Term *Terms::reduce(ArrayRef<const Term *> Firsts,
                          ArrayRef<const Term *> Nexts) {
  Term New = blank(Term::Reduce, Firsts[0]->Type, Firsts);
  append_range(New.Operands, Nexts);
  return make(std::move(New));
}

const Term *Terms::sum(const Term *First, const Term *Summand) {
  return reduce(First, op("arith.addf", {carried(0, First->Type), Summand}));
}

const Term *Terms::check(const Term *Value, const Term *Holds,
                         StringRef Message) {
  Term New = blank(Term::Check, Value->Type, {Value, Holds});
  New.Name = StringAttr::get(Context, Message);
  return make(std::move(New));
}

const Term *Terms::rewrite(const Term *Root,
                           function_ref<const Term *(const Term *)> Change) {
  DenseMap<const Term *, const Term *> Done;
  for (const Term *Old : postOrder(Root)) {
    Term New = *Old;
    for (const Term *&Operand : New.Operands)
      Operand = Done.at(Operand);
    const Term *Made =
        New.Operands == Old->Operands ? Old : make(std::move(New));
    // If it was simplified to an operand, that has been changed already.
    bool IsOwn = Made->Is == Old->Is && none_of(Old->Operands, [&](auto *Each) {
                   return Done.at(Each) == Made;
                 });
    const Term *Changed = IsOwn ? Change(Made) : Made;
    Done[Old] = Changed;
  }
  return Done.lookup(Root);
}

const Term *Terms::replace(const Term *Root, const Term *Old, const Term *New) {
  return rewrite(Root, [&](const Term *T) { return T == Old ? New : T; });
}

const Term *Terms::substitute(const Term *Root, ArrayRef<Index> With,
                              Extents Loops) {
  return rewrite(Root, [&](const Term *T) {
    if (T->At.empty())
      return T;
    Term New = *T;
    for (Index &Subscript : New.At)
      Subscript = tensors::substitute(Subscript, With, Loops);
    return make(std::move(New));
  });
}

} // namespace heddle::tensors
