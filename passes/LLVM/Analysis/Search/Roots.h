// The pointers that are the same at every level of a recursion, and the
// operands that reach memory through each.
#ifndef HEDDLE_PASSES_LLVM_ANALYSIS_SEARCH_ROOTS_H
#define HEDDLE_PASSES_LLVM_ANALYSIS_SEARCH_ROOTS_H

#include "heddle/LLVM/Analysis/Summaries.h"
#include <deque>
#include <map>

namespace heddle {

/// A global, an argument that the function passes on unchanged, or a pointer
/// loaded from a fixed place in another root, if nothing overwrites it.
struct Root {
  struct Operand {
    llvm::Use *Pointer;
    bool Writes;
    /// From the root, if it is constant.
    std::optional<int64_t> Offset;

    llvm::Instruction &user() const {
      return *llvm::cast<llvm::Instruction>(Pointer->getUser());
    }
  };
  /// In the function and its callees.
  llvm::SmallVector<Operand, 8> Operands;
  /// The values that stand for it there.
  llvm::SmallPtrSet<const llvm::Value *, 4> Objects;
  /// Some operand reaches this memory at one time and other memory at another.
  bool Mixed = false;
};

/// Empty if F calls something whose use of pointers cannot be followed.
std::deque<Root> findRoots(llvm::Function &F, Summaries &Callees);

} // namespace heddle

#endif
