#include "Vectors.h"
#include "heddle/MLIR/Graph.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "llvm/ADT/SmallVectorExtras.h"

using namespace mlir;

namespace heddle::tensors {

namespace {
Type typeOf(Type Element, int64_t Width) {
  return Width ? VectorType::get(Width, Element) : Element;
}

/// An i1 takes a byte.
Type inMemory(Type Element) {
  return Element.isInteger(1) ? IntegerType::get(Element.getContext(), 8)
                              : Element;
}

Value pick(Code &B, Value From, int64_t First, int64_t Count,
           int64_t Stride = 1) {
  if (Count == widthOf(From) && Stride == 1)
    return From;
  return LLVM::ShuffleVectorOp::create(
      B, From, From, llvm::map_to_vector(llvm::seq(Count), [&](int64_t Lane) {
        return int32_t(First + Lane * Stride);
      }));
}
} // namespace

int64_t widthOf(Value V) {
  auto Vector = dyn_cast<VectorType>(V.getType());
  return Vector ? Vector.getNumElements() : 0;
}

Value broadcast(Code &B, Value V, int64_t Width) {
  if (!Width || widthOf(V))
    return V;
  return pick(B, fromLanes(B, 1, [&](int64_t) { return V; }), 0, Width, 0);
}

Value laneOf(Code &B, Value V, int64_t Lane) {
  return widthOf(V) ? LLVM::ExtractElementOp::create(B, V, B.number(Lane)) : V;
}

Value fromLanes(Code &B, int64_t Width, function_ref<Value(int64_t)> Lane) {
  Value All;
  for (int64_t Number = 0; Number < Width; ++Number) {
    Value Own = Lane(Number);
    All = LLVM::InsertElementOp::create(
        B, All ? All : LLVM::PoisonOp::create(B, typeOf(Own.getType(), Width)),
        Own, B.number(Number));
  }
  return All;
}

Value load(Code &B, Value At, Type Element, int64_t Width, int64_t Readable) {
  // LLVM would piece an odd vector together from several loads.
  auto Whole = int64_t(llvm::PowerOf2Ceil(Width));
  Type Stored = typeOf(inMemory(Element), Whole);
  auto Alignment = unsigned(bytesOf(Element));
  Value Loaded;
  if (Whole == Width || Whole <= Readable) {
    Loaded = LLVM::LoadOp::create(B, Stored, At, Alignment);
  } else {
    Value Mask = fromLanes(
        B, Whole, [&](int64_t Lane) { return B.number(Lane < Width, 1); });
    Loaded = LLVM::MaskedLoadOp::create(
        B, Stored, At, Mask, LLVM::ZeroOp::create(B, Stored), Alignment);
  }
  Loaded = pick(B, Loaded, 0, Width);
  return Element.isInteger(1)
             ? B.compare(LLVM::ICmpPredicate::ne, Loaded,
                         LLVM::ZeroOp::create(B, Loaded.getType()))
             : Loaded;
}

Value loadStrided(Code &B, Value At, Type Element, int64_t Width,
                  int64_t Stride) {
  // The second half ends at the last element, so that nothing after it is read.
  if (Stride == 2 && llvm::isPowerOf2_64(Width) && Width > 2)
    return LLVM::ShuffleVectorOp::create(
        B, load(B, At, Element, Width),
        load(B, B.offset(At, inMemory(Element), B.number(Width - 1)), Element,
             Width),
        llvm::map_to_vector(llvm::seq(Width), [&](int64_t Lane) {
          return int32_t(2 * Lane + (2 * Lane >= Width));
        }));
  return fromLanes(B, Width, [&](int64_t Lane) {
    return load(B, B.offset(At, inMemory(Element), B.number(Lane * Stride)),
                Element, 0);
  });
}

void store(Code &B, Value V, Value At) {
  Type Element = getElementTypeOrSelf(V);
  if (Element.isInteger(1))
    V = LLVM::ZExtOp::create(B, typeOf(inMemory(Element), widthOf(V)), V);
  LLVM::StoreOp::create(B, V, At, bytesOf(Element));
}

Value apply(Code &B, const Term &Op, ValueRange Operands) {
  int64_t Width = 0;
  for (Value Each : Operands)
    Width = std::max(Width, widthOf(Each));
  Operation *Made = B.OpBuilder::create(
      B.getLoc(), Op.Name,
      llvm::map_to_vector(Operands,
                          [&](Value V) { return broadcast(B, V, Width); }),
      typeOf(Op.Type, Width),
      Op.Attributes ? Op.Attributes.getValue() : ArrayRef<NamedAttribute>());
  // Which zero is the greater takes x86 twice the instructions.
  StringRef Name = Op.Name;
  if (auto Loose = dyn_cast<arith::ArithFastMathInterface>(Made))
    Made->setAttr(
        Loose.getFastMathAttrName(),
        arith::FastMathFlagsAttr::get(
            B.getContext(), Name.contains(".max") || Name.contains(".min")
                                ? arith::FastMathFlags::nsz
                                : arith::FastMathFlags::contract));
  return Made->getResult(0);
}

Value foldLanes(Code &B, Value V, function_ref<Value(Value, Value)> Combine) {
  int64_t Width = widthOf(V), Half = llvm::bit_floor(uint64_t(Width) - 1);
  if (Width <= 1)
    return laneOf(B, V, 0);
  Value Low = pick(B, V, 0, Half), High = pick(B, V, Half, Width - Half);
  if (2 * Half == Width)
    return foldLanes(B, Combine(Low, High), Combine);
  Value First = foldLanes(B, Low, Combine);
  return Combine(First, foldLanes(B, High, Combine));
}

} // namespace heddle::tensors
