#include "BlockJob.h"

#include "Board.h"
#include "OpenMP.h"
#include "Scratch.h"

#include <new>

namespace heddle::rt {
namespace {

class BlockJob : public Job {
public:
  BlockJob(unsigned Width, Demands Needs, uint32_t Blocks, BlockBody RunBlock)
      : Job(work, Width, Needs), RunBlock(RunBlock), Blocks(Blocks) {}

  Cycles run(TeamKind Kind, const void *Context);

private:
  struct alignas(CacheLine) Share {
    std::atomic<uint64_t> Range;
  };

  static void work(Job &Base, unsigned Rank);
  uint64_t takeOwn(unsigned Rank);
  uint64_t steal(unsigned Rank);
  void runOne(unsigned Rank, uint32_t Block, int &Errno);
  void runAsTasks();

  alignas(CacheLine) BlockBody RunBlock;
  Share *Shares = nullptr;
  uint32_t Blocks;
  unsigned OwnerThread = 0;
  Scratch<8 * sizeof(Share)> Memory;
};

} // namespace

// A share is one word, so claiming from it is one exchange. The word names the
// unclaimed blocks outright: seeing the same value twice cannot mislead. Blocks
// are independent, so claims need order no memory.
constexpr auto Unordered = std::memory_order_relaxed;

static uint64_t makeRange(uint64_t Begin, uint64_t End) {
  return (End << 32) | Begin;
}
static uint32_t beginOf(uint64_t Range) { return static_cast<uint32_t>(Range); }
static uint32_t endOf(uint64_t Range) { return Range >> 32; }
static uint32_t sizeOf(uint64_t Range) { return endOf(Range) - beginOf(Range); }

// These two claim the first block of the range that they return, if it has any.
// The rest of it is the rank's share.
uint64_t BlockJob::takeOwn(unsigned Rank) {
  std::atomic<uint64_t> &Mine = Shares[Rank].Range;
  uint64_t Range = Mine.load(Unordered);
  while (sizeOf(Range) != 0 &&
         !Mine.compare_exchange_weak(Range, Range + 1, Unordered))
    ;
  return Range;
}

uint64_t BlockJob::steal(unsigned Rank) {
  // In a wide team, the largest of a few neighbours' shares is large enough.
  constexpr unsigned EnoughCandidates = 4;
  for (;;) {
    std::atomic<uint64_t> *Victim = nullptr;
    uint64_t Largest = 0;
    unsigned Candidates = 0;
    for (unsigned I = 1; I < width() && Candidates < EnoughCandidates; ++I) {
      std::atomic<uint64_t> &Other = Shares[(Rank + I) % width()].Range;
      uint64_t Range = Other.load(Unordered);
      Candidates += sizeOf(Range) != 0;
      if (sizeOf(Range) > sizeOf(Largest)) {
        Victim = &Other;
        Largest = Range;
      }
    }
    if (!Victim)
      return 0;
    uint32_t Block = beginOf(Largest) + (sizeOf(Largest) / 2);
    if (Victim->compare_exchange_strong(
            Largest, makeRange(beginOf(Largest), Block), Unordered)) {
      Shares[Rank].Range.store(makeRange(Block + 1, endOf(Largest)), Unordered);
      return makeRange(Block, endOf(Largest));
    }
  }
}

void BlockJob::runOne(unsigned Rank, uint32_t Block, int &Errno) {
  if (awaitsRendezvous()) [[unlikely]]
    rendezvous(/*MoreIsReady=*/Blocks > 1);
  RunBlock(Rank, Block);
  noteErrno(Errno, Block);
}

void BlockJob::work(Job &Base, unsigned Rank) {
  auto &Me = static_cast<BlockJob &>(Base);
  int &Errno = errno;
  // A share only shrinks, so after its last block it needs no second look.
  for (bool HasShare = true;;) {
    uint64_t Range = HasShare ? Me.takeOwn(Rank) : 0;
    if (sizeOf(Range) == 0)
      Range = Me.steal(Rank);
    if (sizeOf(Range) == 0)
      return;
    HasShare = sizeOf(Range) > 1;
    Me.runOne(Rank, beginOf(Range), Errno);
  }
}

void BlockJob::runAsTasks() {
  auto RunTask = [](void *Data, uint32_t Block) {
    announceAcquire(Data);
    auto &Me = *static_cast<BlockJob *>(Data);
    // The owner of a nested job need not be thread 0, but it is rank 0.
    unsigned Rank = openmp::threadNumber() + Me.width() - Me.OwnerThread;
    Me.addBusy(
        Me.takePart([&] { Me.runOne(Rank % Me.width(), Block, errno); }));
    announceRelease(&Me.Blocks);
  };
  KeepThreadState Keep;
  Within Scope(*this);
  OwnerThread = openmp::threadNumber();
  announceRelease(this);
  for (uint32_t Block = 0; Block < Blocks; ++Block)
    openmp::spawn({RunTask, this, Block});
  openmp::awaitTasks();
  announceAcquire(&Blocks);
}

Cycles BlockJob::run(TeamKind Kind, const void *Context) {
  if (Kind == TeamKind::Tasks) {
    runAsTasks();
    return finish();
  }
  Shares = Memory.allocate<Share>(width());
  if (!Shares) {
    takePartAlone([&] {
      for (uint32_t Block = 0; Block < Blocks; ++Block) {
        RunBlock(0, Block);
        noteErrno(errno, Block);
      }
    });
    return finish();
  }
  for (uint64_t Rank = 0; Rank < width(); ++Rank)
    new (Shares + Rank) Share{
        makeRange(Rank * Blocks / width(), (Rank + 1) * Blocks / width())};
  const auto *Closure = static_cast<const char *>(RunBlock.target());
  board::run(*this, {this, &RunBlock, Shares + 1, Closure, Closure + CacheLine,
                     Context});
  return finish();
}

Cycles runBlocks(TeamKind Kind, unsigned Width, Demands Needs, uint32_t Blocks,
                 BlockBody RunBlock, const void *Context) {
  return BlockJob(Width, Needs, Blocks, RunBlock).run(Kind, Context);
}

} // namespace heddle::rt
