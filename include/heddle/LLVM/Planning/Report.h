// Tells the user what was planned.
#ifndef HEDDLE_LLVM_PLANNING_REPORT_H
#define HEDDLE_LLVM_PLANNING_REPORT_H

#include "heddle/LLVM/Planning/Regions.h"

namespace heddle {

void emitRemarks(const FunctionPlan &Plan);
/// With guards and work estimates, for `print<heddle-plan>`.
void printPlan(llvm::raw_ostream &OS, const FunctionPlan &Plan);
/// Writes FOLDER/SOURCE.FUNCTION.REGION.dot and .json for each task graph.
llvm::Error dumpGraphs(const FunctionPlan &Plan, llvm::StringRef Folder);

} // namespace heddle

#endif
