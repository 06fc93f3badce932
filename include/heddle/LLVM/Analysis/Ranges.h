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
// the write is at a + 4*lo + x, for 0 <= x <= 4*hi - 4*lo + 3. A block of a
// matrix adds pitch*row. The variables' bounds are undefined unless the inputs
// meet the preconditions of the proof.
#ifndef HEDDLE_LLVM_ANALYSIS_RANGES_H
#define HEDDLE_LLVM_ANALYSIS_RANGES_H

#include "heddle/LLVM/Analysis/Summaries.h"

namespace heddle {

namespace ranges {
struct Theorem;
} // namespace ranges

class Ranges {
public:
  Ranges(const llvm::Module &M, Summaries &Callees);
  ~Ranges();

  /// A recursive function's summary with other accesses, if one has a range.
  std::optional<Summary> ofRecursion(llvm::Function &F, const Summary &Plain);

  /// For an access by a run of code within a recursive function: ranges that
  /// together hold it, or none. They are those of the whole call or, within a
  /// loop of tail calls, of the rest of it from the present iteration on. They
  /// are right if the call does not overwrite the loads of its own summary.
  llvm::SmallVector<Access, 2> cover(const Access &A, const Scope &Where,
                                     Translator &Values);

  /// Bounds the accesses of a function, or of an iteration of a loop, that
  /// depend on how far its inner loops get.
  void bound(Footprint &Print, const Scope &Where, Translator &Values,
             const LoadSet &Opaque);

private:
  Summaries &Callees;
  /// The work that the module has left for each of the two.
  uint64_t ForRecursions, ForLoops;
  /// By function or loop; null where nothing was proved.
  llvm::DenseMap<const void *, std::unique_ptr<ranges::Theorem>> Known;
};

} // namespace heddle

#endif
