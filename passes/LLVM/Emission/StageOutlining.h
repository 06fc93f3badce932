// Turns a pipeline's loop into the functions that heddle_pipeline names.
#ifndef HEDDLE_PASSES_LLVM_EMISSION_STAGEOUTLINING_H
#define HEDDLE_PASSES_LLVM_EMISSION_STAGEOUTLINING_H

#include "Runtime.h"
#include "heddle/LLVM/Planning/StagePlan.h"

namespace heddle {

/// Where the stages and their caller meet in the context.
struct PipelineFields {
  /// What each phi of the header has for the next iteration.
  llvm::MapVector<llvm::PHINode *, Field> State;
  /// The values of the loop that its exits pass on.
  llvm::DenseMap<llvm::Value *, Field> Results;
  Field Exception;
  /// In the order of StagePlan::ClaimInputs.
  llvm::SmallVector<Field, 2> ClaimInputs;
};

/// With no stage, the loop in one piece.
llvm::Function *outlineStage(const PipelineRegion &R,
                             std::optional<StageName> Stage,
                             RegionContext &Context,
                             const PipelineFields &Fields);

} // namespace heddle

#endif
