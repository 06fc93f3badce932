#include "PrivateBuffers.h"

#include "Host.h"

#include <cstring>
#include <limits>
#include <type_traits>

namespace heddle::rt {

static bool accumulates(const heddle_buffer &Buffer) {
  return Buffer.kind != HEDDLE_BUFFER_SCRATCH;
}

/// Calls `Action` with the identity and the operation of an accumulator.
template <typename T, typename Callable>
static void withOperationOn(unsigned Kind, const Callable &Action) {
  using Signed = std::make_signed_t<T>;
  constexpr T Ones = std::numeric_limits<T>::max();
  auto Less = [](T A, T B) { return Signed(A) < Signed(B); };
  switch (Kind) {
  case HEDDLE_BUFFER_ADD:
    return Action(T{0}, [](T A, T B) { return A + B; });
  case HEDDLE_BUFFER_AND:
    return Action(Ones, [](T A, T B) { return A & B; });
  case HEDDLE_BUFFER_OR:
    return Action(T{0}, [](T A, T B) { return A | B; });
  case HEDDLE_BUFFER_XOR:
    return Action(T{0}, [](T A, T B) { return A ^ B; });
  case HEDDLE_BUFFER_SMIN:
    return Action(T(Ones / 2), [&](T A, T B) { return std::min(A, B, Less); });
  case HEDDLE_BUFFER_SMAX:
    return Action(T(~(Ones / 2)),
                  [&](T A, T B) { return std::max(A, B, Less); });
  case HEDDLE_BUFFER_UMIN:
    return Action(Ones, [](T A, T B) { return std::min(A, B); });
  default:
    return Action(T{0}, [](T A, T B) { return std::max(A, B); });
  }
}

template <typename Callable>
static void withOperation(const heddle_buffer &Buffer, const Callable &Action) {
  switch (Buffer.element_bytes) {
  case 1:
    return withOperationOn<uint8_t>(Buffer.kind, Action);
  case 2:
    return withOperationOn<uint16_t>(Buffer.kind, Action);
  case 4:
    return withOperationOn<uint32_t>(Buffer.kind, Action);
  default:
    return withOperationOn<uint64_t>(Buffer.kind, Action);
  }
}

static size_t alignmentOf(const heddle_buffer &Buffer) {
  return std::max<size_t>(Buffer.alignment, CacheLine);
}

PrivateBuffers::PrivateBuffers(const heddle_loop &Loop, Guard &Values)
    : Buffers(Loop.buffers), Count(Loop.buffer_count) {
  if (Count == 0)
    return;
  Layouts = reinterpret_cast<Layout *>(
      Tables.allocate<char>(Count * (sizeof(Layout) + sizeof(void *))));
  Defined = Layouts != nullptr;
  if (!Defined)
    return;
  Originals = reinterpret_cast<void **>(Layouts + Count);
  AreaBytes = alignUp((Count * sizeof(void *)) + 1, CacheLine);
  for (uint32_t I = 0; I < Count; ++I) {
    const heddle_buffer &Buffer = Buffers[I];
    int64_t Base = Values.value(Buffer.base);
    int64_t Begin = Values.value(Buffer.begin);
    int64_t End = Values.value(Buffer.end);
    Defined &= Base != Undefined && Begin != Undefined && End != Undefined;
    size_t Bytes = End > Begin ? static_cast<size_t>(End) - Begin : 0;
    Bytes = std::min<size_t>(Bytes, Forever);
    Originals[I] = pointerTo<void>(Base);
    Layouts[I] = {Begin, Bytes, AreaBytes};
    AreaBytes = std::min<size_t>(
        alignUp(AreaBytes + Bytes + alignmentOf(Buffer), CacheLine), Forever);
    AccumulatorBytes += accumulates(Buffer) ? Bytes : 0;
  }
  // Prefetchers run ahead to the end of a page, into a neighbour's copy.
  AreaBytes = alignUp(AreaBytes, Page);
}

unsigned PrivateBuffers::allocate(unsigned Width, Cycles Time) {
  if (Count == 0)
    return Width;
  for (; Width > 1; Width = (Width + 1) / 2) {
    size_t Bytes = Width * AreaBytes;
    // Folding is serial. Fresh pages cost about a cycle a byte to fault in.
    size_t Cost = ((Width - 1) * AccumulatorBytes / 4) +
                  (Bytes > Mapping::LargestRecycled ? AreaBytes : 0);
    size_t Touched = Bytes - std::min(AccumulatorBytes, AreaBytes);
    if (Cost > static_cast<size_t>(Time) / 3 || !isModestMemory(Touched))
      continue;
    Areas = static_cast<char *>(Copies.allocate(Bytes));
    if (Areas)
      break;
  }
  Ranks = Areas ? Width : 0;
  for (unsigned Rank = 0; Rank < Ranks; ++Rank)
    areaOf(Rank)[Count * sizeof(void *)] = false;
  return Width;
}

char *PrivateBuffers::originalOf(uint32_t Buffer) const {
  return pointerTo<char>(reinterpret_cast<uintptr_t>(Originals[Buffer]) +
                         Layouts[Buffer].Begin);
}

char *PrivateBuffers::copyOf(uint32_t Buffer, unsigned Rank) const {
  char *Room = areaOf(Rank) + Layouts[Buffer].Offset;
  uintptr_t Distance = reinterpret_cast<uintptr_t>(originalOf(Buffer)) -
                       reinterpret_cast<uintptr_t>(Room);
  return Room + (Distance % alignmentOf(Buffers[Buffer]));
}

void *const *PrivateBuffers::basesFor(unsigned Rank, bool IsLastBlock) {
  auto **Bases = reinterpret_cast<void **>(areaOf(Rank));
  char &InUse = areaOf(Rank)[Count * sizeof(void *)];
  for (uint32_t I = 0; I < Count; ++I) {
    if (accumulates(Buffers[I]) ? Rank == 0 : IsLastBlock) {
      Bases[I] = Originals[I];
      continue;
    }
    char *Copy = copyOf(I, Rank);
    Bases[I] =
        pointerTo<void>(reinterpret_cast<uintptr_t>(Copy) - Layouts[I].Begin);
    if (InUse || !accumulates(Buffers[I]))
      continue;
    size_t Bytes = Layouts[I].Bytes;
    withOperation(Buffers[I], [&](auto Identity, auto /*Operation*/) {
      if (Identity == 0 && Copies.isFresh())
        return;
      for (size_t At = 0; At + sizeof(Identity) <= Bytes;
           At += sizeof(Identity))
        memcpy(Copy + At, &Identity, sizeof(Identity));
    });
  }
  InUse = true;
  return Bases;
}

template <typename T, typename Callable>
static void foldCopy(char *Original, const char *Copy, size_t Bytes, T Identity,
                     const Callable &Operation) {
  // The range may be wider than the array, or shared with other threads of the
  // program. What the loop has not changed goes to a sink, with no branch.
  char Sink[sizeof(T)] = {};
  for (size_t At = 0; At + sizeof(T) <= Bytes; At += sizeof(T)) {
    T Part;
    T Total;
    memcpy(&Part, Copy + At, sizeof(T));
    char *Target = Part != Identity ? Original + At : Sink;
    memcpy(&Total, Target, sizeof(T));
    Total = static_cast<T>(Operation(Total, Part));
    memcpy(Target, &Total, sizeof(T));
  }
}

void PrivateBuffers::fold() {
  for (unsigned Rank = 1; Rank < Ranks && AccumulatorBytes != 0; ++Rank) {
    if (!areaOf(Rank)[Count * sizeof(void *)])
      continue;
    for (uint32_t I = 0; I < Count; ++I)
      if (accumulates(Buffers[I]))
        withOperation(Buffers[I], [&](auto Identity, auto Operation) {
          foldCopy(originalOf(I), copyOf(I, Rank), Layouts[I].Bytes, Identity,
                   Operation);
        });
  }
}

} // namespace heddle::rt
