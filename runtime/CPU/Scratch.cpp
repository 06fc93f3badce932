#include "Scratch.h"

#include <algorithm>
#include <bit>
#include <sys/mman.h>

namespace heddle::rt {

/// A block belongs to whoever takes it out, so no lock is needed, even across
/// fork.
static constinit std::atomic<size_t *> Recycled[8];

static void unmap(size_t *Block) { munmap(Block, *Block); }

static size_t *takeRecycled(size_t Bytes) {
  for (std::atomic<size_t *> &Place : Recycled) {
    if (!Place.load(std::memory_order_relaxed))
      continue;
    size_t *Block = Place.exchange(nullptr, std::memory_order_acquire);
    if (!Block)
      continue;
    takeOver(Block);
    if (*Block >= Bytes)
      return Block;
    unmap(Block);
  }
  return nullptr;
}

void *Mapping::allocate(size_t Bytes) {
  constexpr size_t Smallest = size_t{256} << 10;
  if (Bytes > SIZE_MAX / 2)
    return nullptr;
  bool Recyclable = Bytes <= LargestRecycled;
  Bytes += CacheLine;
  if (Recyclable) {
    Block = takeRecycled(Bytes);
    Bytes = std::min(std::bit_ceil(std::max(Bytes, Smallest)),
                     LargestRecycled + CacheLine);
  }
  if (!Block) {
    KeepErrno Keep;
    void *Pages = mmap(nullptr, Bytes, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (Pages == MAP_FAILED)
      return nullptr;
    Block = static_cast<size_t *>(Pages);
    *Block = Bytes;
    Fresh = true;
  }
  return Block + (CacheLine / sizeof(size_t));
}

void Mapping::release() {
  if (*Block <= LargestRecycled + CacheLine) {
    handOver(Block);
    for (std::atomic<size_t *> &Place : Recycled) {
      size_t *Empty = nullptr;
      if (Place.compare_exchange_strong(Empty, Block, std::memory_order_release,
                                        std::memory_order_relaxed))
        return;
    }
  }
  unmap(Block);
}

} // namespace heddle::rt
