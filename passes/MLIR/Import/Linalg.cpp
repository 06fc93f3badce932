// Every structured operation, by its maps and its body. The loops that a
// result's map lacks are taken in their order, whatever their iterator types.
#include "Importer.h"
#include "mlir/Dialect/Linalg/IR/LinalgInterfaces.h"
#include "llvm/ADT/SetVector.h"

using namespace llvm;
using namespace mlir;

namespace heddle::tensors {

static uint32_t loopsIn(ArrayRef<Index> At) {
  uint32_t All = 0;
  for (Index Subscript : At)
    All |= loopsIn(Subscript);
  return All;
}

/// Olds are the elements that the results start from. The body has seen result
/// K as variable K.
Node *Importer::resultOf(unsigned Number, ArrayRef<const Term *> Olds,
                         ArrayRef<const Term *> Yielded, Location Place) {
  const Term &Old = *Olds[Number];
  SmallSetVector<unsigned, 4> Needed;
  Needed.insert(Number);
  for (size_t Next = 0; Next < Needed.size(); ++Next)
    for (const Term *T : postOrder(Yielded[Needed[Next]]))
      if (T->Is == Term::Carried)
        Needed.insert(T->Variable);
  TermList Firsts, Nexts;
  for (unsigned Each : Needed) {
    Firsts.push_back(Olds[Each]);
    Nexts.push_back(G.rewrite(Yielded[Each], [&](const Term *T) {
      return T->Is == Term::Carried
                 ? G.carried(find(Needed, T->Variable) - Needed.begin(),
                             T->Type)
                 : T;
    }));
  }
  const Term *Summand = G.reduce(Firsts, Nexts)->summand();
  Nexts[0] =
      Summand ? G.op(Nexts[0]->Name, {G.carried(0, Old.Type), checked(Summand)})
              : checked(Nexts[0]);

  std::optional<Indices> With = invert(Old.At, Loops, Old.From->Shape);
  uint32_t Own = loopsIn(Old.At);
  if (!With && Summand && Nexts[0]->is("arith.addf")) {
    Node *Made = G.add({Node::Scatter, Old.Type, Old.From->Shape, Place});
    Made->Loops = Loops;
    Made->Outer = Loops.size();
    Made->Body = checked(Summand);
    Made->Target = &Old;
    return Made;
  }
  if (!With || any_of(Firsts, [&](auto *T) { return loopsIn(T->At) != Own; })) {
    emitError(Place,
              "the map of a result must reach each of its elements in "
              "one way, and be the same for results that use each other");
    return nullptr;
  }
  Indices All = Old.From->Shape;
  for (auto [Loop, Extent] : zip(*With, Loops))
    if (!Loop && asConstant(Extent) == 1) {
      Loop = G.size(0);
    } else if (!Loop) {
      Loop = getAffineDimExpr(All.size(), G.Context);
      All.push_back(Extent);
    }
  Extents Inner = ArrayRef(All).drop_front(Old.At.size());
  const Term *Body =
      Inner.empty()
          ? G.rewrite(Nexts[0],
                      [&](const Term *T) {
                        return T->Is == Term::Carried ? Firsts[T->Variable] : T;
                      })
          : G.reduce(Firsts, Nexts);
  return G.compute(Place, Old.From->Shape, G.substitute(Body, *With, All),
                   Inner);
}

LogicalResult Importer::addStructured(Operation &Op) {
  auto Structured = dyn_cast<linalg::LinalgOp>(Op);
  if (!Structured || !Structured.hasPureTensorSemantics())
    return success(unsupported(Op) != nullptr);
  if (Structured.getNumLoops() > MaxLoops)
    return emitError(Op.getLoc())
           << "it has more than " << MaxLoops << " loops";
  InBody = true;
  Loops.resize(Structured.getNumLoops());
  for (OpOperand &Each : Op.getOpOperands())
    if (Node *From = Tensors.lookup(Each.get()))
      for (auto [Subscript, Size] :
           zip(Structured.getMatchingIndexingMap(&Each).getResults(),
               From->Shape))
        if (auto Loop = dyn_cast<AffineDimExpr>(Subscript)) {
          Index &Extent = Loops[Loop.getPosition()];
          Extent = Extent ? Extent : Size;
          for (Index Gap : {Extent - Size, Size - Extent})
            if (failed(require(Gap, "the sizes of its operands do not agree",
                               Op.getLoc())))
              return failure();
        }

  TermList Olds;
  for (OpOperand &Each : Op.getOpOperands()) {
    AffineMap Map = Structured.getMatchingIndexingMap(&Each);
    Node *From = Tensors.lookup(Each.get());
    if (Map.getNumSymbols())
      return emitError(Op.getLoc(), "its maps must have no symbols");
    const Term *Value = From ? readWithin(From, Map.getResults(), Op.getLoc())
                             : Scalars.lookup(Each.get());
    if (!Value)
      return failure();
    if (Structured.isDpsInit(&Each)) {
      Olds.push_back(Value);
      Value = G.carried(Olds.size() - 1, Value->Type);
    }
    // The body of a linalg.map may leave out its result.
    if (Each.getOperandNumber() < Structured.getBlock()->getNumArguments())
      Scalars[Structured.getBlock()->getArgument(Each.getOperandNumber())] =
          Value;
  }
  std::optional<TermList> Yielded = evaluate(*Structured.getBlock());
  return success(Yielded && all_of(Op.getResults(), [&](OpResult Result) {
                   return Result.use_empty() ||
                          (Tensors[Result] =
                               resultOf(Result.getResultNumber(), Olds,
                                        *Yielded, Op.getLoc()));
                 }));
}

} // namespace heddle::tensors
