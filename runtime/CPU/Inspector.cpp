#include "Inspector.h"

#include "BlockJob.h"
#include "Readable.h"

#include <limits>

namespace heddle::rt {

/// Calls `Action` with a zero of the given type. Unsigned 64-bit integers come
/// as signed ones: those that differ are undefined anyway.
template <typename Callable>
static auto withType(IntegerType Type, const Callable &Action) {
  switch (Type.Bits) {
  case 8:
    return Type.Signed ? Action(int8_t{}) : Action(uint8_t{});
  case 16:
    return Type.Signed ? Action(int16_t{}) : Action(uint16_t{});
  case 32:
    return Type.Signed ? Action(int32_t{}) : Action(uint32_t{});
  default:
    return Action(int64_t{});
  }
}

static bool isDefined(int64_t Loaded, IntegerType Type) {
  return Type.Signed ? Loaded != Undefined : Loaded >= 0;
}

// This file is never built with a sanitizer.
template <typename T> static T peek(int64_t Address) {
  T Value;
  __builtin_memcpy(&Value, pointerTo<const void>(Address), sizeof(T));
  return Value;
}

void Inspector::assumeReadable(uintptr_t Begin, uintptr_t End) {
  PageRange New{Begin / Page, (End - 1) / Page};
  for (unsigned I = 0; I < std::min(RangeCount, Remembered); ++I) {
    PageRange &Old = Ranges[I];
    if (New.First <= Old.Last + 1 && Old.First <= New.Last + 1) {
      Old = {std::min(Old.First, New.First), std::max(Old.Last, New.Last)};
      return;
    }
  }
  Ranges[RangeCount++ % Remembered] = New;
}

bool Inspector::isReadable(int64_t Address, int64_t Bytes) {
  int64_t End = 0;
  if (Address <= 0 || __builtin_add_overflow(Address, Bytes, &End))
    return false;
  uintptr_t First = Address / Page;
  uintptr_t Last = (End - 1) / Page;
  for (unsigned I = 0; I < std::min(RangeCount, Remembered); ++I)
    if (Ranges[I].First <= First && First <= Ranges[I].Last) {
      if (Last <= Ranges[I].Last)
        return true;
      First = Ranges[I].Last + 1;
    }
  if (!spend(scale(Last - First + 1, ProbeCost, 1)) ||
      !arePagesReadable(First, Last))
    return false;
  assumeReadable(Address, End);
  return true;
}

int64_t Inspector::loadReadable(int64_t Address, IntegerType Type) {
  int64_t Value = withType(
      Type, [&](auto Zero) { return int64_t{peek<decltype(Zero)>(Address)}; });
  return isDefined(Value, Type) ? Value : Undefined;
}

void Inspector::loadEach(const int64_t *Addresses, size_t Count, Extremes Hull,
                         IntegerType Type, int64_t *Values) {
  // One question settles a batch that is not scattered too widely.
  bool Compact = Hull.Min > 0 &&
                 static_cast<size_t>(Hull.Max - Hull.Min) <= Count * Page / 2;
  if (!Compact || !isReadable(Hull.Min, Hull.Max - Hull.Min + Type.bytes())) {
    for (size_t I = 0; I < Count; ++I)
      Values[I] = load(Addresses[I], Type);
    return;
  }
  withType(Type, [=](auto Zero) {
    for (size_t I = 0; I < Count; ++I) {
      int64_t Value{peek<decltype(Zero)>(Addresses[I])};
      Values[I] =
          sizeof(Zero) < 8 || isDefined(Value, Type) ? Value : Undefined;
    }
  });
}

template <typename T>
__attribute__((always_inline)) static inline Extremes
scanAs(const char *Bytes, int64_t Count, int64_t Stride) {
  T Min = std::numeric_limits<T>::max();
  T Max = std::numeric_limits<T>::min();
  for (int64_t I = 0; I < Count; ++I) {
    T Value;
    __builtin_memcpy(&Value, Bytes + (I * Stride), sizeof(T));
    Min = Value < Min ? Value : Min;
    Max = Value > Max ? Value : Max;
  }
  return {Min, Max};
}

// withType will not do here: its callee would not be compiled for each width.
HEDDLE_VECTORIZED static Extremes scanPacked(const char *Bytes, int64_t Count,
                                             IntegerType Type) {
  switch (Type.Signed ? -Type.Bits : Type.Bits) {
  case -8:
    return scanAs<int8_t>(Bytes, Count, 1);
  case 8:
    return scanAs<uint8_t>(Bytes, Count, 1);
  case -16:
    return scanAs<int16_t>(Bytes, Count, 2);
  case 16:
    return scanAs<uint16_t>(Bytes, Count, 2);
  case -32:
    return scanAs<int32_t>(Bytes, Count, 4);
  case 32:
    return scanAs<uint32_t>(Bytes, Count, 4);
  default:
    return scanAs<int64_t>(Bytes, Count, 8);
  }
}

Extremes extremesOf(const int64_t *Values, int64_t Count) {
  return scanPacked(reinterpret_cast<const char *>(Values), Count, {64, true});
}

static Extremes scanReadable(const Sequence &S) {
  const char *Bytes = pointerTo<const char>(S.Address);
  if (S.Stride == S.Type.bytes())
    return scanPacked(Bytes, S.Count, S.Type);
  return withType(S.Type, [&](auto Zero) {
    return scanAs<decltype(Zero)>(Bytes, S.Count, S.Stride);
  });
}

constexpr Extremes Unknowable{Undefined, Undefined};

static int64_t bytesSpanned(const Sequence &S) {
  return ((S.Count - 1) * S.Stride) + S.Type.bytes();
}

static Extremes probeAndScan(const Sequence &S) {
  if (!S.Readable &&
      !arePagesReadable(S.Address / Page,
                        (S.Address + bytesSpanned(S) - 1) / Page))
    return Unknowable;
  return scanReadable(S);
}

static Extremes scanTogether(const Sequence &Whole, unsigned Width,
                             TeamKind Kind) {
  constexpr uint32_t MaxBlocks = 128;
  uint32_t Blocks = std::min(4 * Width, MaxBlocks);
  Extremes Parts[MaxBlocks];
  auto ScanBlock = [&](unsigned /*Rank*/, uint32_t Block) {
    int64_t Begin = scale(Whole.Count, Block, Blocks);
    int64_t End = scale(Whole.Count, Block + 1, Blocks);
    if (Begin < End)
      Parts[Block] =
          probeAndScan({Whole.Address + (Begin * Whole.Stride), End - Begin,
                        Whole.Stride, Whole.Type, Whole.Readable});
  };
  runBlocks(Kind, Width, {}, Blocks, ScanBlock);
  Extremes Result;
  for (uint32_t Block = 0; Block < Blocks; ++Block)
    Result.include(Parts[Block]);
  return Result;
}

/// The pages between the elements need not be readable.
Extremes Inspector::scanSparse(const Sequence &S) {
  Extremes Result;
  for (int64_t I = 0; I < S.Count && Result.Min != Undefined; ++I)
    Result.include(load(S.Address + (I * S.Stride), S.Type));
  return Result;
}

Extremes Inspector::scanAfresh(const Sequence &S) {
  constexpr int64_t WorthSharing = 64 << 10;
  if (S.Address <= 0 || S.Address > INT64_MAX / 2 || S.Stride <= 0 ||
      scale(S.Count, S.Stride, 1) == Forever)
    return Unknowable;
  if (S.Stride > int64_t{Page} && !S.Readable)
    return scanSparse(S);
  int64_t Bytes = bytesSpanned(S);
  if (!spend(S.Stride == S.Type.bytes() ? Bytes / 24 : 2 * S.Count))
    return Unknowable;
  if (unsigned Width = Team && Bytes >= WorthSharing ? Team->acquire() : 1;
      Width > 1) {
    if (!S.Readable && !spend(((Bytes / Page) + 1) * ProbeCost))
      return Unknowable;
    Extremes Result = scanTogether(S, Width, Team->kind());
    if (Result.Min != Undefined && !S.Readable)
      assumeReadable(S.Address, S.Address + Bytes);
    return Result;
  }
  return S.Readable || isReadable(S.Address, Bytes) ? scanReadable(S)
                                                    : Unknowable;
}

// Guards usually ask for both extremes of a sequence, one after the other.
Extremes Inspector::scan(const Sequence &Elements) {
  for (unsigned I = 0; I < std::min(ScanCount, Remembered); ++I)
    if (Scans[I].Elements == Elements)
      return Scans[I].Result;
  Extremes Result = scanAfresh(Elements);
  if (!isDefined(Result.Min, Elements.Type))
    Result = Unknowable;
  Scans[ScanCount++ % Remembered] = {Elements, Result};
  return Result;
}

} // namespace heddle::rt
