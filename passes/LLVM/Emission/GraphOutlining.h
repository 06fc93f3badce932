// Turns a window into one function for each task.
#ifndef HEDDLE_PASSES_LLVM_EMISSION_GRAPHOUTLINING_H
#define HEDDLE_PASSES_LLVM_EMISSION_GRAPHOUTLINING_H

#include "Runtime.h"

namespace heddle {

/// Works in two steps, so that the tasks get the regions within them.
class GraphEmitter {
public:
  /// Gives each item blocks of its own, and inserts the launch. Later changes
  /// may split those blocks, as long as each keeps its beginning.
  GraphEmitter(const GraphRegion &R, const Options &Chosen);
  /// Copies the items as they are by now.
  void outline();

private:
  /// The blocks from Begin up to End.
  struct Span {
    llvm::BasicBlock *Begin = nullptr, *End = nullptr;
  };
  std::vector<llvm::BasicBlock *> blocksOf(Span S) const;
  void mergeResults(llvm::ArrayRef<llvm::BasicBlock *> Ways);
  llvm::Function *dispatcher(llvm::ArrayRef<llvm::Function *> Tasks);

  const GraphRegion &R;
  llvm::Function &F;
  RegionContext Context;
  RegionTables Tables;
  Launch Way;
  /// For the items that are branches.
  std::vector<Span> Spans;
  /// For the others, unless they only mark a variable's life.
  std::vector<llvm::Instruction *> Singles;
  llvm::BasicBlock *After = nullptr;
};

} // namespace heddle

#endif
