// Turns a loop into the functions that heddle_loop names.
#ifndef HEDDLE_PASSES_LLVM_EMISSION_LOOPOUTLINING_H
#define HEDDLE_PASSES_LLVM_EMISSION_LOOPOUTLINING_H

#include "Runtime.h"

namespace heddle {

struct OutlinedLoop {
  LoopFunctions Code;
  /// Fields of the context that must start with these values.
  llvm::SmallVector<std::pair<Field, llvm::Value *>, 4> Initial;
  /// Where the context has the value of each phi of the loop's exit.
  llvm::SmallVector<std::pair<llvm::PHINode *, Field>, 4> Results;
};

/// Leaves the original as it is.
OutlinedLoop outlineLoop(const LoopRegion &R, RegionContext &Context);

LoopFunctions outlineBulk(const BulkRegion &R, RegionContext &Context);

} // namespace heddle

#endif
