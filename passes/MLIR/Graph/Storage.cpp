#include "heddle/MLIR/Storage.h"
#include "llvm/ADT/DenseSet.h"

using namespace llvm;
using namespace mlir;

namespace heddle::tensors {

Storage::Storage(const Graph &G) : G(G) {
  for (Node *N : reverse(G.Nodes)) {
    Indices Origin(N->Shape.size(), G.size(0));
    for (const Node::Piece &Each : N->Pieces) {
      Node::Piece Home{rootOf(N), inRoot(N, Each.Offsets)};
      Homes[Each.Of] = Home;
    }
    if (N->Target) {
      Node::Piece Home{rootOf(N), inRoot(N, Origin)};
      Homes[N->Target->From] = Home;
    }
  }
}

void Storage::separate(Graph &G) {
  DenseMap<const Node *, unsigned> Uses;
  for (const Node *N : G.Nodes) {
    for (const Term *T : postOrder(N->Body))
      ++Uses[T->From];
    for (const Node *Input : N->inputs())
      ++Uses[Input];
  }
  DenseSet<const Node *> Placed;
  auto Place = [&](Node *N, const Node &For, bool MayStay) {
    return MayStay && N->Is != Node::Argument && N->Is != Node::Constant &&
                   Placed.insert(N).second
               ? N
               : G.copyOf(N, For);
  };
  for (Node *&Result : G.Results)
    Result = Place(Result, *Result, true);
  for (Node *N : std::vector(G.Nodes)) {
    for (Node::Piece &Each : N->Pieces)
      Each.Of = Place(Each.Of, *N, true);
    if (const Term *Old = N->Target)
      N->Target = G.read(
          Place(Old->From, *N, Old->From->isKernel() && Uses[Old->From] == 1),
          Old->At, Old->Operands);
  }
  G.tidy();
}

Node *Storage::rootOf(const Node *N) const {
  auto Home = Homes.find(N);
  return Home == Homes.end() ? const_cast<Node *>(N) : Home->second.Of;
}

bool Storage::isExternal(const Node *Root) const {
  return Root->Is == Node::Argument || Root->Is == Node::Constant ||
         is_contained(G.Results, Root);
}

Indices Storage::inRoot(const Node *N, ArrayRef<Index> At) const {
  Indices Moved(At);
  if (auto Home = Homes.find(N); Home != Homes.end())
    for (auto [Subscript, Offset] : zip(Moved, Home->second.Offsets))
      Subscript = Subscript + Offset;
  return Moved;
}

Index Storage::addressOf(const Node *N, ArrayRef<Index> At,
                         Extents Loops) const {
  const Node &Root = *rootOf(N);
  Indices Own = inRoot(N, At), Subscripts = Own, Shape = Root.Shape;
  for (auto [Place, Dimension] : enumerate(Root.Layout)) {
    Subscripts[Place] = Own[Dimension];
    Shape[Place] = Root.Shape[Dimension];
  }
  return simplify(positionOf(Subscripts, Shape, G.Context), Loops);
}

Index Storage::resultAddress(const Node &Kernel, const Node *As) const {
  return addressOf(As, Kernel.Target ? Kernel.Target->At : Kernel.Into,
                   Kernel.Loops);
}

Growth bytesFor(const Node &Root) {
  Growth Size = growthOf(Root.elements());
  Size.Factor = int64_t(alignTo(Size.Factor * bytesOf(Root.Element), 64));
  return Size;
}

std::array<int64_t, 3> workspaceOf(const Graph &G) {
  std::array<int64_t, 3> Parts{};
  for (const Node *N : G.Nodes)
    if (N->Offset) {
      Growth Size = bytesFor(*N);
      Parts[Size.Power] = std::max(Parts[Size.Power], *N->Offset + Size.Factor);
    }
  return Parts;
}

Index offsetOf(const Graph &G, const Node &Root, ArrayRef<int64_t> Parts) {
  Index Offset = G.size(0), Scale = G.size(1);
  for (int64_t Before : Parts.take_front(bytesFor(Root).Power)) {
    Offset = Offset + Scale * Before;
    Scale = Scale * G.batch();
  }
  return Offset + Scale * *Root.Offset;
}

} // namespace heddle::tensors
