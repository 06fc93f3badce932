// Why a piece of code stays serial, as data that becomes a remark.
#ifndef HEDDLE_LLVM_ANALYSIS_REFUSAL_H
#define HEDDLE_LLVM_ANALYSIS_REFUSAL_H

#include "llvm/ADT/StringRef.h"
#include <string>

namespace llvm {
class Function;
class Instruction;
class Value;
} // namespace llvm

namespace heddle {

struct Refusal {
  /// The remark's name in optimization records, such as "Dependence".
  llvm::StringRef Kind;
  /// In the user's terms, with the places involved.
  std::string Reason;
  /// What would lift it, if anything is known to.
  std::string Advice = "";
};

/// " at file:line:column", or nothing without debug locations.
std::string placeOf(const llvm::Instruction &I);
/// The demangled name without its parameters.
std::string sourceName(const llvm::Function &F);
/// "'grid'", "argument 2", "a local array": the best name known
/// for what a pointer points to, or for a scalar.
std::string describe(const llvm::Value &V);

} // namespace heddle

#endif
