// Writes a graph as operations.
#include "heddle/MLIR/Dialect.h"
#include "llvm/ADT/SmallVectorExtras.h"

using namespace llvm;
using namespace mlir;
using namespace heddle::dialect;

namespace heddle::tensors {

namespace {
class Writer {
public:
  explicit Writer(Graph &G) : G(G), B(G.Context) {}
  void write(func::FuncOp Function);

private:
  using Scope = DenseMap<const Term *, Value>;
  AffineMapAttr mapOf(ArrayRef<Index> Results, size_t Loops = 0,
                      size_t Computed = 0) const;
  Value write(const Term *T, const Node &N, Scope &Known);
  void fill(Region &Body, ArrayRef<const Term *> Variables,
            ArrayRef<const Term *> Yielded, const Node &N);
  Operation *write(const Node &N);
  void annotate(Operation *Op, const Node &N);

  Graph &G;
  OpBuilder B;
  DenseMap<const Node *, Value> Tensors;
};

AffineMapAttr Writer::mapOf(ArrayRef<Index> Results, size_t Loops,
                            size_t Computed) const {
  bool HasSymbols = Computed || any_of(Results, [](Index E) {
                      return E.isFunctionOfSymbol(0);
                    });
  return AffineMapAttr::get(
      AffineMap::get(Loops, HasSymbols + Computed, Results, G.Context));
}

Value Writer::write(const Term *T, const Node &N, Scope &Known) {
  if (Value Before = Known.lookup(T))
    return Before;
  auto Operands = map_to_vector(
      T->Is == Term::Reduce ? T->firsts() : ArrayRef(T->Operands),
      [&](const Term *Operand) { return write(Operand, N, Known); });
  size_t Loops = T->Loops >> N.Outer ? N.Loops.size() : N.Outer;
  Value Result;
  if (T->Is == Term::Read) {
    Result = ReadOp::create(B, N.Place, T->Type, Tensors.at(T->From),
                            mapOf(T->At, Loops, Operands.size()), Operands,
                            T->outside());
  } else if (T->Is == Term::Number) {
    Result = IndexOp::create(B, N.Place, T->Type, mapOf(T->At, Loops));
  } else if (T->Is == Term::Check) {
    Result =
        CheckOp::create(B, N.Place, T->Type, Operands[0], Operands[1], T->Name);
  } else if (T->Is == Term::Reduce) {
    auto Op = ReduceOp::create(B, N.Place, T->Type, Operands,
                               mapOf(ArrayRef(N.Loops).drop_front(N.Outer)));
    fill(Op.getBody(), T->firsts(), T->nexts(), N);
    Result = Op;
  } else {
    Result = B.create(N.Place, T->Name, Operands, T->Type,
                      T->Attributes ? T->Attributes.getValue()
                                    : ArrayRef<NamedAttribute>())
                 ->getResult(0);
  }
  return Known[T] = Result;
}

void Writer::fill(Region &Body, ArrayRef<const Term *> Variables,
                  ArrayRef<const Term *> Yielded, const Node &N) {
  OpBuilder::InsertionGuard Keep(B);
  Block *Inside = B.createBlock(&Body);
  Scope Known;
  for (auto [Number, First] : enumerate(Variables))
    Known[G.carried(Number, First->Type)] =
        Inside->addArgument(First->Type, N.Place);
  YieldOp::create(B, N.Place, map_to_vector(Yielded, [&](const Term *T) {
                    return write(T, N, Known);
                  }));
}

Operation *Writer::write(const Node &N) {
  Extents Outer = ArrayRef(N.Loops).take_front(N.Outer);
  if (N.Is == Node::Constant)
    return B.create(N.Place, B.getStringAttr("arith.constant"), {}, typeOf(N),
                    B.getNamedAttr("value", N.Value));
  if (N.Is == Node::Assemble) {
    SmallVector<Value, 4> Pieces;
    SmallVector<Attribute, 4> Offsets;
    for (const Node::Piece &Each : N.Pieces) {
      Pieces.push_back(Tensors.at(Each.Of));
      Offsets.push_back(mapOf(Each.Offsets));
    }
    return AssembleOp::create(B, N.Place, typeOf(N), Pieces, mapOf(N.Shape),
                              B.getArrayAttr(Offsets));
  }
  if (N.Is == Node::Scatter) {
    auto Op = ScatterOp::create(B, N.Place, typeOf(N), mapOf(Outer));
    fill(Op.getBody(), {}, {N.Body, N.Target}, N);
    return Op;
  }
  bool IsPlain =
      equal(Outer, N.Shape) && N.Into == loopsFrom(0, N.Outer, G.Context);
  auto Op = ComputeOp::create(B, N.Place, typeOf(N), mapOf(N.Shape),
                              IsPlain ? nullptr : mapOf(Outer),
                              IsPlain ? nullptr : mapOf(N.Into, N.Outer));
  fill(Op.getBody(), {}, N.Body, N);
  return Op;
}

void Writer::annotate(Operation *Op, const Node &N) {
  auto Numbers = [&](std::initializer_list<std::pair<StringRef, int64_t>> All) {
    NamedAttrList List;
    for (auto [Name, Number] : All)
      if (Number >= 0)
        List.set(Name, B.getI64IntegerAttr(Number));
    return List.getDictionary(G.Context);
  };
  if (N.Kept)
    Op->setAttr("kept", B.getUnitAttr());
  if (N.isBackward())
    Op->setAttr("mirrors", B.getI64IntegerAttr(N.Mirrors));
  else if (!N.Origins.empty() && N.Is != Node::Constant)
    Op->setAttr("origins", B.getDenseI32ArrayAttr(N.Origins));
  if (!is_sorted(N.Layout))
    Op->setAttr("layout", B.getDenseI32ArrayAttr(N.Layout));
  if (const std::optional<Blocking> &Block = N.Block)
    Op->setAttr("block", Numbers({{"across", Block->Across},
                                  {"lanes", Block->Lanes},
                                  {"down", Block->Down},
                                  {"rows", Block->Rows},
                                  {"side", Block->Side},
                                  {"columns", Block->Columns},
                                  {"divided", Block->Divided},
                                  {"cycles", Block->Cycles}}));
  if (!N.Slots.empty())
    Op->setAttr("plan", B.getArrayAttr(
                            map_to_vector(N.Slots, [&](Slot Each) -> Attribute {
                              return Numbers({{"processor", Each.Processor},
                                              {"start", Each.Start}});
                            })));
  if (const std::optional<Tiling> &Tile = N.Tile)
    Op->setAttr("tile", Numbers({{"spread", Tile->Spread},
                                 {"first_row", Tile->FirstRow},
                                 {"first_column", Tile->FirstColumn},
                                 {"rows", Tile->Rows},
                                 {"columns", Tile->Columns},
                                 {"team", Tile->Team},
                                 {"near", Tile->IsNear}}));
  if (const std::optional<LibraryCall> &Call = N.Library)
    Op->setAttr("library",
                B.getDictionaryAttr(
                    {{"kind", B.getI64IntegerAttr(Call->Kind)},
                     {"numbers", mapOf(Call->Numbers)},
                     {"tensors", B.getDenseI32ArrayAttr(Call->Tensors)}}));
  if (N.Offset)
    Op->setAttr("offset", B.getI64IntegerAttr(*N.Offset));
}

void Writer::write(func::FuncOp Function) {
  G.tidy();
  Function.getBody().dropAllReferences();
  Function.getBody().getBlocks().clear();
  Block *Entry = B.createBlock(&Function.getBody());
  for (const Node *N : G.Arguments)
    Tensors[N] = Entry->addArgument(typeOf(*N), N->Place);
  for (const Requirement &Each : G.Requirements)
    RequireOp::create(B, Each.Place, mapOf(Each.NonNegative),
                      B.getStringAttr(Each.Message));
  for (const Node *N : G.Nodes)
    if (N->Is != Node::Argument) {
      Operation *Op = write(*N);
      annotate(Op, *N);
      Tensors[N] = Op->getResult(0);
    }
  std::vector<Node *> Kernels = G.kernels();
  for (const Launch &Each : G.Streams.Launches)
    LaunchOp::create(
        B, Function.getLoc(),
        Each.isJoin() ? Value() : Tensors.at(Kernels[Each.Task]), Each.Stream,
        to_vector_of<int32_t>(Each.Waits), Each.Multiprocessors,
        APFloat(Each.From), APFloat(Each.To),
        G.Streams.Grouped ? B.getI32IntegerAttr(int32_t(Each.Group)) : nullptr);
  auto Return = func::ReturnOp::create(
      B, Function.getLoc(),
      map_to_vector(G.Results, [&](Node *N) { return Tensors.at(N); }));
  Function.removeResAttrsAttr();
  Function.setFunctionType(
      B.getFunctionType(Entry->getArgumentTypes(), Return.getOperandTypes()));
  Function->setAttr("heddle.batch", B.getI64IntegerAttr(G.UsualBatch));
  Function->setAttr("heddle.identity",
                    B.getI64IntegerAttr(int64_t(G.Identity)));
  if (!G.Gradients.empty())
    Function->setAttr("heddle.gradients", B.getDenseI32ArrayAttr(G.Gradients));
  if (G.Report)
    Function->setAttr("heddle.report", G.Report);
}
} // namespace

void store(Graph &G, func::FuncOp Function) { Writer(G).write(Function); }

} // namespace heddle::tensors
