// Gives a stage its copies of the objects that a pipeline moves.
#ifndef HEDDLE_PASSES_LLVM_EMISSION_STAGEAREAS_H
#define HEDDLE_PASSES_LLVM_EMISSION_STAGEAREAS_H

#include "Hardening.h"
#include "Outliner.h"
#include "heddle/LLVM/Planning/StagePlan.h"

namespace heddle {

class StageAreas {
public:
  /// Must precede any copying.
  StageAreas(const StagePlan &Plan, StageName Stage, Outliner &Copy,
             llvm::Value *Batch);

  /// At the top of the loop.
  void beginIteration(llvm::IRBuilderBase &B, llvm::Value *Iteration);
  /// For the first stage.
  void takeSnapshot(llvm::IRBuilderBase &B, unsigned Index);
  /// From a pointer into the original to the same place in the snapshot.
  llvm::Value *rebase(llvm::IRBuilderBase &B, llvm::Value *Pointer,
                      unsigned Index);
  /// After Copy.finish().
  void finish();

  /// What a speculative stage may write, besides its own variables.
  llvm::SmallVector<WritableRange, 4> writable() const;

private:
  struct View {
    /// For the iteration in hand, once it has begun.
    llvm::Value *Base, *Begin;
    llvm::Value *Stride, *Bytes;
    /// For the object, until Base is known.
    llvm::Instruction *StandIn = nullptr;
  };
  /// Of the old address of a text's characters. Their number comes next.
  Field oldCharacters(unsigned Index) const;

  const StagePlan &Plan;
  StageName Stage;
  Outliner &Copy;
  llvm::Value *Batch;
  llvm::SmallVector<View, 4> Views;
};

} // namespace heddle

#endif
