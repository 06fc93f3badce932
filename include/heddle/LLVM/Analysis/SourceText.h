// Quotes the user's own words in remarks. Without -g the IR has no names, but
// with remarks on it has lines and columns. Each function gives nothing if the
// file cannot be read or the text is not what it expects.
#ifndef HEDDLE_LLVM_ANALYSIS_SOURCETEXT_H
#define HEDDLE_LLVM_ANALYSIS_SOURCETEXT_H

#include <string>

namespace llvm {
class Instruction;
} // namespace llvm

namespace heddle {

/// What a load or store names, such as `grid->cell[i + 1]`.
std::string accessedText(const llvm::Instruction &I);
/// The target of the assignment that I is part of.
std::string assignedText(const llvm::Instruction &I);

} // namespace heddle

#endif
