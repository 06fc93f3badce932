// What the environment and the operating system allow this process. No function
// here changes errno.
#ifndef HEDDLE_RUNTIME_CPU_HOST_H
#define HEDDLE_RUNTIME_CPU_HOST_H

#include "Support.h"

#include <csignal>

namespace heddle::rt {

/// Read at first use, which may come before any constructor has run.
struct Settings {
  Relaxed<bool> Force;          ///< HEDDLE_FORCE
  Relaxed<bool> Stats;          ///< HEDDLE_STATS
  Relaxed<bool> WaitPolicySet;  ///< The user chose how libomp's threads wait.
  Relaxed<bool> StackSizeSet;   ///< The user chose their stack size.
  Relaxed<unsigned> Requested;  ///< OMP_NUM_THREADS, or 0.
  Relaxed<unsigned> Processors; ///< In the affinity mask.
  std::atomic<bool> Loaded;
};

extern constinit Settings ProcessSettings;
void loadSettings();

inline const Settings &settings() {
  if (!ProcessSettings.Loaded.load(std::memory_order_acquire)) [[unlikely]]
    loadSettings();
  return ProcessSettings;
}

bool isMainThread();

/// The stack that the main thread may grow to, and that memory could back.
size_t stackLimit();

/// The stack left to the calling thread.
size_t stackLeft();

/// Whether the address space has room for this many more stacks.
bool canMapStacks(unsigned Count, size_t Bytes);

/// Whether a region may take this much temporary memory.
bool isModestMemory(size_t Bytes);

/// Moves the calling thread off a processor, if it is there and may run on
/// another. Its affinity ends as it was.
void leaveProcessor(int Processor);

/// Blocks every signal that the thread does not cause itself, and returns the
/// mask from before.
sigset_t blockAsynchronousSignals();

} // namespace heddle::rt

#endif
