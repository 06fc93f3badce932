// Dependences: the pairs of points that touch one element, one of them writing.
#ifndef HEDDLE_LLVM_NESTS_LINKS_H
#define HEDDLE_LLVM_NESTS_LINKS_H

#include "heddle/LLVM/Nests/Nest.h"

namespace heddle::nests {

/// Pairs are of a point of From, and a later one of To, whose axes are twins.
struct Link {
  const Statement *From, *To;
  Set Pairs;

  /// From a value at the first point to another at the second.
  [[nodiscard]] Expr distance(Sets &Space, Expr AtFrom, Expr AtTo) const {
    return Space.twin(AtTo, To->Points.axes()) - AtFrom;
  }
};

std::vector<Link> findLinks(Nest &N);

/// Those of A's and B's points, paired, at which the two are one element.
Set meetings(Sets &Space, const Set &PointsOfA, const Reference &A,
             const Set &PointsOfB, const Reference &B);

/// Those of the pairs whose first point runs first, or whose second does, as
/// far as their first Common loops tell. They agree on the first Equal ones.
/// Ties says whether to keep the pairs that agree on all.
enum class Earlier : bool { First, Second };
Set inOrder(Sets &Space, const Set &Pairs, Earlier Which, unsigned Equal,
            unsigned Common, bool Ties);

/// The strongly connected components, each after those that it depends on, and
/// otherwise in the order given.
using Members = llvm::SmallVector<const Statement *, 4>;
std::vector<Members> components(const Members &All, llvm::ArrayRef<Link> Links);
std::vector<Link> linksWithin(const Members &Some, llvm::ArrayRef<Link> Links);

/// Gives each iteration its own copy of an array that the loops around it only
/// use as scratch. The last value of each element still reaches the original.
void expandScratch(Nest &N);

} // namespace heddle::nests

#endif
