// Gives the module's own callers a private copy of a function that anyone may
// call, where what they pass proves pointers distinct:
//
//   void spmv(const Csr *a, const double *x, double *y);   // y may overlap x
//   ... spmv(&a, malloc(n), malloc(n));                    // but not here
#ifndef HEDDLE_LLVM_SPECIALIZE_H
#define HEDDLE_LLVM_SPECIALIZE_H

#include "heddle/LLVM/Planning/Planner.h"

namespace heddle {

/// Module must have been planned. If this returns true, its plans are stale.
bool specializeForCallers(Planner &Module);

} // namespace heddle

#endif
