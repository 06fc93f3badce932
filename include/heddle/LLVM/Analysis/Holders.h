// Finds the container whose buffer a pointer leads into. See Containers.h.
#ifndef HEDDLE_LLVM_ANALYSIS_HOLDERS_H
#define HEDDLE_LLVM_ANALYSIS_HOLDERS_H

#include "heddle/LLVM/Analysis/Footprint.h"

namespace heddle {

class Holders {
public:
  Holders(const Scope &Where, Translator &Values, Summaries &Callees)
      : Where(Where), Values(Values), Callees(Callees) {}

  /// The header that Object was read from, if it owns it. Object is an origin
  /// of Pointer. The translator notes the loads that the answer rests on.
  std::shared_ptr<const Access> of(llvm::Value *Object, llvm::Value *Pointer);
  /// The header that lies Field.Offset bytes before Address.
  std::shared_ptr<const Access> at(llvm::Instruction &Reader,
                                   llvm::Value *Address, OwningField Field);
  /// Says where a header lies, given a pointer to it in this scope.
  std::shared_ptr<const Access> place(Access Header, llvm::Value *Pointer);

private:
  bool isCarried(llvm::Value *Pointer) const;
  bool keepsItsBuffer(const llvm::LoadInst &Load);
  bool mayChange(llvm::Instruction &I, const llvm::LoadInst &Load);

  const Scope &Where;
  Translator &Values;
  Summaries &Callees;
  llvm::DenseMap<const llvm::Value *, bool> Kept;
  unsigned Depth = 0;
};

/// Whether the write may be to a pointer, or free memory.
bool mayMovePointers(const Access &A);

} // namespace heddle

#endif
