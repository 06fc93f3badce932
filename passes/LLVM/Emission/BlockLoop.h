#ifndef HEDDLE_PASSES_LLVM_EMISSION_BLOCKLOOP_H
#define HEDDLE_PASSES_LLVM_EMISSION_BLOCKLOOP_H

#include "FailureExits.h"
#include "heddle/LLVM/Planning/Regions.h"
#include "llvm/Analysis/LoopInfo.h"

namespace heddle {

/// A copy of the loop that runs the iterations [begin, end).
class BlockLoop : public Outliner {
public:
  BlockLoop(llvm::Function &Target, RegionContext &Context, const LoopRegion &R)
      : Outliner(Target, Context, R.Locals), Exit(Target.getContext()), R(R),
        L(*R.TheLoop), Target(Target) {}

  /// Copies the instructions that Keep accepts, and the flow between them.
  void
  copyLoop(llvm::function_ref<bool(llvm::Instruction &)> Keep,
           llvm::Value *Begin,
           llvm::ArrayRef<std::pair<llvm::BasicBlock *, llvm::BasicBlock *>>
               Shortcuts = {});
  llvm::Value *startOf(llvm::PHINode *Phi) {
    return get(Phi->getIncomingValueForBlock(L.getLoopPreheader()));
  }
  llvm::Value *endOf(llvm::PHINode *Phi) {
    return get(Phi->getIncomingValueForBlock(L.getLoopLatch()));
  }
  void startAt(llvm::PHINode *Phi, llvm::Value *V) {
    copyOf(Phi)->setIncomingValueForBlock(Start, V);
  }

  /// Must be set before copying a loop that has failure edges.
  FailureExits *Failing = nullptr;
  /// Runs from begin up to end.
  llvm::PHINode *Iteration = nullptr;
  /// Inserts where the block has ended.
  llvm::IRBuilder<> Exit;

private:
  const LoopRegion &R;
  const llvm::Loop &L;
  llvm::Function &Target;
};

} // namespace heddle

#endif
