// Decides HEDDLE_OP_APART.
#ifndef HEDDLE_RUNTIME_CPU_APART_H
#define HEDDLE_RUNTIME_CPU_APART_H

#include "Guard.h"

namespace heddle::rt {

/// Whether no written interval meets an interval of another owner. Also false
/// if anything is undefined, or finding out would take too much time or memory.
bool areApart(Guard &Values, const heddle_extent *Extents, uint32_t Count);

} // namespace heddle::rt

#endif
