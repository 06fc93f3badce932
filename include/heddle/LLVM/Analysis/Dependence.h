// Whether two accesses can touch the same byte. Each answer is a condition that
// can be evaluated when the scope is entered: 0 for a proof, and unknown where
// they must be taken to depend on each other.
#ifndef HEDDLE_LLVM_ANALYSIS_DEPENDENCE_H
#define HEDDLE_LLVM_ANALYSIS_DEPENDENCE_H

#include "heddle/LLVM/Analysis/Footprint.h"
#include "heddle/LLVM/Analysis/PointsTo.h"
#include "heddle/LLVM/Symbolic/Bounds.h"

namespace heddle {

/// The addresses [Begin, End) hold everything in question, provided Valid
/// holds.
struct Hull {
  Expr Begin, End, Valid;
  explicit operator bool() const { return Begin && End && Valid; }
};

Expr areApart(const Hull &A, const Hull &B);

/// A load that was taken to give a known value does give it.
Expr isAsExpected(const Access &Read);

/// For code that sets errno: the access is not to errno through a pointer.
Expr missesErrno(const Access &A, ExprContext &Context);

/// Whether the two overlap whenever their variables are equal.
bool meetInOneIteration(const Access &A, const Access &B);

inline bool mayConflict(const Access &A, const Access &B) {
  return A.Writes || B.Writes;
}
inline bool haveSameBase(const Access &A, const Access &B) {
  return A.Base ? A.Base == B.Base : A.Object == B.Object;
}

class Dependences {
public:
  /// For is a set of Callers: those that the answers must hold for.
  Dependences(ExprContext &Context, const Scope &Where, Translator &Values,
              PointsTo &Pointers, unsigned For);

  /// A proof, from what the pointers are derived from.
  bool areDistinct(const Access &A, const Access &B);
  bool areDistinct(const llvm::Value *A, const llvm::Value *B);

  /// Whether its base is where an allocation begins.
  bool isStartOfAllocation(const Access &A) {
    return Pointers.isStartOfAllocation(A.Object, For);
  }

  /// Unlike hull(), this does not count on the access staying in its object. A
  /// write's is valid only if it does.
  Hull provenHull(const Access &A);
  Hull hull(const Access &A, Scanning Scans);
  Hull hull(llvm::ArrayRef<const Access *> Accesses, Scanning Scans);

  /// They never meet, whatever values the variables have.
  Expr neverMeet(const Access &A, const Access &B, Scanning Scans);

  /// They never meet from different values of Counter, which is at most Last.
  Expr apartAcross(const Access &A, const Access &B, const Atom *Counter,
                   Expr Last, Scanning Scans);

  /// The same, as far as the containers that own their memory show it.
  /// Otherwise is asked about headers that no formula keeps apart.
  using PairTest = llvm::function_ref<Expr(const Access &, const Access &)>;
  Expr ownedApart(const Access &A, const Access &B, const Atom *Counter,
                  Expr Last, PairTest Otherwise = {});

  /// Once it is, no more ranges are found.
  bool isOverBudget() const { return Context.work() > Deadline; }

  /// All of the variable or allocation, if its size is known.
  Hull wholeObject(const Access &A);

private:
  Hull hullOf(const Access &A, Expr Address, Scanning Scans);
  std::pair<Expr, Expr> linearAddress(const Access &A, Scanning Scans);
  Expr interleave(const Access &A, const Access &B, Scanning Scans);
  Expr keepToRows(const Access &A, const Access &B, Expr AddressA,
                  Expr AddressB, const Atom *Counter, Expr Room, Expr Last,
                  Scanning Scans);
  Expr keepToHooks(const Access &A, const Access &B, Expr AddressA,
                   Expr AddressB, const Atom *Counter, Expr Pitch);
  Expr skipsOver(const Access &A, const Access &B);
  Expr differentAllocations(const Access &A, const Access &B);
  Expr differentTypes(const Access &A, const Access &B);
  Expr differentOwners(const Access &A, const Access &B, PairTest Apart);
  Expr missesBuffer(const Access &A, const Access &B, PairTest Apart);
  bool areInDistinctScopes(const Access &A, const Access &B) const;

  ExprContext &Context;
  const Scope &Where;
  Translator &Values;
  PointsTo &Pointers;
  unsigned For;
  uint64_t Deadline;
  /// The scopes of inlined `restrict` parameters that span all of this code.
  llvm::SmallPtrSet<const llvm::Metadata *, 4> WholeScopes;
  llvm::DenseMap<std::tuple<const Access *, unsigned, unsigned>, Hull> Hulls;
  llvm::DenseMap<std::pair<const Access *, unsigned>, std::pair<Expr, Expr>>
      Linear;
  llvm::DenseMap<std::pair<const llvm::Value *, const llvm::Value *>, bool>
      Distinct;
};

} // namespace heddle

#endif
