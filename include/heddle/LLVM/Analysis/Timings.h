// How often code runs and how long it takes, as plain numbers. They come from
// the counts of -fprofile-use where a function has them, and else from guesses.
#ifndef HEDDLE_LLVM_ANALYSIS_TIMINGS_H
#define HEDDLE_LLVM_ANALYSIS_TIMINGS_H

#include "llvm/ADT/DenseSet.h"
#include "llvm/IR/PassManager.h"

namespace llvm {
class Loop;
} // namespace llvm

namespace heddle {

/// For weighing one piece of code against another, where a loop's count is
/// unknown.
constexpr double AssumedTrips = 100;

/// Valid only while the module is unchanged.
class Timings {
public:
  using InstructionSet = llvm::DenseSet<const llvm::Instruction *>;
  /// The instructions that are `Hidden` count as never running.
  explicit Timings(llvm::FunctionAnalysisManager &FAM,
                   InstructionSet Hidden = {})
      : FAM(FAM), Hidden(std::move(Hidden)) {}

  /// In the whole run. Without counts, a function that the module does not call
  /// is taken to be called once.
  double calls(llvm::Function &F);
  /// For each call of its function.
  double runs(const llvm::Instruction &I);
  /// For each call of its function, with all that it calls.
  double cycles(llvm::ArrayRef<llvm::Instruction *> Code);
  /// The same for a whole function, without what it calls.
  double ownCycles(llvm::Function &F);

private:
  struct Estimates {
    llvm::DenseMap<const llvm::BasicBlock *, double> Runs;
    /// The calls that one from outside leads to, itself included.
    double Recursion = 1;
    std::optional<double> Calls, Cycles;
  };
  Estimates &of(const llvm::Function &F);
  double cyclesOfCall(llvm::Function &F);

  llvm::FunctionAnalysisManager &FAM;
  InstructionSet Hidden;
  llvm::DenseMap<const llvm::Function *, std::unique_ptr<Estimates>> Known;
  unsigned Depth = 0;
};

/// A loop's mean number of iterations, if -fprofile-use has counted them.
std::optional<int64_t> countedTrips(const llvm::Loop &L);

/// Whether an instrumented run never entered the function.
bool neverRan(const llvm::Function &F);

} // namespace heddle

#endif
