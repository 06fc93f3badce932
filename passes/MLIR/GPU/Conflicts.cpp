#include "heddle/MLIR/Launches.h"

using namespace llvm;
using namespace mlir;

namespace heddle::tensors {

std::vector<TensorUse> tensorUses(const Graph &G) {
  std::vector<Node *> Kernels = G.kernels();
  std::vector<TensorUse> All;
  for (auto [Number, Each] : enumerate(G.Streams.Launches)) {
    if (Each.isJoin())
      continue;
    const Node *Own = Kernels[Each.Task];
    All.push_back({uint32_t(Number), Own, Own, /*Writes=*/true});
    for (const Node *Input : Own->inputs())
      All.push_back({uint32_t(Number), Own, Input, /*Writes=*/false});
  }
  return All;
}

/// Of two tensors within one root.
static bool areApart(const Graph &G, const Storage &Memory, const Node &A,
                     const Node &B) {
  Indices Origin(A.Shape.size(), G.size(0));
  for (auto [First, Size, Other, Length] :
       zip(Memory.inRoot(&A, Origin), A.Shape, Memory.inRoot(&B, Origin),
           B.Shape))
    if (isNonNegative(simplify(Other - First - Size)) ||
        isNonNegative(simplify(First - Other - Length)))
      return true;
  return false;
}

Error checkConflicts(const Graph &G) {
  struct Place {
    const Node *Root;
    Growth Size;
  };
  if (Error Failure = verifyLaunches(G, /*WithEdges=*/false))
    return Failure;
  Storage Memory(G);
  StreamOrder Order(G.Streams);
  std::vector<TensorUse> Uses = tensorUses(G);
  std::vector<Place> Places;
  for (const TensorUse &Each : Uses) {
    const Node *Root = Memory.rootOf(Each.Tensor);
    if (!Root->Offset && !Memory.isExternal(Root))
      return createStringError("run heddle-plan-buffers first");
    Places.push_back({Root, bytesFor(*Root)});
  }
  // For each root: the first and the last of its uses.
  DenseMap<const Node *, std::pair<size_t, size_t>> Lives;
  for (auto [Number, Own] : enumerate(Places))
    Lives.try_emplace(Own.Root, Number, Number).first->second.second = Number;

  for (size_t Second = 0; Second < Uses.size(); ++Second)
    for (size_t First = 0; First < Second; ++First) {
      const TensorUse &A = Uses[First], &B = Uses[Second];
      const Place &X = Places[First], &Y = Places[Second];
      if (!A.Writes && !B.Writes)
        continue;
      bool IsOrdered = Order.precedes(A.Launch, B.Launch);
      bool IsSafe =
          X.Root == Y.Root
              ? IsOrdered || A.Kernel == B.Kernel ||
                    areApart(G, Memory, *A.Tensor, *B.Tensor)
              : !X.Root->Offset || !Y.Root->Offset ||
                    X.Size.Power != Y.Size.Power ||
                    *X.Root->Offset + X.Size.Factor <= *Y.Root->Offset ||
                    *Y.Root->Offset + Y.Size.Factor <= *X.Root->Offset ||
                    (IsOrdered && Lives[X.Root].second < Lives[Y.Root].first);
      if (!IsSafe)
        return createStringError(
            "launches " + Twine(A.Launch) + " and " + Twine(B.Launch) +
            " use the same memory, and the streams do not keep them apart");
    }
  return Error::success();
}

} // namespace heddle::tensors
