// Proves where a piece of code reads and writes.
#ifndef HEDDLE_LLVM_ANALYSIS_RANGES_THEOREM_H
#define HEDDLE_LLVM_ANALYSIS_RANGES_THEOREM_H

#include "Claims.h"

namespace heddle::ranges {

/// Where a function, or an iteration of one of its loops, reads and writes.
struct Theorem {
  /// The least positions along an axis, and the greatest. Each of them is a
  /// bound. They are linear in the procedure's inputs.
  struct Limits {
    llvm::SmallVector<Expr, 2> Least, Most;
  };
  struct Range {
    const Claim *Of;
    Limits Rows, Columns;

    bool isBounded() const;
  };
  struct Part {
    const Procedure *Of;
    /// One for each claim.
    llvm::SmallVector<Range, 4> Ranges;
    /// What must be >= 0 for the limits to be right, in the top's inputs.
    llvm::SmallVector<Expr, 4> Preconditions;
  };

  std::unique_ptr<Model> Code;
  std::unique_ptr<Claims> Claimed;
  /// The top procedure, then its loops of tail calls.
  std::vector<Part> Parts;

  /// How many of the top procedure's claims are.
  size_t bounded() const;
};

/// For F, or one iteration of a loop in it. Null if nothing is bounded. What it
/// takes is subtracted from the budget.
std::unique_ptr<Theorem> prove(llvm::Function &F, const llvm::Loop *Within,
                               Summaries &Callees, uint64_t &Budget);

} // namespace heddle::ranges

#endif
