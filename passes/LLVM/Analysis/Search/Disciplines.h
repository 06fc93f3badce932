// Proofs, by induction over its recursive calls, that no call of a function
// reads what an earlier call of the same caller has stored.
#ifndef HEDDLE_PASSES_LLVM_ANALYSIS_SEARCH_DISCIPLINES_H
#define HEDDLE_PASSES_LLVM_ANALYSIS_SEARCH_DISCIPLINES_H

#include "heddle/LLVM/Analysis/Summaries.h"
#include "heddle/runtime.h"

namespace heddle {

/// Some memory that only the function's own Stores write.
struct SearchMemory {
  const Scope &Where;
  /// It must take no load of that memory for a known value.
  Translator &Values;
  Summaries &Callees;
  const LoadSet &Opaque;
  /// In program order, and all of one size.
  llvm::SmallVector<llvm::StoreInst *, 4> Stores = {};
  /// The function's loads and calls that may read it, recursive calls aside.
  llvm::SmallSetVector<llvm::Instruction *, 8> Readers = {};
  /// The pointers that it is reached through.
  const llvm::SmallPtrSetImpl<const llvm::Value *> &Objects;

  /// E with the arguments of a recursive call in place of the function's.
  Expr inCall(Expr E, llvm::CallBase &Call) const;
  llvm::SmallVector<llvm::CallBase *, 4> recursiveCalls() const;
};

/// Each recursive call leaves the memory as it found it.
bool isUndone(const SearchMemory &Memory);

/// Each level writes one slot, and reads only that and those of its callers.
bool isStack(const SearchMemory &Memory);

/// An integer `*p = *p op x` or `if (x > *p) *p = x` whose load has no other
/// use.
struct Update {
  llvm::LoadInst *Load;
  heddle_buffer_kind Kind;
};
std::optional<Update> asUpdate(llvm::StoreInst &Store);

} // namespace heddle

#endif
