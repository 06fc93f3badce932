// The footprints of a module's functions, in terms of their arguments. They are
// computed on demand, callees first.
#ifndef HEDDLE_LLVM_ANALYSIS_SUMMARIES_H
#define HEDDLE_LLVM_ANALYSIS_SUMMARIES_H

#include "heddle/LLVM/Analysis/Footprint.h"
#include <list>

namespace heddle {

class Ranges;

struct Summary : Footprint {
  /// Every variable that the accesses name, by rank.
  std::vector<const Atom *> Variables;
  /// The loads that the accesses rest on.
  LoadSet Steering;
};

/// Valid only while the module is unchanged.
class Summaries {
public:
  Summaries(llvm::Module &M, llvm::FunctionAnalysisManager &FAM);
  ~Summaries();

  /// With none of the accesses resting on a load in Opaque.
  const Summary &of(llvm::Function &F, const LoadSet &Opaque = {});
  const FunctionView &view(llvm::Function &F);
  bool isRecursive(const llvm::Function &F) const {
    return Cycles.contains(&F);
  }
  /// Whether I is a call that may lead back to its own function.
  bool isRecursiveCall(const llvm::Instruction &I) const;
  /// Callees before callers.
  llvm::ArrayRef<llvm::Function *> bottomUp() const { return Order; }
  ExprContext &context() { return Context; }
  Ranges &ranges() { return *Proofs; }

private:
  Summary compute(llvm::Function &F, LoadSet Opaque);
  void solveCycle(llvm::ArrayRef<llvm::Function *> Members);

  struct Entry {
    std::unique_ptr<FunctionView> View;
    /// The first is for no opaque loads.
    std::list<Summary> Versions;
    /// With the ranges that induction adds to the first.
    std::optional<Summary> Ranged;
    bool MayGainRanges = false;
  };
  Entry &entry(const llvm::Function &F);

  llvm::FunctionAnalysisManager &FAM;
  ExprContext Context;
  std::unique_ptr<Ranges> Proofs;
  std::vector<llvm::Function *> Order;
  llvm::DenseMap<const llvm::Function *, std::unique_ptr<Entry>> Entries;
  llvm::DenseMap<const llvm::Function *, llvm::ArrayRef<llvm::Function *>>
      Cycles;
  unsigned Depth = 0;
};

/// The callee, if the body in this module is the one that will run.
llvm::Function *knownCallee(const llvm::CallBase &Call);
/// The same for the function that a library call such as qsort calls back.
llvm::Function *comparatorOf(const llvm::CallBase &Call);
bool hasFinalBody(const llvm::Function &F);

} // namespace heddle

#endif
