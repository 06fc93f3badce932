// What -heddle-dump writes.
#ifndef HEDDLE_LLVM_PLANNING_DUMP_H
#define HEDDLE_LLVM_PLANNING_DUMP_H

#include "heddle/LLVM/Planning/Planner.h"

namespace heddle {

/// Writes SOURCE.HASH.FUNCTION.REGION.dot and .json for each task graph, and
/// SOURCE.HASH.report for the module.
llvm::Error dumpPlans(const llvm::Module &M, Planner &Planned,
                      llvm::StringRef Folder);

} // namespace heddle

#endif
