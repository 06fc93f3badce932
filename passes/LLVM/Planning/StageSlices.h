// Works out what each stage runs, given which stage owns each instruction.
#ifndef HEDDLE_PASSES_LLVM_PLANNING_STAGESLICES_H
#define HEDDLE_PASSES_LLVM_PLANNING_STAGESLICES_H

#include "StageMemory.h"

namespace heddle {

/// Fills in the slices, and the values that exits need noted.
std::optional<Refusal> findSlices(const LoopSteps &Loop, StagePlan &Plan);

/// Whether the stage does anything at the instruction.
bool actsAt(const StagePlan &Plan, StageName Stage, unsigned Position);

/// Sets the bounds that can be found. Returns false if one is missing.
bool boundTapes(const LoopSteps &Loop, StagePlan &Plan, Conditions &Needs);

/// Finds the received pointers that must follow their object, and makes sure
/// that no pointer into a copy outlasts its iteration.
std::optional<Refusal> followMovedObjects(const LoopSteps &Loop,
                                          StagePlan &Plan);

} // namespace heddle

#endif
