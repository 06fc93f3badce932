// Tells the user what was planned.
#ifndef HEDDLE_LLVM_PLANNING_REPORT_H
#define HEDDLE_LLVM_PLANNING_REPORT_H

#include "heddle/LLVM/Planning/Regions.h"

namespace heddle {

void emitRemarks(const FunctionPlan &Plan);
/// With guards and work estimates, for `print<heddle-plan>`.
void printPlan(llvm::raw_ostream &OS, const FunctionPlan &Plan);

/// The name and the words of the remark on one of the plan's regions.
std::pair<llvm::StringRef, std::string> remarkOn(const Region &Wanted,
                                                 const FunctionPlan &Plan);
/// The words of a refusal's remark, without its advice.
std::string describeCause(const Declined &D);

} // namespace heddle

#endif
