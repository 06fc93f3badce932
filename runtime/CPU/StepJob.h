// Runs a schedule on the team.
#ifndef HEDDLE_RUNTIME_CPU_STEPJOB_H
#define HEDDLE_RUNTIME_CPU_STEPJOB_H

#include "ABI.h"
#include "Job.h"
#include "Team.h"

namespace heddle::rt {

/// Runs all steps on the leased team, or on the caller if the width is 1, and
/// returns their processor time.
///
/// Lane L belongs to rank L modulo the width. A rank runs its steps in the
/// planned order; when the next one is not ready, it takes any step that is.
Cycles runSteps(TeamKind Kind, unsigned Width, Demands Needs,
                const heddle_graph &Graph, void *Context);

} // namespace heddle::rt

#endif
