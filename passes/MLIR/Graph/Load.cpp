// Reads the operations of Store.cpp back.
#include "heddle/MLIR/Dialect.h"

using namespace llvm;
using namespace mlir;
using namespace heddle::dialect;

namespace heddle::tensors {

namespace {
int64_t numberIn(DictionaryAttr All, StringRef Name, int64_t Otherwise = -1) {
  auto Found = All.getAs<IntegerAttr>(Name);
  return Found ? Found.getInt() : Otherwise;
}

void readAnnotations(DictionaryAttr All, Node &N) {
  N.Kept = All.contains("kept");
  N.Mirrors = int32_t(numberIn(All, "mirrors"));
  if (auto Origins = All.getAs<DenseI32ArrayAttr>("origins"))
    N.Origins.assign(Origins.asArrayRef());
  if (auto Layout = All.getAs<DenseI32ArrayAttr>("layout"))
    N.Layout.assign(Layout.asArrayRef());
  if (auto Block = All.getAs<DictionaryAttr>("block")) {
    auto Of = [&](StringRef Name) { return int(numberIn(Block, Name)); };
    N.Block = {Of("across"),
               Of("lanes"),
               Of("down"),
               Of("rows"),
               Of("side"),
               Of("columns"),
               unsigned(Of("divided")),
               numberIn(Block, "cycles")};
  }
  if (auto Plan = All.getAs<ArrayAttr>("plan"))
    for (Attribute Each : Plan)
      if (auto Own = dyn_cast<DictionaryAttr>(Each))
        N.Slots.push_back({numberIn(Own, "processor"), numberIn(Own, "start")});
  if (auto Tile = All.getAs<DictionaryAttr>("tile")) {
    auto Of = [&](StringRef Name) { return int(numberIn(Tile, Name)); };
    N.Tile = {Of("spread"),  Of("first_row"), Of("first_column"), Of("rows"),
              Of("columns"), Of("team"),      Of("near")};
  }
  if (auto Call = All.getAs<DictionaryAttr>("library")) {
    auto Numbers = Call.getAs<AffineMapAttr>("numbers");
    if (auto Tensors = Call.getAs<DenseI32ArrayAttr>("tensors");
        Tensors && Numbers)
      N.Library = {int(numberIn(Call, "kind")),
                   Indices(Numbers.getValue().getResults()),
                   to_vector<3>(Tensors.asArrayRef())};
  }
  if (All.contains("offset"))
    N.Offset = numberIn(All, "offset");
}

class Reader {
public:
  explicit Reader(Graph &G) : G(G) {}
  LogicalResult read(func::FuncOp Function);

private:
  const Term *termFor(Operation &Op, ArrayRef<const Term *> Operands, Node &N);
  /// What the region yields. Empty after an error.
  TermList read(Region &Body, Node &N);
  Node *nodeFor(Operation &Op);
  void readLaunches(func::FuncOp Function);

  Graph &G;
  DenseMap<Value, Node *> Tensors;
  DenseMap<Value, const Term *> Scalars;
};

const Term *Reader::termFor(Operation &Op, ArrayRef<const Term *> Operands,
                            Node &N) {
  if (auto Read = dyn_cast<ReadOp>(Op)) {
    Node *From = Tensors.lookup(Read.getTensor());
    AffineMap At = Read.getAt();
    bool Fits = From && At.getNumResults() == From->Shape.size() &&
                At.getNumDims() <= N.Loops.size() &&
                At.getNumSymbols() <= Operands.size() + 1;
    return Fits ? G.read(From, At.getResults(), Operands, Read.getOutsideAttr())
                : nullptr;
  }
  if (auto Number = dyn_cast<IndexOp>(Op)) {
    AffineMap Value = Number.getValue();
    return Value.getNumResults() == 1 && Value.getNumDims() <= N.Loops.size()
               ? G.number(Value.getResult(0))
               : nullptr;
  }
  if (auto Check = dyn_cast<CheckOp>(Op))
    return G.check(Operands[0], Operands[1], Check.getMessage());
  if (auto Reduce = dyn_cast<ReduceOp>(Op)) {
    if (N.Loops.size() > N.Outer || Operands.empty())
      return nullptr;
    append_range(N.Loops, Reduce.getLoops().getResults());
    for (BlockArgument Each : Reduce.getBody().getArguments())
      Scalars[Each] = G.carried(Each.getArgNumber(), Each.getType());
    TermList Nexts = read(Reduce.getBody(), N);
    return Nexts.size() == Operands.size() ? G.reduce(Operands, Nexts)
                                           : nullptr;
  }
  if (Op.getNumResults() != 1 || Op.getNumRegions())
    return nullptr;
  NamedAttrList Attributes(Op.getAttrDictionary());
  Attributes.erase("fastmath");
  Attributes.erase("overflowFlags");
  return G.op(Op.getName().getStringRef(), Operands, Op.getResult(0).getType(),
              Attributes.getDictionary(G.Context));
}

TermList Reader::read(Region &Body, Node &N) {
  for (Operation &Op : Body.front()) {
    TermList Operands;
    for (Value Each : drop_begin(Op.getOperands(), isa<ReadOp>(Op)))
      if (!Operands.emplace_back(Scalars.lookup(Each)))
        return {};
    if (isa<YieldOp>(Op))
      return Operands;
    const Term *Made = termFor(Op, Operands, N);
    if (!Made)
      return {};
    Scalars[Op.getResult(0)] = Made;
  }
  return {};
}

Node *Reader::nodeFor(Operation &Op) {
  auto Type = Op.getNumResults() == 1
                  ? dyn_cast<RankedTensorType>(Op.getResult(0).getType())
                  : nullptr;
  if (!Type)
    return nullptr;
  Node N{Node::Constant, Type.getElementType(), shapeOf(Type), Op.getLoc()};
  if (auto Compute = dyn_cast<ComputeOp>(Op)) {
    N.Is = Node::Compute;
    N.Shape.assign(Compute.getShape().getResults());
    N.Loops.assign(
        Compute.getLoops().value_or(Compute.getShape()).getResults());
    N.Outer = N.Loops.size();
    N.Into = Compute.getInto() ? Indices(Compute.getInto()->getResults())
                               : loopsFrom(0, N.Outer, G.Context);
    TermList Yielded = read(Compute.getBody(), N);
    if (Yielded.size() != 1 || N.Into.size() != N.Shape.size())
      return nullptr;
    N.Body = Yielded[0];
  } else if (auto Scatter = dyn_cast<ScatterOp>(Op)) {
    N.Is = Node::Scatter;
    N.Loops.assign(Scatter.getLoops().getResults());
    N.Outer = N.Loops.size();
    TermList Yielded = read(Scatter.getBody(), N);
    if (Yielded.size() != 2 || Yielded[1]->Is != Term::Read)
      return nullptr;
    std::tie(N.Body, N.Target) = std::pair(Yielded[0], Yielded[1]);
    N.Shape = N.Target->From->Shape;
  } else if (auto Assemble = dyn_cast<AssembleOp>(Op)) {
    N.Is = Node::Assemble;
    N.Shape.assign(Assemble.getShape().getResults());
    for (auto [Piece, Offsets] :
         zip(Assemble.getPieces(),
             Assemble.getOffsets().getAsValueRange<AffineMapAttr>()))
      N.Pieces.push_back({Tensors.at(Piece), Indices(Offsets.getResults())});
  } else if (!(N.Value = Op.getAttrOfType<ElementsAttr>("value")) ||
             !isa<DenseElementsAttr, DenseResourceElementsAttr>(N.Value) ||
             int64_t(N.bytes().size()) !=
                 Type.getNumElements() * bytesOf(N.Element)) {
    return nullptr;
  }
  readAnnotations(Op.getDiscardableAttrDictionary(), N);
  return G.add(std::move(N));
}

void Reader::readLaunches(func::FuncOp Function) {
  DenseMap<const Node *, TaskId> Numbers;
  for (auto [Number, N] : enumerate(G.kernels()))
    Numbers[N] = Number;
  for (auto Each : Function.getOps<LaunchOp>()) {
    G.Streams.Grouped = Each.getGroup().has_value();
    G.Streams.Launches.push_back(
        {Numbers.lookup_or(Tensors.lookup(Each.getKernel()), Launch::Join),
         Each.getFrom().convertToDouble(), Each.getTo().convertToDouble(),
         Each.getMultiprocessors(), Each.getStream(),
         Each.getGroup().value_or(0),
         to_vector_of<uint32_t, 2>(Each.getWaits())});
  }
}

LogicalResult Reader::read(func::FuncOp Function) {
  auto Batch = Function->getAttrOfType<IntegerAttr>("heddle.batch");
  if (!Batch || !Function.getBody().hasOneBlock() ||
      !all_of(Function.getArgumentTypes(), IsaPred<RankedTensorType>))
    return emitError(Function.getLoc(), "run heddle-import on it first");
  G.UsualBatch = Batch.getInt();
  if (auto Gradients =
          Function->getAttrOfType<DenseI32ArrayAttr>("heddle.gradients"))
    G.Gradients.assign(Gradients.asArrayRef());
  G.Identity = numberIn(Function->getAttrDictionary(), "heddle.identity", 0);
  G.Report = Function->getAttrOfType<DictionaryAttr>("heddle.report");
  for (BlockArgument Each : Function.getArguments()) {
    auto Type = cast<ShapedType>(Each.getType());
    G.Arguments.push_back(Tensors[Each] =
                              G.add({Node::Argument, Type.getElementType(),
                                     shapeOf(Type), Each.getLoc()}));
  }
  for (Operation &Op : Function.front()) {
    if (auto Require = dyn_cast<RequireOp>(Op))
      for (Index Bound : Require.getBound().getResults())
        G.Requirements.push_back(
            {Bound, Require.getMessage().str(), Op.getLoc()});
    else if (isa<func::ReturnOp>(Op))
      for (Value Each : Op.getOperands())
        G.Results.push_back(Tensors.at(Each));
    else if (Node *Made = nodeFor(Op))
      Tensors[Op.getResult(0)] = Made;
    else if (!isa<LaunchOp>(Op))
      return emitError(Op.getLoc(), "this is not as Heddle's passes leave it");
  }
  readLaunches(Function);
  return success();
}
} // namespace

LogicalResult load(func::FuncOp Function, Graph &G) {
  return Reader(G).read(Function);
}

} // namespace heddle::tensors
