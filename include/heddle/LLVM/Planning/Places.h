// A plan's regions and refusals as stretches of code, each with a key by which
// reports, traces and later compiles know it.
#ifndef HEDDLE_LLVM_PLANNING_PLACES_H
#define HEDDLE_LLVM_PLANNING_PLACES_H

#include "heddle/LLVM/Planning/Planner.h"

namespace heddle {

struct Place {
  /// One of these two.
  const Region *Parallel = nullptr;
  const Declined *Refused = nullptr;
  std::string Key = {};
  llvm::DebugLoc At = {};
  std::vector<llvm::Instruction *> Code = {};
  /// The original code runs after the first of these, and up to one of the
  /// others. There are none if it has no such ways in and out.
  llvm::Instruction *In = nullptr;
  llvm::SmallVector<llvm::Instruction *, 2> Outs = {};
};

/// The same in every compile of the same code with the same optimizations,
/// whatever the debug information. It changes when the function does.
std::string keyOf(const llvm::Instruction &First, llvm::StringRef Kind);
/// For code that stays serial. What is that of its Declined.
std::string keyOfRefusal(const llvm::Instruction &First, llvm::StringRef What);

/// Header first.
std::vector<llvm::Instruction *> codeOf(const llvm::Loop &L);

/// The instruction that stands for a loop or a region.
const llvm::Instruction &startOf(const llvm::Loop &L);
const llvm::Instruction &startOf(const BulkRegion &R);
const llvm::Instruction &startOf(const FlowRegion &R);
inline const llvm::Instruction &startOf(const GraphRegion &R) {
  return *R.Items[0].First;
}
inline const llvm::Instruction &startOf(const LoopRegion &R) {
  return startOf(*R.TheLoop);
}
inline const llvm::Instruction &startOf(const PipelineRegion &R) {
  return startOf(*R.TheLoop);
}
inline const llvm::Instruction &startOf(const NestRegion &R) {
  return *R.Entry->getTerminator();
}

/// Gives each region its key.
void identifyRegions(FunctionPlan &Plan);

/// The regions must have been identified.
std::vector<Place> placesOf(const FunctionPlan &Plan, Planner &Module);

} // namespace heddle

#endif
