#include "heddle/MLIR/Graph.h"
#include "mlir/IR/AsmState.h"
#include "mlir/IR/DialectResourceBlobManager.h"
#include "llvm/ADT/SetVector.h"

using namespace llvm;
using namespace mlir;

namespace heddle::tensors {

/// Smaller constants are written out in the IR, where they can be read.
constexpr size_t LeastResourceBytes = 256;

TermList Node::reads() const {
  TermList All = terms();
  erase_if(All, [](const Term *T) { return T->Is != Term::Read; });
  return All;
}

SmallVector<Node *, 4> Node::inputs() const {
  SmallSetVector<Node *, 4> All;
  for (const Term *T : reads())
    All.insert(T->From);
  for (const Piece &Each : Pieces)
    All.insert(Each.Of);
  return All.takeVector();
}

ArrayRef<char> Node::bytes() const {
  if (auto Resource = dyn_cast<DenseResourceElementsAttr>(Value))
    return Resource.getData();
  return cast<DenseElementsAttr>(Value).getRawData();
}

Node *Graph::compute(Location Place, Extents Shape, const Term *Body,
                     Extents Inner) {
  Node *New = add({Node::Compute, Body->Type, Indices(Shape), Place});
  New->Loops.assign(Shape);
  New->Outer = Shape.size();
  append_range(New->Loops, Inner);
  New->Into = loopsFrom(0, Shape.size(), Context);
  New->Body =
      substitute(Body, loopsFrom(0, New->Loops.size(), Context), New->Loops);
  return New;
}

Node *Graph::constant(Location Place, mlir::Type Element, Extents Shape,
                      ArrayRef<char> Bytes) {
  Node *New = add({Node::Constant, Element, Indices(Shape), Place});
  // These keep one element of a splat, and one bit of an i1.
  if (Bytes.size() < LeastResourceBytes && !Element.isInteger(1))
    if (auto Dense = DenseElementsAttr::getFromRawBuffer(typeOf(*New), Bytes);
        Dense.getRawData().size() == Bytes.size())
      New->Value = Dense;
  if (!New->Value)
    New->Value = DenseResourceElementsAttr::get(
        typeOf(*New), "heddle",
        HeapAsmResourceBlob::allocateAndCopyWithAlign(Bytes, 8));
  return New;
}

const Term *Graph::readAll(Node *From) {
  Indices At = loopsFrom(0, From->Shape.size(), Context);
  for (Index &Each : At)
    Each = simplify(Each, From->Shape);
  return read(From, At);
}

Node *Graph::copyOf(Node *From, const Node &For) {
  Node *New = compute(For.Place, From->Shape, readAll(From));
  New->Mirrors = For.Mirrors;
  return New;
}

void Graph::tidy() {
  SetVector<Node *> Live(from_range, concat<Node *>(Arguments, Results));
  Live.insert_range(make_filter_range(Nodes, [](Node *N) { return N->Kept; }));
  for (size_t Next = 0; Next < Live.size(); ++Next)
    Live.insert_range(Live[Next]->inputs());
  SetVector<Node *> Sorted;
  auto Visit = [&](auto &Self, Node *N) {
    if (!Live.contains(N) || Sorted.contains(N))
      return;
    for (Node *Input : N->inputs())
      Self(Self, Input);
    Sorted.insert(N);
  };
  for (Node *N : Nodes)
    Visit(Visit, N);
  Nodes.assign(Sorted.begin(), Sorted.end());
}

std::vector<Node *> Graph::kernels() const {
  std::vector<Node *> All = Nodes;
  erase_if(All, [](Node *N) { return !N->isKernel(); });
  return All;
}

std::optional<int64_t> Graph::nearestBatch(int64_t Wanted) const {
  for (int64_t Gap = 0; Gap < MaxBatch; ++Gap)
    for (int64_t Size : {Wanted + Gap, Wanted - Gap})
      if (Size >= 1 && Size <= MaxBatch &&
          all_of(Requirements, [&](const Requirement &Each) {
            return valueAt(Each.NonNegative, Size) >= 0;
          }))
        return Size;
  return std::nullopt;
}

bool Graph::hasBatch() const {
  return any_of(Arguments, [](Node *N) { return !asConstant(N->elements()); });
}

int64_t bytesOf(Type Element) {
  return divideCeil(Element.getIntOrFloatBitWidth(), 8);
}

RankedTensorType typeOf(const Node &N) {
  SmallVector<int64_t, 6> Sizes;
  for (Index Size : N.Shape)
    Sizes.push_back(asConstant(Size).value_or(ShapedType::kDynamic));
  return RankedTensorType::get(Sizes, N.Element);
}

Indices shapeOf(ShapedType Type) {
  Indices Shape;
  for (int64_t Size : Type.getShape())
    Shape.push_back(ShapedType::isDynamic(Size)
                        ? getAffineSymbolExpr(0, Type.getContext())
                        : getAffineConstantExpr(Size, Type.getContext()));
  return Shape;
}

Index positionOf(ArrayRef<Index> At, Extents Shape, MLIRContext *Context) {
  Index Position = getAffineConstantExpr(0, Context);
  for (auto [Subscript, Size] : zip_equal(At, Shape))
    Position = Position * Size + Subscript;
  return Position;
}

Indices digitsOf(Index Position, Extents Shape) {
  Indices Digits;
  for (auto [Number, Size] : enumerate(Shape)) {
    Index Above = Position.floorDiv(
        productOf(Shape.drop_front(Number + 1), Position.getContext()));
    Digits.push_back(Number ? Above % Size : Above);
  }
  return Digits;
}

} // namespace heddle::tensors
