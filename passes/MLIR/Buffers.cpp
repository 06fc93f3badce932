#include "heddle/MLIR/Launches.h"
#include "heddle/MLIR/Stages.h"
#include "heddle/MLIR/Tasks.h"
#include "llvm/ADT/SmallVectorExtras.h"

using namespace llvm;

namespace heddle::tensors {

namespace {
/// The largest first, each at the lowest offset that no rival has. Precedes
/// says whether the plan is done with one before it begins another.
void place(ArrayRef<Node *> Roots,
           function_ref<bool(size_t, size_t)> Precedes) {
  auto Sizes = map_to_vector(Roots, [](Node *Root) { return bytesFor(*Root); });
  auto Order = to_vector(seq(Roots.size()));
  sort(Order, [&](size_t A, size_t B) {
    return std::pair(-Sizes[A].Factor, A) < std::pair(-Sizes[B].Factor, B);
  });
  // By offset.
  std::vector<size_t> Placed;
  for (size_t Own : Order) {
    int64_t Offset = 0;
    for (size_t Other : Placed)
      if (int64_t Start = *Roots[Other]->Offset,
          End = Start + Sizes[Other].Factor;
          Sizes[Other].Power == Sizes[Own].Power && Offset < End &&
          Start < Offset + Sizes[Own].Factor && !Precedes(Own, Other) &&
          !Precedes(Other, Own))
        Offset = End;
    Roots[Own]->Offset = Offset;
    Placed.insert(partition_point(Placed,
                                  [&](size_t Other) {
                                    return *Roots[Other]->Offset <= Offset;
                                  }),
                  Own);
  }
}

/// By the planned times, which emission then enforces.
void planForProcessors(Graph &G) {
  Tasks Planned(G);
  std::vector<std::pair<double, double>> Lives;
  for (const auto &[Root, Users] : Planned.Buffers) {
    auto &[First, Last] = Lives.emplace_back(INFINITY, 0);
    for (TaskId T : Users.Any) {
      First = std::min(First, double(Planned.Parts[T].slot().Start));
      Last = std::max(Last, Planned.finishOf(T));
    }
  }
  place(to_vector(Planned.Buffers.keys()),
        [&](size_t A, size_t B) { return Lives[A].second <= Lives[B].first; });
}

/// By what the streams guarantee already, so that reuse takes no event.
void planForStreams(Graph &G) {
  Storage Memory(G);
  StreamOrder Order(G.Streams);
  MapVector<Node *, SmallVector<uint32_t, 4>> Users;
  for (const TensorUse &Each : tensorUses(G))
    if (Node *Root = Memory.rootOf(Each.Tensor); !Memory.isExternal(Root))
      Users[Root].push_back(Each.Launch);
  place(to_vector(Users.keys()), [&](size_t A, size_t B) {
    return all_of(Users.begin()[A].second, [&](uint32_t Earlier) {
      return all_of(Users.begin()[B].second, [&](uint32_t Later) {
        return Order.precedes(Earlier, Later);
      });
    });
  });
}
} // namespace

Error planBuffers(Graph &G) {
  if (G.Streams.Launches.empty())
    planForProcessors(G);
  else if (Error Failure = verifyLaunches(G))
    return Failure;
  else
    planForStreams(G);
  return Error::success();
}

} // namespace heddle::tensors
