// States what was proved of the top procedure as the accesses of a summary.
#ifndef HEDDLE_LLVM_ANALYSIS_RANGES_EXPORT_H
#define HEDDLE_LLVM_ANALYSIS_RANGES_EXPORT_H

#include "Claims.h"

namespace heddle::ranges {

struct Exported {
  Summary Is;
  /// The claims that have ranges, and those that do not.
  unsigned Bounded = 0, Unbounded = 0;
};

/// The obligations are guesses that all the proofs rest on.
Exported exportClaims(Model &M, Claims &Proved, const Induction &Proof,
                      llvm::ArrayRef<const Guess *> Obligations);

} // namespace heddle::ranges

#endif
