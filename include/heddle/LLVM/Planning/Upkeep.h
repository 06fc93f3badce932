// Recognizes the code that grows, copies and destroys containers. Every C++
// file is full of it, and it waits on the allocator more than it computes, so
// it is not worth analysing or compiling twice. No result depends on this.
#ifndef HEDDLE_LLVM_PLANNING_UPKEEP_H
#define HEDDLE_LLVM_PLANNING_UPKEEP_H

#include "heddle/LLVM/Analysis/Summaries.h"

namespace heddle {

class Upkeep {
public:
  /// Unless `Enabled`, nothing counts as upkeep.
  Upkeep(Summaries &Callees, bool Enabled)
      : Callees(Callees), Enabled(Enabled) {}

  bool covers(const llvm::Loop &L) const;
  /// A copy, or a call to a function of this module.
  bool covers(const llvm::Instruction &I);

private:
  bool covers(llvm::Function &F);

  Summaries &Callees;
  bool Enabled;
  llvm::DenseMap<const llvm::Function *, bool> Verdicts;
};

} // namespace heddle

#endif
