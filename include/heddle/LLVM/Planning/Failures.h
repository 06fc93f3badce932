// What a region needs in order to run code that may throw, abort or exit.
//
// The first failure in program order is handed to the caller, once all before
// it is done. Later work may have run by then. Where that must not show, the
// region is undone instead and the original code runs.
#ifndef HEDDLE_LLVM_PLANNING_FAILURES_H
#define HEDDLE_LLVM_PLANNING_FAILURES_H

#include "heddle/LLVM/Analysis/Dependence.h"
#include "heddle/runtime.h"

namespace heddle {

class Planner;

struct FailurePlan {
  /// The code's failures, at its own edges and in its callees.
  Effects Does;
  /// Where its own failure edges lead.
  llvm::SmallSetVector<llvm::BasicBlock *, 2> Targets;
  /// In callees: where the paths begin that must wait for their turn, and the
  /// functions on the way there, which the linker must not replace.
  llvm::SmallSetVector<llvm::Instruction *, 2> HeldPaths;
  llvm::SmallSetVector<llvm::Function *, 2> Through;
  /// Whether a handler may see what an exception leaves behind.
  bool MayBeCaught = false;

  /// For loops: the variables of an iteration that failure paths still use,
  /// and those uses in program order.
  llvm::SmallSetVector<llvm::Instruction *, 2> Kept;
  llvm::SmallVector<llvm::Instruction *, 2> KeptUsers;
  heddle_undo Undo = HEDDLE_UNDO_NEVER;
  struct Span {
    Expr Begin, End;
    bool Writes;
  };
  llvm::SmallVector<Span, 2> Spans;

  explicit operator bool() const { return Does.Fails || !Targets.empty(); }
  bool unwinds() const {
    return Does.Fails & (LibraryThrow | LibraryCheck | OwnThrow);
  }
  /// Whether the program would notice that later work has run.
  bool mustBeExact() const {
    return Does.Fails & (Jump | Unforeseen | (MayBeCaught ? OwnThrow : 0));
  }
  void add(const FailurePlan &Other);
};

/// Does is the scope's own, and has no barrier. For is a set of Callers.
FailurePlan findFailures(const Scope &Where, const Effects &Does,
                         Planner &Module, unsigned For);

/// Whether the module has a handler that lets the program go on.
bool hasHandlers(Planner &Module, const llvm::Module &M);

/// Fills in the rest of a loop's plan. Fails if the loop must be undone after a
/// failure, and cannot be.
bool planUndo(FailurePlan &Plan, const Scope &Where, const Footprint &Print,
              Dependences &Tests, Planner &Module);

} // namespace heddle

#endif
