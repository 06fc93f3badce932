// Linear inequalities over the rationals, added one at a time, in exact
// arithmetic. Each row states a variable in terms of the columns, which are all
// 0 at the current point. A variable is an unknown, or the surplus of an
// inequality, which must not be negative. All of them stand for integers.
#ifndef HEDDLE_LLVM_SYMBOLIC_SIMPLEX_H
#define HEDDLE_LLVM_SYMBOLIC_SIMPLEX_H

#include "heddle/LLVM/Symbolic/Formula.h"
#include <array>

namespace heddle {

/// Why an inequality is there.
struct Reason {
  uint64_t Choices = 0; ///< A bit for each case split that it depends on.
  const Guess *Guessed = nullptr;
};

inline double approximately(Wide X) {
  return X == int64_t(X) ? double(int64_t(X)) : double(X);
}

class Simplex {
public:
  enum Status { Feasible, Infeasible, TooLarge };
  using Blame = llvm::function_ref<void(const Reason &)>;

  /// If the inequalities now contradict each other, blames some that do.
  Status add(llvm::ArrayRef<Formula::Summand> Summands, Wide Constant,
             Reason Why, Blame Culprit, uint64_t &Work);
  /// Adds an inequality that all integer points satisfy, and the current one
  /// does not. Premise is told what it follows from.
  std::optional<Status> cut(Blame Premise, Blame Culprit, uint64_t &Work);
  /// An unknown whose value is no integer, and that value rounded down.
  std::optional<std::pair<unsigned, Wide>> fractional() const;
  /// The unknowns that are left out are 0.
  void forEachValue(llvm::function_ref<void(unsigned, double)> Visit) const;

private:
  static constexpr unsigned MaxColumns = 96;
  /// An unknown, or ~N for the surplus of the Nth inequality.
  using Variable = int;
  struct Row {
    Variable Is = 0;
    int64_t Denominator = 1;
    Wide Constant = 0;
    std::array<int64_t, MaxColumns> Coefficients{};
  };

  bool combine(Row &Into, int64_t Scale, const Row &Other, int64_t Times) const;
  bool pivot(Row &R, unsigned Column);
  Status append(Row New, Reason Why, Blame Culprit, uint64_t &Work);

  std::vector<Row> Rows;
  llvm::SmallVector<Variable, 32> Columns;
  std::vector<Reason> Reasons;
};

} // namespace heddle

#endif
