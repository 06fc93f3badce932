#include "heddle/MLIR/Stages.h"
#include "heddle/MLIR/Tasks.h"

using namespace llvm;

namespace heddle::tensors {

/// The largest first, each at the lowest offset that is free for its lifetime.
void planBuffers(Graph &G) {
  struct Buffer {
    Node *Root;
    Growth Size;
    double First = INFINITY, Last = 0;
  };
  Tasks Planned(G);
  std::vector<Buffer> All;
  for (const auto &[Root, Users] : Planned.Buffers) {
    Buffer &New = All.emplace_back(Root, bytesFor(*Root));
    for (TaskId T : Users.Any) {
      New.First = std::min(New.First, double(Planned.Parts[T].slot().Start));
      New.Last = std::max(New.Last, Planned.finishOf(T));
    }
  }
  auto Order = to_vector(make_pointer_range(All));
  sort(Order, [](Buffer *A, Buffer *B) {
    return std::pair(-A->Size.Factor, A) < std::pair(-B->Size.Factor, B);
  });
  // By offset.
  std::vector<const Buffer *> Placed;
  for (Buffer *Own : Order) {
    int64_t Offset = 0;
    for (const Buffer *Other : Placed)
      if (Other->Size.Power == Own->Size.Power && Other->First < Own->Last &&
          Own->First < Other->Last &&
          *Other->Root->Offset < Offset + Own->Size.Factor)
        Offset = std::max(Offset, *Other->Root->Offset + Other->Size.Factor);
    Own->Root->Offset = Offset;
    Placed.insert(partition_point(Placed,
                                  [&](const Buffer *Other) {
                                    return *Other->Root->Offset <= Offset;
                                  }),
                  Own);
  }
}

} // namespace heddle::tensors
