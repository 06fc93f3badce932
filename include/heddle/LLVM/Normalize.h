// Rewrites that keep a program's meaning and speed, but show the analyses more
// of it.
#ifndef HEDDLE_LLVM_NORMALIZE_H
#define HEDDLE_LLVM_NORMALIZE_H

#include "heddle/LLVM/DeclaredFootprints.h"
#include "heddle/LLVM/Dispatch.h"

namespace heddle {

/// Rewrites the module. What is only for the analyses to see is taken back when
/// this object dies.
class Normalized {
public:
  Normalized(llvm::Module &M, llvm::FunctionAnalysisManager &FAM,
             const Options &Chosen);
  ~Normalized();
  Normalized(const Normalized &) = delete;
  Normalized &operator=(const Normalized &) = delete;

private:
  /// Marked as local to the program, which would also change their relocations.
  std::vector<llvm::Function *> Procedures;
  std::optional<LentBodies> Declared;
  std::optional<Dispatchers> Calls;
};

} // namespace heddle

#endif
