// Ranges for the accesses that no formula describes: those of recursive calls,
// and of loops whose indices move with the data. They are guessed, and proved
// by induction over the calls and the iterations. For
//
//   void sort(int *a, int lo, int hi) {
//     if (lo >= hi) return;
//     int p = partition(a, lo, hi);
//     sort(a, lo, p - 1);
//     sort(a, p + 1, hi);
//   }
//
// the write is at a + x, for 4*lo <= x <= 4*hi + 3. A block of a matrix is at
// a + pitch*row + x. The bounds are undefined unless the arguments meet the
// preconditions of the proof.
#ifndef HEDDLE_LLVM_ANALYSIS_RANGES_RANGES_H
#define HEDDLE_LLVM_ANALYSIS_RANGES_RANGES_H

#include "heddle/LLVM/Analysis/Summaries.h"

namespace heddle {

/// F's summary with other accesses, if any of them has a range.
std::optional<Summary> withRanges(llvm::Function &F, const Summary &Plain,
                                  Summaries &Callees);

} // namespace heddle

#endif
