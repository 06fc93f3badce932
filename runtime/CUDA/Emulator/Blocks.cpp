#include "Emulator.h"
#include <array>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <numeric>
#include <ucontext.h>
#include <utility>

namespace heddle::cuda {

namespace {
constexpr unsigned Threads = HEDDLE_CUDA_THREADS;
constexpr size_t StackBytes = 128 << 10;

struct Block {
  std::function<void(unsigned)> Run;
  std::array<ucontext_t, Threads> Contexts;
  ucontext_t Caller;
  /// Each hands on to the next, at a barrier or at its end.
  std::vector<unsigned> Order;
  unsigned Turn, Ended;
  std::array<std::array<char, StackBytes>, Threads> Stacks;
};

thread_local std::unique_ptr<Block> Current;

void barrier() {
  Block &Own = *Current;
  if (Own.Ended) {
    fputs("heddle: a thread has ended while another is at a barrier\n", stderr);
    abort();
  }
  unsigned Before = std::exchange(Own.Turn, (Own.Turn + 1) % Threads);
  swapcontext(&Own.Contexts[Before], &Own.Contexts[Own.Turn]);
}

void start() {
  Block &Own = *Current;
  Own.Run(Own.Order[Own.Turn]);
  if (Own.Turn != Own.Ended++)
    barrier();
  setcontext(Own.Ended == Threads ? &Own.Caller : &Own.Contexts[++Own.Turn]);
}
} // namespace

void runBlock(const heddle_cuda_host_kernel &Kernel, void **Parameters,
              unsigned Number, unsigned Blocks, Random &Rng) {
  if (!Current)
    Current = std::make_unique_for_overwrite<Block>();
  Block &Own = *Current;
  // All ones, which is a NaN.
  std::vector<int64_t> Shared((Kernel.shared_bytes + 7) / 8, -1);
  Own.Run = [&](unsigned Thread) {
    Kernel.run(Parameters, Thread, Number, Blocks, Shared.data(), barrier);
  };
  Own.Order.resize(Threads);
  std::iota(Own.Order.begin(), Own.Order.end(), 0);
  Rng.shuffle(Own.Order);
  if (Shared.empty()) {
    for (unsigned Thread : Own.Order)
      Own.Run(Thread);
    return;
  }
  for (unsigned Each = 0; Each < Threads; ++Each) {
    getcontext(&Own.Contexts[Each]);
    Own.Contexts[Each].uc_stack = {Own.Stacks[Each].data(), 0, StackBytes};
    makecontext(&Own.Contexts[Each], start, 0);
  }
  Own.Turn = Own.Ended = 0;
  swapcontext(&Own.Caller, Own.Contexts.data());
}

} // namespace heddle::cuda
