// The backward pass. Each read of a tensor is turned round into a node that
// brings its cotangent, and those of one tensor are added in the order found.
#include "Derivatives.h"
#include "heddle/MLIR/Stages.h"

using namespace llvm;
using namespace mlir;

namespace heddle::tensors {

namespace {
class Differentiator {
public:
  explicit Differentiator(Graph &G) : G(G) {}
  LogicalResult run(Node *Loss, ArrayRef<Node *> Arguments);

private:
  Node *total(Node *Of);
  void send(const Term *Read, const Term *Cotangent, Extents Loops);
  bool sendAll(const Term *Root, const Term *Seed, Extents Loops);
  std::optional<Cotangents> partials(const Term *Root, const Term *Seed);
  const Term *inTermsOfResult(const Term *Cotangent);
  bool throughExtreme(const Term *Seed);
  bool throughSteps(const Term *Seed);
  bool visit(Node *Cotangent);

  Graph &G;
  Node *Current = nullptr;
  DenseSet<const Node *> Varying;
  /// Whole tensors, and scatters that have yet to be told where to start.
  DenseMap<const Node *, SmallVector<Node *, 2>> Parts;
};

Node *Differentiator::total(Node *Of) {
  SmallVector<Node *, 2> Own = Parts.lookup(Of);
  const Term *Sum = nullptr;
  for (Node *Each : Own)
    if (Each->Is != Node::Scatter)
      Sum = Sum ? G.op("arith.addf", {Sum, G.readAll(Each)}) : G.readAll(Each);
  Node *Whole =
      G.compute(Of->Place, Of->Shape, Sum ? Sum : G.constant(0, Of->Element));
  Whole->Mirrors = Own.empty() ? Current->Origins[0] : Own.back()->Mirrors;
  for (Node *Each : Own)
    if (Each->Is == Node::Scatter) {
      Each->Target = G.read(Whole, Each->Target->At, Each->Target->Operands);
      Whole = Each;
    }
  return Whole;
}

/// The cotangent is that of the read, at each point of the loops.
void Differentiator::send(const Term *Read, const Term *Cotangent,
                          Extents Loops) {
  Node *To = Read->From;
  Node Made{Node::Scatter, To->Element, To->Shape, Current->Place};
  Made.Loops.assign(Loops);
  Made.Outer = Loops.size();
  Made.Body = Cotangent;
  Made.Target = Read;
  splitAtDivisions(G, Made);
  SmallVector<unsigned, 8> Order;
  uint32_t Own = Made.Target->Loops;
  for (bool Mentioned : {true, false})
    for (unsigned Loop = 0; Loop < Made.Loops.size(); ++Loop)
      if (bool(Own >> Loop & 1) == Mentioned &&
          asConstant(Made.Loops[Loop]) != 1)
        Order.push_back(Loop);
  reorderLoops(G, Made, Order);
  Made.Outer = popcount(Own);
  Extents Inner = ArrayRef(Made.Loops).drop_front(Made.Outer);
  if (!Inner.empty())
    Made.Body = G.sum(G.constant(0, To->Element), Made.Body);

  Node *Part = nullptr;
  if (std::optional<Indices> With =
          invert(Made.Target->At, Made.Loops, To->Shape)) {
    With->truncate(Made.Outer);
    append_range(*With, loopsFrom(To->Shape.size(), Inner.size(), G.Context));
    Indices All = To->Shape;
    append_range(All, Inner);
    Part = G.compute(Made.Place, To->Shape, G.substitute(Made.Body, *With, All),
                     Inner);
  } else {
    Part = G.add(std::move(Made));
  }
  Parts[To].push_back(Part);
}

std::optional<Cotangents> Differentiator::partials(const Term *Root,
                                                   const Term *Seed) {
  return backpropagate(
      G, Root, Seed, [&](const Node *N) { return Varying.contains(N); },
      Current->Place);
}

/// Saves computing the result again, and may save keeping the input.
const Term *Differentiator::inTermsOfResult(const Term *Cotangent) {
  const Term *Body = Current->Body;
  if (Current->Is != Node::Compute || Body->Is != Term::Op || Body->Reduction)
    return Cotangent;
  const Term *Result = G.readAll(Current);
  // In x > c ? x : c, the result passes the same test as x does.
  ArrayRef<const Term *> Sides = ArrayRef(Body->Operands).take_back(2);
  bool Clips = Sides.size() == 2 && Sides[1]->constant() &&
               (Body->is("arith.maximumf") || Body->is("arith.select"));
  for (StringRef Predicate : {"ogt", "ugt"})
    if (const Term *Test =
            Clips ? G.compare(Predicate, Sides[0], Sides[1]) : nullptr;
        Test && (Body->Operands.size() == 2 || Body->Operands[0] == Test))
      Cotangent =
          G.replace(Cotangent, Test, G.compare(Predicate, Result, Sides[1]));
  return G.replace(Cotangent, Body, Result);
}

bool Differentiator::sendAll(const Term *Root, const Term *Seed,
                             Extents Loops) {
  std::optional<Cotangents> All = partials(Root, Seed);
  for (auto [Read, Cotangent] : All.value_or(Cotangents()))
    send(Read, inTermsOfResult(Cotangent), Loops);
  return All.has_value();
}

/// All goes to the first step that has the greatest value, or the least.
bool Differentiator::throughExtreme(const Term *Seed) {
  const Term *Reduce = Current->Body, *First = Reduce->firsts()[0];
  Extents Inner = ArrayRef(Current->Loops).drop_front(Current->Outer);
  Type Small = IntegerType::get(G.Context, 32);
  const Term *Step = G.op(
      "arith.trunci",
      G.number(positionOf(loopsFrom(Current->Outer, Inner.size(), G.Context),
                          Inner, G.Context)),
      Small);
  const Term *None = G.constant(INT32_MAX, Small);
  const Term *Wins = G.compare("oeq", Reduce->summand(), G.readAll(Current));
  Node *Winner = G.compute(
      Current->Place, Current->Shape,
      G.reduce(None, G.op("arith.minsi",
                          {G.carried(0, Small), G.select(Wins, Step, None)})),
      Inner);
  auto When = [&](const Term *Which) {
    return G.select(G.compare("eq", G.readAll(Winner), Which), Seed,
                    G.constant(0, Seed->Type));
  };
  return sendAll(First, When(None), Current->Shape) &&
         sendAll(Reduce->summand(), When(Step), Current->Loops);
}

/// Any other reduction, such as a product, is run again for each of its steps,
/// with the derivatives by that step's operand beside its variables.
bool Differentiator::throughSteps(const Term *Seed) {
  const Term *Reduce = Current->Body;
  unsigned Count = Reduce->firsts().size(), Outer = Current->Outer;
  Extents Inner = ArrayRef(Current->Loops).drop_front(Outer);
  SmallVector<Cotangents, 2> Slopes;
  Cotangents Reads;
  for (const Term *Next : Reduce->nexts()) {
    auto Own = partials(Next, G.constant(1, Next->Type));
    if (!Own)
      return false;
    for (const auto &Each : Slopes.emplace_back(*Own))
      if (Each.first->Is == Term::Read)
        Reads.insert(Each);
  }
  // Own is the read within the steps, or else the variable whose first value is
  // meant. The variables of the slopes come first.
  auto Run = [&](const Term *Own, Extents Outside) {
    Indices With = loopsFrom(0, Outer, G.Context), All(Outside);
    append_range(With, loopsFrom(Outside.size(), Inner.size(), G.Context));
    append_range(All, Inner);
    auto Moved = [&](const Term *T) {
      return G.rewrite(G.substitute(T, With, All), [&](const Term *X) {
        return X->Is == Term::Carried ? G.carried(X->Variable + Count, X->Type)
                                      : X;
      });
    };
    auto StepAt = [&](unsigned First) {
      return G.number(positionOf(loopsFrom(First, Inner.size(), G.Context),
                                 Inner, G.Context));
    };
    Type Wide = Float64Type::get(G.Context);
    auto Widened = [&](const Term *T) {
      return T->Type == Wide ? T : G.op("arith.extf", T, Wide);
    };
    TermList Firsts, Nexts;
    for (auto [Number, Row] : enumerate(Slopes)) {
      Firsts.push_back(G.constant(
          Own->Is == Term::Carried && Own->Variable == Number, Wide));
      const Term *Sum = G.constant(0, Wide);
      for (auto [Leaf, Slope] : Row) {
        const Term *More = Widened(Moved(Slope));
        if (Leaf->Is == Term::Carried)
          More = G.op("arith.mulf", {More, G.carried(Leaf->Variable, Wide)});
        else if (Leaf == Own)
          More =
              G.select(G.compare("eq", StepAt(Outer), StepAt(Outside.size())),
                       More, G.constant(0, Wide));
        else
          continue;
        Sum = G.op("arith.addf", {Sum, More});
      }
      Nexts.push_back(Sum);
    }
    append_range(Firsts, Reduce->firsts());
    append_range(Nexts, map_range(Reduce->nexts(), Moved));
    const Term *Slope =
        G.op("arith.mulf", {Widened(Seed), G.reduce(Firsts, Nexts)});
    return G.readAll(G.compute(
        Current->Place, Outside,
        Own->Type == Wide ? Slope : G.op("arith.truncf", Slope, Own->Type),
        Inner));
  };
  for (const Term *Read : make_first_range(Reads))
    send(Read, Run(Read, Current->Loops), Current->Loops);
  return all_of(enumerate(Reduce->firsts()), [&](auto Each) {
    const Term *First = Each.value();
    return !isa<FloatType>(First->Type) ||
           sendAll(First,
                   Run(G.carried(Each.index(), First->Type), Current->Shape),
                   Current->Shape);
  });
}

bool Differentiator::visit(Node *Cotangent) {
  const Term *Seed = G.readAll(Cotangent), *Body = Current->Body;
  for (const Node::Piece &Each : Current->Pieces)
    if (Varying.contains(Each.Of)) {
      Indices At = loopsFrom(0, Each.Offsets.size(), G.Context);
      for (auto [Subscript, Offset] : zip(At, Each.Offsets))
        Subscript = Subscript + Offset;
      Parts[Each.Of].push_back(
          G.compute(Current->Place, Each.Of->Shape, G.read(Cotangent, At)));
    }
  if (!Body)
    return true;
  if (const Term *Target = Current->Target)
    return sendAll(G.readAll(Target->From), Seed, Current->Shape) &&
           sendAll(Body, G.read(Cotangent, Target->At, Target->Operands),
                   Current->Loops);
  if (!Body->Reduction)
    return sendAll(Body, Seed, Current->Loops);
  StringRef Combiner = Body->summand() ? Body->nexts()[0]->Name : StringRef();
  if (Combiner == "arith.addf")
    return sendAll(Body->firsts()[0], Seed, Current->Shape) &&
           sendAll(Body->summand(), Seed, Current->Loops);
  return Combiner.starts_with("arith.max") || Combiner.starts_with("arith.min")
             ? throughExtreme(Seed)
             : throughSteps(Seed);
}

LogicalResult Differentiator::run(Node *Loss, ArrayRef<Node *> Arguments) {
  std::vector<Node *> Forward = G.Nodes;
  Varying.insert_range(Arguments);
  for (auto [Number, N] : enumerate(Forward)) {
    if (N->Block || N->isBackward() ||
        (N->Body && N->Body->Reduction &&
         (N->Body != N->Body->Reduction || N->Target)))
      return emitError(N->Place, "run heddle-grad right after heddle-import");
    N->Origins = {int32_t(Number)};
    if (isa<FloatType>(N->Element) &&
        any_of(N->inputs(), [&](Node *In) { return Varying.contains(In); }))
      Varying.insert(N);
  }
  Current = Loss;
  Node *One = G.compute(Loss->Place, Loss->Shape, G.constant(1, Loss->Element));
  One->Mirrors = Loss->Origins[0];
  Parts[Loss].push_back(One);
  for (Node *N : reverse(Forward)) {
    if (N->Is == Node::Argument || !Varying.contains(N) || !Parts.contains(N))
      continue;
    Current = N;
    Node *Cotangent = total(N);
    size_t Before = G.Nodes.size();
    if (!visit(Cotangent))
      return failure();
    for (Node *New : drop_begin(G.Nodes, Before))
      New->Mirrors = N->Origins[0];
  }
  for (Node *Each : Arguments)
    G.Results.push_back(total(Each));
  G.tidy();
  return success();
}
} // namespace

LogicalResult differentiate(Graph &G, ArrayRef<unsigned> Arguments,
                            Location Place) {
  auto Loss = find_if(G.Results, [](Node *N) {
    return isa<FloatType>(N->Element) && N->Shape.empty();
  });
  if (Loss == G.Results.end())
    Loss = G.Results.begin();
  if (!isa<FloatType>((*Loss)->Element) || asConstant((*Loss)->elements()) != 1)
    return emitError(Place) << "a gradient needs a result that is one "
                               "floating-point number, such as a loss, not "
                            << typeOf(**Loss);
  SmallVector<Node *, 16> Chosen;
  for (unsigned Number : Arguments) {
    if (Number >= G.Arguments.size())
      return emitError(Place) << "there is no argument " << Number
                              << "; they are counted from 0";
    if (!isa<FloatType>(G.Arguments[Number]->Element))
      return emitError(Place) << "argument " << Number
                              << " holds integers, which have no gradient";
    if (is_contained(Chosen, G.Arguments[Number]))
      return emitError(Place) << "argument " << Number << " is named twice";
    Chosen.push_back(G.Arguments[Number]);
  }
  if (Arguments.empty())
    copy_if(G.Arguments, std::back_inserter(Chosen),
            [](Node *N) { return isa<FloatType>(N->Element); });
  if (Chosen.empty())
    return emitError(Place, "no argument holds floating-point numbers");
  G.Gradients.clear();
  for (Node *Each : Chosen)
    G.Gradients.push_back(
        int32_t(find(G.Arguments, Each) - G.Arguments.begin()));
  return Differentiator(G).run(*Loss, Chosen);
}

} // namespace heddle::tensors
