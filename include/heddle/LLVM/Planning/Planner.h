// Chooses the regions of a module.
#ifndef HEDDLE_LLVM_PLANNING_PLANNER_H
#define HEDDLE_LLVM_PLANNING_PLANNER_H

#include "heddle/LLVM/Analysis/Summaries.h"
#include "heddle/LLVM/Analysis/Timings.h"
#include "heddle/LLVM/Options.h"
#include "heddle/LLVM/Planning/Regions.h"
#include "heddle/LLVM/Planning/Upkeep.h"

namespace heddle {

struct RegionTotals;
class SerialCallees;

/// Valid only while the module is unchanged.
class Planner {
public:
  Planner(llvm::Module &M, llvm::FunctionAnalysisManager &FAM,
          const Options &Chosen)
      : FAM(FAM), Callees(M, FAM), Pointers(M), Chores(Callees, !Chosen.Force),
        Times(FAM), Chosen(Chosen) {}

  /// Plans every function, callees first.
  void planModule();
  /// For is a set of Callers: those that the plan must be right for.
  FunctionPlan plan(llvm::Function &F, unsigned For);

  /// The plan of the function that I calls, if it has one yet.
  const FunctionPlan *planOfCallee(const llvm::Instruction &I) const;
  /// The typical cycles that Code spends in parallel loops, its callees' too.
  double divisibleCycles(llvm::ArrayRef<llvm::Instruction *> Code,
                         const FunctionPlan &Plan);

  /// What -heddle-profile says of the region that starts there, or null.
  const RegionTotals *measured(const llvm::Instruction &Start,
                               llvm::StringRef Kind) const;

  llvm::FunctionAnalysisManager &FAM;
  Summaries Callees;
  /// Made on first use.
  std::shared_ptr<SerialCallees> Serial;
  PointsTo Pointers;
  Upkeep Chores;
  Timings Times;
  const Options &Chosen;
  llvm::MapVector<const llvm::Function *, FunctionPlan> Plans;
};

/// Whether Heddle may change the function at all.
bool isEligible(const llvm::Function &F, const Options &Chosen);
/// Marks a function that has been through Heddle, or that Heddle made.
inline constexpr const char *AlreadyDone = "heddle-done";

/// Whether F is here only to be looked at: its code comes from another file.
bool isImported(const llvm::Function &F);
inline constexpr const char *Imported = "heddle-imported";

/// 1 for an innermost loop.
unsigned nestDepth(const llvm::Loop &L);

/// Adds the loops' regions, refusals and holds to Plan.
void planLoops(Planner &Module, unsigned For, FunctionPlan &Plan);
/// Adds the nests whose tiles beat their loops, parallel or not.
void planNests(Planner &Module, unsigned For, FunctionPlan &Plan);
/// Drops the regions that cannot stand beside a nest, or the nest.
void settleNests(FunctionPlan &Plan);
/// Takes on those of the refused loops that are serial only in part.
void planPipelines(Planner &Module, unsigned For, FunctionPlan &Plan);
/// Drops each pipeline that would gain less than a graph within its loop.
void preferGraphs(FunctionPlan &Plan);
/// Adds the long copies and fills. Left on one thread among parallel loops,
/// they would draw all the data into its cache.
void planBulks(Planner &Module, FunctionPlan &Plan);
/// Adds the task graphs. The loops must have been planned.
void planGraphs(Planner &Module, unsigned For, FunctionPlan &Plan);
/// Drops the regions that are least likely to gain, as far as they would make
/// the module grow too much.
void limitGrowth(Planner &Module);
/// Sets the regions' rates and thresholds. They must have their keys.
void startAtMeasuredSpeeds(FunctionPlan &Plan, const Profile &Measured);

} // namespace heddle

#endif
