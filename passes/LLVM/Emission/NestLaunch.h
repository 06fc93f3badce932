// Writes a nest's tiles and tables, and the way round its loops.
#ifndef HEDDLE_PASSES_LLVM_EMISSION_NESTLAUNCH_H
#define HEDDLE_PASSES_LLVM_EMISSION_NESTLAUNCH_H

#include "Outliner.h"
#include "Runtime.h"

namespace heddle {

class NestLaunch {
public:
  /// Leaves the function as it is.
  NestLaunch(const NestRegion &R, const Options &Chosen,
             llvm::FunctionAnalysisManager &FAM);

  /// In the function, or in a finished copy of a loop around the nest. It must
  /// precede the launches of the nest's own loops.
  void insert(Outliner *Copy = nullptr);
  /// For the last insertion, after all other launches and merges there.
  void mergeResults();

private:
  const NestRegion &R;
  RegionContext Context;
  RegionTables Tables;
  Descriptor Tail;
  llvm::Instruction *In;
  llvm::SmallVector<std::pair<llvm::Value *, Field>, 4> Results;
  Launch Way;
  /// A loop's launch replaces the phis of its exit.
  llvm::SmallVector<llvm::TrackingVH<llvm::Value>, 4> Originals;
};

} // namespace heddle

#endif
