// Turns a loop into the functions that heddle_loop names.
#ifndef HEDDLE_PASSES_LLVM_EMISSION_LOOPOUTLINING_H
#define HEDDLE_PASSES_LLVM_EMISSION_LOOPOUTLINING_H

#include "LoopLaunch.h"
#include "Outliner.h"

namespace heddle {

/// Finish has the last word on the copy of the loop's body.
void outlineLoop(const LoopRegion &R, LoopLaunch &Launch,
                 llvm::function_ref<void(Outliner &)> Finish);

LoopFunctions outlineBulk(const BulkRegion &R, RegionContext &Context);

} // namespace heddle

#endif
