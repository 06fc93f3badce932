#include "Trace.h"

#include "Guard.h"
#include "Host.h"
#include "Job.h"
#include "TraceFile.h"

#include <algorithm>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

namespace heddle::rt::trace {

constinit Relaxed<bool> IsOn;
constinit HEDDLE_TLS Tally *Subject;

namespace {

constexpr int64_t MaxEvents = 500'000;
/// After this many, a region's visits only add to its totals, so that there is
/// room for the regions that come later.
constexpr int64_t MaxEventsOfRegion = 30'000;
constexpr Cycles ShortestProbeSpan = 50 * Microsecond;

struct Recorder {
  char Pattern[PATH_MAX];
  Event *Events;
  std::atomic<int64_t> Count, Skipped;
  Cycles Start, StartByClock;
  bool IsForked;
};

constinit Recorder The{};

HEDDLE_TLS uint32_t ThreadId;
/// The time that this thread has spent in parallel regions that it started.
HEDDLE_TLS Cycles InParallel;

} // namespace

void record(Tally &Region, Span Kind, Cycles Start, uint32_t Detail) {
  Cycles End = now();
  Region.Counts.Events += 1;
  int64_t Index = The.Count.fetch_add(1, std::memory_order_relaxed);
  if (Index >= MaxEvents)
    return;
  if (ThreadId == 0)
    ThreadId = gettid();
  Event &New = The.Events[Index];
  New.Start = Start;
  New.End = End;
  New.Detail = Detail;
  New.Thread = ThreadId;
  New.Kind = Kind;
  New.Region.store(&Region, std::memory_order_release);
}

static bool hasRoom(const Tally &Region) {
  if (Region.Counts.Events < MaxEventsOfRegion)
    return true;
  The.Skipped.fetch_add(1, std::memory_order_relaxed);
  return false;
}

void Entry::begin(Tally *Visited) {
  if (!Visited)
    return;
  Region = Visited;
  Outer = std::exchange(Subject, hasRoom(*Region) ? Region : nullptr);
  Busy = Pieces = 0;
  FailedTest = UnknownTest;
  ParallelBefore = InParallel;
  Start = now();
}

void Entry::blame(const Guard &Values) {
  KeepErrno Keep;
  uint32_t Test = 0;
  Region->forEachLabel(HEDDLE_LABEL_TEST, [&](const char *Text) {
    for (char *End = nullptr; *Text >= '0' && *Text <= '9'; Text = End + 1)
      if (Values.hasFailed(strtoul(Text, &End, 10)))
        FailedTest = std::min(FailedTest, Test);
    ++Test;
  });
  if (FailedTest < HEDDLE_MAX_TESTS)
    Region->Counts.TestFailures[FailedTest] += 1;
}

void Entry::end(Outcome Result, int64_t Work, unsigned Threads) {
  Totals &Counts = Region->Counts;
  if (Busy > 0) {
    Counts.Work += Work;
    Counts.Busy += Busy;
  }
  if (Result == Outcome::Parallel && !Self.Current) {
    // A region that began on the caller may have started others meanwhile.
    Cycles Nested = InParallel - ParallelBefore;
    Cycles Elapsed = now() - Start - Nested;
    InParallel += Elapsed;
    Counts.OuterRuns += 1;
    Counts.OuterBusy += std::max<Cycles>(Busy - Nested, 0);
    Counts.OuterElapsed += Elapsed;
    Counts.OuterPieces += Pieces;
    Counts.OuterThreads += Threads;
  }
  // A call that was declined at once would be a span of nothing.
  if (std::exchange(Subject, Outer) && (Result != Outcome::Serial || Busy > 0))
    record(*Region, Span(Result), Start,
           Result == Outcome::GuardFailed ? FailedTest : Threads);
}

static void restart() {
  The.Count = The.Skipped = 0;
  The.StartByClock = readClock(CLOCK_MONOTONIC);
  The.Start = now();
}

static void restartInChild() {
  KeepErrno Keep;
  madvise(The.Events, MaxEvents * sizeof(Event), MADV_DONTNEED);
  The.IsForked = true;
  ThreadId = 0;
  restart();
}

static void complain(const char *Path) {
  dprintf(STDERR_FILENO, "heddle: cannot write the trace '%s': %s\n", Path,
          strerror(errno));
}

/// The program may change its folder before it ends.
static bool remember(const char *Given) {
  char Folder[PATH_MAX] = "";
  if (*Given != '/' && !getcwd(Folder, sizeof(Folder)))
    return false;
  errno = ENAMETOOLONG;
  if (snprintf(The.Pattern, PATH_MAX, "%s%s%s", Folder, *Folder ? "/" : "",
               Given) >= PATH_MAX)
    return false;
  snprintf(Folder, sizeof(Folder), "%s", The.Pattern);
  strrchr(Folder, '/')[1] = '\0';
  return access(The.Pattern, W_OK) == 0 || access(Folder, W_OK) == 0;
}

__attribute__((constructor(101))) static void start() {
  // A program with privileges must not write where its caller says.
  const char *Given = secure_getenv("HEDDLE_TRACE");
  if (!Given || !*Given)
    return;
  KeepErrno Keep;
  void *Pages = MAP_FAILED;
  if (remember(Given))
    Pages = mmap(nullptr, MaxEvents * sizeof(Event), PROT_READ | PROT_WRITE,
                 MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (Pages == MAP_FAILED)
    return complain(Given);
  The.Events = static_cast<Event *>(Pages);
  pthread_atfork(nullptr, nullptr, restartInChild);
  restart();
  IsOn = true;
}

__attribute__((destructor(101))) static void finish() {
  int64_t Count = The.Count;
  if (!IsOn || (The.IsForked && Count == 0))
    return;
  KeepErrno Keep;
  char Path[PATH_MAX + 16];
  if (const char *Mark = strstr(The.Pattern, "%p"))
    snprintf(Path, sizeof(Path), "%.*s%d%s", int(Mark - The.Pattern),
             The.Pattern, getpid(), Mark + 2);
  else if (The.IsForked)
    snprintf(Path, sizeof(Path), "%s.%d", The.Pattern, getpid());
  else
    snprintf(Path, sizeof(Path), "%s", The.Pattern);
  int64_t Kept = std::min(Count, MaxEvents);
  if (!write(Path, {{The.Events, size_t(Kept)},
                    Count - Kept + The.Skipped,
                    The.Start,
                    std::max<Cycles>(now() - The.Start, 1),
                    scale(readClock(CLOCK_MONOTONIC) - The.StartByClock, 1000,
                          Microsecond)}))
    complain(Path);
}

static Tally *tallyOf(heddle_probe &Probe) {
  return Tally::of(reinterpret_cast<Tally *&>(Probe.state), Probe.name,
                   /*Labelled=*/true, RegionKind::Serial);
}

} // namespace heddle::rt::trace

// The timer remembers the probe's total at the start. So when the code runs
// again within itself, the outer run replaces what the inner ones added.
void heddle_probe_start(heddle_probe *Probe, heddle_timer *Timer) {
  using namespace heddle::rt;
  if (!trace::IsOn || Self.Current || !isMainThread())
    return;
  if (Tally *Record = trace::tallyOf(*Probe)) {
    Timer->base = Record->Counts.OuterElapsed + trace::InParallel;
    Timer->start = now();
  }
}

void heddle_probe_stop(heddle_probe *Probe, heddle_timer *Timer) {
  using namespace heddle::rt;
  Cycles Start = std::exchange(Timer->start, 0);
  if (Start == 0)
    return;
  Cycles Elapsed = now() - Start;
  Tally &Record = *trace::tallyOf(*Probe);
  Record.Counts.OuterRuns += 1;
  Record.Counts.OuterElapsed +=
      Timer->base - Record.Counts.OuterElapsed + Elapsed - trace::InParallel;
  if (Elapsed >= trace::ShortestProbeSpan && trace::hasRoom(Record))
    trace::record(Record, trace::Span::Probe, Start);
}
