// The dependences among a loop's instructions, and their division into stages.
#ifndef HEDDLE_PASSES_LLVM_PLANNING_STAGEGRAPH_H
#define HEDDLE_PASSES_LLVM_PLANNING_STAGEGRAPH_H

#include "heddle/LLVM/Planning/StagePlan.h"

namespace heddle {

class StageGraph {
public:
  /// Starts with what values, branches and channels demand.
  explicit StageGraph(const LoopSteps &Loop);

  /// The second is in no earlier stage than the first.
  void order(const llvm::Value *First, const llvm::Value *Second);
  /// For two that depend on each other within an iteration.
  void keepOrder(const llvm::Instruction *A, const llvm::Instruction *B);
  /// Its iterations run in order, so it is not in the middle stage.
  void serialize(const llvm::Value *I);
  /// For two that depend on each other across iterations.
  void bind(const llvm::Value *A, const llvm::Value *B);

  /// Puts as much work as it can in the middle stage. Wanted goes ahead of it
  /// unless that takes much work along, and Welcome if it takes none.
  std::vector<StageName> divide(llvm::ArrayRef<llvm::Value *> Wanted,
                                llvm::ArrayRef<llvm::Value *> Welcome) const;

private:
  class Divider;

  const LoopSteps &Loop;
  /// By position.
  std::vector<llvm::SmallVector<unsigned, 4>> Before;
  llvm::BitVector Serial;
};

llvm::SmallVector<unsigned> heaviestFirst(const LoopSteps &Loop);
/// The value that decides among the block's successors, or null.
llvm::Value *conditionOf(const llvm::BasicBlock &BB);

} // namespace heddle

#endif
