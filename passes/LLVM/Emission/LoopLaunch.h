// Puts a region in the place of a loop, which stays as the fallback.
#ifndef HEDDLE_PASSES_LLVM_EMISSION_LOOPLAUNCH_H
#define HEDDLE_PASSES_LLVM_EMISSION_LOOPLAUNCH_H

#include "Runtime.h"

namespace heddle {

/// Whoever outlines the loop fills this in, and leaves the original as it is.
class LoopLaunch {
public:
  LoopLaunch(const Region &R, const llvm::Loop &L, const Options &Chosen);

  /// The loop's exits, without repeats.
  llvm::ArrayRef<llvm::BasicBlock *> exits() const { return Exits; }
  /// With several exits: where outlined code leaves the index of the one taken,
  /// as an i32.
  Field exitTaken();

  /// If the runtime declines, the original loop starts the phi from this field,
  /// which lets outlined code hand back a loop that it has begun.
  void resume(llvm::PHINode &Phi, Field From);

  /// These two change the function. All launches must precede all merges.
  void insert();
  void mergeResults();

  RegionContext Context;
  RegionTables Tables;
  /// The runtime's function, and what it takes.
  llvm::StringRef Entry;
  Descriptor Tail;
  /// Fields of the context that must start with these values.
  llvm::SmallVector<std::pair<Field, llvm::Value *>, 4> Initial;
  /// Where the context has the value of each phi of the exits.
  llvm::MapVector<llvm::PHINode *, Field> Results;
  /// Whoever leads the parallel path to an exit itself takes it out of these.
  llvm::SmallVector<llvm::BasicBlock *, 2> Exits;
  /// Optional. The last thing that mergeResults does.
  std::function<void(const Launch &)> Merged;

private:
  llvm::Instruction *In;
  /// For each exit: where the parallel path comes from, and where both go on.
  llvm::SmallVector<std::pair<llvm::BasicBlock *, llvm::BasicBlock *>, 2> Joins;
  Field Taken;
  llvm::SmallVector<std::pair<llvm::PHINode *, Field>, 2> Resumed;
  Launch Way;
};

} // namespace heddle

#endif
