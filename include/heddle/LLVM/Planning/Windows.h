// Cuts a function into windows: runs of items that always execute one after the
// other, with nothing between them that has to stay in its place. Each arm of a
// branch and each loop body has windows of its own.
#ifndef HEDDLE_LLVM_PLANNING_WINDOWS_H
#define HEDDLE_LLVM_PLANNING_WINDOWS_H

#include "heddle/LLVM/Planning/Planner.h"

namespace heddle {

struct WindowItem : Item {
  /// In program order.
  std::vector<llvm::Instruction *> Code;
  /// A call or a loop that may be worth a thread.
  bool Heavy = false;
  llvm::DebugLoc Place;
  FailurePlan Failing = {};

  bool isCall() const { return llvm::isa<llvm::CallBase>(First); }
};

/// Starts and ends with a heavy item.
using Window = std::vector<WindowItem>;

/// Outer windows come first. Heavy items that a barrier keeps apart are added
/// to the plan's refusals.
std::vector<Window> findWindows(Planner &Module, unsigned For,
                                FunctionPlan &Plan);

} // namespace heddle

#endif
