// Plans as people read them.
#ifndef HEDDLE_TOOLS_HEDDLE_PLANTABLE_H
#define HEDDLE_TOOLS_HEDDLE_PLANTABLE_H

#include "heddle/Schedule/Writers.h"

namespace heddle {

/// A summary, then the tasks by start: all of them with details, or the first.
void printPlanTable(llvm::raw_ostream &OS, const TaskGraph &G, const Machine &M,
                    const Plan &P, const PlanContents &Contents);
void printStreamTable(llvm::raw_ostream &OS, const TaskGraph &G, const Gpu &On,
                      const StreamPlan &P, const StreamContents &Contents,
                      bool Details);

} // namespace heddle

#endif
