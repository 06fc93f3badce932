// Where the threads of the team find jobs, and how they wait.
#ifndef HEDDLE_RUNTIME_CPU_BOARD_H
#define HEDDLE_RUNTIME_CPU_BOARD_H

#include "Job.h"

namespace heddle::rt::board {

/// Runs a job with whichever threads are free to help, and returns once all of
/// them have left it.
void run(Job &Work);

/// Returns once `Done` has returned true; it is told how long the wait has
/// been. Meanwhile the thread helps with jobs nested under `Scope`, or with any
/// job if that is null, then spins, then sleeps.
///
/// `Done` must read with sequential consistency, and whoever makes it true must
/// write likewise and then call wakeSleepers.
void waitUntil(const Job *Scope, FunctionRef<bool(Cycles Waited)> Done);
void wakeSleepers();

bool hasIdleThread();

/// A waiting thread yields its processor after `Spin` and sleeps after `Awake`.
void setPatience(Cycles Spin, Cycles Awake);

/// Forgets the threads that did not survive a fork.
void reset();

} // namespace heddle::rt::board

#endif
