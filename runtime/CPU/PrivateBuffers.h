// Each thread's copies of a loop's scratch arrays and accumulators.
#ifndef HEDDLE_RUNTIME_CPU_PRIVATEBUFFERS_H
#define HEDDLE_RUNTIME_CPU_PRIVATEBUFFERS_H

#include "Guard.h"

namespace heddle::rt {

/// Rank 0 accumulates into the original memory. A copy is prepared when its
/// rank first asks for it, so ranks that get no block cost no time and no
/// pages.
class PrivateBuffers : Pinned {
public:
  PrivateBuffers(const heddle_loop &Loop, Guard &Values);

  /// Whether the original bases are known, which even one thread needs.
  [[nodiscard]] bool isDefined() const { return Defined; }
  [[nodiscard]] void *const *originals() const { return Originals; }

  /// Makes room for as many of `Width` ranks as are worth their copies in a
  /// loop that takes `Time`. Returns how many that is.
  unsigned allocate(unsigned Width, Cycles Time);

  /// The bases for a block.
  void *const *basesFor(unsigned Rank, bool IsLastBlock);

  /// Folds the accumulators into the original memory.
  void fold();

private:
  struct Layout {
    int64_t Begin; // From the base.
    size_t Bytes;
    size_t Offset; // Of the room for it, within a rank's area.
  };

  [[nodiscard]] char *originalOf(uint32_t Buffer) const;
  [[nodiscard]] char *copyOf(uint32_t Buffer, unsigned Rank) const;
  [[nodiscard]] char *areaOf(unsigned Rank) const {
    return Areas + (Rank * AreaBytes);
  }

  const heddle_buffer *Buffers;
  uint32_t Count;
  bool Defined = true;
  unsigned Ranks = 0;
  Layout *Layouts = nullptr;
  void **Originals = nullptr;
  /// A rank's area holds its bases, whether it is in use, and its copies.
  char *Areas = nullptr;
  size_t AreaBytes = 0;
  size_t AccumulatorBytes = 0;
  Scratch<4 * CacheLine> Tables;
  Mapping Copies;
};

} // namespace heddle::rt

#endif
