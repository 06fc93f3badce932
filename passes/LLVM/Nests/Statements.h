// Turns the writes of a nest into statements that need nothing but memory.
#ifndef HEDDLE_PASSES_LLVM_NESTS_STATEMENTS_H
#define HEDDLE_PASSES_LLVM_NESTS_STATEMENTS_H

#include "Arrays.h"

namespace heddle::nests {

std::optional<Refusal> findStatements(Shape &Flow, const Arrays &Memory);

/// A hint to the optimizer, which tiles can do without.
bool isIgnored(const llvm::Instruction &I);
/// For a call to libm that does nothing but compute, and perhaps store one
/// fixed value to errno: that value. Otherwise 0.
int errorOf(const llvm::CallInst &Call);

} // namespace heddle::nests

#endif
