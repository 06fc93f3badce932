// Which allocations each pointer of a module can point into: an inclusion-based
// analysis that tells fields apart, solved on first use and under a budget. It
// settles the accesses that have no range, such as x[column[j]].
#ifndef HEDDLE_LLVM_ANALYSIS_POINTSTO_H
#define HEDDLE_LLVM_ANALYSIS_POINTSTO_H

#include "llvm/ADT/DenseMap.h"
#include <memory>

namespace llvm {
class CallBase;
class Function;
class Module;
class Value;
} // namespace llvm

namespace heddle {

/// A function that code outside the module can call is analysed twice: as the
/// module calls it, and as anyone might. This is a set of the two.
enum Callers : unsigned { Inside = 1, Outside = 2 };

/// Marks a function whose callers in the module were given their own copy.
inline constexpr const char *LeftToOutsiders = "heddle-left-to-outsiders";

/// Marks a function that stands for a call through a pointer, which is its last
/// argument. See Dispatch.h.
inline constexpr const char *Dispatcher = "heddle-dispatcher";
/// For one of its calls: the function that the pointer was found equal to.
const llvm::Value *expectedBy(const llvm::CallBase &Call);

class PointsTo {
public:
  explicit PointsTo(llvm::Module &M);
  ~PointsTo();

  /// On whose behalf F may run.
  unsigned callersOf(const llvm::Function &F) const {
    return Reached.lookup(&F);
  }
  bool areDistinct(const llvm::Value *A, const llvm::Value *B, unsigned For);
  /// Two such pointers are either equal or into different allocations.
  bool isStartOfAllocation(const llvm::Value *V, unsigned For);
  /// For one of a dispatcher's calls.
  bool mayRun(const llvm::CallBase &Call, unsigned For);

private:
  class Solver;
  Solver *solved();

  llvm::Module &M;
  llvm::DenseMap<const llvm::Function *, unsigned> Reached;
  std::unique_ptr<Solver> Solution;
};

} // namespace heddle

#endif
