// Which pointers of a scope lead only to memory that the scope itself makes,
// however they travel: through the header of a local vector, the links of a
// local map, or a callee's result. Each call in the scope is followed apart, so
// it does not matter who else uses the same templates.
#ifndef HEDDLE_LLVM_ANALYSIS_PROVENANCE_H
#define HEDDLE_LLVM_ANALYSIS_PROVENANCE_H

#include "heddle/LLVM/Analysis/Footprint.h"

namespace heddle {

class Provenance {
public:
  /// For a loop or a function.
  explicit Provenance(const Scope &Where);
  ~Provenance();

  struct Sources {
    /// Memory that the same run of the scope has made.
    bool Own = false;
    /// Pointers from outside, or read from memory that is.
    struct Pointer {
      llvm::Value *Name;
      /// It is a value of the scope's function, not of a callee.
      bool IsHere;
    };
    llvm::SmallVector<Pointer, 2> Others;
  };
  /// Where the access's object comes from. Nothing if the budget ran out.
  std::optional<Sources> of(const Access &A);

private:
  class Solver;
  std::unique_ptr<Solver> Solution;
};

} // namespace heddle

#endif
