// heddle_run_loop: cuts a loop into blocks and runs them.
#include "BlockJob.h"
#include "PrivateBuffers.h"
#include "Turns.h"
#include "Undo.h"
#include "Visit.h"

#include <bit>

namespace heddle::rt {
namespace {

/// Cuts [Begin, End) into nearly equal blocks.
class Cuts {
public:
  Cuts(int64_t Begin, int64_t End, int64_t Wanted)
      : Begin(Begin), End(End),
        Blocks(static_cast<uint32_t>(std::min(Wanted, End - Begin))),
        Size((End - Begin) / Blocks), Extra((End - Begin) % Blocks),
        Rounding(
            std::clamp<int64_t>(std::bit_floor<uint64_t>(Size / 4), 1, 64)) {}

  [[nodiscard]] uint32_t blocks() const { return Blocks; }
  [[nodiscard]] int64_t longest() const { return Size + Rounding + 1; }

  /// Round sizes leave a vectorized body no remainder.
  [[nodiscard]] int64_t start(uint32_t Block) const {
    if (Block == Blocks)
      return End;
    return Begin + (((Block * Size) + (Block * Extra / Blocks)) & -Rounding);
  }

private:
  int64_t Begin, End;
  uint32_t Blocks;
  int64_t Size, Extra, Rounding;
};

class LoopRun : Pinned {
public:
  LoopRun(const heddle_loop &Loop, void *Context, Visit &Entry, Guard &Values,
          int64_t Count, Turns *Order = nullptr)
      : Loop(Loop), Context(Context), Entry(Entry), Order(Order), Count(Count),
        SlotStride(slotBytes(0)), Buffers(Loop, Values) {}

  bool run();

private:
  [[nodiscard]] size_t slotBytes(int64_t Iterations) const {
    return alignUp(Loop.slot_bytes + (Iterations * Loop.iteration_bytes), 8);
  }
  /// How many of the iterations left fit their notes in so many bytes.
  [[nodiscard]] int64_t fitting(size_t Bytes) const {
    return Loop.iteration_bytes == 0
               ? Count - Done
               : std::clamp<int64_t>(Bytes / Loop.iteration_bytes, 1,
                                     Count - Done);
  }
  [[nodiscard]] Cuts fixedCuts() const;
  [[nodiscard]] int64_t blocksFor(unsigned Width) const;
  template <size_t Size>
  char *allocateSlots(Scratch<Size> &Room, size_t Bytes) {
    return Order ? Order->allocateLasting(Bytes)
                 : Room.template allocate<char>(Bytes);
  }
  [[nodiscard]] bool hasFailed() const { return Order && Order->hasFailed(); }
  void runHere(int64_t End);
  void runRestHere();
  bool explore();
  unsigned chooseWidth();
  bool share();
  void runWave(const Cuts &Shape, unsigned Width, char *Slots, size_t Stride);

  const heddle_loop &Loop;
  void *Context;
  Visit &Entry;
  Turns *Order; // Null unless the loop may fail.
  int64_t Count;
  int64_t Done = 0; // The iterations that have run on the caller.
  Cycles Busy = 0;
  size_t SlotStride;
  char *OwnSlot = nullptr;
  PrivateBuffers Buffers;
  Scratch<4 * CacheLine> OwnSlotMemory;
};

} // namespace

/// A block this long hides the cost of claiming and calling it.
constexpr Cycles BlockTime = Microsecond;

/// The notes of one piece on the caller, and of one thread's part of a wave.
constexpr size_t PieceBytes = 8 << 10, WaveBytes = 128 << 10;

Cuts LoopRun::fixedCuts() const {
  uint64_t Least = Entry.has(HEDDLE_REGION_GUESSED_WORK) ? 32 : 4;
  uint64_t Wanted = std::clamp<uint64_t>(Entry.work() / BlockTime, Least, 256);
  return {0, Count, static_cast<int64_t>(std::bit_floor(Wanted))};
}

// A power of two for each thread puts the borders between threads in the same
// places, whatever the time expected.
int64_t LoopRun::blocksFor(unsigned Width) const {
  // Where the loop may fail, they can hold an iteration's variables too.
  size_t AllSlots = Order ? 512 << 10 : 64 << 10;
  uint64_t Short = Entry.expectedTime() / BlockTime / Width;
  // The longer the loop, the longer its blocks can be and still balance it.
  uint64_t Each = std::min(Short, std::clamp<uint64_t>(Short / 32, 128, 8192));
  // Spawning a task costs about as much as a whole block.
  if (Entry.teamKind() == TeamKind::Tasks)
    Each = std::min<uint64_t>(Short / 16, 32);
  if (Entry.has(HEDDLE_REGION_FORCED) || Entry.has(HEDDLE_REGION_GUESSED_WORK))
    Each = std::max<uint64_t>(Each, 4);
  if (SlotStride != 0)
    Each = std::min<uint64_t>(Each, AllSlots / SlotStride / Width);
  return Width * std::bit_floor(std::max<uint64_t>(Each, 1));
}

void LoopRun::runHere(int64_t End) {
  while (Done < End) {
    int64_t Next = std::min(End, Done + fitting(PieceBytes));
    if (Loop.advance)
      Loop.advance(Context, Done, Next, OwnSlot);
    auto RunPiece = [&](unsigned /*Rank*/, uint32_t /*Index*/) {
      Loop.body(Context, Done, Next, OwnSlot, Buffers.originals());
    };
    if (Order)
      Order->runAlone(RunPiece);
    else
      RunPiece(0, 0);
    if (Loop.combine && !hasFailed())
      Loop.combine(Context, OwnSlot);
    Done = hasFailed() ? Count : Next;
  }
}

void LoopRun::runRestHere() {
  Cycles Start = now();
  if (Entry.has(HEDDLE_REGION_FIXED_SHAPE)) {
    Cuts Shape = fixedCuts();
    for (uint32_t Block = 1; Block <= Shape.blocks(); ++Block)
      runHere(Shape.start(Block));
  } else if (Done < Count) {
    runHere(Count);
  }
  Entry.ranSerially(Busy + now() - Start);
}

/// Runs ever longer pieces on the caller until the rest proves worth sharing.
bool LoopRun::explore() {
  int64_t Longest = std::max<int64_t>(Count / 8, 1);
  Cycles Before = now();
  for (int64_t Size = 1; Done < Count; Size = std::min(Size * 4, Longest)) {
    runHere(Done + std::min(Size, Count - Done));
    Cycles After = now();
    Cycles Piece = After - Before;
    Before = After;
    Busy += Piece;
    // A short piece may have been slow through one page fault or interrupt.
    if (Piece > 40 * Microsecond && Count - Done > 1 &&
        Entry.isWorthSharing(scale(Piece, Count - Done, Size)))
      return true;
  }
  return false;
}

unsigned LoopRun::chooseWidth() {
  unsigned Threads = Entry.gather();
  bool Forced = Entry.has(HEDDLE_REGION_FORCED);
  Cycles Time = Forced ? Forever : Entry.expectedTime();
  if (Entry.teamKind() == TeamKind::Tasks)
    return Buffers.allocate(Threads, Time) == Threads ? Threads : 1;
  int64_t Useful =
      std::min(Count - Done, std::max<Cycles>(Time / BlockTime, 2));
  return Buffers.allocate(std::min<int64_t>(Threads, Useful), Time);
}

void LoopRun::runWave(const Cuts &Shape, unsigned Width, char *Slots,
                      size_t Stride) {
  for (uint32_t Block = 0; Loop.advance && Block < Shape.blocks(); ++Block)
    Loop.advance(Context, Shape.start(Block), Shape.start(Block + 1),
                 Slots + (Block * Stride));
  // Captured by value, so that a helper finds it all in a line or two.
  alignas(CacheLine) auto RunBlock =
      [Shape, Slots, Body = Loop.body, Context = Context, Stride, Count = Count,
       Private = Loop.buffer_count != 0 ? &Buffers : nullptr](unsigned Rank,
                                                              uint32_t Block) {
        int64_t End = Shape.start(Block + 1);
        Body(Context, Shape.start(Block), End, Slots + (Block * Stride),
             Private ? Private->basesFor(Rank, End == Count) : nullptr);
      };
  Demands Needs = Entry.demands();
  Needs.EndsTeam &= Shape.start(Shape.blocks()) == Count;
  BlockBody Plain = RunBlock;
  auto InTurn = [Order = Order](unsigned Rank, uint32_t Block) {
    Order->run(Rank, Block);
  };
  if (Order)
    Order->begin(Shape.blocks(), Plain);
  Busy += runBlocks(Entry.teamKind(), Width, Needs, Shape.blocks(),
                    Order ? BlockBody(InTurn) : Plain, Context);
  for (uint32_t Block = 0; Loop.combine && Block < Shape.blocks() &&
                           (!Order || Order->precedesFailure(Block));
       ++Block)
    Loop.combine(Context, Slots + (Block * Stride));
  Done = hasFailed() ? Count : Shape.start(Shape.blocks());
}

bool LoopRun::share() {
  unsigned Width = chooseWidth();
  if (Width < 2)
    return false;
  int64_t Wave = fitting(WaveBytes * Width);
  int64_t Blocks = Wave < Count - Done ? 32 * int64_t{Width} : blocksFor(Width);
  Cuts Shape = Entry.has(HEDDLE_REGION_FIXED_SHAPE)
                   ? fixedCuts()
                   : Cuts(Done, Done + Wave, Blocks);
  // Only the last wave is shorter, and it has no more blocks and no longer
  // ones.
  size_t Stride = slotBytes(Shape.longest());
  Scratch<16 * CacheLine> SlotMemory;
  char *Slots = allocateSlots(SlotMemory, Shape.blocks() * Stride);
  if (!Slots || (Order && !Order->reserve(Shape.blocks())))
    return false;
  runWave(Shape, Width, Slots, Stride);
  while (Done < Count)
    runWave(Cuts(Done, std::min(Count, Done + Wave), Blocks), Width, Slots,
            Stride);
  Buffers.fold();
  Entry.ranInParallel(Busy);
  return true;
}

bool LoopRun::run() {
  OwnSlot = allocateSlots(OwnSlotMemory, slotBytes(fitting(PieceBytes)));
  if (!OwnSlot || !Buffers.isDefined())
    return false;
  bool Fixed = Entry.has(HEDDLE_REGION_FIXED_SHAPE);
  // Exploring loses an iteration or more to one thread, so it needs many.
  if (Fixed || Count < 32 * int64_t{Entry.threads()})
    Entry.decideUnseen();
  bool Shares = Entry.mode() == Mode::Explore
                    ? explore()
                    : Entry.mode() == Mode::Parallel && Count > 1;
  if (Shares && share())
    return true;
  if (Shares && Done == 0 && !Fixed) {
    Entry.giveUp();
    return false;
  }
  runRestHere();
  return true;
}

/// Whether the loops inside would keep the threads busier than this one.
static bool prefersInner(const Visit &Entry, int64_t Count) {
  if (!Entry.has(HEDDLE_REGION_HAS_INNER) || Entry.has(HEDDLE_REGION_FORCED))
    return false;
  int64_t Threads = Entry.threads();
  return Count < 4 * Threads &&
         4 * Count < 3 * static_cast<int64_t>(alignUp(Count, Threads));
}

/// Copying a byte to new memory takes about a cycle.
static int64_t affordableUndo(const heddle_fallible_loop &Loop,
                              const Visit &Entry) {
  constexpr int64_t Always = 16 << 10, AtFirst = 16 << 20;
  if (Entry.has(HEDDLE_REGION_FORCED))
    return INT64_MAX;
  if (Entry.has(HEDDLE_REGION_FIXED_SHAPE))
    return Entry.has(HEDDLE_REGION_GUESSED_WORK) ? AtFirst
                                                 : Always + (Entry.work() / 8);
  if (Entry.has(HEDDLE_REGION_GUESSED_WORK) &&
      !Site::of(Loop.loop.region).isTimed())
    return AtFirst;
  return Always +
         (Entry.expectedTime() / (Loop.undo == HEDDLE_UNDO_ALWAYS ? 8 : 16));
}

__attribute__((noinline)) static bool
runFallible(const heddle_fallible_loop &Loop, void *Context, Visit &Entry,
            Guard &Values, int64_t Count, bool &AbandonsCaller) {
  Undo Saved({Loop.spans, Loop.span_count}, Values);
  bool Undoes =
      Loop.undo != HEDDLE_UNDO_NEVER && Saved.save(affordableUndo(Loop, Entry));
  if (Loop.undo == HEDDLE_UNDO_ALWAYS && !Undoes) {
    Entry.giveUp();
    return false;
  }
  Turns Order(Undoes);
  bool Ran = LoopRun(Loop.loop, Context, Entry, Values, Count, &Order).run();
  AbandonsCaller = Order.abandonsCaller();
  if (!Undoes || !Order.hasFailed())
    return Ran;
  Saved.restore();
  Entry.giveUp();
  return false;
}

__attribute__((noinline)) static bool runLoop(const heddle_loop &Loop,
                                              void *Context, Visit &Entry,
                                              bool &AbandonsCaller) {
  Guard Values = Entry.makeGuard(Context);
  int64_t Count = Values.value(Loop.count);
  bool Suits = Entry.has(HEDDLE_REGION_FIXED_SHAPE)
                   ? Count > 0
                   : Count > 1 && !prefersInner(Entry, Count);
  if (!Suits && Count != Undefined)
    return false;
  if (!Entry.guardHolds(Values) || !Suits)
    return false;
  Entry.notePieces(std::min<int64_t>(Count, INT32_MAX));
  if (Entry.has(HEDDLE_REGION_MAY_FAIL))
    return runFallible(reinterpret_cast<const heddle_fallible_loop &>(Loop),
                       Context, Entry, Values, Count, AbandonsCaller);
  return LoopRun(Loop, Context, Entry, Values, Count).run();
}

} // namespace heddle::rt

int heddle_run_loop(const heddle_loop *Loop, void *Context, int64_t Work) {
  using namespace heddle::rt;
  if (!acceptCall(Loop->region))
    return 0;
  bool Ran = false, AbandonsCaller = false;
  if (Visit Entry(Loop->region, RegionKind::Loop, Work);
      Entry.mode() != Mode::Decline)
    Ran = runLoop(*Loop, Context, Entry, AbandonsCaller);
  if (AbandonsCaller)
    Turns::abandonPiece();
  return Ran;
}
