// Proves where a piece of code reads and writes.
#ifndef HEDDLE_LLVM_ANALYSIS_RANGES_THEOREM_H
#define HEDDLE_LLVM_ANALYSIS_RANGES_THEOREM_H

#include "Claims.h"

namespace heddle::ranges {

/// What holds of the model's top procedure.
struct Theorem {
  /// The least positions along an axis, and the greatest. Each of them is a
  /// bound. They are linear in the inputs.
  struct Limits {
    llvm::SmallVector<Expr, 2> Least, Most;
  };
  struct Range {
    const Claim *Of;
    Limits Rows, Columns;

    bool isBounded() const;
  };

  std::unique_ptr<Model> Code;
  std::unique_ptr<Claims> Claimed;
  /// One for each claim.
  llvm::SmallVector<Range, 4> Ranges;
  /// What must be >= 0 for the limits to be right.
  llvm::SmallVector<Expr, 4> Preconditions;

  size_t bounded() const;
};

/// For F, or one iteration of a loop in it. Null if nothing is bounded. What it
/// takes is subtracted from the budget.
std::unique_ptr<Theorem> prove(llvm::Function &F, const llvm::Loop *Within,
                               Summaries &Callees, uint64_t &Budget);

} // namespace heddle::ranges

#endif
