#include "FlowFrame.h"

#include "OpenMP.h"
#include "Turns.h"

#include <cstring>
#include <new>

namespace heddle::rt {

/// No library stores this, so even a store of 0 is noticed.
constexpr int NoErrno = INT32_MIN + 0x4ee;

static uint64_t bitOf(uint32_t Index) { return uint64_t{1} << (Index % 64); }

template <typename Callable>
static void forEachIn(const uint64_t *Set, uint32_t Words, Callable Visit) {
  for (uint32_t Word = 0; Word < Words; ++Word)
    for (uint64_t Bits = Set[Word]; Bits != 0; Bits &= Bits - 1)
      Visit((64 * Word) + std::countr_zero(Bits));
}

Frame::Frame(FlowRun &Run, Worker &Owner, unsigned Depth, char *Own)
    : heddle_frame{}, Run(Run), Layout(Run.layout()), Owner(Owner),
      Memory(Run.frameMemory(Owner)), Own(Own), Depth(Depth) {
  ++Owner.FrameCount;
  std::fill_n(readySet(), 2 * Layout.Words, 0);
  if (Run.mayFail())
    FlowPosition = {this, Position::Driver};
  if (Run.state().bytes() != 0) {
    Run.state().clear(Memory + Layout.Log);
    Run.state().install(Own);
  }
}

Frame::~Frame() {
  if (Run.state().bytes() != 0)
    Run.state().settle(Memory + Layout.Log, Own);
  --Owner.FrameCount;
  FlowPosition = Parent;
}

// Finding the order -----------------------------------------------------------

/// Waits for what cannot be left to an edge, and adds the rest to After.
/// Returns false if it has waited, since the spans may rest on memory that has
/// changed.
bool Frame::awaitConflicts(uint32_t Index, uint32_t Count, bool Deferred,
                           Set &After) {
  const Span *Mine = part<Span>(Index, Layout.Spans);
  bool Waited = false;
  for (uint32_t Age = 0, Each = Layout.SpansEach; Age < uint32_t(pending);
       ++Age) {
    uint32_t Other = at(Age);
    Bounds *Hulls = hulls(Other);
    for (uint32_t J = 0; J < Each; ++J)
      for (uint32_t I = 0; I < Count; ++I) {
        if (!Hulls[J].overlaps(hulls(Index)[I])) [[likely]]
          continue;
        const Span &Theirs = part<Span>(Other, Layout.Spans)[J];
        if (Mine[I].has(HEDDLE_SPAN_LATE) ||
            !mayMeet(Mine[I], hulls(Index)[I], Theirs, Hulls[J]))
          continue;
        if (Theirs.has(HEDDLE_SPAN_LATE)) {
          for (uint32_t Left = Age + 1; Left != 0; --Left)
            retireOldest();
          return false;
        }
        if (Deferred && !Mine[I].has(HEDDLE_SPAN_STEERS)) {
          After[Other / 64] |= bitOf(Other);
          continue;
        }
        awaitDone(Other);
        Hulls[J] = Nowhere;
        Waited = true;
      }
  }
  return !Waited;
}

/// Puts the item's spans in the next free slot, and returns that.
uint32_t Frame::place(const heddle_item &Item, const void *Record,
                      bool Deferred, Set &After) {
  retireThoseDone();
  if (uint32_t(pending) == Layout.Window)
    retireOldest();
  // Few items then keep to a few cache lines.
  if (pending == 0)
    Oldest = 0;
  uint32_t Index = at(pending);
  std::fill_n(hulls(Index), Layout.SpansEach, Nowhere);
  do {
    std::fill_n(After, Layout.Words, 0);
    if (Item.span_count == 0)
      break;
    evaluateSpans(Item, Record, hulls(Index), part<Span>(Index, Layout.Spans));
  } while (!awaitConflicts(Index, Item.span_count, Deferred, After));
  return Index;
}

static Cycles costOfPlacing(const heddle_item &Item, uint32_t Spans) {
  return Item.span_count == 0
             ? 0
             : 100 + (8 * Item.node_count) + (Item.span_count * (30 + Spans));
}

void Frame::touch(const heddle_item &Item, const void *Record) {
  Set Unused;
  Cycles Cost = costOfPlacing(Item, pending * Layout.SpansEach);
  place(Item, Record, /*Deferred=*/false, Unused);
  Run.charge(Owner, Cost, *this);
}

void Frame::defer(const heddle_item &Item, void *Record) {
  direct = 0;
  if (!Item.run && pending == 0)
    return Item.retire(Record);
  Cycles Cost = costOfPlacing(Item, pending * Layout.SpansEach) +
                (Item.record_bytes / 16) + 40;
  Set After;
  uint32_t Index = place(Item, Record, /*Deferred=*/true, After);
  new (&slot(Index))
      Slot{&Item, Serials++, nullptr, 0, 0, errno, NoErrno, {!Item.run}};
  errno = NoErrno;
  memcpy(part<char>(Index, Layout.Record), Record, Item.record_bytes);
  if (pending++ == 0)
    RetiredErrno = NoErrno;
  if (Item.run) {
    if (size_t Bytes = Run.state().bytes()) {
      Run.state().fork(Own, part<char>(Index, Layout.State));
      Cost += 100 + Cycles(Bytes);
    }
    bool Overlaps =
        LastTask != MaxWindow && !(After[LastTask / 64] & bitOf(LastTask));
    LastTask = Index;
    Cost += Run.usesOpenMPTasks() ? 1500 : 200;
    Run.usesOpenMPTasks() ? spawn(Index, After) : schedule(Index, After);
    Run.noteTask(Owner, Overlaps);
    if (ReadyCount > Run.lookahead())
      runOffered(Owner, Depth, Owner);
  }
  Run.charge(Owner, Cost, *this);
}

// Running ---------------------------------------------------------------------

void Frame::makeReady(uint32_t Index) {
  readySet()[Index / 64] |= bitOf(Index);
  ReadyCount = ReadyCount + 1;
  if (ReadyCount == 1) {
    Owner.Frames[Depth] = this;
    Owner.Offering.store(Owner.Offering.load(std::memory_order_relaxed) |
                         bitOf(Depth));
  }
}

void Frame::schedule(uint32_t Index, const Set &After) {
  std::fill_n(part<uint64_t>(Index, Layout.Successors), Layout.Words, 0);
  Owner.lock();
  ClaimFrom = Oldest;
  openSet()[Index / 64] |= bitOf(Index);
  forEachIn(After, Layout.Words, [&](uint32_t Other) {
    if (slot(Other).Done.load(std::memory_order_relaxed))
      return;
    part<uint64_t>(Other, Layout.Successors)[Index / 64] |= bitOf(Index);
    ++slot(Index).Waits;
  });
  if (slot(Index).Waits == 0)
    makeReady(Index);
  Owner.unlock();
  Run.announce();
}

/// The oldest ready task, of which there must be one.
uint32_t Frame::claim() {
  uint32_t Word = ClaimFrom / 64;
  uint64_t Bits = readySet()[Word] & -bitOf(ClaimFrom);
  while (Bits == 0)
    Bits = readySet()[Word = (Word + 1) % Layout.Words];
  uint32_t Index = (64 * Word) + std::countr_zero(Bits);
  readySet()[Word] &= ~bitOf(Index);
  ReadyCount = ReadyCount - 1;
  if (ReadyCount == 0)
    Owner.Offering.store(Owner.Offering.load(std::memory_order_relaxed) &
                             ~bitOf(Depth),
                         std::memory_order_relaxed);
  return Index;
}

bool Frame::runOffered(Worker &Victim, unsigned Depth, Worker &Me,
                       const Frame *Above) {
  if ((Victim.Offering.load(std::memory_order_relaxed) >> Depth) == 0)
    return false;
  Victim.lock();
  uint64_t Offered = Victim.Offering.load(std::memory_order_relaxed) >> Depth;
  Frame *From =
      Offered ? Victim.Frames[Depth + std::countr_zero(Offered)] : nullptr;
  if (From && Above && !From->isBelow(*Above))
    From = nullptr;
  uint32_t Index = From ? From->claim() : 0;
  Victim.unlock();
  if (!From)
    return false;
  From->Run.beforeTask(Victim.Offering.load(std::memory_order_relaxed) != 0);
  From->runClaimed(Index, Me);
  return true;
}

void Frame::runClaimed(uint32_t Index, Worker &Me) {
  FlowRun &Flow = Run;
  Position Before = FlowPosition;
  if (Flow.mayFail())
    FlowPosition = {this, Index};
  if (slot(Index).Serial < FirstFailed.load(std::memory_order_relaxed))
    execute(Index, Me);
  FlowPosition = Before;
  complete(Index);
  Flow.afterTask(Me);
}

void Frame::execute(uint32_t Index, Worker &Me) {
  KeepErrno Keep;
  const heddle_item &Item = *slot(Index).Item;
  char *Record = part<char>(Index, Layout.Record);
  char *State = part<char>(Index, Layout.State);
  bool Expands =
      Item.expand && Run.shouldExpand(Me, Depth) && Run.frameMemory(Me);
  Cycles Start = Run.isRecursive() ? 0 : now();
  errno = NoErrno;
  if (Expands) {
    Frame Inner(Run, Me, Depth + 1, State);
    Item.expand(Record, &Inner);
    if (Inner.Exception)
      fail(Index, Inner.Exception);
  } else {
    if (Run.state().bytes() != 0)
      Run.state().install(State);
    Item.run(Record);
  }
  slot(Index).ErrnoAfter = errno;
  slot(Index).Took = Run.isRecursive() ? 0 : now() - Start;
}

// The frame may be gone as soon as Done is set, so that comes last.
void Frame::complete(uint32_t Index) {
  Worker &Holder = Owner;
  const FlowRun &Flow = Run;
  Holder.lock();
  forEachIn(part<uint64_t>(Index, Layout.Successors), Layout.Words,
            [&](uint32_t Next) {
              if (--slot(Next).Waits == 0)
                makeReady(Next);
            });
  openSet()[Index / 64] &= ~bitOf(Index);
  handOver(&slot(Index));
  slot(Index).Done.store(true);
  Holder.unlock();
  Flow.announce();
}

void Frame::spawn(uint32_t Index, const Set &After) {
  KeepErrno Keep;
  uint32_t Waits[MaxWindow];
  uint32_t Count = 0;
  forEachIn(After, Layout.Words,
            [&](uint32_t Other) { Waits[Count++] = Other; });
  auto RunTask = [](void *Data, uint32_t Own) {
    announceAcquire(Data);
    auto &Items = *static_cast<Frame *>(Data);
    FlowRun &Flow = Items.Run;
    Flow.runOpenMPTask([&](Worker &Me) {
      Items.execute(Own, Me);
      announceRelease(Data);
      handOver(&Items.slot(Own));
      Items.slot(Own).Done.store(true, std::memory_order_release);
      Flow.afterTask(Me);
    });
  };
  announceRelease(this);
  openmp::spawnAfter({RunTask, this, Index}, Memory + Layout.Tokens, Waits,
                     Count, /*Deferred=*/true);
}

// Retiring --------------------------------------------------------------------

void Frame::awaitDone(uint32_t Index) {
  auto IsDone = [&] { return slot(Index).Done.load(); };
  // Waiting for one task alone does not nest when an OMPT tool is attached.
  if (Run.usesOpenMPTasks() && !IsDone()) {
    KeepErrno Keep;
    openmp::awaitTasks();
  }
  while (!IsDone())
    if (!runOffered(Owner, Depth, Owner))
      Run.helpUntil(Owner, Depth, IsDone, Run.mayFail() ? this : nullptr);
  takeOver(&slot(Index));
}

void Frame::retireOldest() {
  awaitDone(Oldest);
  const Slot &Item = slot(Oldest);
  Run.noteRetired(Owner, Item.Took);
  int Latest = std::exchange(errno, NoErrno);
  if (Item.Exception)
    Exception ? discardException(Item.Exception)
              : void(Exception = Item.Exception);
  if (Item.Item->run && Run.state().bytes() != 0 && !Exception)
    Run.state().retire(part<char>(Oldest, Layout.State), Memory + Layout.Log);
  if (Item.Item->retire && !Exception)
    Item.Item->retire(part<char>(Oldest, Layout.Record));
  for (int Stored : {Item.ErrnoBefore, Item.ErrnoAfter, errno})
    RetiredErrno = Stored == NoErrno ? RetiredErrno : Stored;
  errno = --pending == 0 && Latest == NoErrno ? RetiredErrno : Latest;
  if (LastTask == Oldest)
    LastTask = MaxWindow;
  Oldest = at(1);
}

void Frame::retireThoseDone() {
  while (pending != 0 && slot(Oldest).Done.load(std::memory_order_relaxed))
    retireOldest();
}

void Frame::drain() {
  while (pending != 0)
    retireOldest();
}

void Frame::resume() {
  if (FirstFailed.load(std::memory_order_relaxed) != UINT64_MAX) [[unlikely]] {
    drain();
    failed = 1;
  }
  if (Run.state().bytes() != 0)
    Run.state().install(Own);
}

} // namespace heddle::rt
