// Variables in memory that a loop writes and never reads: `changed = 1`, or a
// global total that the optimizer keeps in a register but still stores. A block
// only notes its last store, and the notes are applied in order.
#ifndef HEDDLE_LLVM_ANALYSIS_SUNKSTORES_H
#define HEDDLE_LLVM_ANALYSIS_SUNKSTORES_H

#include "heddle/LLVM/Analysis/Dependence.h"

namespace heddle {

struct SunkStores {
  /// All to one address, and of one type.
  llvm::SmallVector<llvm::StoreInst *, 2> Stores;
  /// A phi of the loop whose every new value is stored, and nothing else.
  llvm::PHINode *Mirrors = nullptr;
};

std::vector<SunkStores>
findSunkStores(const Scope &Where, const Footprint &Print, Dependences &Tests);

/// The stores that mirror the phi, which its analysis may overlook.
llvm::ArrayRef<llvm::StoreInst *> mirrorsOf(const llvm::PHINode &Phi,
                                            llvm::ArrayRef<SunkStores> Sunk);

} // namespace heddle

#endif
