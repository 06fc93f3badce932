// Turns a flow into its drivers, and puts it in the place of the original.
#ifndef HEDDLE_PASSES_LLVM_EMISSION_FLOWOUTLINING_H
#define HEDDLE_PASSES_LLVM_EMISSION_FLOWOUTLINING_H

#include "LoopLaunch.h"

namespace heddle {

void outlineNestFlow(const FlowRegion &R, LoopLaunch &Launch);

/// Works in two steps. The function ends up as a launch, and its old body as
/// the serial clone.
class RecursionEmitter {
public:
  /// Makes the copies, for which no function may have changed yet.
  RecursionEmitter(const FlowRegion &R, const Options &Chosen);
  /// Call once the functions have their other regions.
  void insert();

private:
  void moveBodyToClone();

  const FlowRegion &R;
  llvm::Function &F;
  RegionContext Context;
  RegionTables Tables;
  llvm::Function *Serial;
  Descriptor Tail;
  Field Result;
};

} // namespace heddle

#endif
