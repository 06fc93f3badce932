#include "Batches.h"

#include "Claims.h"
#include "Host.h"
#include "Readable.h"

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <new>
#include <utility>

namespace heddle::rt {

/// For a tape on which an iteration may write any amount.
constexpr size_t WatchedTapeBytes = 1 << 20;
constexpr size_t CopyBytes = 8 << 10;
constexpr int64_t LargestPart = int64_t{1} << 32;

void Batch::dropLongCopies() {
  while (LongCopies)
    free(std::exchange(LongCopies, *static_cast<void **>(LongCopies)));
}

void Batch::rewind() {
  for (int Tape = 0; Tape < HEDDLE_TAPE_COUNT; ++Tape)
    written[Tape] = read[Tape] = Tapes[Tape];
  Left[Ahead] = {};
  CopiedBytes = 0;
  dropLongCopies();
}

void *Batch::keep(const void *From, size_t Bytes) {
  if (!From)
    return nullptr;
  char *To = Copies + CopiedBytes;
  CopiedBytes += alignUp(Bytes, 16);
  if (CopiedBytes > CopyBytes) {
    KeepErrno Keep;
    To = static_cast<char *>(malloc(Bytes + 16));
    if (!To) {
      fputs("heddle: out of memory for a copy of an input line\n", stderr);
      abort();
    }
    *reinterpret_cast<void **>(To) = std::exchange(LongCopies, To);
    To += 16;
  }
  return memcpy(To, From, Bytes);
}

size_t Batch::usedBytes() const {
  size_t Most = CopiedBytes;
  for (int Tape = 0; Tape < HEDDLE_TAPE_COUNT; ++Tape)
    Most = std::max<size_t>(Most, written[Tape] - Tapes[Tape]);
  return Most;
}

Batches::~Batches() {
  KeepErrno Keep;
  for (size_t I = 0; Ring && I < Count; ++I)
    Ring[I].dropLongCopies();
}

bool Batches::measure(unsigned Threads) {
  Originals = OriginalsMemory.allocate<heddle_area_view>(Pipeline.area_count);
  if (!Originals)
    return false;
  int64_t Each = 1;
  for (uint32_t I = 0; I < Pipeline.area_count; ++I) {
    const heddle_area &Area = Pipeline.areas[I];
    int64_t Base = Values.value(Area.base), Begin = Values.value(Area.begin),
            End = Values.value(Area.end);
    if (Base == Undefined || Begin == Undefined || End == Undefined ||
        std::abs(Begin) > LargestPart || std::abs(End) > LargestPart)
      return false;
    int64_t Bytes = std::max<int64_t>(End - Begin, 0);
    uintptr_t First = static_cast<uintptr_t>(Base) + Begin;
    if ((Area.flags & HEDDLE_AREA_PROBED) && Bytes != 0 &&
        !(isModestMemory(Bytes) &&
          arePagesReadable(First / Page, (First + Bytes - 1) / Page)))
      return false;
    int64_t Stride =
        Area.kind == HEDDLE_AREA_ITERATION ? alignUp(Bytes, Area.alignment) : 0;
    Originals[I] = {pointerTo<char>(Base), pointerTo<char>(First), Stride,
                    Bytes};
    Each += Stride;
  }
  for (int Tape = 0; Tape < HEDDLE_TAPE_COUNT; ++Tape) {
    TapeBytes[Tape] = Values.value(Pipeline.tape_bytes[Tape]);
    if (TapeBytes[Tape] == Undefined || TapeBytes[Tape] > LargestPart)
      return false;
    Each += std::max<int64_t>(TapeBytes[Tape], 0);
  }
  MostIterations = std::max<int64_t>(UsualBytes / Each, 1);
  if (size_t Claimed = 4 * size_t{Threads} * Pipeline.claim_count)
    MostIterations =
        std::clamp<int64_t>(Claims::Capacity / Claimed, 1, MostIterations);
  return true;
}

/// Returns the bytes that a batch takes. With no batch, that is all it does.
size_t Batches::layOut(Batch *Into, char *Memory) {
  size_t Used = 0;
  auto Take = [&](size_t Bytes) {
    size_t At = std::exchange(Used, Used + alignUp(Bytes, CacheLine));
    return Into ? Memory + At : nullptr;
  };
  auto *Views = reinterpret_cast<heddle_area_view *>(
      Take(Pipeline.area_count * sizeof(heddle_area_view)));
  for (uint32_t I = 0; I < Pipeline.area_count; ++I) {
    const heddle_area &Area = Pipeline.areas[I];
    heddle_area_view View = Originals[I];
    int64_t Copies = Area.kind == HEDDLE_AREA_ITERATION ? MostIterations : 1;
    char *Room =
        Area.kind == HEDDLE_AREA_UNDONE
            ? nullptr
            : Take(((Copies - 1) * View.stride) + View.bytes + Area.alignment);
    if (Room) {
      Room += static_cast<uintptr_t>(View.begin - Room) % Area.alignment;
      for (int64_t C = 0; (Area.flags & HEDDLE_AREA_KEPT) && C < Copies; ++C)
        memcpy(Room + (C * View.stride), View.begin, View.bytes);
      View.base = Room - (View.begin - View.base);
      View.begin = Room;
    }
    if (Into)
      Views[I] = View;
  }
  for (int Tape = 0; Tape < HEDDLE_TAPE_COUNT; ++Tape) {
    size_t Bytes = TapeBytes[Tape] < 0 ? WatchedTapeBytes
                                       : TapeBytes[Tape] * MostIterations;
    if (char *Start = Take(Bytes); Into) {
      Into->Tapes[Tape] = Start;
      Into->limits[Tape] = Start + Bytes;
    }
  }
  char *Checkpoint = Take(Saved.bytes(Originals)), *Copies = Take(CopyBytes);
  if (Into) {
    Into->areas = Views;
    Into->Checkpoint = Checkpoint;
    Into->Copies = Copies;
  }
  return Used;
}

bool Batches::plan(unsigned Threads) {
  constexpr size_t BytesForEachThread = 896 << 10;
  if (!measure(Threads))
    return false;
  size_t Each = layOut(nullptr, nullptr);
  // A long ring lets the others go on while one batch takes long.
  Count = Threads == 1
              ? 1
              : Threads * std::clamp<size_t>(BytesForEachThread / Each, 4, 32);
  while (Count > Threads + 1 && !isModestMemory(Count * Each))
    Count = std::max<size_t>(Count / 2, Threads + 1);
  return isModestMemory(Count * Each);
}

bool Batches::allocate() {
  constexpr size_t TableBytes = HEDDLE_PAGE_ENTRIES * sizeof(uintptr_t);
  size_t Each = layOut(nullptr, nullptr);
  size_t Bytes = TableBytes + (Count * (sizeof(Batch) + Each));
  char *Next = static_cast<char *>(Memory.allocate(Bytes));
  if (!Next)
    return false;
  if (Pipeline.flags & HEDDLE_PIPELINE_SPECULATIVE)
    memset(Next, -1, TableBytes);
  auto *Pages = reinterpret_cast<uintptr_t *>(Next);
  Ring = reinterpret_cast<Batch *>(Next + TableBytes);
  Next += TableBytes + (Count * sizeof(Batch));
  for (size_t I = 0; I < Count; ++I) {
    layOut(new (Ring + I) Batch{}, Next + (I * Each));
    Ring[I].pages = Pages;
  }
  return true;
}

size_t Batches::faultedBytes() const {
  size_t Each = 0;
  for (uint32_t I = 0; I < Pipeline.area_count; ++I)
    if (Pipeline.areas[I].kind != HEDDLE_AREA_UNDONE)
      Each += Originals[I].bytes;
  return Count * Each > Mapping::LargestRecycled ? Count * Each : 0;
}

void Batches::copyOut(const Batch &Last) const {
  for (uint32_t I = 0; I < Pipeline.area_count; ++I)
    if (const heddle_area_view &View = Last.areas[I];
        (Pipeline.areas[I].flags & HEDDLE_AREA_KEPT) && Last.End != 0)
      memcpy(Originals[I].begin, View.begin + ((Last.End - 1) * View.stride),
             View.bytes);
}

// Nothing but a pointer can hold an address that the program never had.
void Batches::rescue(const Batch &Last, void *Context) const {
  auto ForEach = [&](auto Visit) {
    for (uint32_t I = 0; I < Pipeline.area_count; ++I)
      if (Pipeline.areas[I].flags & HEDDLE_AREA_RESCUED)
        Visit(Originals[I].begin,
              Last.areas[I].begin + (Last.last * Last.areas[I].stride),
              static_cast<size_t>(Originals[I].bytes));
  };
  auto Move = [&](char *Original, const char *Copy, size_t Bytes) {
    memmove(Original, Copy, Bytes);
    for (size_t At = 0; At + sizeof(uintptr_t) <= Bytes; At += sizeof(char *)) {
      uintptr_t Word = 0;
      memcpy(&Word, Copy + At, sizeof(Word));
      ForEach([&](char *To, const char *From, size_t Size) {
        if (size_t Offset = Word - reinterpret_cast<uintptr_t>(From);
            Offset <= Size) {
          To += Offset;
          memcpy(Original + At, static_cast<void *>(&To), sizeof(To));
        }
      });
    }
  };
  ForEach(Move);
  char *Values = static_cast<char *>(Context) + Pipeline.exit_offset;
  Move(Values, Values, Pipeline.exit_bytes);
}

} // namespace heddle::rt
