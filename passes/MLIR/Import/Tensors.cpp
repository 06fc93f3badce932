// Constants, and the tensor dialect's ways to move elements about.
#include "Importer.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/DialectResourceBlobManager.h"
#include "llvm/ADT/SmallVectorExtras.h"

using namespace llvm;
using namespace mlir;

namespace heddle::tensors {

Node *Importer::filled(Location Place, Extents Shape, const Term *Value) {
  return succeeded(checkShape(Shape, Place)) ? G.compute(Place, Shape, Value)
                                             : nullptr;
}

Node *Importer::constantFor(Attribute Value, Location Place) {
  if (!isa_and_nonnull<DenseElementsAttr, DenseResourceElementsAttr>(Value)) {
    emitError(Place, "the weights must be dense, or a dense_resource");
    return nullptr;
  }
  ShapedType Shaped = cast<ElementsAttr>(Value).getShapedType();
  Type Element = elementFor(Shaped.getElementType(), Place);
  Indices Shape = shapeOf(Shaped);
  if (failed(checkShape(Shape, Place)))
    return nullptr;
  if (auto Resource = dyn_cast<DenseResourceElementsAttr>(Value)) {
    int64_t Bytes = Shaped.getNumElements() * bytesOf(Element);
    if (!Resource.getRawHandle().getBlob()) {
      emitError(Place) << "the weights '" << Resource.getRawHandle().getKey()
                       << "' are elided or missing; export the model with its "
                          "resources, and without a large-elements limit";
      return nullptr;
    }
    if (int64_t(Resource.getData().size()) != Bytes) {
      emitError(Place) << "the weights '" << Resource.getRawHandle().getKey()
                       << "' have " << Resource.getData().size()
                       << " bytes, but their type needs " << Bytes;
      return nullptr;
    }
    return G.add({Node::Constant, Element, Shape, Place,
                  DenseResourceElementsAttr::get(Shaped.clone(Element),
                                                 Resource.getRawHandle())});
  }
  auto Dense = cast<DenseElementsAttr>(Value);
  if (Dense.isSplat())
    return filled(Place, Shape,
                  G.constant(isa<FloatType>(Element)
                                 ? Dense.getSplatValue<TypedAttr>()
                                 : IntegerAttr::get(
                                       Element, Dense.getSplatValue<APInt>())));
  if (Element.isInteger(1))
    return G.constant(Place, Element, Shape,
                      to_vector_of<char>(Dense.getValues<bool>()));
  return G.constant(Place, Element, Shape, Dense.getRawData());
}

const Term *Importer::readWithin(Node *From, ArrayRef<Index> At,
                                 Location Place) {
  Indices Plain;
  for (auto [Subscript, Size] : zip_equal(At, From->Shape)) {
    Index Own = Plain.emplace_back(simplify(Subscript, Loops));
    for (Index Room : {Own, Size - 1 - Own})
      if (failed(require(boundOf(Room, End::Least, Loops),
                         "the sizes of its operands do not agree", Place)))
        return nullptr;
  }
  return G.read(From, Plain);
}

Node *Importer::reshape(Node *From, Extents Shape, Location Place) {
  if (equal(Shape, From->Shape))
    return From;
  Index Gap = productOf(Shape, G.Context) - From->elements();
  for (Index Side : {Gap, -Gap})
    if (failed(require(Side, "the new shape has another number of elements",
                       Place)))
      return nullptr;
  Index Position = simplify(
      positionOf(loopsFrom(0, Shape.size(), G.Context), Shape, G.Context),
      Shape);
  return filled(Place, Shape, G.read(From, digitsOf(Position, From->Shape)));
}

Node *Importer::generate(Block &Body, Extents Shape, Location Place) {
  Loops.assign(Shape);
  InBody = true;
  for (auto [Each, Loop] :
       zip(Body.getArguments(), loopsFrom(0, Shape.size(), G.Context)))
    Scalars[Each] = G.number(Loop);
  std::optional<TermList> Yielded = evaluate(Body);
  return Yielded ? filled(Place, Shape, checked(Yielded->front())) : nullptr;
}

Node *Importer::surround(Node *Piece, Extents Offsets, Node *Rest,
                         Location Place) {
  Node Whole{Node::Assemble, Rest->Element, Rest->Shape, Place};
  // Each dimension cuts two slabs off what is left.
  Indices Start(Offsets.size(), G.size(0)), Sizes = Rest->Shape;
  for (auto [Number, Offset, Size] : enumerate(Offsets, Piece->Shape)) {
    for (auto [First, End] : {std::pair(G.size(0), Offset),
                              std::pair(Offset + Size, Rest->Shape[Number])}) {
      Start[Number] = simplify(First);
      Sizes[Number] = simplify(End - First);
      if (asConstant(Sizes[Number]) == 0)
        continue;
      if (failed(require(Sizes[Number] - 1,
                         "the piece does not lie within the tensor", Place)))
        return nullptr;
      Indices At = loopsFrom(0, Sizes.size(), G.Context);
      for (auto [Subscript, Shift] : zip(At, Start))
        Subscript = Subscript + Shift;
      Whole.Pieces.push_back(
          {G.compute(Place, Sizes, G.read(Rest, At)), Start});
    }
    std::tie(Start[Number], Sizes[Number]) = std::pair(Offset, Size);
  }
  if (Whole.Pieces.empty())
    return Piece;
  Whole.Pieces.insert(Whole.Pieces.begin(), {Piece, Start});
  return G.add(std::move(Whole));
}

Node *Importer::insert(Node *Piece, Node *Into, Extents Offsets,
                       Extents Strides, Location Place) {
  // With strides, the piece is spread over a box that keeps its other elements.
  Indices Box, Own, Around;
  const Term *IsOwn = G.constant(1, IntegerType::get(G.Context, 1));
  for (auto [Loop, Offset, Size, Stride] :
       zip(loopsFrom(0, Offsets.size(), G.Context), Offsets, Piece->Shape,
           Strides)) {
    if (asConstant(Stride).value_or(0) < 1) {
      emitError(Place, "its strides must be positive constants");
      return nullptr;
    }
    Box.push_back(simplify((Size - 1) * Stride + 1));
    Own.push_back(Loop.floorDiv(Stride));
    Around.push_back(Loop + Offset);
    IsOwn = G.op("arith.andi", {IsOwn, G.compare("eq", G.number(Loop % Stride),
                                                 G.number(G.size(0)))});
  }
  if (!IsOwn->constant())
    Piece = G.compute(
        Place, Box, G.select(IsOwn, G.read(Piece, Own), G.read(Into, Around)));
  return surround(Piece, Offsets, Into, Place);
}

Node *Importer::slice(Operation &Op) {
  auto Slice = cast<OffsetSizeAndStrideOpInterface>(Op);
  Location Place = Op.getLoc();
  auto Offsets = sizes(Slice.getMixedOffsets(), Place);
  auto Sizes = Offsets ? sizes(Slice.getMixedSizes(), Place) : std::nullopt;
  auto Strides = Sizes ? sizes(Slice.getMixedStrides(), Place) : std::nullopt;
  if (!Strides || failed(checkShape(*Sizes, Place)))
    return nullptr;
  Node *From = Tensors.at(Op.getOperand(0));
  if (isa<tensor::InsertSliceOp>(Op)) {
    Node *Piece = reshape(From, *Sizes, Place);
    return Piece ? insert(Piece, Tensors.at(Op.getOperand(1)), *Offsets,
                          *Strides, Place)
                 : nullptr;
  }
  SmallBitVector Dropped = cast<tensor::ExtractSliceOp>(Op).getDroppedDims();
  Indices At = *Offsets;
  for (auto [Number, Size, Stride] : enumerate(*Sizes, *Strides))
    if (!Dropped[Number]) {
      At[Number] =
          At[Number] + getAffineDimExpr(Loops.size(), G.Context) * Stride;
      Loops.push_back(Size);
    }
  const Term *Read = readWithin(From, At, Place);
  return Read ? G.compute(Place, Loops, Read) : nullptr;
}

Node *Importer::pad(Operation &Op) {
  auto Pad = cast<tensor::PadOp>(Op);
  Location Place = Op.getLoc();
  Node *From = Tensors.at(Pad.getSource());
  auto Low = sizes(Pad.getMixedLowPad(), Place);
  auto High = Low ? sizes(Pad.getMixedHighPad(), Place) : std::nullopt;
  if (!High)
    return nullptr;
  // A negative padding crops.
  Indices Shape, Kept, At = loopsFrom(0, Low->size(), G.Context);
  for (auto [Before, Size, After, Loop] : zip(*Low, From->Shape, *High, At)) {
    auto Cut = [](Index By) {
      return std::max<int64_t>(-asConstant(By).value_or(0), 0);
    };
    Shape.push_back(simplify(Before + Size + After));
    Kept.push_back(simplify(Size - Cut(Before) - Cut(After)));
    Loop = Loop + Cut(Before);
    Before = Before + Cut(Before);
  }
  if (Kept != From->Shape)
    From = filled(Place, Kept, G.read(From, At));
  Node *Rest = From ? generate(Pad.getRegion().front(), Shape, Place) : nullptr;
  return Rest ? surround(From, *Low, Rest, Place) : nullptr;
}

Node *Importer::concatenate(ArrayRef<Node *> Pieces, unsigned Dimension,
                            Location Place) {
  Node Whole{Node::Assemble, Pieces[0]->Element, Pieces[0]->Shape, Place};
  Indices Offsets(Whole.Shape.size(), G.size(0));
  for (Node *Each : Pieces) {
    Whole.Shape[Dimension] = Each->Shape[Dimension];
    if (!(Each = reshape(Each, Whole.Shape, Place)))
      return nullptr;
    Whole.Pieces.push_back({Each, Offsets});
    Offsets[Dimension] = simplify(Offsets[Dimension] + Each->Shape[Dimension]);
  }
  Whole.Shape[Dimension] = Offsets[Dimension];
  return G.add(std::move(Whole));
}

Node *Importer::tensorFor(Operation &Op) {
  Location Place = Op.getLoc();
  StringRef Name = Op.getName().getStringRef();
  auto Result = cast<ShapedType>(Op.getResult(0).getType());
  Type Element = elementFor(Result.getElementType(), Place);
  Node *From = Op.getNumOperands() ? Tensors.lookup(Op.getOperand(0)) : nullptr;
  auto ShapeWith = [&](ValueRange Dynamic) {
    return sizes(getMixedValues(Result.getShape(), Dynamic, G.Context), Place);
  };
  if (Name == "arith.constant")
    return constantFor(Op.getAttr("value"), Place);
  // No store to one is supported, so it keeps its first value.
  if (Name == "ml_program.global_load" ||
      Name == "ml_program.global_load_const")
    return constantFor(SymbolTable::lookupNearestSymbolFrom(
                           &Op, Op.getAttrOfType<SymbolRefAttr>("global"))
                           ->getAttr("value"),
                       Place);
  if (isa<tensor::EmptyOp, tensor::SplatOp, tensor::GenerateOp>(Op)) {
    bool IsSplat = isa<tensor::SplatOp>(Op);
    std::optional<Indices> Shape =
        ShapeWith(Op.getOperands().drop_front(IsSplat));
    if (!Shape || Op.getNumRegions())
      return Shape ? generate(Op.getRegion(0).front(), *Shape, Place) : nullptr;
    return filled(Place, *Shape,
                  IsSplat ? Scalars.at(Op.getOperand(0))
                          : G.constant(0, Element));
  }
  if (isa<tensor::CastOp>(Op)) {
    Indices Shape = From->Shape;
    for (auto [Own, Size] : zip(Shape, Result.getShape()))
      Own = ShapedType::isDynamic(Size) ? Own : G.size(Size);
    return reshape(From, Shape, Place);
  }
  if (auto Collapse = dyn_cast<tensor::CollapseShapeOp>(Op)) {
    Indices Shape;
    for (const ReassociationIndices &Group : Collapse.getReassociationIndices())
      Shape.push_back(productOf(
          ArrayRef(From->Shape).slice(Group.front(), Group.size()), G.Context));
    return reshape(From, Shape, Place);
  }
  if (isa<tensor::ExpandShapeOp, tensor::ReshapeOp>(Op)) {
    std::optional<Indices> Shape = shapeOf(Result);
    if (auto Expand = dyn_cast<tensor::ExpandShapeOp>(Op))
      Shape = sizes(Expand.getMixedOutputShape(), Place);
    else if (auto List =
                 Op.getOperand(1).getDefiningOp<tensor::FromElementsOp>())
      Shape = sizes(getAsOpFoldResult(List.getElements()), Place);
    else if (!Result.hasStaticShape())
      return unsupported(Op);
    return Shape ? reshape(From, *Shape, Place) : nullptr;
  }
  if (isa<tensor::ExtractSliceOp, tensor::InsertSliceOp>(Op))
    return slice(Op);
  if (isa<tensor::PadOp>(Op))
    return pad(Op);
  if (auto Concat = dyn_cast<tensor::ConcatOp>(Op))
    return concatenate(
        map_to_vector(Op.getOperands(), [&](Value V) { return Tensors.at(V); }),
        Concat.getDim(), Place);
  if (isa<tensor::FromElementsOp>(Op) && Op.getNumOperands())
    return reshape(concatenate(map_to_vector(Op.getOperands(),
                                             [&](Value V) {
                                               return G.compute(Place,
                                                                G.size(1),
                                                                Scalars.at(V));
                                             }),
                               0, Place),
                   shapeOf(Result), Place);
  if (auto Insert = dyn_cast<tensor::InsertOp>(Op)) {
    Node *Into = Tensors.at(Insert.getDest());
    const Term *Value = G.readAll(Into);
    const Term *IsOwn = G.constant(1, IntegerType::get(G.Context, 1));
    for (auto [Loop, At] :
         zip(loopsFrom(0, Result.getRank(), G.Context), Insert.getIndices()))
      IsOwn = G.op("arith.andi",
                   {IsOwn, G.compare("eq", G.number(Loop), Scalars.at(At))});
    return G.compute(Place, Into->Shape,
                     G.select(IsOwn, Scalars.at(Insert.getScalar()), Value));
  }
  return unsupported(Op);
}

} // namespace heddle::tensors
