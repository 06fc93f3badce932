#include "Board.h"

#include "Host.h"

#include <bit>
#include <climits>
#include <linux/futex.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace heddle::rt::board {
namespace {

/// A place for one job. Posts outlive jobs, so a helper can look at one at any
/// time; it may touch the job only while it counts as a visitor.
struct alignas(CacheLine) Post {
  static constexpr uint32_t Open = 1;
  static constexpr uint32_t Visitor = 2;

  std::atomic<uint32_t> State;
  Relaxed<Job *> Work;
  /// The helpers' time travels in the line that they must write anyway.
  std::atomic<Cycles> Busy;

  // Both start from the likeliest state: a look first would fetch the line
  // twice.
  bool enter() {
    uint32_t Seen = Open;
    while (Seen & Open)
      if (State.compare_exchange_weak(Seen, Seen + Visitor)) {
        takeOver(&Work);
        return true;
      }
    return false;
  }

  void leave(bool Exhausted) {
    handOver(&State);
    uint32_t Keep = Exhausted ? ~Open : ~0U;
    uint32_t Seen = Open + Visitor;
    while (!State.compare_exchange_weak(Seen, (Seen - Visitor) & Keep))
      ;
    if (Seen / Visitor == 1)
      wakeSleepers();
  }
};

constexpr unsigned PostCount = 64;

struct Board {
  /// Changes when a job is posted and when sleepers must wake. It is the futex.
  alignas(CacheLine) std::atomic<uint32_t> Signal;
  /// The posts that nested jobs hold. Post 0 is for the outermost job.
  std::atomic<uint64_t> Taken;
  std::atomic<bool> Serving;
  Relaxed<const void *> Hints[HintCount]; // For the outermost job.
  alignas(CacheLine) std::atomic<bool> MaySleep;
  Relaxed<Cycles> Spin;
  Relaxed<Cycles> Awake;
  Relaxed<int> OwnersProcessor; // Negative if the threads must share anyway.
  alignas(CacheLine) std::atomic<int> Idle;
  Post Posts[PostCount];
};

constinit Board The;

} // namespace

static void futex(int Operation, uint32_t Value) {
  KeepErrno Keep;
  syscall(SYS_futex, &The.Signal, Operation, Value, nullptr);
}

// Why no wake-up is lost. A sleeper reads Signal, sets MaySleep, tests its
// condition once more, and sleeps only if Signal is unchanged. A waker makes
// the condition true and then reads MaySleep. All of it is sequentially
// consistent, so either the sleeper sees the condition or the waker sees
// MaySleep, unless another waker has cleared it since. Whoever clears it
// changes Signal afterwards, so the sleeper is woken or never sleeps, and
// starts over.
void wakeSleepers() {
  if (The.MaySleep.load() && The.MaySleep.exchange(false)) {
    The.Signal.fetch_add(1);
    futex(FUTEX_WAKE_PRIVATE, INT_MAX);
  }
}

// The kernel often wakes a thread on the waker's processor, above all in a
// virtual machine, and takes milliseconds to part two that keep yielding.
static void noteOwnersProcessor() {
  KeepErrno Keep;
  The.OwnersProcessor.update(The.Spin != 0 ? sched_getcpu() : -1);
}

static void keepClearOfOwner() {
  if (Self.Seat != 0)
    leaveProcessor(The.OwnersProcessor);
}

namespace {

/// One thread's stay in waitUntil. Its time counts as idle, but for helping.
class Waiter : Pinned {
public:
  ~Waiter() { stopIdling(); }

  [[nodiscard]] Cycles waited() const { return Latest - Since; }

  [[nodiscard]] bool isDismissed() const { return Dismissed; }

  /// Outer jobs come first, since they hold the larger pieces.
  bool helpWithAny(const Job *Scope) {
    if (!Scope)
      for (const void *Hint : The.Hints)
        __builtin_prefetch(Hint);
    uint64_t Posted = The.Taken.load() | (Scope ? 0 : 1);
    for (; Posted != 0; Posted &= Posted - 1)
      if (help(The.Posts[std::countr_zero(Posted)], Scope))
        return true;
    return false;
  }

  /// Lets a moment pass. Returns false when it is time to sleep instead.
  bool linger() {
    constexpr Cycles IdleAfter = Microsecond / 2;
    constexpr Cycles YieldPeriod = 10 * Microsecond;
    relaxProcessor();
    Latest = now();
    // Most waits are too short to be worth telling the others of.
    if (!Counted && waited() > IdleAfter) {
      The.Idle.fetch_add(1, std::memory_order_relaxed);
      Counted = true;
    }
    Cycles Spin = The.Spin;
    if (waited() > Spin && (Spin == 0 || Latest - Yielded > YieldPeriod)) {
      keepClearOfOwner();
      sched_yield();
      Yielded = Latest;
    }
    return waited() < The.Awake;
  }

  /// Whoever woke this thread may have more for it soon.
  void wokeUp() {
    keepClearOfOwner();
    Latest = now();
    Self.Idled += waited();
    Since = Latest - Microsecond;
    Self.Idled -= Microsecond;
  }

private:
  void stopIdling() {
    if (Counted)
      The.Idle.fetch_sub(1, std::memory_order_relaxed);
    Counted = false;
    Self.Idled += waited();
  }

  // Keeping to jobs under Scope bounds the stack, and means that the thread
  // never buries what it waits for under work that could take longer.
  bool help(Post &Place, const Job *Scope) {
    if (!Place.enter())
      return false;
    Job &Work = *Place.Work;
    unsigned Rank =
        !Scope || Work.isNestedUnder(*Scope) ? Work.admitHelper() : 0;
    if (Rank == 0) {
      Place.leave(/*Exhausted=*/false);
      return false;
    }
    stopIdling();
    Place.Busy.fetch_add(Work.takePart(Rank), std::memory_order_relaxed);
    Dismissed = Work.endsTeam();
    Place.leave(/*Exhausted=*/true);
    Since = Latest = now();
    return true;
  }

  Cycles Since = now();
  Cycles Latest = Since;
  Cycles Yielded = 0;
  bool Counted = false;
  bool Dismissed = false;
};

} // namespace

// Posting a job changes Signal, so the posts need a look only when it differs
// from its value before the last look that found nothing.
void waitUntil(const Job *Scope, FunctionRef<bool(Cycles)> Done) {
  Waiter Me;
  uint32_t Seen = 0;
  bool MustLook = true;
  while (!Me.isDismissed() && !Done(Me.waited())) {
    uint32_t Signal = The.Signal.load();
    if (MustLook || Signal != Seen) {
      Seen = Signal;
      MustLook = Me.helpWithAny(Scope);
    } else if (!Me.linger()) {
      The.MaySleep.store(true);
      if (Done(Me.waited()))
        return;
      futex(FUTEX_WAIT_PRIVATE, Seen);
      Me.wokeUp();
    }
  }
}

/// Returns PostCount if all are taken.
static unsigned takeNestedPost() {
  uint64_t Taken = The.Taken.load();
  for (;;) {
    unsigned Index = std::countr_one(Taken | 1);
    if (Index == PostCount ||
        The.Taken.compare_exchange_weak(Taken, Taken | (uint64_t{1} << Index)))
      return Index;
  }
}

unsigned post(Job &Work, const void *const (&Hints)[HintCount]) {
  unsigned Index = Work.isNested() ? takeNestedPost() : 0;
  if (Index == PostCount)
    return Index;
  if (Index == 0)
    noteOwnersProcessor();
  Post &Place = The.Posts[Index];
  Place.Work = &Work;
  Place.Busy.store(0, std::memory_order_relaxed);
  handOver(&Place.Work);
  Place.State.store(Post::Open, std::memory_order_release);
  for (unsigned I = 0; Index == 0 && I < HintCount; ++I)
    The.Hints[I] = Hints[I];
  The.Signal.fetch_add(1);
  wakeSleepers();
  return Index;
}

void withdraw(Job &Work, unsigned Index) {
  if (Index == PostCount)
    return;
  Post &Place = The.Posts[Index];
  if (Work.endsTeam())
    close();

  // Every piece is claimed now, so the job is done when its visitors are gone.
  // A thread that is late does not get in, and is not waited for.
  if (Place.State.load() != 0 &&
      Place.State.fetch_and(~Post::Open) > Post::Open)
    waitUntil(&Work, [&](Cycles) { return Place.State.load() == 0; });
  takeOver(&Place.State);
  Work.addBusy(Place.Busy.load(std::memory_order_relaxed));
  if (Index != 0)
    The.Taken.fetch_and(~(uint64_t{1} << Index));
}

void run(Job &Work, const void *const (&Hints)[HintCount]) {
  Within Scope(Work);
  unsigned Index = post(Work, Hints);
  Work.addBusy(Work.takePart(0));
  withdraw(Work, Index);
}

void open() {
  noteOwnersProcessor();
  The.Serving.store(true, std::memory_order_release);
}

void serve() {
  keepClearOfOwner();
  waitUntil(nullptr, [](Cycles) { return !The.Serving.load(); });
}

void close() {
  The.Serving.store(false);
  wakeSleepers();
}

bool hasIdleThread() { return The.Idle.load(std::memory_order_relaxed) > 0; }

void setPatience(Cycles Spin, Cycles Awake) {
  The.Spin.update(Spin);
  The.Awake.update(Awake);
}

void reset() {
  The.Taken = 0;
  The.MaySleep = false;
  The.Idle = 0;
  for (Post &Place : The.Posts)
    Place.State = 0;
}

} // namespace heddle::rt::board
