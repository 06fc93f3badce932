// Loops that visit the points of some sets in a given order.
#ifndef HEDDLE_LLVM_NESTS_SCAN_H
#define HEDDLE_LLVM_NESTS_SCAN_H

#include "heddle/LLVM/Nests/Sets.h"

namespace heddle::nests {

/// Points run in the lexicographic order of their times.
struct Timed {
  Set Points;
  llvm::SmallVector<Expr, 8> Time;
};

struct Code {
  enum Kind : uint8_t { Sequence, Loop, Branch, Point };
  Kind Is = Sequence;
  /// For a branch: what runs if Test holds, and perhaps what runs if not.
  std::vector<Code> Body = {};
  Expr Test = {};

  /// For a loop. It steps through that position of the times.
  const Atom *Counter = nullptr;
  unsigned Position = 0;
  Expr First = {}, Last = {};
  int64_t Step = 1;

  /// For a point: the number of its set, and where it lies on each axis.
  unsigned Of = 0;
  llvm::SmallVector<Expr, 4> At = {};
};

/// Given is what the invariants are known to satisfy.
std::optional<Code> scan(llvm::ArrayRef<Timed> All, const Set &Given);

} // namespace heddle::nests

#endif
