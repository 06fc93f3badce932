// A loop that is cut into the stages of a heddle_pipeline.
#ifndef HEDDLE_LLVM_PLANNING_STAGEPLAN_H
#define HEDDLE_LLVM_PLANNING_STAGEPLAN_H

#include "heddle/LLVM/Analysis/Relations.h"

namespace heddle {

enum StageName : uint8_t { Ahead, Middle, Finish };
inline constexpr StageName AllStages[] = {Ahead, Middle, Finish};

inline heddle_tape tapeBetween(StageName From, StageName To) {
  return heddle_tape(From + To - 1);
}

/// A way out of the loop.
struct LoopExit {
  /// A branch, or a call that may throw.
  llvm::Instruction *At;
  /// Null if the exception leaves the function.
  llvm::BasicBlock *To;
  /// A failure, after which later iterations may have run in part.
  bool IsSoft;
};

/// Where a stage tests for an exit.
struct ExitTest {
  /// Of the exit, from 0.
  unsigned Index;
  StageName Stage;
  /// Where the other stages stop. For an exit in an inner loop, its start.
  unsigned Position;
  /// The iteration is given up, to be run again in one piece.
  bool Abandons = false;
  /// Set if the stage knows only this part of the branch's condition, which is
  /// enough to leave: the `i < n` of `i < n && found < k`.
  llvm::Value *Part = nullptr;
};

/// Memory that some stages find elsewhere, or that may have to be restored.
struct StageArea {
  llvm::Value *Object;
  Expr Base, Begin, End;
  heddle_area_kind Kind;
  unsigned Flags = 0;
  unsigned Alignment = 16;
  /// If set, the first stage has the original, and copies it just before this.
  llvm::Instruction *CopiedBefore = nullptr;
  /// If set, the characters that the object points to are copied with it. Their
  /// old address and their number follow the object's bytes.
  llvm::CallBase *Refiller = nullptr;

  bool movesIn(StageName Stage) const {
    return Kind != HEDDLE_AREA_UNDONE && (!CopiedBefore || Stage != Ahead);
  }
};

struct StageClaim {
  Expr Begin, End;
  uint32_t Rivals = 0;
};

/// By position.
struct StageSlice {
  /// What it computes, of its own or anew, and what it reads from a tape.
  llvm::BitVector Runs, Receives;
  /// The blocks whose choice it follows. It skips the others' arms.
  llvm::SmallPtrSet<const llvm::BasicBlock *, 8> Branches;
  /// The outermost inner loops in which it does anything.
  llvm::SmallPtrSet<const llvm::Loop *, 2> Nests;
  /// Variables that no other stage uses.
  llvm::SmallVector<llvm::Instruction *, 2> Locals;
};

struct StagePlan {
  explicit StagePlan(const Scope &Where) : Flow(Where), Code(Where.code()) {}

  StageName ownerOf(const llvm::Value *I) const {
    return Owners[Flow.positionOf(I)];
  }

  IterationFlow Flow;
  std::vector<llvm::Instruction *> Code;
  std::vector<StageName> Owners;
  StageSlice Slices[3];
  llvm::BitVector SetsErrno;
  /// Phis that any stage computes from the iteration's number, by their steps.
  llvm::SmallDenseMap<const llvm::PHINode *, int64_t> Inductions;

  std::vector<LoopExit> Exits;
  std::vector<ExitTest> Tests;
  /// What an exit needs from a later stage. The last stage notes them.
  llvm::SmallSetVector<llvm::Instruction *, 4> Noted;

  std::vector<StageArea> Areas;
  /// Received pointers into an original, by the area that they are moved to.
  llvm::SmallDenseMap<const llvm::Value *, unsigned> Rebased;
  /// Variables of one iteration that nothing outside the loop uses.
  llvm::SmallVector<llvm::Instruction *, 2> Locals;

  std::vector<StageClaim> Claims;
  /// The variables in those. The counter has no phi.
  llvm::SmallMapVector<const Atom *, llvm::PHINode *, 2> ClaimInputs;

  std::vector<StreamUse> Streams;
  /// The first stage's reads, and whether the other stages can complete the
  /// iteration before each.
  llvm::SmallDenseMap<const llvm::Instruction *, bool> Reads;

  /// Unknown for a tape that is watched.
  Expr TapeBytes[HEDDLE_TAPE_COUNT];
  /// At most. It may be unknown.
  Expr Iterations;
  /// A set of heddle_pipeline_flag.
  unsigned Flags = 0;
  /// The middle stage's part of the work, as estimated.
  double Share = 0;
  bool HasInner = false;
  /// The loop holds an inlined function with `restrict` parameters.
  bool DeclaresScopes = false;
  /// What the serial stages do, in the user's terms.
  std::string Summary;
};

} // namespace heddle

#endif
