#include "Evaluate.h"
#include "heddle/MLIR/Stages.h"
#include "llvm/ADT/DenseSet.h"

using namespace llvm;
using namespace mlir;

namespace heddle::tensors {

namespace {
/// A constant may take this many elements more than those that it is made of.
constexpr int64_t FreeElements = 1 << 14;

bool isFixed(const Term *Root) {
  return !Root->Carries && !Root->Reduction &&
         all_of(postOrder(Root), [](const Term *T) {
           return T->Is != Term::Read || T->From->Is == Node::Constant;
         });
}

bool isCompact(Graph &G, const Node &N) {
  int64_t Room = FreeElements;
  for (const Node *Input : N.inputs())
    Room += G.usual(Input->elements());
  return G.usual(N.elements()) <= Room;
}

/// Takes the one operation on a sum into it, if its other operand is fixed.
bool absorbIntoSum(Graph &G, Node &N) {
  const Term *Sum = N.Body->Reduction;
  if (!Sum || !Sum->summand() || !Sum->nexts()[0]->is("arith.addf") ||
      !Sum->summand()->is("arith.mulf"))
    return false;
  TermList Users = N.terms();
  erase_if(Users, [&](auto *T) { return !is_contained(T->Operands, Sum); });
  if (Users.size() != 1 || Users[0]->Operands.size() != 2)
    return false;
  const Term *User = Users[0], *First = Sum->firsts()[0];
  const Term *Product = Sum->summand();
  bool IsLeft = User->Operands[0] == Sum;
  const Term *Other = User->Operands[IsLeft];
  if (!isFixed(Other) || !isFixed(First))
    return false;
  if (User->is("arith.mulf") || (IsLeft && User->is("arith.divf"))) {
    const Term *const *Weight = find_if(Product->Operands, [&](const Term *T) {
      return isFixed(T) && T->Loops && !(Other->Loops & ~T->Loops);
    });
    if (Weight == Product->Operands.end())
      return false;
    Product = G.op("arith.mulf",
                   {Product->Operands[Weight == Product->Operands.begin()],
                    G.op(User->Name, {*Weight, Other})});
  } else if (!User->is("arith.addf") && !(IsLeft && User->is("arith.subf"))) {
    return false;
  }
  N.Body =
      G.replace(N.Body, User, G.sum(G.op(User->Name, {First, Other}), Product));
  return true;
}

/// A read of a new constant that holds the term, or else the term.
const Term *precompute(Graph &G, const Node &N, const Term *T) {
  Indices With(N.Loops.size(), G.size(0)), Shape, At;
  for (auto [Loop, Extent] : enumerate(N.Loops))
    if (T->Loops >> Loop & 1) {
      With[Loop] = getAffineDimExpr(Shape.size(), G.Context);
      Shape.push_back(Extent);
      At.push_back(getAffineDimExpr(Loop, G.Context));
    }
  Node *Table = G.compute(N.Place, Shape, G.substitute(T, With, Shape));
  return !Table->inputs().empty() && isCompact(G, *Table) &&
                 makeConstant(G, *Table)
             ? G.read(Table, At)
             : T;
}

void precomputeFixedParts(Graph &G, Node &N) {
  TermList Largest;
  for (const Term *User : N.terms())
    if (!isFixed(User))
      for (const Term *T : User->Operands)
        if (!T->Operands.empty() && !is_contained(Largest, T) && isFixed(T))
          Largest.push_back(T);
  for (const Term *T : reverse(Largest))
    N.Body = G.replace(N.Body, T, precompute(G, N, T));
}

void foldPieces(Graph &G, Node &N) {
  if (!asConstant(N.elements()) ||
      any_of(N.inputs(), [](Node *In) { return In->Is != Node::Constant; }))
    return;
  int64_t Size = bytesOf(N.Element);
  std::vector<char> Bytes(*asConstant(N.elements()) * Size);
  for (const Node::Piece &Each : N.Pieces) {
    int64_t Count = *asConstant(Each.Of->elements());
    Indices At = digitsOf(getAffineDimExpr(0, G.Context), Each.Of->Shape);
    for (auto [Subscript, Offset] : zip(At, Each.Offsets))
      Subscript = Subscript + Offset;
    Index Position =
        simplify(positionOf(At, N.Shape, G.Context), G.size(Count));
    const char *From = Each.Of->bytes().data();
    for (int64_t Next = 0; Next < Count; ++Next)
      memcpy(&Bytes[valueAt(Position, 1, Next) * Size], From + Next * Size,
             Size);
  }
  N = *G.constant(N.Place, N.Element, N.Shape, Bytes);
}
} // namespace

void foldConstants(Graph &G) {
  for (Node *N : std::vector(G.Nodes)) {
    if (N->Is == Node::Assemble) {
      // A border is quicker to fill than to copy, unless all of it is constant.
      if (all_of(N->inputs(), [](Node *In) {
            return In->Is == Node::Constant ||
                   (In->Body && In->Body->constant());
          }))
        for (Node *In : N->inputs())
          makeConstant(G, *In);
      foldPieces(G, *N);
    }
    if (!N->isKernel() ||
        (!N->Body->constant() && isCompact(G, *N) && makeConstant(G, *N)))
      continue;
    while (absorbIntoSum(G, *N))
      ;
    precomputeFixedParts(G, *N);
  }
  G.tidy();
}

} // namespace heddle::tensors
