// What Heddle knows of Flang's runtime library.
#ifndef HEDDLE_LLVM_FORTRAN_H
#define HEDDLE_LLVM_FORTRAN_H

#include "heddle/LLVM/Analysis/Library.h"
#include "heddle/LLVM/Pipeline.h"

namespace heddle {

/// Spells out the runtime calls that take array descriptors, such as the one
/// behind `a = b`, in plain pointers and sizes. It runs before the optimizer,
/// which then keeps most descriptors in registers.
Stage expandFortran;

std::optional<LibraryModel> fortranModel(const llvm::CallBase &Call);

} // namespace heddle

#endif
