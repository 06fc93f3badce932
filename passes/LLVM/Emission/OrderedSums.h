// Floating-point sums that keep their bits: each block notes its terms after
// the fixed part of its slot, and the combining function adds them in order.
#ifndef HEDDLE_PASSES_LLVM_EMISSION_ORDEREDSUMS_H
#define HEDDLE_PASSES_LLVM_EMISSION_ORDEREDSUMS_H

#include "BlockLoop.h"

namespace heddle {

struct OrderedSum {
  const Reduction &Sum;
  /// In the context.
  Field Total;
};

/// Length is the block's number of iterations in the combining function, and
/// the adding goes right after it. Returns the bytes noted for each iteration.
uint64_t emitOrderedSums(BlockLoop &Body, llvm::ArrayRef<OrderedSum> Sums,
                         llvm::Instruction &Length, uint64_t FixedBytes);

} // namespace heddle

#endif
