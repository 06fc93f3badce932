// What every kind of region has.
#ifndef HEDDLE_LLVM_PLANNING_REGION_H
#define HEDDLE_LLVM_PLANNING_REGION_H

#include "heddle/LLVM/Analysis/CostModel.h"
#include "heddle/LLVM/Analysis/LoopMemory.h"
#include "heddle/LLVM/Planning/Failures.h"

namespace heddle {

struct Region {
  llvm::DebugLoc Place;
  /// From 1, in the module.
  unsigned Number = 0;
  /// See keyOf.
  std::string Key;
  /// Must hold on entry.
  Expr Guard;
  /// The whole of a loop; what is off the critical path of a graph.
  Cost Work;
  /// With less work than this, the runtime is not called.
  int64_t LeastWork = WorthwhileCycles;
  /// Nor is it until the thread has done this much in regions. The first call
  /// faults in the runtime's code, which takes some tens of microseconds.
  int32_t FirstWork = 1 << 22;
  /// The cycles that a profile gives for HEDDLE_RATE_UNIT of work, or 0.
  int64_t Rate = 0;
  uint64_t StackBytes = 0;
  /// See HEDDLE_REGION_FIXED_SHAPE.
  bool FixedShape = false;
  AliasSets Aliases;
  FailurePlan Failing;
};

/// One instruction, or a branch with everything up to where its paths meet.
struct Item {
  /// The instruction or the branch.
  llvm::Instruction *First = nullptr;
  /// Where the paths meet. Its phis belong to the item.
  llvm::BasicBlock *Join = nullptr;
};

} // namespace heddle

#endif
