// Memory that all iterations of a loop write, but of which each thread can be
// given its own copy.
#ifndef HEDDLE_LLVM_ANALYSIS_PRIVATEMEMORY_H
#define HEDDLE_LLVM_ANALYSIS_PRIVATEMEMORY_H

#include "heddle/LLVM/Analysis/Dependence.h"
#include "heddle/runtime.h"
#include "llvm/IR/InstrTypes.h"

namespace heddle {

struct PrivateBuffer {
  heddle_buffer_kind Kind = HEDDLE_BUFFER_SCRATCH;
  /// Range.Valid is all that the buffer needs of the guard, apart from being
  /// disjoint from the loop's other memory.
  Hull Range;
  /// Scratch: the pointer to replace throughout the loop, and its value.
  llvm::Value *Object = nullptr;
  Expr Base;
  /// Accumulators: the loads and stores to redirect.
  llvm::SmallVector<llvm::Instruction *, 4> Updates;
  unsigned ElementBytes = 1;
  unsigned Alignment = 64;
};

/// Accesses are all those of the loop with one base, in program order. Succeeds
/// if each iteration reads only what it has written itself, and the last one
/// leaves behind whatever is read later.
std::optional<PrivateBuffer> asScratch(llvm::ArrayRef<const Access *> Accesses,
                                       const Scope &Where, Dependences &Tests,
                                       Summaries &Callees);

/// For a variable that lives within one iteration.
PrivateBuffer asScratch(llvm::AllocaInst &Local, Translator &Values);

/// The accumulator that takes a new value when that compares so with the old.
std::optional<heddle_buffer_kind> extremeKind(llvm::CmpInst::Predicate Takes);
/// The accumulator whose old value Sum updates.
std::optional<heddle_buffer_kind> operationKind(const llvm::Instruction &Sum,
                                                const llvm::Value *Old);

/// The kind of accumulator that A updates, if it is one half of an integer
/// `*p = *p op x` in the loop itself.
std::optional<heddle_buffer_kind> accumulatorKind(const Access &A);

/// Accesses must all have the same kind.
std::optional<PrivateBuffer>
asAccumulators(llvm::ArrayRef<const Access *> Accesses, const Scope &Where,
               Dependences &Tests);

} // namespace heddle

#endif
