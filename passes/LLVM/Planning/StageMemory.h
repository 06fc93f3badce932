// What a loop's memory demands of its stages, and the three ways around that:
//
//   scratch    each iteration writes what it reads, and gets a copy
//   snapshot   the first stage writes it, and copies it for the later ones
//   claims     iterations name their addresses at run time, and wait if need be
#ifndef HEDDLE_PASSES_LLVM_PLANNING_STAGEMEMORY_H
#define HEDDLE_PASSES_LLVM_PLANNING_STAGEMEMORY_H

#include "StageGraph.h"
#include "heddle/LLVM/Analysis/LoopMemory.h"

namespace heddle {

struct MemoryChoices {
  /// The middle stage writes nothing that outlasts its iteration.
  bool Pure = false;
  bool Claims = false;
  /// Objects that must stay where they are.
  llvm::SmallPtrSet<const llvm::Value *, 4> Pinned;
};

/// The guard so far, and the loads that it rests on.
struct Conditions {
  Expr Guard;
  LoadSet Relied = {};

  void add(Expr Condition) { Guard = allOf(Guard, Condition); }
  void add(Expr Condition, const Access &A) {
    add(Condition);
    Relied.insert_range(A.Steering);
  }
};

/// An object that the first stage writes and later ones only read. In
/// StageSnapshots.cpp.
class Snapshot {
public:
  Snapshot(const LoopSteps &Loop, const Relations &Known, llvm::Value &Object);

  /// Whether any reader is too heavy to run in the first stage.
  bool isUseful() const { return Useful; }
  /// Whether the copy does away with the dependence.
  bool lifts(const Relation &R) const;
  void constrain(StageGraph &Graph) const;
  /// False if the stages as they are cannot share one copy.
  bool settle(StagePlan &Plan, Conditions &Needs) const;

  llvm::Value &Object;

private:
  bool isOnlyRoot(llvm::Value *V) const;
  bool isBlind(llvm::Instruction &I) const;
  bool isSealed() const;
  bool canRead(llvm::Instruction &I, bool Sealed) const;
  llvm::Instruction *findPlace(const StagePlan &Plan,
                               llvm::ArrayRef<llvm::Instruction *> Later) const;

  const LoopSteps &Loop;
  llvm::SmallSetVector<llvm::Instruction *, 4> Writers, Readers, Users;
  bool Useful = false;
};

/// Gives accesses their claims. In StageClaims.cpp.
class Claimer {
public:
  explicit Claimer(const LoopSteps &Loop);
  bool couldSeparate(const Relation &R);
  /// For such a pair: whether they are different fields of one node.
  bool areApartWithinIteration(const Relation &R);
  /// False if there are too many.
  bool settle(llvm::ArrayRef<const Relation *> Pairs, StagePlan &Plan,
              Conditions &Needs);

private:
  std::pair<Expr, Expr> rangeOf(const Access &A);

  const LoopSteps &Loop;
  llvm::SmallDenseMap<const Atom *, llvm::PHINode *> Inputs;
  llvm::DenseMap<const Access *, std::pair<Expr, Expr>> Ranges;
};

class StageMemory {
public:
  StageMemory(const LoopSteps &Loop, const Relations &Known);

  void constrain(StageGraph &Graph, const MemoryChoices &Chosen);
  /// Adds areas, claims and conditions for the stages as they are. If an object
  /// cannot be moved after all, pins it instead.
  std::optional<Refusal> settle(StagePlan &Plan, MemoryChoices &Chosen,
                                Conditions &Needs);
  /// Taking a batch back runs stages again after the last one. This refuses if
  /// they would then read what that has written.
  std::optional<Refusal> checkReruns(const StagePlan &Plan);
  /// The first stage's writes, which must be undone past an exit.
  std::optional<Refusal> addUndone(StagePlan &Plan, Conditions &Needs) const;
  AliasSets aliases(const StagePlan &Plan) const;

  /// A dependence of the instruction's across iterations, if it has one.
  const Relation *carriedBy(const llvm::Instruction &I) const;

private:
  enum class Remedy : uint8_t { None, Scratch, Snapshot, Claim };
  void findScratch(llvm::Value &Object);
  Remedy remedyFor(const Relation &R, const MemoryChoices &Chosen);
  bool settleScratch(const PrivateBuffer &Buffer, StagePlan &Plan,
                     Conditions &Needs) const;
  bool keepsWritesOut(const Hull &Range, const Access &Sample,
                      llvm::function_ref<bool(const Access &)> IsOther,
                      Conditions &Needs) const;

  const LoopSteps &Loop;
  const Relations &Known;
  std::vector<PrivateBuffer> Scratch;
  std::vector<Snapshot> Snapshots;
  Claimer Claims;
  /// By pair, as last chosen.
  std::vector<Remedy> Remedies;
};

/// Orders the accesses to what an iteration makes for itself. In
/// StageLocals.cpp, like the next.
void constrainPrivate(const LoopSteps &Loop, llvm::ArrayRef<LoopExit> Exits,
                      StageGraph &Graph);
/// Finds a place for each variable of one iteration, given the slices.
std::optional<Refusal> settleLocals(const LoopSteps &Loop, StagePlan &Plan);

} // namespace heddle

#endif
