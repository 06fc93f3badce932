// The control flow of one iteration of a loop, as if the loop had no exits.
#ifndef HEDDLE_LLVM_ANALYSIS_ITERATIONFLOW_H
#define HEDDLE_LLVM_ANALYSIS_ITERATIONFLOW_H

#include "heddle/LLVM/Analysis/Scope.h"
#include "llvm/ADT/BitVector.h"

namespace heddle {

/// An instruction's position is its index in the scope's code. Outside inner
/// loops, positions grow along every path.
class IterationFlow {
public:
  /// The loop must be in simplified form.
  explicit IterationFlow(const Scope &Where);

  unsigned positionOf(const llvm::Value *I) const { return Positions.at(I); }
  llvm::ArrayRef<llvm::BasicBlock *> blocks() const { return Blocks; }

  /// Without repeats, and without the way back to the header.
  llvm::ArrayRef<llvm::BasicBlock *>
  successorsOf(const llvm::BasicBlock *BB) const {
    return node(BB).Successors;
  }
  /// Where those meet again. Null for the latch.
  llvm::BasicBlock *joinOf(const llvm::BasicBlock *BB) const {
    return node(BB).Join;
  }
  /// The blocks whose branches decide whether, and how often, this one runs.
  llvm::ArrayRef<llvm::BasicBlock *>
  controllersOf(const llvm::BasicBlock *BB) const {
    return node(BB).Controllers;
  }

  /// Whether one iteration can run A, and later B.
  bool mayPrecede(const llvm::Instruction &A, const llvm::Instruction &B) const;
  /// The outermost inner loop around the block, if there is one.
  const llvm::Loop *nestOf(const llvm::BasicBlock *BB) const {
    return node(BB).Nest;
  }

private:
  struct Node {
    llvm::SmallVector<llvm::BasicBlock *, 2> Successors, Controllers;
    llvm::BasicBlock *Join = nullptr;
    const llvm::Loop *Nest = nullptr;
    llvm::BitVector Reaches;
  };
  const Node &node(const llvm::BasicBlock *BB) const {
    return Nodes[Numbers.at(BB)];
  }
  void findJoins();

  std::vector<llvm::BasicBlock *> Blocks;
  std::vector<Node> Nodes;
  llvm::DenseMap<const llvm::BasicBlock *, unsigned> Numbers;
  llvm::DenseMap<const llvm::Value *, unsigned> Positions;
};

} // namespace heddle

#endif
