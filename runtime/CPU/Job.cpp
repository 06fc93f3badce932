#include "Job.h"

#include "Host.h"

#include <algorithm>
#include <sched.h>

namespace heddle::rt {

constexpr auto Unordered = std::memory_order_relaxed;

constinit HEDDLE_TLS Member Self{};

// A job cannot end before the jobs nested in it, so the whole chain is alive.
bool Job::isNestedUnder(const Job &Outer) const {
  for (const Job *Above = Parent; Above; Above = Above->Parent)
    if (Above == &Outer)
      return true;
  return false;
}

unsigned Job::admitHelper() {
  if (stackLeft() < Needs.Stack)
    return 0;
  // Ranks that follow seats keep the same data on the same core from one region
  // to the next. A nested job takes whoever is idle.
  unsigned Rank = Parent ? NextRank.fetch_add(1, Unordered) : Self.Seat;
  return Rank < Width ? Rank : 0;
}

/// Reading processor time is a system call, made at most once in this long.
constexpr Cycles CpuClockPeriod = 400 * Microsecond;

Cycles Job::takePart(FunctionRef<void()> Pieces) {
  KeepThreadState Keep;
  Within Scope(*this);
  Cycles Start = now();
  if (Start - Self.MarkedAt > CpuClockPeriod) {
    Self.MarkedCpu = readClock(CLOCK_THREAD_CPUTIME_ID);
    Self.MarkedAt = Start;
  }
  Cycles CpuBefore = Self.MarkedCpu;
  Cycles IdledBefore = Self.Idled;

  Env.install();
  errno = UntouchedErrno;
  Pieces();
  if (uint32_t Raised = FloatEnv::current().Flags & ~Env.Flags)
    RaisedFlags.fetch_or(Raised, Unordered);
  if (Traced) [[unlikely]]
    trace::record(*Traced, trace::Span::Share, Start);

  // Time lost to another process is not work that one thread would have had.
  Cycles Spent = now() - Start - (Self.Idled - IdledBefore);
  if (Spent > CpuClockPeriod)
    Spent = std::min(Spent, readClock(CLOCK_THREAD_CPUTIME_ID) - CpuBefore);
  return std::max<Cycles>(Spent, 0);
}

void Job::takePartAlone(FunctionRef<void()> Pieces) {
  KeepErrno Keep;
  Cycles Start = now();
  errno = UntouchedErrno;
  Pieces();
  addBusy(now() - Start);
}

void Job::recordErrno(int &Errno, uint32_t Position) {
  uint64_t Mine =
      ((uint64_t{Position} + 1) << 32) | static_cast<uint32_t>(Errno);
  uint64_t Last = LastErrno.load(Unordered);
  while (Last < Mine && !LastErrno.compare_exchange_weak(Last, Mine, Unordered))
    ;
  Errno = UntouchedErrno;
}

// The meeting orders no memory, so it hides no race from ThreadSanitizer.
void Job::rendezvous(bool MoreIsReady) {
  constexpr Cycles Patience = 2000 * Millisecond;
  constexpr Cycles Stagger = 30 * Microsecond;
  if (!MoreIsReady && Arrived.load(Unordered) == 0)
    return;
  bool First = Arrived.fetch_add(1, Unordered) == 0;
  Cycles Start = now();
  while (awaitsRendezvous() && now() - Start < Patience)
    sched_yield();
  Arrived.store(2, Unordered);
  // ThreadSanitizer can miss two accesses that are made at the same instant.
  for (Cycles Met = now(); First && __tsan_acquire && now() - Met < Stagger;)
    relaxProcessor();
  Self.Idled += now() - Start;
}

Cycles Job::finish() {
  if (uint64_t Last = LastErrno.load(Unordered))
    errno = static_cast<int>(static_cast<uint32_t>(Last));
  if (uint32_t Raised = RaisedFlags.load(Unordered)) {
    FloatEnv Merged = FloatEnv::current();
    Merged.Flags |= Raised;
    Merged.install();
  }
  return Busy.load(Unordered);
}

} // namespace heddle::rt
