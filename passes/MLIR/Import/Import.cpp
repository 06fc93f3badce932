#include "Importer.h"
#include "heddle/MLIR/Stages.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

using namespace llvm;
using namespace mlir;

namespace heddle::tensors {

constexpr double MaxElements = 1LL << 36;
constexpr size_t MaxRank = MaxLoops;

std::nullptr_t unsupported(Operation &Op) {
  emitError(Op.getLoc()) << "the operation '" << Op.getName()
                         << "' is not supported";
  return nullptr;
}

Type Importer::elementFor(Type Of, Location Place) {
  if (Of.isIndex())
    return IntegerType::get(G.Context, 64);
  if (Of.isF32() || Of.isF64() ||
      any_of(std::array{1, 8, 16, 32, 64},
             [&](unsigned Bits) { return Of.isSignlessInteger(Bits); }))
    return Of;
  emitError(Place) << "the type " << Of
                   << " is not supported; use f32, f64, or i1 to i64";
  return {};
}

LogicalResult Importer::checkShape(Extents Shape, Location Place) {
  if (Shape.size() > MaxRank)
    return emitError(Place)
           << "a tensor has more than " << MaxRank << " dimensions";
  double Elements = 1;
  unsigned Power = 0;
  for (Index Size : Shape) {
    if (failed(require(Size - 1, "a tensor has no elements", Place)))
      return failure();
    Elements *= double(growthOf(Size).Factor);
    Power += growthOf(Size).Power;
  }
  if (Elements > MaxElements)
    return emitError(Place, "a tensor has more than 2^36 elements");
  if (Power > 2)
    return emitError(Place, "a tensor grows faster than the square of the "
                            "batch size; only the batch may be dynamic");
  return success();
}

LogicalResult Importer::require(Index NonNegative, const Twine &Message,
                                Location Place) {
  NonNegative = simplify(NonNegative);
  if (isNonNegative(-NonNegative - 1))
    return emitError(Place, Message);
  if (!isNonNegative(NonNegative) &&
      none_of(G.Requirements, [&](const Requirement &Old) {
        return Old.NonNegative == NonNegative;
      }))
    G.Requirements.push_back({NonNegative, Message.str(), Place});
  return success();
}

LogicalResult Importer::add(Operation &Op) {
  Loops.clear();
  Checks.clear();
  InBody = false;
  if (none_of(Op.getResultTypes(), IsaPred<TensorType>))
    return addScalar(Op);
  for (Type Each : Op.getResultTypes())
    if (!isa<RankedTensorType>(Each))
      return emitError(Op.getLoc(), "the rank of a tensor is not known");
    else if (!elementFor(cast<ShapedType>(Each).getElementType(), Op.getLoc()))
      return failure();
  if (Op.getName().getDialectNamespace() == "linalg")
    return addStructured(Op);
  Node *Made = Op.getNumResults() == 1 ? tensorFor(Op) : unsupported(Op);
  if (!Made)
    return failure();
  Tensors[Op.getResult(0)] = Made;
  return checkShape(Made->Shape, Op.getLoc());
}

LogicalResult importFunction(func::FuncOp Function, Graph &G) {
  if (!Function.getBody().hasOneBlock())
    return emitError(Function.getLoc(), "the function must be a single block");
  Importer From(G);
  for (BlockArgument Each : Function.getArguments()) {
    auto Shaped = dyn_cast<RankedTensorType>(Each.getType());
    Type Element = From.elementFor(
        Shaped ? Shaped.getElementType() : Each.getType(), Each.getLoc());
    Indices Shape = Shaped ? shapeOf(Shaped) : Indices();
    if (!Element || failed(From.checkShape(Shape, Each.getLoc())))
      return failure();
    Node *Made = G.Arguments.emplace_back(
        G.add({Node::Argument, Element, Shape, Each.getLoc()}));
    if (Shaped)
      From.Tensors[Each] = Made;
    else
      From.Scalars[Each] = G.readAll(Made);
  }
  Operation *Return = Function.front().getTerminator();
  for (Operation &Op : Function.front().without_terminator())
    if (!isOpTriviallyDead(&Op) && failed(From.add(Op)))
      return failure();
  for (Value Each : Return->getOperands())
    G.Results.push_back(
        isa<TensorType>(Each.getType())
            ? From.Tensors.at(Each)
            : G.compute(Return->getLoc(), {}, From.Scalars.at(Each)));
  if (G.Results.empty())
    return emitError(Return->getLoc(), "the function returns nothing");
  G.tidy();
  return success();
}

} // namespace heddle::tensors
