// The piece of a function that an analysis looks at.
#ifndef HEDDLE_LLVM_ANALYSIS_SCOPE_H
#define HEDDLE_LLVM_ANALYSIS_SCOPE_H

#include "heddle/LLVM/Analysis/FailurePaths.h"
#include "llvm/IR/PassManager.h"

namespace llvm {
class AllocaInst;
class DominatorTree;
class Loop;
class LoopInfo;
class PostDominatorTree;
class ScalarEvolution;
class TargetTransformInfo;
} // namespace llvm

namespace heddle {

class Provenance;

/// LLVM's analyses of one function, whose loops must be in simplified and LCSSA
/// form.
struct FunctionView {
  FunctionView(llvm::Function &F, llvm::FunctionAnalysisManager &FAM);

  /// Ranks grow in program order, leaving room for a callee's variables. A
  /// block's rank is below those of its instructions.
  uint64_t rank(const llvm::Value *BlockOrInstruction) const {
    return Ranks.lookup(BlockOrInstruction);
  }
  static constexpr uint64_t RankSpacing = 1 << 20;

  llvm::Function &F;
  llvm::DominatorTree &DT;
  llvm::PostDominatorTree &PDT;
  llvm::LoopInfo &LI;
  llvm::ScalarEvolution &SE;
  llvm::TargetTransformInfo &TTI;
  /// The reachable blocks in program order, with each loop's blocks together.
  std::vector<llvm::BasicBlock *> Blocks;
  bool Irreducible = false;
  FailurePaths Failures;

private:
  llvm::DenseMap<const llvm::Value *, uint64_t> Ranks;
};

/// A function, a loop, or a run of code that is entered at its first
/// instruction. Values from outside are fixed while it runs.
class Scope {
public:
  explicit Scope(const FunctionView &View);
  Scope(const FunctionView &View, const llvm::Loop &L);
  Scope(const FunctionView &View, std::vector<llvm::Instruction *> Code);

  bool contains(const llvm::Value *V) const { return Members.contains(V); }
  bool contains(const llvm::Loop *L) const;
  /// In program order.
  llvm::ArrayRef<llvm::Instruction *> code() const { return Code; }
  const llvm::Loop *loop() const { return TheLoop; }
  bool isFunction() const { return WholeFunction; }

  /// Whether the scope's run ends in a failure if it takes this edge.
  bool failsAt(const llvm::BasicBlock *From, const llvm::BasicBlock *To) const;
  /// The blocks that leave the loop other than by such edges.
  llvm::SmallVector<llvm::BasicBlock *, 4>
  usualExiting(const llvm::Loop &L) const;
  /// Whether each path from From passes BB, unless it takes such an edge.
  bool leadsTo(const llvm::BasicBlock *From, const llvm::BasicBlock *BB) const;
  /// For a loop. Lets the variables of an iteration be used after a failure has
  /// left it too, as they are by their destructors. A region must then keep
  /// them: see Emission/FailureExits.h.
  void includeFailureTails();
  /// Whether the instruction lies in the code that this added.
  bool isInTail(const llvm::Instruction &I) const;

  /// The pointers that Pointer may be derived from, looking through offsets,
  /// and through choices made within the scope.
  llvm::SmallVector<llvm::Value *, 2> origins(llvm::Value *Pointer) const;

  /// Whether the object is made anew by each run of the scope (each iteration,
  /// for a loop), so that nothing earlier can have touched it.
  bool creates(const llvm::Value *Object) const;

  /// The local variables from outside that begin and end their lives here. A
  /// second copy of a large one might not fit on the caller's stack.
  enum LocalSize : bool { Small, Large };
  llvm::SmallVector<llvm::Instruction *, 4>
  confinedLocals(LocalSize Which) const;

  /// Follows pointers through memory. It is made on first use.
  Provenance &provenance() const;

  const FunctionView &View;

private:
  bool livesInOneIteration(const llvm::Instruction &Alloca) const;

  std::vector<llvm::Instruction *> Code;
  llvm::DenseSet<const llvm::Value *> Members;
  const llvm::Loop *TheLoop = nullptr;
  bool WholeFunction = false;
  llvm::DenseSet<const llvm::BasicBlock *> Tails;
  mutable llvm::DenseMap<const llvm::Value *, bool> ShortLived;
  mutable std::shared_ptr<Provenance> Pointers;
};

/// 0 if its size is known only at run time.
uint64_t bytesOf(const llvm::AllocaInst &Local);

llvm::Value *stripOffsets(llvm::Value *Pointer);

/// The instructions that use Pointer or an offset from it, offsets aside.
llvm::SmallVector<const llvm::Instruction *, 8>
usersThroughOffsets(const llvm::Value &Pointer);

} // namespace heddle

#endif
