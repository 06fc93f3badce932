// Rewrites Flang's code so that the analyses can read it.
#ifndef HEDDLE_LLVM_FORTRAN_H
#define HEDDLE_LLVM_FORTRAN_H

#include "heddle/LLVM/Pipeline.h"

namespace heddle {

/// Spells out the runtime calls that take array descriptors, such as the one
/// behind `a = b`, in plain pointers and sizes. It runs before the optimizer,
/// which then keeps most descriptors in registers.
Stage expandFortran;

/// The procedures that nothing can replace, but that Flang does not mark so.
std::vector<llvm::Function *> unmarkedLocalProcedures(llvm::Module &M);

} // namespace heddle

#endif
