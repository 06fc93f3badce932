// Turns a loop into the functions that heddle_loop names.
#ifndef HEDDLE_PASSES_LLVM_EMISSION_LOOPOUTLINING_H
#define HEDDLE_PASSES_LLVM_EMISSION_LOOPOUTLINING_H

#include "LoopLaunch.h"

namespace heddle {

void outlineLoop(const LoopRegion &R, LoopLaunch &Launch);

LoopFunctions outlineBulk(const BulkRegion &R, RegionContext &Context);

} // namespace heddle

#endif
