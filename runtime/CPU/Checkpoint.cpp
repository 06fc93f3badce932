#include "Checkpoint.h"

#include "Streams.h"

#include <cstdlib>
#include <cstring>

namespace heddle::rt {

using Direction = Checkpoints::Direction;

// Bytes that have not changed are left alone: they may be read-only, or in use.
static void transferBytes(Direction Way, char *Live, size_t Bytes,
                          char *Saved) {
  if (Way == Direction::Save)
    memcpy(Saved, Live, Bytes);
  else
    for (size_t I = 0; I < Bytes; ++I)
      if (Live[I] != Saved[I])
        Live[I] = Saved[I];
}

/// Switching to another state hands out the present one, complete. Its first
/// word tells how long it is.
static void transferRand(Direction Way, char *Saved) {
  constexpr size_t Words[] = {2, 8, 16, 32, 64};
  int32_t Spare[2];
  char *State = initstate(1, reinterpret_cast<char *>(Spare), sizeof(Spare));
  uint32_t First = 0;
  memcpy(&First, Way == Direction::Save ? State : Saved, sizeof(First));
  transferBytes(Way, State, Words[First % std::size(Words)] * sizeof(First),
                Saved);
  setstate(State);
}

/// Steps the generator, and works out where it was. Asking seed48 would
/// overwrite the buffer that the program may have got from it, so that is left
/// for a multiplier without an inverse.
static void saveRand48State(uint64_t Multiplier, uint64_t Addend,
                            unsigned short *Saved) {
  if (Multiplier % 2 == 0) {
    unsigned short Any[3] = {};
    memcpy(Saved, seed48(Any), sizeof(Any));
    return;
  }
  uint64_t Inverse = Multiplier;
  while (Multiplier * Inverse != 1)
    Inverse *= 2 - (Multiplier * Inverse);
  uint64_t State =
      (static_cast<uint64_t>(drand48() * 0x1p48) - Addend) * Inverse;
  for (int I = 0; I < 3; ++I)
    Saved[I] = static_cast<unsigned short>(State >> (16 * I));
}

/// As lcong48 takes them: the state, the multiplier and the addend. A step from
/// 0 and a step from 1 give the last two away.
static void transferRand48(Direction Way, unsigned short *Saved) {
  if (Way == Direction::Save) {
    unsigned short Zero[3] = {}, One[3] = {1};
    jrand48(Zero);
    jrand48(One);
    uint64_t Multiplier =
        ((uint64_t{One[2]} << 32) | (uint64_t{One[1]} << 16) | One[0]) -
        Zero[0];
    Saved[6] = Zero[0];
    for (int I = 0; I < 3; ++I)
      Saved[3 + I] = static_cast<unsigned short>(Multiplier >> (16 * I));
    saveRand48State(Multiplier, Zero[0], Saved);
  }
  lcong48(Saved);
}

namespace {
struct Position {
  off_t Offset;
  int Flags;
};
} // namespace

static void transferPosition(Direction Way, FILE *File, Position &Saved) {
  constexpr int Seen = _IO_EOF_SEEN | _IO_ERR_SEEN;
  if (Way == Direction::Save) {
    Saved = {ftello(File), File->_flags & Seen};
  } else {
    fseeko(File, Saved.Offset, SEEK_SET);
    File->_flags = (File->_flags & ~Seen) | Saved.Flags;
  }
}

size_t Checkpoints::transfer(Direction Way, const heddle_area_view *Areas,
                             char *Saved) {
  KeepErrno Keep;
  size_t Used = 0;
  auto Part = [&](size_t Bytes, auto Transfer) {
    if (Way != Direction::Measure)
      Transfer(Saved + Used);
    Used += alignUp(Bytes, 8);
  };
  auto Range = [&](char *Live, size_t Bytes) {
    Part(Bytes, [&](char *At) { transferBytes(Way, Live, Bytes, At); });
  };
  if (!(Pipeline.flags & HEDDLE_PIPELINE_UNDOABLE))
    return 0;
  Range(Context + Pipeline.state_offset, Pipeline.state_bytes);
  for (uint32_t I = 0; I < Pipeline.area_count; ++I)
    if (Pipeline.areas[I].kind == HEDDLE_AREA_UNDONE)
      Range(Areas[I].begin, Areas[I].bytes);
  if (Pipeline.flags & HEDDLE_PIPELINE_RAND)
    Part(256, [&](char *At) { transferRand(Way, At); });
  if (Pipeline.flags & HEDDLE_PIPELINE_RAND48)
    Part(7 * sizeof(short), [&](char *At) {
      transferRand48(Way, reinterpret_cast<unsigned short *>(At));
    });
  for (uint32_t I = 0; I < Pipeline.stream_count; ++I)
    if (const heddle_stream &Stream = Pipeline.streams[I]; !Stream.writes)
      Part(sizeof(Position), [&](char *At) {
        transferPosition(Way, inputFile(Values.value(Stream.handle)),
                         *reinterpret_cast<Position *>(At));
      });
  return Used;
}

} // namespace heddle::rt
