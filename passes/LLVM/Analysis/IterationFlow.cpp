#include "heddle/LLVM/Analysis/IterationFlow.h"
#include "llvm/Analysis/LoopInfo.h"

using namespace llvm;

namespace heddle {

IterationFlow::IterationFlow(const Scope &Where) {
  const Loop &L = *Where.loop();
  for (auto [Position, I] : enumerate(Where.code())) {
    Positions[I] = Position;
    if (Numbers.try_emplace(I->getParent(), Blocks.size()).second)
      Blocks.push_back(I->getParent());
  }
  for (BasicBlock *BB : Blocks) {
    Node &N = Nodes.emplace_back();
    N.Reaches.resize(Blocks.size());
    for (BasicBlock *To : successors(BB))
      if (L.contains(To) && To != L.getHeader() &&
          !is_contained(N.Successors, To))
        N.Successors.push_back(To);
    for (const Loop *Inner = Where.View.LI.getLoopFor(BB); Inner != &L;
         Inner = Inner->getParentLoop())
      N.Nest = Inner;
  }
  findJoins();
  for (auto [BB, N] : zip(Blocks, Nodes))
    for (BasicBlock *Arm : N.Successors)
      for (; Arm != N.Join; Arm = joinOf(Arm))
        Nodes[Numbers.at(Arm)].Controllers.push_back(BB);
}

/// Post-dominators and reachability, as sets that are iterated to a fixed
/// point. Every block leads to the latch, which alone has no successor.
void IterationFlow::findJoins() {
  std::vector<BitVector> After(Blocks.size(), BitVector(Blocks.size(), true));
  for (bool Changed = true; std::exchange(Changed, false);)
    for (size_t Index = Blocks.size(); Index-- > 0;) {
      Node &N = Nodes[Index];
      BitVector Common(Blocks.size(), !N.Successors.empty());
      BitVector Reached = N.Reaches;
      for (BasicBlock *To : N.Successors) {
        Common &= After[Numbers.at(To)];
        Reached |= node(To).Reaches;
        Reached.set(Numbers.at(To));
      }
      Common.set(Index);
      Changed |= Common != After[Index] || Reached != N.Reaches;
      After[Index] = std::move(Common);
      N.Reaches = std::move(Reached);
    }
  std::vector<size_t> Counts;
  Counts.reserve(After.size());
  for (const BitVector &Set : After)
    Counts.push_back(Set.count());
  for (size_t Index = 0; Index < Blocks.size(); ++Index)
    for (unsigned Later : After[Index].set_bits())
      if (Counts[Later] + 1 == Counts[Index])
        Nodes[Index].Join = Blocks[Later];
}

bool IterationFlow::mayPrecede(const Instruction &A,
                               const Instruction &B) const {
  return node(A.getParent()).Reaches[Numbers.at(B.getParent())] ||
         (A.getParent() == B.getParent() && positionOf(&A) < positionOf(&B));
}

} // namespace heddle
