// The ways into a point of a procedure, as a list of what happened on them. At
// a merge, the list goes on from the last step that the ways have in common.
#ifndef HEDDLE_LLVM_ANALYSIS_RANGES_PATH_H
#define HEDDLE_LLVM_ANALYSIS_RANGES_PATH_H

#include "heddle/LLVM/Symbolic/Formula.h"
#include <deque>

namespace heddle::ranges {

struct Path {
  enum Event : uint8_t { None, Load, Store, Unknown };

  const Path *Before = nullptr;
  unsigned Depth = 0;
  /// What this step adds about integers, and all that is known of them here.
  const Formula *Fact = nullptr, *Known = nullptr;
  /// It enters a loop, or merges ways of which some do.
  bool Loops = false;
  /// For a merge, the ends of the ways.
  llvm::SmallVector<const Path *, 2> Ways = {};

  /// What the step says of the contents of memory, which only sentinels need.
  const Formula *ContentFact = nullptr;
  Event Does = None;
  /// The content is that of a key. Any store has a size.
  Expr Address = {}, Content = {};
  int64_t Bytes = 0;
  /// For a merge: whether some way says something of contents, or writes.
  bool Eventful = false, Writes = false;
};

class PathSet {
public:
  Path &append(const Path *Before, const Formula *Fact, Logic &Terms);
  const Path *extend(const Path *Before, const Formula *Fact, Logic &Terms) {
    return Before && Fact == Terms.truth() ? Before
                                           : &append(Before, Fact, Terms);
  }
  /// Unless the ways choose values, what they did in loops is forgotten.
  const Path *merge(llvm::ArrayRef<const Path *> Ways, bool Choose,
                    Logic &Terms);

private:
  std::deque<Path> Steps;
};

} // namespace heddle::ranges

#endif
