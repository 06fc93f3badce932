// Puts a pipeline ahead of its loop. Unlike other regions it may return between
// two iterations, and then the loop goes on from there.
#ifndef HEDDLE_PASSES_LLVM_EMISSION_PIPELINELAUNCH_H
#define HEDDLE_PASSES_LLVM_EMISSION_PIPELINELAUNCH_H

#include "StageOutlining.h"

namespace heddle {

class PipelineLaunch {
public:
  /// Outlines the stages, and leaves the loop as it is.
  PipelineLaunch(const PipelineRegion &R, const Options &Chosen);
  /// The parallel path leads into the loop's own exit blocks. So a hold around
  /// the loop must be there already, and then covers both paths.
  void insert();

private:
  struct Exit {
    llvm::BasicBlock *To;
    bool Throws;
    llvm::SmallMapVector<llvm::PHINode *, llvm::Value *, 4> Incoming;
  };
  void addFields();
  void describe();
  llvm::BasicBlock *routeTo(const Exit &Way, llvm::Value *Record);

  const PipelineRegion &R;
  const StagePlan &Plan;
  llvm::Instruction *In;
  RegionContext Context;
  RegionTables Tables;
  PipelineFields Fields;
  /// Of the part of the state that is the first stage's.
  uint64_t StateOffset = 0, StateBytes = 0;
  /// Of the exits' values.
  uint64_t ExitOffset = 0, ExitBytes = 0;
  std::vector<Exit> Exits;
  Descriptor Tail;
};

} // namespace heddle

#endif
