// The scalars that one iteration of a loop hands to the next, sorted by how a
// block of iterations can start without waiting for the blocks before it.
#ifndef HEDDLE_LLVM_ANALYSIS_CARRIEDVALUES_H
#define HEDDLE_LLVM_ANALYSIS_CARRIEDVALUES_H

#include "heddle/LLVM/Analysis/SunkStores.h"

namespace heddle {

/// A loop's phi, and the instructions that pass its value along.
using Web = llvm::SmallSetVector<llvm::Instruction *, 8>;

/// Start + iteration * Step.
struct Induction {
  llvm::PHINode *Phi;
  Expr Step;
};

/// Folds values with one operation.
struct Reduction {
  llvm::PHINode *Phi;
  Web Members;
  /// A binary opcode, or Call for the minimum or maximum that Sample calls.
  unsigned Opcode;
  llvm::Instruction *Sample;
  /// Not empty if the order must be kept: the operations, in program order.
  /// Blocks then only note the operands, and the caller does the arithmetic.
  llvm::SmallVector<llvm::Instruction *, 2> Ordered = {};
};

/// Values that some iterations overwrite together: a best key and what goes
/// with it, or a single variable under conditions that do not depend on it.
struct Selection {
  /// The key comes first, if there is one.
  llvm::SmallVector<llvm::PHINode *, 2> Phis;
  llvm::SmallVector<Web, 2> Members;
  /// A candidate is taken when `candidate Takes key`.
  std::optional<llvm::CmpInst::Predicate> Takes;
  /// Set if the key is not the first phi, but computed from it by KeyCode.
  llvm::Value *Key = nullptr;
  llvm::SmallVector<llvm::Instruction *, 4> KeyCode = {};
};

/// Anything else that is computed without side effects. The caller runs just
/// this slice of the loop ahead, and notes where each block starts.
struct Replay {
  llvm::SmallVector<llvm::PHINode *, 2> Phis;
  /// In program order, with the branches that matter.
  std::vector<llvm::Instruction *> Slice;
  /// Where each branch that does not matter leads in the end.
  llvm::SmallVector<std::pair<llvm::BasicBlock *, llvm::BasicBlock *>>
      Shortcuts;
  /// The phis only remember this many iterations; 0 if they remember all.
  unsigned Memory = 0;
};

struct CarriedValues {
  std::vector<Induction> Inductions;
  std::vector<Reduction> Reductions;
  std::vector<Selection> Selections;
  Replay Replayed;
  /// Loads that the loop must not overwrite.
  LoadSet Steering;
  std::optional<Refusal> Refused;
};

/// What to do with a floating-point sum whose own flags forbid reordering.
enum class FloatOrder { Serial, Kept, Free };

/// The loop must leave only at its latch.
CarriedValues findCarriedValues(const Scope &Where, Translator &Values,
                                llvm::ArrayRef<SunkStores> Sunk,
                                FloatOrder Order);

/// Why the phi is neither an induction, a reduction nor a selection.
Refusal explainCarried(llvm::PHINode &Phi, const Scope &Where,
                       llvm::ArrayRef<SunkStores> Sunk);

/// Finds the selection that Phi is the key or the only member of.
std::optional<Selection> asSelection(llvm::PHINode &Phi, const Scope &Where,
                                     llvm::ArrayRef<SunkStores> Sunk);
std::optional<Selection> asIndexedSelection(llvm::PHINode &Phi,
                                            const Scope &Where,
                                            Translator &Values,
                                            LoadSet &Steering);
/// Whether only the value at the latch is used after the loop, and no other of
/// the loop's phis is fed.
bool isSelfContained(const Web &Members, const Scope &Where);

} // namespace heddle

#endif
