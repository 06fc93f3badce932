// The public header, with its symbols exported.
#ifndef HEDDLE_RUNTIME_CPU_ABI_H
#define HEDDLE_RUNTIME_CPU_ABI_H

#pragma GCC visibility push(default)
#include "heddle/runtime.h" // IWYU pragma: export
#pragma GCC visibility pop

#endif
