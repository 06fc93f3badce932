// The process's one team of libomp threads: who may use it, what that costs,
// and when it opens and closes.
#ifndef HEDDLE_RUNTIME_CPU_TEAM_H
#define HEDDLE_RUNTIME_CPU_TEAM_H

#include "Support.h"

namespace heddle::rt {

/// The workers either watch the board or wait in libomp for OpenMP tasks.
enum class TeamKind : uint8_t { Executor, Tasks };

namespace team {

/// The threads that a region entered now could use: 1 if the team is someone
/// else's. It does not start libomp, and is only a forecast until that is done.
unsigned threadsOnOffer();

/// The kind that such a region gets. A nested one goes with the open team.
TeamKind kindOnOffer(TeamKind Wanted);

/// Whether nothing short of starting libomp could bring a second thread.
bool isAlone();

/// Whether the workers exist yet.
bool isStarted();

/// About what it would cost to get the threads working now: microseconds to
/// wake sleepers, milliseconds to start libomp.
Cycles entryCost(unsigned Threads, Cycles Now);

/// Whether to pay that for a region that would save `Gain`. Gains that were
/// turned down lately count too, so a run of short regions gets there as well.
bool isWorthEntering(unsigned Threads, Cycles Gain, Cycles Now);

/// The number of teams opened so far.
uint64_t openedCount();

} // namespace team

/// The use of the team for one region.
class Lease : Pinned {
public:
  explicit Lease(TeamKind Kind) : Kind(Kind) {}
  ~Lease() { release(); }

  /// Opens the team unless it is open. Returns its size, or 1 if it cannot be
  /// had or its workers have too little stack.
  unsigned acquire(size_t StackNeeded = 0);

  /// Closes the team, unless it is held or this region is nested.
  void release() {
    if (Outermost)
      releaseOutermost();
  }

  [[nodiscard]] TeamKind kind() const { return Kind; }
  [[nodiscard]] bool startedWorkers() const { return StartedWorkers; }

private:
  void releaseOutermost();

  TeamKind Kind;
  bool Outermost = false;
  bool StartedWorkers = false;
};

} // namespace heddle::rt

#endif
