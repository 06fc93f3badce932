#include "FlowState.h"

#include "Operations.h"

#include <cstring>

HEDDLE_TLS int64_t heddle_shifts[HEDDLE_MAX_STATE + 1];

namespace heddle::rt {

constexpr int64_t MaxStateBytes = 256 << 10;

bool FlowState::locate(Guard &Values) {
  if (Flow.state_count > HEDDLE_MAX_STATE ||
      Flow.accumulator_count > MaxAccumulators)
    return false;
  // The bytes from From to the node, or -1.
  auto Distance = [&](const char *From, uint32_t Node) -> int64_t {
    int64_t Bytes =
        op::mulAdd(Values.value(Node), reinterpret_cast<int64_t>(From), -1);
    return Bytes >= 0 && Bytes <= MaxStateBytes ? Bytes : -1;
  };
  size_t Used = 0;
  for (uint32_t I = 0; I < Flow.state_count; ++I) {
    int64_t Begin = Values.value(Flow.states[I].begin);
    Originals[I] = pointerTo<char>(Begin);
    int64_t Bytes = Distance(Originals[I], Flow.states[I].end);
    if (Bytes <= 0 || !Values.inspector().isReadable(Begin, Bytes))
      return false;
    // The code may rely on the original's alignment.
    States[I] = {Used + ((Begin - Used) % CacheLine), size_t(Bytes)};
    Used = States[I].Offset + Bytes;
  }
  for (uint32_t I = 0; I < Flow.accumulator_count; ++I) {
    const heddle_accumulator &Sum = Flow.accumulators[I];
    int64_t Begin = Distance(Originals[Sum.state], Sum.begin);
    int64_t End = Distance(Originals[Sum.state], Sum.end);
    if (Begin < 0 || End < Begin || size_t(End) > States[Sum.state].Bytes ||
        (End - Begin) % Sum.element_bytes != 0)
      return false;
    Accumulators[I] = {States[Sum.state].Offset + Begin, size_t(End - Begin)};
  }
  ValueBytes = alignUp(Used, CacheLine);
  return ValueBytes <= MaxStateBytes;
}

void FlowState::load(char *Copy) const {
  memset(Copy, 0, bytes());
  for (uint32_t I = 0; I < Flow.state_count; ++I)
    for (size_t B = 0; B < States[I].Bytes; ++B)
      // Not memcpy, which a sanitizer would see run past a short array.
      Copy[States[I].Offset + B] =
          static_cast<volatile char *>(Originals[I])[B];
}

// A hull may take in bytes that another thread owns, and has changed since.
void FlowState::store(const char *Copy, const char *Before) const {
  for (uint32_t I = 0; I < Flow.state_count; ++I)
    for (size_t B = 0, At = States[I].Offset; B < States[I].Bytes; ++B, ++At)
      if (Copy[At] != Before[At])
        Originals[I][B] = Copy[At];
}

void FlowState::install(const char *Copy) const {
  for (uint32_t I = 0; I < Flow.state_count; ++I)
    heddle_shifts[I] = reinterpret_cast<int64_t>(Copy + States[I].Offset) -
                       reinterpret_cast<int64_t>(Originals[I]);
  heddle_shifts[HEDDLE_MAX_STATE] = static_cast<int64_t>(ValueBytes);
}

void FlowState::fork(char *Parent, char *Child) const {
  memcpy(Child, Parent, bytes());
  memset(Parent + ValueBytes, 0, ValueBytes);
  resetAccumulators(Child);
}

void FlowState::clear(char *Log) const {
  memset(Log, 0, bytes());
  resetAccumulators(Log);
}

/// Takes over the marked bytes. Where both have a mark, the later one wins.
static void merge(const char *From, char *Into, size_t Bytes, bool IsLater) {
  for (size_t At = 0; At < Bytes; At += sizeof(uint64_t)) {
    uint64_t Marks = 0;
    memcpy(&Marks, From + Bytes + At, sizeof(Marks));
    for (size_t B = At; Marks != 0 && B < At + sizeof(Marks); ++B)
      if (From[Bytes + B] && (IsLater || !Into[Bytes + B])) {
        Into[B] = From[B];
        Into[Bytes + B] = 1;
      }
  }
}

void FlowState::retire(const char *Child, char *Log) const {
  merge(Child, Log, ValueBytes, /*IsLater=*/true);
  foldAccumulators(Child, Log);
}

void FlowState::settle(const char *Log, char *Parent) const {
  merge(Log, Parent, ValueBytes, /*IsLater=*/false);
  foldAccumulators(Log, Parent);
}

// An integer is held in the high bits of a word, where its width is of no
// account. Both supported targets are little-endian.
static uint64_t loadHigh(const char *From, size_t Bytes) {
  uint64_t Word = 0;
  memcpy(reinterpret_cast<char *>(&Word + 1) - Bytes, From, Bytes);
  return Word;
}

static void storeHigh(char *To, size_t Bytes, uint64_t Word) {
  memcpy(To, reinterpret_cast<char *>(&Word + 1) - Bytes, Bytes);
}

static uint64_t identityOf(uint16_t Kind) {
  switch (Kind) {
  case HEDDLE_BUFFER_AND:
  case HEDDLE_BUFFER_UMIN:
    return UINT64_MAX;
  case HEDDLE_BUFFER_SMIN:
    return INT64_MAX;
  case HEDDLE_BUFFER_SMAX:
    return uint64_t{1} << 63;
  default:
    return 0;
  }
}

static uint64_t combine(uint16_t Kind, uint64_t A, uint64_t B) {
  switch (Kind) {
  case HEDDLE_BUFFER_AND:
    return A & B;
  case HEDDLE_BUFFER_OR:
    return A | B;
  case HEDDLE_BUFFER_XOR:
    return A ^ B;
  case HEDDLE_BUFFER_SMIN:
    return int64_t(A) < int64_t(B) ? A : B;
  case HEDDLE_BUFFER_SMAX:
    return int64_t(A) > int64_t(B) ? A : B;
  case HEDDLE_BUFFER_UMIN:
    return std::min(A, B);
  case HEDDLE_BUFFER_UMAX:
    return std::max(A, B);
  default:
    return A + B;
  }
}

void FlowState::resetAccumulators(char *Copy) const {
  for (uint32_t I = 0; I < Flow.accumulator_count; ++I) {
    const heddle_accumulator &Sum = Flow.accumulators[I];
    auto [Offset, Bytes] = Accumulators[I];
    for (size_t At = Offset; At < Offset + Bytes; At += Sum.element_bytes)
      storeHigh(Copy + At, Sum.element_bytes, identityOf(Sum.kind));
  }
}

void FlowState::foldAccumulators(const char *From, char *Into) const {
  for (uint32_t I = 0; I < Flow.accumulator_count; ++I) {
    size_t Each = Flow.accumulators[I].element_bytes;
    auto [Offset, Bytes] = Accumulators[I];
    for (size_t At = Offset; At < Offset + Bytes; At += Each)
      storeHigh(Into + At, Each,
                combine(Flow.accumulators[I].kind, loadHigh(Into + At, Each),
                        loadHigh(From + At, Each)));
  }
}

} // namespace heddle::rt
