#include "Team.h"

#include "ABI.h"
#include "Board.h"
#include "Host.h"
#include "OpenMP.h"
#include "Quota.h"

#include <algorithm>
#include <pthread.h>

HEDDLE_TLS heddle_thread heddle_this_thread;

namespace heddle::rt {
namespace {

constexpr unsigned MaxThreads = 1024;

/// How long a worker with nothing to do stays awake, on the board or in libomp,
/// whose smallest setting above zero this is.
constexpr Cycles AwakeTime = Millisecond;

struct Team {
  // Seldom written.
  alignas(CacheLine) Relaxed<unsigned> Size;
  Relaxed<TeamKind> Kind;
  Relaxed<int> SpinAfterwards; // In milliseconds; negative to leave it alone.
  Relaxed<bool> Sleepy;        // Workers sleep almost as soon as they are idle.
  Relaxed<bool> Started;
  Relaxed<bool> Unavailable; // There is no room for threads, or exit has begun.
  Relaxed<unsigned> Capacity; // Processors within the quota; 0 until known.
  Relaxed<size_t> WorkerStack;

  // Of no interest to workers.
  alignas(CacheLine) std::atomic<bool> Owned;
  Relaxed<Cycles> LastUsed;
  Relaxed<Cycles> LastRefused;
  Relaxed<Cycles> Forgone;
  Relaxed<uint64_t> Opened;
};

constinit Team The;

HEDDLE_TLS bool IsOwner;
/// libomp keeps workers for each thread that opens teams.
HEDDLE_TLS unsigned LargestOpened;

/// libomp forgets a thread in the destructor of a thread-specific key, and
/// crashes if a later destructor asks it anything. This key is made before
/// libomp's, so its destructor runs first.
pthread_key_t ExitKey;
Relaxed<bool> HasExitKey;
HEDDLE_TLS bool IsWatched, IsExiting;

} // namespace

/// What the user asked for, or else what the machine allows.
static unsigned wantedThreads() {
  const Settings &S = settings();
  unsigned Capacity = The.Capacity;
  unsigned Count = S.Requested;
  bool Explicit = Count != 0;
  if (openmp::isStarted()) {
    // A thread's first question registers it with libomp.
    KeepErrno Keep;
    if (openmp::isInsideRegion())
      return 1;
    Count = openmp::maxThreads();
    Explicit |= Count != openmp::processors();
  } else if (!Explicit) {
    Count = S.Processors;
  }
  if (!Explicit && Capacity != 0)
    Count = std::min(Count, Capacity);
  return std::min(Count, MaxThreads);
}

TeamKind team::kindOnOffer(TeamKind Wanted) {
  if (Self.Current)
    return The.Kind;
  // libomp's workers cache the memory of tasks, and corrupt it once the thread
  // that spawned those tasks has ended.
  return Wanted == TeamKind::Tasks && isMainThread() ? Wanted
                                                     : TeamKind::Executor;
}

unsigned team::threadsOnOffer() {
  if (Self.Current || IsOwner)
    return The.Size;
  if (HasExitKey && !IsWatched)
    IsWatched = pthread_setspecific(ExitKey, &The) == 0;
  if (!openmp::isLinked() || The.Unavailable || IsExiting ||
      The.Owned.load(std::memory_order_relaxed))
    return 1;
  return wantedThreads();
}

bool team::isAlone() { return !openmp::isStarted() && threadsOnOffer() == 1; }

bool team::isStarted() { return The.Started; }
uint64_t team::openedCount() { return The.Opened; }

static bool isWarm(Cycles Now) {
  return Self.Current || (!The.Sleepy && Now - The.LastUsed < AwakeTime);
}

Cycles team::entryCost(unsigned Threads, Cycles Now) {
  if (!The.Started)
    return (1200 + (100 * Cycles{Threads})) * Microsecond;
  if (isWarm(Now))
    return 0;
  return (30 + (4 * Cycles{Threads})) * Microsecond;
}

bool team::isWorthEntering(unsigned Threads, Cycles Gain, Cycles Now) {
  Cycles Cost = entryCost(Threads, Now);
  if (Gain > Cost)
    return true;
  // Waking is an investment only if the workers stay awake for the next region.
  if (The.Started && The.Sleepy)
    return false;
  Cycles Gap = std::max<Cycles>(Now - The.LastRefused, 0);
  // The sum leaks, so that gains too rare to matter never add up.
  Cycles Forgone = The.Started && Gap > AwakeTime
                       ? 0
                       : std::max<Cycles>(The.Forgone - (Gap / 64), 0);
  Forgone += Gain;
  bool Worth = Forgone > Cost;
  The.Forgone = Worth ? 0 : Forgone;
  The.LastRefused = Now;
  return Worth;
}

static void serve(void * /*Unused*/) {
  static HEDDLE_TLS bool Prepared;
  if (!Prepared) {
    blockAsynchronousSignals();
    Prepared = true;
  }
  // This setting belongs to the worker's implicit task, so it governs the wait
  // that follows this team and is gone in the user's next one.
  if (int Time = The.SpinAfterwards; Time >= 0)
    openmp::setSpinMilliseconds(Time);
  if (The.Kind == TeamKind::Tasks)
    return;
  Self.Seat = openmp::threadNumber();
  board::serve();
}

static void forgetTeamInChild() {
  The.Owned = false;
  The.Started = false;
  The.Opened = 0;
  IsOwner = false;
  LargestOpened = 0;
  Self.MarkedAt = 0;
  heddle_this_thread.team_open = 0;
  board::reset();
}

__attribute__((constructor)) static void watchForFork() {
  if (openmp::isLinked())
    pthread_atfork(nullptr, nullptr, forgetTeamInChild);
}

__attribute__((constructor)) static void watchForThreadExit() {
  HasExitKey =
      pthread_key_create(&ExitKey, [](void *) { IsExiting = true; }) == 0;
}

/// libomp shuts down next, but other threads may still enter regions.
__attribute__((destructor)) static void retireTeam() { The.Unavailable = true; }

/// Starts libomp, unless it turns out that there is no use for it.
static bool prepareFirstTeam() {
  if (The.Capacity == 0)
    The.Capacity = std::min<unsigned>(settings().Processors, readCpuQuota());
  if (wantedThreads() < 2)
    return false;
  size_t Stack = openmp::workerStack();
  unsigned Threads = wantedThreads();
  // libomp follows the main thread's stack limit only up to 64 MiB.
  size_t Limit = stackLimit();
  if (!settings().StackSizeSet && Limit > Stack &&
      canMapStacks(Threads - 1, Limit))
    openmp::setWorkerStack(Limit);
  // libomp ends the process if it cannot create a thread.
  else if (!canMapStacks(Threads, Stack))
    The.Unavailable = true;
  The.WorkerStack = openmp::workerStack();
  return !The.Unavailable;
}

static void choosePatience(unsigned Threads) {
  constexpr Cycles Moment = 30 * Microsecond;
  bool Crowded = Threads > The.Capacity;
  bool UserChose = settings().WaitPolicySet;
  bool Sleepy = UserChose ? openmp::spinMilliseconds() == 0 : Crowded;
  The.Sleepy.update(Sleepy);
  The.SpinAfterwards.update(UserChose ? -1 : int{!Sleepy});
  board::setPatience(Crowded ? 0 : Moment,
                     Sleepy || Crowded ? Moment : AwakeTime);
}

static void startWorkers(TeamKind Kind, unsigned Threads) {
  choosePatience(Threads);
  The.Kind.update(Kind);
  board::open();
  if (Threads <= LargestOpened) {
    The.Size.update(openmp::openTeam(serve, Threads));
  } else {
    // New threads inherit the mask, so they never take the program's signals.
    sigset_t Before = blockAsynchronousSignals();
    The.Size = openmp::openTeam(serve, Threads);
    pthread_sigmask(SIG_SETMASK, &Before, nullptr);
    LargestOpened = Threads;
  }
  The.Started.update(true);
  The.Opened = The.Opened + 1;
}

static bool workersHaveStack(size_t Needed) {
  return Needed <= The.WorkerStack;
}

static bool openTeam(TeamKind Kind, size_t StackNeeded) {
  if (The.Unavailable || The.Owned.exchange(true, std::memory_order_acquire))
    return false;
  KeepThreadState Keep;
  unsigned Threads = The.Started || prepareFirstTeam() ? wantedThreads() : 1;
  if (Threads < 2 || !workersHaveStack(StackNeeded)) {
    The.Owned.store(false, std::memory_order_release);
    return false;
  }
  Self.Seat = 0;
  startWorkers(Kind, Threads);
  IsOwner = true;
  return true;
}

static void closeTeam() {
  KeepThreadState Keep;
  IsOwner = false;
  heddle_this_thread.team_open = 0;
  board::close();
  openmp::closeTeam();
  The.Owned.store(false, std::memory_order_release);
}

unsigned Lease::acquire(size_t StackNeeded) {
  if (!Self.Current) {
    if (IsOwner && The.Kind != Kind)
      closeTeam();
    unsigned Before = LargestOpened;
    if (!IsOwner && !openTeam(Kind, StackNeeded))
      return 1;
    StartedWorkers |= LargestOpened != Before;
    Outermost = true;
  }
  return workersHaveStack(StackNeeded) ? unsigned{The.Size} : 1;
}

void Lease::releaseOutermost() {
  Outermost = false;
  // team_open is set only under a hold taken outside the region, so a hold that
  // a block or a task takes and drops can never release the team.
  if (IsOwner && heddle_this_thread.holds > 0)
    heddle_this_thread.team_open = 1;
  else if (IsOwner)
    closeTeam();
  The.LastUsed = now();
}

} // namespace heddle::rt

void heddle_release_team(void) {
  using namespace heddle::rt;
  if (IsOwner && !Self.Current)
    closeTeam();
}
