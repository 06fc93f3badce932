// Carries a failure from outlined code to the place where the original code
// would have gone on. See heddle_failure in heddle/runtime.h.
//
//   outlined code                      the region's caller
//   edge to target N: note its phis,   if (failure.exit == N) load the phis,
//                     heddle_fail(N)   and branch or throw to the target
#ifndef HEDDLE_PASSES_LLVM_EMISSION_FAILUREEXITS_H
#define HEDDLE_PASSES_LLVM_EMISSION_FAILUREEXITS_H

#include "Outliner.h"
#include "Runtime.h"

namespace heddle {

inline constexpr const char *AwaitTurn = "heddle_await_turn";

/// Makes the callees' held-back paths wait for their turn.
void holdBack(const FailurePlan &Plan);
/// Starts an empty block with a landing pad that stops every exception.
void addLandingPad(llvm::BasicBlock &BB);
/// Keeps std::uncaught_exceptions() right as an exception changes threads.
void countInFlight(llvm::IRBuilderBase &B, int By);
/// A function that goes on with an exception that was stopped but not caught.
llvm::Function *rethrower(llvm::Module &M);

class FailureExits {
public:
  /// Also makes the callees' held-back paths wait for their turn.
  FailureExits(const FailurePlan &Plan, RegionContext &Context,
               llvm::LLVMContext &C);

  /// Gives each target a stand-in in the piece. Must precede Copy.finish().
  void addStandIns(Outliner &Copy);
  /// Makes the stand-ins end the piece, and catches what other calls throw. The
  /// targets' phis go to Record, in fields of Fields. Returns the calls that
  /// report a target, before which the client may note more.
  llvm::SmallVector<llvm::Instruction *, 2>
  completePiece(Outliner &Copy, llvm::Value &Record, RecordLayout &Fields);

  /// Tests for failure on the way to the launch's Done block. Returns the new
  /// blocks that lead to targets.
  llvm::SmallVector<llvm::BasicBlock *, 2> insertRoutes(const Launch &Way);

private:
  llvm::Instruction *endPiece(llvm::BasicBlock &BB, unsigned Exit,
                              llvm::Value &Record);

  const FailurePlan &Plan;
  /// The heddle_failure in the context.
  Field Result;
  /// Each piece's phis have their own fields, and so its exits their own
  /// numbers. The exit numbered N is at N - 1.
  struct Exit {
    /// Null if the exception leaves the function.
    llvm::BasicBlock *Target;
    llvm::SmallVector<std::pair<llvm::PHINode *, Field>, 2> Phis;
  };
  std::vector<Exit> Exits;
};

} // namespace heddle

#endif
