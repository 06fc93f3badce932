// Where the threads of the team find jobs, and how they wait.
#ifndef HEDDLE_RUNTIME_CPU_BOARD_H
#define HEDDLE_RUNTIME_CPU_BOARD_H

#include "Job.h"

namespace heddle::rt::board {

constexpr unsigned HintCount = 6;

/// Runs a job with whichever threads are free to help, and returns once all of
/// them have left it.
///
/// Helpers will soon read the cache line at each of `Hints`, and fetch them all
/// at once. One after another, that would take much of a short region's time.
void run(Job &Work, const void *const (&Hints)[HintCount]);

/// The two halves of `run`, for an owner that is in the middle of its own part.
/// The job must be the thread's current one in between.
unsigned post(Job &Work, const void *const (&Hints)[HintCount]);
void withdraw(Job &Work, unsigned Index);

/// Returns once `Done` has returned true; it is told how long the wait has
/// been. Meanwhile the thread helps with jobs nested under `Scope`, or with any
/// job if that is null, then spins, then sleeps.
///
/// `Done` must read with sequential consistency, and whoever makes it true must
/// write likewise and then call wakeSleepers.
void waitUntil(const Job *Scope, FunctionRef<bool(Cycles Waited)> Done);
void wakeSleepers();

/// A worker's life in a team: it helps with every job between open and close.
void open();
void serve();
void close();

bool hasIdleThread();

/// A waiting thread yields its processor after `Spin` and sleeps after `Awake`.
void setPatience(Cycles Spin, Cycles Awake);

/// Forgets the threads that did not survive a fork.
void reset();

} // namespace heddle::rt::board

#endif
