// Collects a scope's accesses, and restates those of its callees.
#ifndef HEDDLE_PASSES_LLVM_ANALYSIS_FOOTPRINTBUILDER_H
#define HEDDLE_PASSES_LLVM_ANALYSIS_FOOTPRINTBUILDER_H

#include "heddle/LLVM/Analysis/CostModel.h"
#include "heddle/LLVM/Analysis/Holders.h"
#include "heddle/LLVM/Analysis/Library.h"
#include "heddle/LLVM/Analysis/Summaries.h"
#include <set>

namespace heddle {

class FootprintBuilder {
public:
  FootprintBuilder(const Scope &Where, Translator &Values, Summaries &Callees,
                   const LoadSet &Opaque)
      : Where(Where), View(Where.View), Values(Values), Callees(Callees),
        Context(Callees.context()), Opaque(Opaque),
        Costs(Context, Where, Values), Owners(Where, Values, Callees) {}

  Footprint build(llvm::ArrayRef<llvm::Instruction *> Code);

private:
  /// An argument as the callee sees it.
  struct Actual {
    llvm::Value *Pointer = nullptr;
    Expr Value;
    LoadSet Steering;
  };

  void visit(llvm::Instruction &I);
  void addHeldPaths();
  void addUnwinding(llvm::CallBase &Call, const Effects &Does);
  void addCost(llvm::Instruction &I, Cost Takes);
  void followPointers();
  void visitLibraryCall(llvm::CallBase &Call, const LibraryModel &Model);
  void addBehind(llvm::CallBase &Call, bool Writes, llvm::Value *String);
  void visitComparator(llvm::CallBase &Call);
  void visitKnownCall(llvm::CallBase &Call, llvm::Function &Callee);
  Cost inlineSummary(llvm::CallBase &Call, llvm::Function &Callee,
                     llvm::ArrayRef<Actual> Actuals, bool Once);
  void addDirect(llvm::Instruction &I, llvm::Value *Pointer, Expr Size,
                 bool Reads, bool Writes, bool Fills);
  std::shared_ptr<const Access> restate(const Access *Header,
                                        llvm::CallBase &Call,
                                        llvm::ArrayRef<Actual> Actuals);
  void addThrough(llvm::Value *Pointer, const Access &A);
  void add(Access A);
  void placeInScope(Access &A);
  Expr whenRuns(const llvm::BasicBlock *BB);
  Expr bytesOf(llvm::Type *T) const;

  const Scope &Where;
  const FunctionView &View;
  Translator &Values;
  Summaries &Callees;
  ExprContext &Context;
  const LoadSet &Opaque;
  CostModel Costs;
  Holders Owners;
  Footprint Result;
  std::set<llvm::SmallVector<uintptr_t, 12>> Seen;
};

} // namespace heddle

#endif
