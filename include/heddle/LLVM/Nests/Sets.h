// Sets of integer points, described by expressions and solved by the isl inside
// LLVM. This is the only door to isl.
//
// An operation that fails, or runs out of budget, gives an unknown set. Nothing
// can be proved about one: it is not empty, and has no least value.
#ifndef HEDDLE_LLVM_NESTS_SETS_H
#define HEDDLE_LLVM_NESTS_SETS_H

#include "heddle/LLVM/Symbolic/Condition.h"
#include "heddle/runtime.h"
#include <vector>

struct isl_ctx;
struct isl_set;
struct isl_space;
struct isl_pw_aff;
struct isl_id;

namespace heddle::nests {

/// Of loops.
constexpr unsigned MaxDepth = 8;
using Axes = llvm::SmallVector<const Atom *, 8>;
/// All of them are >= 0.
using Constraints = llvm::SmallVector<Expr, 8>;

/// Whether isl can take it: counters with constant factors, within choices and
/// divisions by constants. What is invariant may be anything.
bool isAffine(Expr E);

class Sets;

/// Values of some counters, for each value of the invariants.
class Set {
public:
  Set() = default;
  Set(const Set &Other);
  Set(Set &&Other) noexcept { swap(Other); }
  Set &operator=(Set Other) {
    swap(Other);
    return *this;
  }
  ~Set();

  [[nodiscard]] llvm::ArrayRef<const Atom *> axes() const { return Along; }
  [[nodiscard]] bool isKnown() const { return Points; }
  [[nodiscard]] bool isEmpty() const;

  [[nodiscard]] Set where(Expr Condition) const;
  [[nodiscard]] Set whereZero(Expr E) const;
  /// With more axes at the end, on which it is unbounded.
  [[nodiscard]] Set along(llvm::ArrayRef<const Atom *> More) const;
  /// Its shadow on the other axes.
  [[nodiscard]] Set without(unsigned First, unsigned Count) const;
  [[nodiscard]] Set firstAxes(unsigned Count) const {
    return without(Count, Along.size() - Count);
  }
  /// Each point with each of Other's, whose axes become Sets::twin.
  [[nodiscard]] Set pairedWith(const Set &Other) const;
  /// The same points in fewer pieces.
  [[nodiscard]] Set coalesced() const;
  /// Its pieces that are not empty, with the gaps of any strides filled in.
  [[nodiscard]] Set filled() const;
  /// One piece that covers it.
  [[nodiscard]] Set hull() const;

  /// The axes are matched by position.
  Set operator|(const Set &Other) const;
  Set operator&(const Set &Other) const;
  Set operator-(const Set &Other) const;

  /// Over all points and invariants. Nothing if there is no such value.
  [[nodiscard]] std::optional<int64_t> least(Expr E) const;
  [[nodiscard]] std::optional<int64_t> most(Expr E) const;

  /// Convex pieces that cover it: exactly, unless it has strides.
  [[nodiscard]] std::optional<std::vector<Constraints>> pieces() const;

private:
  friend class Sets;
  friend class Scanner;
  Set(Sets *Owner, isl_set *Points, Axes Along)
      : Owner(Owner), Points(Points), Along(std::move(Along)) {}
  void swap(Set &Other);

  Sets *Owner = nullptr;
  isl_set *Points = nullptr;
  Axes Along;
};

/// Must outlive its sets.
class Sets {
public:
  /// The budget is in isl's operations.
  Sets(ExprContext &Context, uint64_t Budget);
  ~Sets();
  Sets(const Sets &) = delete;
  Sets &operator=(const Sets &) = delete;

  /// The one point that has no axes.
  Set everywhere();
  [[nodiscard]] bool isOverBudget() const;

  /// A new counter. One of higher rank lies further in.
  Atom *counter(uint64_t Rank, Interval Range = Anywhere);
  /// What stands for the second point of a pair, by depth.
  [[nodiscard]] const Atom *twin(unsigned Depth) const { return Twins[Depth]; }
  [[nodiscard]] Expr twin(Expr E, llvm::ArrayRef<const Atom *> Along) const;

  /// The ends of the box that a tile runs, and the start of the phase's box
  /// around it. To isl they are invariants.
  enum End : unsigned { First, Last, Origin };
  [[nodiscard]] Expr box(End Which, unsigned Axis) const {
    return Context.of(Box[Which][Axis]);
  }

  /// The invariants that any set has named.
  [[nodiscard]] llvm::ArrayRef<Expr> invariants() const { return Invariants; }
  /// A guard must keep those within this, so that no tile's bounds overflow.
  static constexpr Interval Anywhere{-(int64_t(1) << 48), int64_t(1) << 48};

  ExprContext &Context;

private:
  friend class Set;
  friend class Scanner;
  isl_space *space(unsigned Dimensions);
  isl_pw_aff *function(Expr E, llvm::ArrayRef<const Atom *> Along);
  isl_pw_aff *function(const Atom &A, llvm::ArrayRef<const Atom *> Along);
  isl_set *satisfying(Expr Condition, llvm::ArrayRef<const Atom *> Along);
  unsigned numberOf(Expr Invariant);
  /// Takes the name.
  Expr invariantNamed(isl_id *Name) const;

  isl_ctx *Solver;
  isl_space *Parameters;
  llvm::SmallVector<Expr, 16> Invariants;
  std::array<const Atom *, MaxDepth> Twins;
  std::array<std::array<const Atom *, HEDDLE_MAX_AXES>, 3> Box;
};

} // namespace heddle::nests

#endif
