// Carries out a module's plans. The original code stays, behind each region's
// test of work and its call to the runtime.
#ifndef HEDDLE_LLVM_EMISSION_EMIT_H
#define HEDDLE_LLVM_EMISSION_EMIT_H

#include "heddle/LLVM/Options.h"
#include "heddle/LLVM/Planning/Regions.h"

namespace heddle {

/// Leaves every analysis of the planned functions stale.
void emit(Planner &Module);

} // namespace heddle

#endif
