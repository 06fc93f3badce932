// Asks the kernel whether memory can be read, with no risk of a signal.
#ifndef HEDDLE_RUNTIME_CPU_READABLE_H
#define HEDDLE_RUNTIME_CPU_READABLE_H

#include "Support.h"

namespace heddle::rt {

/// About what it costs for each page.
constexpr Cycles ProbeCost = 400;

/// Pages are numbered in units of `Page`.
bool arePagesReadable(uintptr_t First, uintptr_t Last);

} // namespace heddle::rt

#endif
