// Writes a nest's tiles and tables, and the way round its loops.
#ifndef HEDDLE_PASSES_LLVM_EMISSION_NESTLAUNCH_H
#define HEDDLE_PASSES_LLVM_EMISSION_NESTLAUNCH_H

#include "Runtime.h"

namespace heddle {

class NestLaunch {
public:
  /// Leaves the function as it is.
  NestLaunch(const NestRegion &R, const Options &Chosen,
             llvm::FunctionAnalysisManager &FAM);

  /// These two change it. This one must precede the launches of the loops, and
  /// the other must follow their merges.
  void insert();
  void mergeResults();

private:
  const NestRegion &R;
  RegionContext Context;
  RegionTables Tables;
  Descriptor Tail;
  llvm::Instruction *In;
  Launch Way;
  llvm::BasicBlock *Join = nullptr;
  /// A loop's launch replaces the phis of its exit.
  llvm::SmallVector<std::pair<llvm::TrackingVH<llvm::Instruction>, Field>, 4> Results;
};

} // namespace heddle

#endif
