#include "Timeline.h"

namespace heddle {

static uint32_t heapKey(uint32_t Node) {
  Node *= 0x9e3779b1U;
  return (Node ^ Node >> 15) * 0x85ebca6bU;
}

void Timeline::reset(double ShortestTask) {
  Gaps.clear();
  Root = Last = 0;
  End = 0;
  LastGapEnd = -1;
  Shortest = ShortestTask;
}

uint32_t Timeline::findUnder(uint32_t Node, double Ready,
                             double Duration) const {
  for (; Gaps[Node].Longest >= Duration; Node = Gaps[Node].Right) {
    const Gap &Here = Gaps[Node];
    if (Here.End < Ready + Duration)
      continue;
    if (Here.Begin >= Ready + Duration)
      if (uint32_t Found = findUnder(Here.Left, Ready, Duration))
        return Found;
    if (Here.Begin + Duration <= Here.End)
      return Node;
  }
  return 0;
}

bool Timeline::refresh(uint32_t Node) {
  Gap &Here = Gaps[Node];
  double Before = Here.Longest;
  Here.Longest =
      std::max(Here.End - Here.Begin,
               std::max(Gaps[Here.Left].Longest, Gaps[Here.Right].Longest));
  return Here.Longest != Before;
}

void Timeline::refreshUpwards(uint32_t Node) {
  while (Node && refresh(Node))
    Node = Gaps[Node].Parent;
}

void Timeline::rotateUp(uint32_t Node) {
  uint32_t Parent = Gaps[Node].Parent, Above = Gaps[Parent].Parent;
  bool WasLeft = Gaps[Parent].Left == Node;
  uint32_t &Inner = WasLeft ? Gaps[Node].Right : Gaps[Node].Left;
  (WasLeft ? Gaps[Parent].Left : Gaps[Parent].Right) = Inner;
  Gaps[Inner].Parent = Parent;
  Inner = Parent;
  Gaps[Parent].Parent = Node;
  Gaps[Node].Parent = Above;
  if (Above)
    (Gaps[Above].Left == Parent ? Gaps[Above].Left : Gaps[Above].Right) = Node;
  else
    Root = Node;
  refresh(Parent);
  refresh(Node);
}

uint32_t Timeline::insertAfter(uint32_t Previous, double Begin, double Until) {
  if (Gaps.empty())
    Gaps.emplace_back(); // Node 0 is the empty tree.
  uint32_t Node = Gaps.size();
  Gaps.push_back({Begin, Until});
  uint32_t Parent = Previous;
  uint32_t *Link = Previous ? &Gaps[Previous].Right : &Root;
  for (; *Link; Link = &Gaps[Parent].Left)
    Parent = *Link;
  *Link = Node;
  Gaps[Node].Parent = Parent;
  refreshUpwards(Node);
  while (Gaps[Node].Parent && heapKey(Node) > heapKey(Gaps[Node].Parent))
    rotateUp(Node);
  return Node;
}

void Timeline::occupy(Slot At, double Finish) {
  if (!At.Gap) {
    if (At.Start - End >= Shortest) {
      Last = insertAfter(Last, End, At.Start);
      LastGapEnd = At.Start;
    }
    End = Finish;
    return;
  }
  Gap &Used = Gaps[At.Gap];
  double Until = Used.End;
  bool KeepFront = At.Start - Used.Begin >= Shortest;
  if (KeepFront)
    Used.End = At.Start;
  else
    Used.Begin = Finish;
  refreshUpwards(At.Gap);
  if (KeepFront && Until - Finish >= Shortest) {
    uint32_t Rest = insertAfter(At.Gap, Finish, Until);
    if (Last == At.Gap)
      Last = Rest;
  }
}

} // namespace heddle
