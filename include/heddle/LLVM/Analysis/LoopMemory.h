// Whether the iterations of a loop keep out of each other's memory.
#ifndef HEDDLE_LLVM_ANALYSIS_LOOPMEMORY_H
#define HEDDLE_LLVM_ANALYSIS_LOOPMEMORY_H

#include "heddle/LLVM/Analysis/PrivateMemory.h"
#include "heddle/LLVM/Analysis/SunkStores.h"

namespace heddle {

/// Sets of the loop's own instructions, and which sets never meet when the
/// guard holds. The outlined loop needs this to vectorize as the original does.
struct AliasSets {
  std::vector<llvm::SmallVector<llvm::Instruction *, 4>> Members;
  std::vector<std::pair<unsigned, unsigned>> Disjoint;
};

struct LoopMemory {
  /// Exactly one of these three is the answer. Unstable loads were relied on
  /// but may be overwritten: ask again with them opaque.
  Expr Guard;
  LoadSet Unstable;
  std::optional<Refusal> Refused;

  std::vector<PrivateBuffer> Buffers;
  AliasSets Aliases;
  /// The refusal or inspection is over pointers that callers might tell apart.
  bool WantsCallers = false;
  /// The guard compares accesses to one array, which fails more often than a
  /// comparison of two arrays does.
  bool Doubtful = false;
};

struct LoopQuestion {
  const Scope &Where;
  const Footprint &Print;
  const Atom *Counter;
  Expr Last;
  /// Loads that must be stable, besides those that the accesses rest on.
  LoadSet Steering;
  llvm::ArrayRef<SunkStores> Sunk;
  /// A guard that passes only with fewer iterations than this is of no use.
  int64_t FewestIterations;
  /// Whether an iteration is long enough to be worth inspecting.
  bool MayInspect;
};

LoopMemory checkLoopMemory(const LoopQuestion &Loop, Dependences &Tests,
                           Summaries &Callees);

Refusal conflictBetween(const Access &A, const Access &B, llvm::StringRef When);

} // namespace heddle

#endif
