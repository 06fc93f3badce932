// Temporary memory that leaves the program's heap alone.
#ifndef HEDDLE_RUNTIME_CPU_SCRATCH_H
#define HEDDLE_RUNTIME_CPU_SCRATCH_H

#include "Support.h"

namespace heddle::rt {

/// One block of pages. Small ones are recycled, so that a region that runs
/// again makes no system call.
class Mapping : Pinned {
public:
  ~Mapping() {
    if (Block)
      release();
  }

  /// Returns memory aligned to a cache line, or null. Call it once.
  void *allocate(size_t Bytes);

  /// Whether the memory started out as zeros that take no room until written.
  [[nodiscard]] bool isFresh() const { return Fresh; }

  /// Larger blocks go back to the system, and pay for page faults each time.
  static constexpr size_t LargestRecycled = size_t{2} << 20;

private:
  void release();

  size_t *Block = nullptr; // Starts with its own size.
  bool Fresh = false;
};

/// Memory on the stack when it is small, and a Mapping otherwise.
template <size_t InlineBytes> class Scratch {
public:
  // Not defaulted, so that nothing ever clears the inline bytes.
  Scratch() {}

  /// Returns uninitialized memory aligned to a cache line, or null. Call it
  /// once.
  template <typename T> T *allocate(size_t Count) {
    size_t Bytes = Count * sizeof(T);
    return static_cast<T *>(Bytes <= InlineBytes ? Inline
                                                 : Large.allocate(Bytes));
  }

private:
  alignas(CacheLine) char Inline[InlineBytes];
  Mapping Large;
};

} // namespace heddle::rt

#endif
