#include "Host.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <pthread.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/sysinfo.h>
#include <unistd.h>

namespace heddle::rt {

constinit Settings ProcessSettings;

static bool isSwitchedOn(const char *Name) {
  const char *Value = getenv(Name);
  return Value && *Value && strcmp(Value, "0") != 0;
}

static unsigned requestedThreads() {
  const char *Value = getenv("OMP_NUM_THREADS");
  long Count = Value ? strtol(Value, nullptr, 10) : 0;
  return static_cast<unsigned>(std::clamp(Count, 0L, 1L << 16));
}

static unsigned allowedProcessors() {
  cpu_set_t Mask;
  // The call fails only on a machine with more processors than the mask holds.
  if (sched_getaffinity(0, sizeof(Mask), &Mask) != 0)
    return CPU_SETSIZE;
  return CPU_COUNT(&Mask);
}

// Threads that race here store the same values.
void loadSettings() {
  KeepErrno Keep;
  Settings &S = ProcessSettings;
  S.Force = isSwitchedOn("HEDDLE_FORCE");
  S.Stats = isSwitchedOn("HEDDLE_STATS");
  S.WaitPolicySet = getenv("OMP_WAIT_POLICY") || getenv("KMP_BLOCKTIME") ||
                    getenv("KMP_LIBRARY");
  S.StackSizeSet = getenv("OMP_STACKSIZE") || getenv("KMP_STACKSIZE") ||
                   getenv("GOMP_STACKSIZE");
  S.Requested = requestedThreads();
  S.Processors = allowedProcessors();
  S.Loaded.store(true, std::memory_order_release);
}

bool isMainThread() {
  static HEDDLE_TLS int8_t Answer;
  if (Answer == 0)
    Answer = gettid() == getpid() ? 1 : -1;
  return Answer > 0;
}

/// The kernel refuses one mapping as large as all memory.
static size_t largestStack() {
  struct sysinfo Info{};
  sysinfo(&Info);
  return alignUp(Info.totalram * Info.mem_unit / 4 * 3, size_t{1} << 20);
}

size_t stackLimit() {
  rlimit Limit{};
  getrlimit(RLIMIT_STACK, &Limit);
  return std::min<size_t>(Limit.rlim_cur, largestStack());
}

size_t stackLeft() {
  static HEDDLE_TLS uintptr_t Bottom;
  static HEDDLE_TLS size_t Size;
  if (Size == 0) [[unlikely]] {
    KeepErrno Keep;
    void *Lowest = nullptr;
    pthread_attr_t Attributes;
    if (pthread_getattr_np(pthread_self(), &Attributes) == 0) {
      pthread_attr_getstack(&Attributes, &Lowest, &Size);
      pthread_attr_destroy(&Attributes);
    } else {
      Size = stackLimit();
    }
    uintptr_t Top = reinterpret_cast<uintptr_t>(Lowest) + Size;
    Size = std::min(Size, largestStack());
    Bottom = Top - Size;
  }
  // On a coroutine's or a signal's stack, the thread's own size is the guess.
  auto Here = reinterpret_cast<uintptr_t>(__builtin_frame_address(0));
  return std::min(Here - Bottom, Size);
}

bool canMapStacks(unsigned Count, size_t Bytes) {
  if (Count == 0)
    return true;
  KeepErrno Keep;
  void *Stack = mmap(nullptr, Bytes, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
  if (Stack == MAP_FAILED)
    return false;
  bool Fits = canMapStacks(Count - 1, Bytes);
  munmap(Stack, Bytes);
  return Fits;
}

bool isModestMemory(size_t Bytes) {
  constexpr size_t AlwaysModest = size_t{16} << 20;
  if (Bytes <= AlwaysModest)
    return true;
  rusage Usage{};
  getrusage(RUSAGE_SELF, &Usage);
  return Bytes <= static_cast<size_t>(Usage.ru_maxrss) * 1024 / 10;
}

void leaveProcessor(int Processor) {
  KeepErrno Keep;
  cpu_set_t Allowed;
  if (Processor < 0 || sched_getcpu() != Processor ||
      sched_getaffinity(0, sizeof(Allowed), &Allowed) != 0)
    return;
  cpu_set_t Others = Allowed;
  CPU_CLR(Processor, &Others);
  if (CPU_COUNT(&Others) != 0 &&
      sched_setaffinity(0, sizeof(Others), &Others) == 0)
    sched_setaffinity(0, sizeof(Allowed), &Allowed);
}

sigset_t blockAsynchronousSignals() {
  sigset_t Blocked;
  sigfillset(&Blocked);
  for (int Own : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS, SIGABRT})
    sigdelset(&Blocked, Own);
  sigset_t Before;
  pthread_sigmask(SIG_BLOCK, &Blocked, &Before);
  return Before;
}

} // namespace heddle::rt
