// Lower bounds on the length of a plan.
#ifndef HEDDLE_PASSES_SCHEDULE_BOUNDS_H
#define HEDDLE_PASSES_SCHEDULE_BOUNDS_H

#include "Problem.h"

namespace heddle {

/// For each task, a time before which no plan of whole tasks can start it on
/// processors of speed \p Speed: each predecessor either sends its result or
/// takes its turn on the task's own processor.
std::vector<double> earliestStarts(GraphView G, double Speed);

/// A time that divides the length of every plan without needless idling, or 0.
double timeQuantum(const TaskGraph &G, const Machine &M);

/// A bound on plans that divide no task.
double wholeTaskBound(const TaskGraph &G, const Machine &M);

/// Whether \p Length meets \p Bound, but for rounding.
inline bool meetsBound(double Length, double Bound) {
  return Length <= Bound * (1 + 1e-12);
}

} // namespace heddle

#endif
