#include "FlowRun.h"

#include "Board.h"
#include "FlowFrame.h"
#include "OpenMP.h"

#include <new>
#include <sched.h>

namespace heddle::rt {

void Worker::lock() {
  constexpr unsigned Patience = 200;
  for (unsigned Tries = 0; Locked.load(std::memory_order_relaxed) ||
                           Locked.exchange(true, std::memory_order_acquire);
       ++Tries) {
    if (Tries < Patience)
      relaxProcessor();
    else
      sched_yield();
  }
  takeOver(&Locked);
}

void Worker::unlock() {
  handOver(&Locked);
  Locked.store(false, std::memory_order_release);
}

static Cycles workingTime() { return now() - Self.Idled; }

void FlowRun::layOut() {
  FrameLayout &L = Layout;
  uint32_t Threads = std::bit_ceil(Width);
  bool Allocates = (Flow.flags & HEDDLE_FLOW_ALLOCATES) != 0;
  // A wavefront needs a row of tiles for each thread.
  L.Window = isRecursive() ? 32
             : Allocates   ? std::min(4 * Threads, MaxWindow)
                           : std::min(128 * Threads, MaxWindow);
  Lookahead = isRecursive() ? L.Window : 16 * Threads;
  L.Words = alignUp(L.Window, 64) / 64;
  L.SpansEach = Flow.span_count;

  size_t End = 0;
  auto Take = [&](size_t Bytes, size_t Alignment) {
    End = alignUp(End, Alignment) + Bytes;
    return End - Bytes;
  };
  Take(sizeof(Slot), 1);
  L.Successors = Take(L.Words * sizeof(uint64_t), 8);
  L.Record = Take(Flow.record_bytes, CacheLine);
  L.Spans = Take(L.SpansEach * sizeof(Span), 8);
  L.State = Take(State.bytes(), CacheLine);
  L.SlotBytes = std::exchange(End, 0);
  L.Ready = Take(2 * sizeof(uint64_t) * L.Words, 8);
  L.Tokens = Take(L.Window, 1);
  L.Hulls = Take(size_t{L.Window} * L.SpansEach * sizeof(Bounds), CacheLine);
  L.Log = Take(State.bytes(), CacheLine);
  L.Slots = Take(L.Window * L.SlotBytes, CacheLine);
  L.Bytes = End;
}

bool FlowRun::prepare(Guard &Values) {
  Width = Entry.threads();
  if (!State.locate(Values))
    return false;
  // Even a coarse cut copies the state some tens of times.
  if (Site::of(Flow.region).isTimed() && !Entry.has(HEDDLE_REGION_FORCED) &&
      Entry.expectedTime() < 256 * Cycles(State.bytes()))
    return false;
  layOut();
  RootState = StateMemory.allocate<char>(2 * State.bytes());
  Workers = RootState ? WorkerMemory.allocate<Worker>(Width) : nullptr;
  if (!Workers)
    return false;
  Pace First = isRecursive() ? Pace::ofRecursion(Entry.expectedTime())
                             : Pace::ofLoop(Layout.Window);
  for (unsigned Rank = 0; Rank < Width; ++Rank)
    new (Workers + Rank) Worker(First);
  return frameMemory(Workers[0]) != nullptr;
}

FlowRun::~FlowRun() {
  for (unsigned Rank = 0; Workers && Rank < Width; ++Rank)
    Workers[Rank].~Worker();
}

char *FlowRun::frameMemory(Worker &Me) const {
  constexpr size_t ArenaBytes = size_t{64} << 20;
  size_t Most = isRecursive() ? std::clamp<size_t>(ArenaBytes / Layout.Bytes, 1,
                                                   MaxFrameDepth)
                              : 1;
  if (!Me.Arena)
    Me.Arena = static_cast<char *>(Me.Memory.allocate(Most * Layout.Bytes));
  return Me.Arena && Me.FrameCount < Most
             ? Me.Arena + (Me.FrameCount * Layout.Bytes)
             : nullptr;
}

bool FlowRun::shouldExpand(const Worker &Me, unsigned Depth) const {
  // What OpenMP has queued is not known.
  int Spare = UsesTasks
                  ? static_cast<int>(Depth)
                  : std::popcount(Me.Offering.load(std::memory_order_relaxed));
  int Least = Entry.has(HEDDLE_REGION_FORCED) ? 2 : 0;
  return Depth + 1 < MaxFrameDepth &&
         Spare < std::max(Me.Pacing.reserve(), Least);
}

void FlowRun::noteTask(Worker &Me, bool Overlaps) {
  Me.Lonely = Overlaps ? 0 : Me.Lonely + 1;
  if (Overlaps && !Overlapped) {
    Overlapped = true;
    considerSharing();
  }
}

// A recursion can always cut more coarsely, and a chain gains nothing.
constexpr Cycles WorkPerOverhead = 128;

void FlowRun::payWages(Worker &Me) const {
  if (!isRecursive())
    return;
  Cycles Now = workingTime();
  Me.Pacing.earn((Now - Me.PaidUntil) / WorkPerOverhead);
  Me.PaidUntil = Now;
}

// For the tasks of a loop, the alternative to overhead is one thread.
void FlowRun::noteRetired(Worker &Me, Cycles Took) {
  if (isRecursive())
    return;
  Me.Pacing.earn(Took / (Me.Lonely < Layout.Window ? 3 : WorkPerOverhead));
  if (Team)
    Gains.note(Took, Layout.Window, now);
}

void FlowRun::charge(Worker &Me, Cycles Cost, Frame &Items) {
  Me.Overhead += Cost;
  if (Entry.has(HEDDLE_REGION_FORCED) && !isRecursive())
    return;
  // A chain of long tasks is cheap, but the original loop may share out each.
  bool IsChain = !isRecursive() && Me.Lonely > 2 * Layout.Window;
  Me.Pacing.spend(Cost);
  if (Me.Pacing.isOverdrawn() && !isRecursive())
    Items.drain(); // The tasks have yet to earn their keep.
  if (Me.Pacing.isOverdrawn())
    payWages(Me);
  int32_t Direct = Me.Pacing.isOverdrawn() ? Me.Pacing.retrench(Cost) : 0;
  if (Direct != 0 && !Entry.has(HEDDLE_REGION_FORCED)) {
    Items.drain();
    Items.direct = Direct;
  }
  int Patience = Entry.has(HEDDLE_REGION_HAS_INNER) ? 0 : 2;
  Items.leave |=
      IsChain || Gains.isAbsent() || Me.Pacing.shortfalls() > Patience;
}

void FlowRun::beforeTask(bool MoreIsReady) {
  if (Team && Team->awaitsRendezvous()) [[unlikely]]
    Team->rendezvous(MoreIsReady);
}

void FlowRun::afterTask(Worker &Me) {
  payWages(Me);
  considerSharing();
}

// The size of a flow is seldom known, so it starts on one thread, and pays for
// the team once it has run about as long as that takes.
void FlowRun::considerSharing() {
  if (Team || !MayShare || !Overlapped)
    return;
  Cycles Now = now();
  bool IsKnownLong = Entry.mode() == Mode::Parallel &&
                     (Entry.has(HEDDLE_REGION_FORCED) || team::isStarted() ||
                      !Entry.has(HEDDLE_REGION_GUESSED_WORK));
  if (IsKnownLong || (Now - Start > 20 * Microsecond &&
                      Entry.isWorthSharing(2 * (Now - Start))))
    share();
}

void FlowRun::share() {
  KeepErrno Keep;
  unsigned Threads = Entry.gather();
  bool Tasks = Entry.teamKind() == TeamKind::Tasks;
  if (Threads < 2 || (Tasks && Threads > Width)) {
    MayShare = false;
    return;
  }
  Demands Needs = Entry.demands();
  Needs.EndsTeam = false;
  Self.Current = &Team.emplace(*this, std::min(Threads, Width), Needs);
  UsesTasks = Tasks;
  if (Tasks)
    OwnerThread = openmp::threadNumber();
  else
    Post = board::post(*Team, {this, Workers});
}

void FlowRun::announce() const {
  if (Team)
    board::wakeSleepers();
}

bool FlowRun::isOffered(unsigned Depth) const {
  for (unsigned Rank = 0; Rank < Width; ++Rank)
    if (Workers[Rank].Offering.load() >> Depth)
      return true;
  return false;
}

// The shallowest tasks are the largest.
bool FlowRun::steal(Worker &Me, unsigned Depth, const Frame *Above) {
  Worker *Victim = nullptr;
  int Best = MaxFrameDepth;
  for (unsigned Step = 1; Step < Width; ++Step) {
    Worker &Other = Workers[(&Me - Workers + Step) % Width];
    if (Above && Frame::runOffered(Other, Depth, Me, Above))
      return true;
    if (int At = std::countr_zero(Other.Offering.load() >> Depth); At < Best) {
      Victim = &Other;
      Best = At;
    }
  }
  return Victim && !Above && Frame::runOffered(*Victim, Depth, Me);
}

void FlowRun::helpUntil(Worker &Me, unsigned Depth, FunctionRef<bool()> Done,
                        const Frame *Above) {
  KeepErrno Keep;
  while (!Done() && (Me.Offering.load() >> Depth) == 0) {
    if (steal(Me, Depth, Above))
      continue;
    if (Above)
      sched_yield(); // What is on offer may not be for this thread.
    // The regions that it helps with meanwhile are not at its position.
    Position Own = std::exchange(FlowPosition, {});
    board::waitUntil(&*Team,
                     [&](Cycles) { return Done() || isOffered(Depth); });
    FlowPosition = Own;
  }
}

Worker &FlowRun::thisWorker() const {
  return *std::find_if(Workers, Workers + Width,
                       [](const Worker &W) { return W.Thread == &Self; });
}

void FlowRun::Helpers::serve(Job &Base, unsigned Rank) {
  FlowRun &Run = static_cast<Helpers &>(Base).Run;
  Worker &Me = Run.Workers[Rank];
  KeepShifts Keep;
  Me.PaidUntil = workingTime();
  Me.Thread = &Self;
  Run.helpUntil(Me, 0, [&] { return Run.Finished.load(); }, nullptr);
}

void FlowRun::runOpenMPTask(FunctionRef<void(Worker &)> Body) {
  // The owner of a nested flow need not be thread 0, but it is rank 0.
  Worker &Me = Workers[(openmp::threadNumber() + Width - OwnerThread) % Width];
  KeepShifts Keep;
  if (&Me == Workers || Me.OpenTasks != 0)
    return Body(Me);
  ++Me.OpenTasks;
  Me.PaidUntil = workingTime();
  Me.Busy += Team->takePart([&] { Body(Me); });
  --Me.OpenTasks;
  announceRelease(this);
}

bool FlowRun::run(void *Context) {
  Worker &Me = Workers[0];
  KeepShifts Keep;
  Me.Thread = &Self;
  Start = now();
  Cycles Began = Me.PaidUntil = workingTime();
  // Tasks that are already pending cannot be given to OpenMP later.
  if (Entry.teamKind() == TeamKind::Tasks) {
    Entry.decideUnseen();
    if (Entry.mode() == Mode::Parallel)
      share();
  }
  MayShare &= Entry.mode() != Mode::Serial;

  char *Before = RootState + State.bytes();
  State.load(RootState);
  std::copy_n(RootState, State.bytes(), Before);
  bool Left = false;
  {
    Frame Root(*this, Me, 0, RootState);
    Root.direct = MayShare ? 0 : INT32_MAX;
    Flow.drive(Context, &Root);
    Left = Root.left != 0;
    Exception = Root.exception();
  }
  State.store(RootState, Before);
  finish(workingTime() - Began, Left);
  return !Left;
}

void FlowRun::finish(Cycles Busy, bool Left) {
  if (Team) {
    KeepErrno Keep;
    Finished.store(true);
    announce();
    if (UsesTasks) {
      openmp::awaitTasks();
      announceAcquire(this);
    } else {
      board::withdraw(*Team, Post);
    }
    Self.Current = Outer;
    Busy += Team->finish();
  }
  for (unsigned Rank = 0; Rank < Width; ++Rank)
    Busy += Workers[Rank].Busy - Workers[Rank].Overhead;
  Busy = std::max<Cycles>(Busy, 1);
  if (Team && Overlapped)
    Entry.ranInParallel(Busy);
  else
    Entry.ranSerially(Busy);
  // Tasks that proved too small, or all in a chain, will be so again.
  if (!Entry.has(HEDDLE_REGION_FORCED) && Entry.mode() != Mode::Serial &&
      (Left || (!Overlapped && Workers[0].Lonely > 1)))
    Entry.giveUp();
}

} // namespace heddle::rt
