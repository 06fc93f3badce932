// The schedulers that spend a budget.
#ifndef HEDDLE_PASSES_SCHEDULE_SEARCH_H
#define HEDDLE_PASSES_SCHEDULE_SEARCH_H

#include "Budget.h"
#include "PlanBuilder.h"

namespace heddle {

/// Anneals from \p Seeds, of which the first is the shortest, until the budget
/// is spent or a plan is as short as \p GoodEnough. The result is no longer
/// than the first seed.
Candidate searchLocally(const Problem &Input, llvm::ArrayRef<Candidate> Seeds,
                        double GoodEnough, Budget &Effort);

/// Moves tasks to low-numbered processors where that does not lengthen \p Best.
void packProcessors(const Problem &Input, Candidate &Best, Budget &Effort);

/// The largest graph that branch and bound attempts.
constexpr TaskId MaxExactTasks = 256;

/// Branch and bound. Replaces \p Best by any shorter plan that it finds, and
/// returns whether it proved that none is left.
bool searchExactly(const Problem &Input, Candidate &Best, Budget &Effort);

} // namespace heddle

#endif
