#include "Context.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace heddle {

Value *Field::load(IRBuilderBase &B, Value *Record) const {
  return B.CreateAlignedLoad(
      Type, B.CreateConstInBoundsGEP1_64(B.getInt8Ty(), Record, Offset),
      Align(8));
}

void Field::store(IRBuilderBase &B, Value *Record, Value *V) const {
  B.CreateAlignedStore(
      V, B.CreateConstInBoundsGEP1_64(B.getInt8Ty(), Record, Offset), Align(8));
}

Field RecordLayout::add(Type *T) {
  Field New{Bytes, T};
  Bytes += alignTo(Layout.getTypeAllocSize(T).getFixedValue(), 8);
  return New;
}

Field RegionContext::fieldFor(Value *V) {
  if (auto *Shared = GuardInputs.find(V);
      Shared != GuardInputs.end() &&
      (V->getType()->isPointerTy() || V->getType()->isIntegerTy(64)))
    return Passed[V] = {Shared->second.Offset, V->getType()};
  Field &Known = Passed[V];
  return Known.Type ? Known : Known = add(V->getType());
}

Field RegionContext::bind(const Atom &Variable, Type *Word) {
  Field Input = add(Word);
  AtomNodes[&Variable] = append(HEDDLE_OP_INPUT, {}, int64_t(Input.Offset / 8));
  return Input;
}

void RegionContext::eraseLifetimeMarkers() {
  for (Value *Local : make_filter_range(Unmarked, IsaPred<AllocaInst>))
    for (User *U : make_early_inc_range(Local->users()))
      if (auto *Marker = dyn_cast<LifetimeIntrinsic>(U))
        Marker->eraseFromParent();
}

uint32_t RegionContext::append(heddle_opcode Opcode,
                               ArrayRef<uint32_t> Operands, int64_t Immediate,
                               const Atom *Like) {
  heddle_node New{};
  New.opcode = Opcode;
  New.imm = Immediate;
  if (Like) {
    New.bits = Like->Bits;
    New.flags = Like->Signed ? HEDDLE_NODE_SIGNED : 0;
  }
  for (auto [Operand, Slot] :
       zip(Operands, std::array{&New.a, &New.b, &New.c})) {
    *Slot = Operand;
    if (Opcode != HEDDLE_OP_APART)
      New.flags |= Nodes[Operand].flags & HEDDLE_NODE_VARIES;
  }
  if (Opcode == HEDDLE_OP_INDEX)
    New.flags |= HEDDLE_NODE_VARIES;
  auto [Known, Added] =
      Existing.try_emplace({New.opcode | New.flags << 8 | New.bits << 16, New.a,
                            New.b, New.c, New.imm},
                           Nodes.size());
  if (Added)
    Nodes.push_back(New);
  return Known->second;
}

uint32_t RegionContext::node(Expr E) {
  std::optional<uint32_t> Sum;
  // The constant goes last, so that neighbouring addresses share the rest.
  for (const Term &T : reverse(E.terms())) {
    std::optional<uint32_t> Product;
    for (const Atom *A : T.Factors) {
      uint32_t Factor = node(*A);
      Product = Product ? append(HEDDLE_OP_MUL, {*Product, Factor}) : Factor;
    }
    if (!Sum && (!Product || T.Coefficient == 1))
      Sum = Product ? *Product : constant(T.Coefficient);
    else
      Sum = append(HEDDLE_OP_MULADD,
                   {Sum ? *Sum : constant(0), Product ? *Product : constant(1)},
                   T.Coefficient);
  }
  return Sum ? *Sum : constant(0);
}

uint32_t RegionContext::junction(heddle_opcode Opcode, ArrayRef<Expr> Parts) {
  if (Parts.size() == 1)
    return node(Parts[0]);
  size_t Half = Parts.size() / 2;
  return append(Opcode, {junction(Opcode, Parts.take_front(Half)),
                         junction(Opcode, Parts.drop_front(Half))});
}

uint32_t RegionContext::node(const Atom &A) {
  if (auto Known = AtomNodes.find(&A); Known != AtomNodes.end())
    return Known->second;
  auto Of = [&](unsigned I) { return node(A.Operands[I]); };
  auto Compile = [&]() -> uint32_t {
    switch (A.Is) {
    case Atom::Value: {
      Field Input = GuardInputs[A.Source] =
          add(Type::getInt64Ty(A.Source->getContext()));
      return append(HEDDLE_OP_INPUT, {}, int64_t(Input.Offset / 8));
    }
    case Atom::Index:
      return append(HEDDLE_OP_INDEX, {});
    case Atom::Errno:
      return append(HEDDLE_OP_ERRNO, {});
    case Atom::Load:
      return append(HEDDLE_OP_LOAD, Of(0), 0, &A);
    case Atom::ScanMin:
    case Atom::ScanMax:
      return append(A.Is == Atom::ScanMin ? HEDDLE_OP_SCAN_MIN
                                          : HEDDLE_OP_SCAN_MAX,
                    {Of(0), Of(1)}, A.Operands[2].constantTerm(), &A);
    case Atom::Wrap:
      return append(HEDDLE_OP_WRAP, Of(0), 0, &A);
    case Atom::Div:
      return append(HEDDLE_OP_DIV, {Of(0), Of(1)});
    case Atom::Mod:
      return append(
          HEDDLE_OP_MULADD,
          {Of(0), append(HEDDLE_OP_MUL,
                         {append(HEDDLE_OP_DIV, {Of(0), Of(1)}), Of(1)})},
          -1);
    case Atom::Min:
      return junction(HEDDLE_OP_MIN, A.Operands);
    case Atom::Max:
      return junction(HEDDLE_OP_MAX, A.Operands);
    case Atom::All:
      return junction(HEDDLE_OP_ALL, A.Operands);
    case Atom::Any:
      return junction(HEDDLE_OP_ANY, A.Operands);
    case Atom::Select:
      return append(HEDDLE_OP_SELECT, {Of(0), Of(1), Of(2)});
    case Atom::Assume:
      return append(
          HEDDLE_OP_SELECT,
          {Of(0), Of(1), append(HEDDLE_OP_DIV, {constant(0), constant(0)})});
    case Atom::Apart: {
      auto First = uint32_t(Extents.size());
      for (unsigned I = 0; I < A.Operands.size(); I += 5)
        Extents.push_back({Of(I), Of(I + 1), Of(I + 2), Of(I + 3),
                           uint32_t(A.Operands[I + 4].constantTerm())});
      return append(HEDDLE_OP_APART, {First, uint32_t(Extents.size()) - First});
    }
    case Atom::Variable:
      break;
    }
    // No guard should name a variable. One that does is undefined, and fails.
    return append(HEDDLE_OP_DIV, {constant(0), constant(0)});
  };
  uint32_t Result = Compile();
  return AtomNodes[&A] = Result;
}

Value *asWord(IRBuilderBase &B, Value *V) {
  return V->getType()->isPointerTy() ? B.CreatePtrToInt(V, B.getInt64Ty())
                                     : B.CreateSExt(V, B.getInt64Ty());
}

namespace {
class Expander {
public:
  Expander(IRBuilderBase &B, function_ref<Value *(const Atom &)> Known)
      : B(B), Known(Known) {}

  Value *operator()(Expr E) {
    Value *Sum = nullptr;
    for (const Term &T : reverse(E.terms())) {
      Value *Product = T.Coefficient != 1 || T.Factors.empty()
                           ? B.getInt64(T.Coefficient)
                           : nullptr;
      for (const Atom *A : T.Factors) {
        Value *Factor = Done.lookup(A);
        Factor = Done[A] = Factor ? Factor : atom(*A);
        Product = Product ? B.CreateMul(Factor, Product) : Factor;
      }
      Sum = Sum ? B.CreateAdd(Sum, Product) : Product;
    }
    return Sum ? Sum : B.getInt64(0);
  }

private:
  Value *atom(const Atom &A) {
    auto Of = [&](unsigned I) { return (*this)(A.Operands[I]); };
    if (Value *Given = Known(A))
      return Given;
    switch (A.Is) {
    case Atom::Wrap:
      return B.CreateIntCast(B.CreateTrunc(Of(0), B.getIntNTy(A.Bits)),
                             B.getInt64Ty(), A.Signed);
    case Atom::Div:
    case Atom::Mod: {
      Value *X = Of(0), *Y = B.CreateFreeze(Of(1));
      if (int64_t C = A.Operands[1].asConstant().value_or(0);
          C > 0 && isPowerOf2_64(C))
        return A.Is == Atom::Div ? B.CreateAShr(X, Log2_64(C))
                                 : B.CreateAnd(X, C - 1);
      Y = B.CreateBinaryIntrinsic(Intrinsic::smax, Y, B.getInt64(1));
      // Below zero, floor(x / y) is ~(~x / y).
      Value *Sign =
          A.Operands[0].range().Lo >= 0 ? B.getInt64(0) : B.CreateAShr(X, 63);
      Value *Floor = B.CreateXor(B.CreateUDiv(B.CreateXor(X, Sign), Y), Sign);
      return A.Is == Atom::Div ? Floor : B.CreateSub(X, B.CreateMul(Floor, Y));
    }
    case Atom::Min:
    case Atom::Max: {
      Value *X = Of(0), *Y = Of(1);
      return B.CreateBinaryIntrinsic(
          A.Is == Atom::Min ? Intrinsic::smin : Intrinsic::smax, X, Y);
    }
    case Atom::Select: {
      Value *Holds = B.CreateIsNotNeg(Of(0)), *Then = Of(1), *Else = Of(2);
      return B.CreateSelect(Holds, Then, Else);
    }
    case Atom::Assume:
      return Of(1);
    default:
      return B.getInt64(1);
    }
  }

  IRBuilderBase &B;
  function_ref<Value *(const Atom &)> Known;
  DenseMap<const Atom *, Value *> Done;
};
} // namespace

Value *expandAtoms(IRBuilderBase &B, Expr E,
                   function_ref<Value *(const Atom &)> Known) {
  return Expander(B, Known)(E);
}

Value *expand(IRBuilderBase &B, Expr E, function_ref<Value *(Value *)> Leaf) {
  return expandAtoms(B, E, [&](const Atom &A) {
    return A.Is == Atom::Value ? asWord(B, Leaf(A.Source)) : nullptr;
  });
}

} // namespace heddle
