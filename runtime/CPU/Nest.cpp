// heddle_run_nest: decides whether tiles pay, and gives them their memory.
#include "BlockJob.h"
#include "TileJob.h"
#include "Visit.h"

#include <algorithm>

namespace heddle::rt {
namespace {

/// The temporary arrays of one kind, shared or private, in one allocation.
class Arrays : Pinned {
public:
  /// Takes those of the other kind from `Shared`, if that is given.
  bool allocate(const heddle_nest &Nest, const int64_t *Bytes,
                const Arrays *Shared) {
    auto IsOwn = [&](uint32_t Index) {
      return (Nest.arrays[Index].is_private != 0) == (Shared != nullptr);
    };
    size_t Total = alignUp(Nest.array_count * sizeof(void *), CacheLine);
    size_t Next = Total;
    for (uint32_t Index = 0; Index < Nest.array_count; ++Index)
      Total += IsOwn(Index) ? Bytes[Index] : 0;
    char *Start = Memory.allocate<char>(Total);
    Pointers = reinterpret_cast<void **>(Start);
    for (uint32_t Index = 0; Start && Index < Nest.array_count; ++Index) {
      if (IsOwn(Index))
        Pointers[Index] = Start + std::exchange(Next, Next + Bytes[Index]);
      else if (Shared)
        Pointers[Index] = Shared->Pointers[Index];
    }
    return Start != nullptr;
  }

  void **Pointers = nullptr;

private:
  Scratch<16 * CacheLine> Memory;
};

class NestRun : Pinned {
public:
  NestRun(const heddle_nest &Nest, void *Context, Visit &Entry)
      : Nest(Nest), Context(Context), Entry(Entry),
        Values(Entry.makeGuard(Context)) {}

  bool run();

private:
  bool isWorthTiling(bool Shares);
  bool evaluate();
  bool runOn(unsigned Width);

  const heddle_nest &Nest;
  void *Context;
  Visit &Entry;
  Guard Values;
  int64_t *Parameters = nullptr, *Constants = nullptr, *Bytes = nullptr;
  Scratch<16 * CacheLine> ValueMemory;
};

} // namespace

/// Temporary arrays may take this much, or as much as the nest's own data.
constexpr int64_t FreeBytes = int64_t{16} << 20;
/// The first tiles of a process fault in their code and their buffers.
constexpr Cycles WarmingUp = 30 * Microsecond;

bool NestRun::isWorthTiling(bool Shares) {
  static constinit Relaxed<Cycles> Forgone;
  if (Entry.has(HEDDLE_REGION_FORCED))
    return true;
  bool Fixed = Entry.has(HEDDLE_REGION_FIXED_SHAPE);
  bool Sole = (Nest.flags & HEDDLE_NEST_SOLE_PARALLEL) != 0;
  if (Values.value(Nest.suits) < 0)
    return false;
  if (Sole && (Shares || Fixed))
    return true;
  int64_t Caches = Sole || Fixed ? 1 : Entry.threads();
  if (Nest.cache_bytes == UINT32_MAX ||
      Values.value(Nest.data_bytes) < Caches * Nest.cache_bytes)
    return false;
  if (Fixed || Forgone >= WarmingUp)
    return true;
  Forgone = Forgone + std::clamp<Cycles>(Values.value(Nest.cycles), 0, Forever);
  return Forgone >= WarmingUp;
}

bool NestRun::evaluate() {
  Parameters = ValueMemory.allocate<int64_t>(
      Nest.parameter_count + Nest.limit_count + Nest.array_count);
  if (!Parameters)
    return false;
  Constants = Parameters + Nest.parameter_count;
  Bytes = Constants + Nest.limit_count;
  for (uint32_t Index = 0; Index < Nest.parameter_count; ++Index)
    Parameters[Index] = Values.value(Nest.parameters[Index]);
  for (uint32_t Index = 0; Index < Nest.limit_count; ++Index)
    Constants[Index] = Values.value(Nest.limits[Index].constant);
  int64_t Room = std::max(FreeBytes, Values.value(Nest.data_bytes));
  for (uint32_t Index = 0; Index < Nest.array_count; ++Index) {
    int64_t Size = Values.value(Nest.arrays[Index].bytes);
    if (Size == Undefined || Size > Room)
      return false;
    Bytes[Index] = alignUp(std::max<int64_t>(Size, 0), CacheLine);
    Room -= Bytes[Index];
  }
  return std::find(Parameters, Bytes, Undefined) == Bytes;
}

bool NestRun::runOn(unsigned Width) {
  BoundNest Bound{Nest, Context, Parameters, Constants};
  TileJob Tiles(Bound, Width);
  Arrays Shared, Own;
  if (!Tiles.prepare() || !Shared.allocate(Nest, Bytes, nullptr) ||
      !Own.allocate(Nest, Bytes, &Shared))
    return false;
  if (Width == 1) {
    Cycles Start = now();
    Tiles.work(0, Own.Pointers);
    Entry.ranSerially(now() - Start);
    return true;
  }
  // The first block can do everything, so the others are free to give up.
  auto Work = [&](unsigned /*Thread*/, uint32_t Rank) {
    if (Rank == 0)
      Tiles.work(0, Own.Pointers);
    else if (Arrays Helper; Helper.allocate(Nest, Bytes, &Shared))
      Tiles.work(Rank, Helper.Pointers);
  };
  Entry.ranInParallel(runBlocks(Entry.teamKind(), Width, Entry.demands(), Width,
                                Work, Context));
  return true;
}

bool NestRun::run() {
  bool Shares = Entry.mode() == Mode::Parallel ||
                (Entry.mode() == Mode::Explore &&
                 Entry.isWorthSharing(std::clamp<Cycles>(
                     Values.value(Nest.cycles), 0, Forever)));
  if (!isWorthTiling(Shares) || !Entry.guardHolds(Values))
    return false;
  if (evaluate() && runOn(Shares ? Entry.gather() : 1))
    return true;
  Entry.giveUp();
  return false;
}

} // namespace heddle::rt

int heddle_run_nest(const heddle_nest *Nest, void *Context, int64_t Work) {
  using namespace heddle::rt;
  if (!acceptCall(Nest->region))
    return 0;
  Visit Entry(Nest->region, RegionKind::Nest, Work);
  return Entry.mode() != Mode::Decline && NestRun(*Nest, Context, Entry).run();
}
