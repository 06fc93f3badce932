#include "OpenMP.h"

#include "Support.h"

// Teams are opened through libomp's GNU entry points, because
// these alone let thread 0 return to the program while a team stays open.
// NOLINTBEGIN(readability-identifier-naming)
#pragma GCC visibility push(default)
extern "C" {
void GOMP_parallel_start(void (*)(void *), void *, unsigned);
void GOMP_parallel_end();
int __kmpc_global_num_threads(void *);
int omp_get_level();
int omp_get_max_threads();
int omp_get_num_procs();
int omp_get_num_threads();
int omp_get_thread_num();
int kmp_get_blocktime();
void kmp_set_blocktime(int);
void kmp_set_defaults(const char *);
size_t kmp_get_stacksize_s();
void kmp_set_stacksize_s(size_t);

// Defined when the program runs under ThreadSanitizer.
__attribute__((weak)) void AnnotateIgnoreWritesBegin(const char *, int);
__attribute__((weak)) void AnnotateIgnoreWritesEnd(const char *, int);
}
#pragma GCC visibility pop
// NOLINTEND(readability-identifier-naming)

namespace heddle::rt::openmp {
namespace {

/// ThreadSanitizer sees libomp call memset, free and the like, but not the
/// atomics that order those calls. This turns it off, or on, for a scope.
class Observed : Pinned {
public:
  explicit Observed(bool On) : WasHidden(Hidden) { hide(!On); }
  ~Observed() { hide(WasHidden); }

private:
  static void hide(bool Hide) {
    if (!AnnotateIgnoreWritesBegin || Hide == Hidden)
      return;
    (Hide ? AnnotateIgnoreWritesBegin : AnnotateIgnoreWritesEnd)(__FILE__, 0);
    Hidden = Hide;
  }

  static inline HEDDLE_TLS bool Hidden;
  bool WasHidden;
};

} // namespace

static void run(Task Work) {
  Observed Scope(true);
  Work.Run(Work.Data, Work.Index);
}

bool isLinked() { return true; }
bool isStarted() { return __kmpc_global_num_threads(nullptr) > 0; }

bool isInsideRegion() {
  Observed Scope(false); // A thread's first call registers it.
  return omp_get_level() > 0;
}
unsigned maxThreads() { return omp_get_max_threads(); }
unsigned processors() { return omp_get_num_procs(); }

size_t workerStack() { return kmp_get_stacksize_s(); }
void setWorkerStack(size_t Bytes) { kmp_set_stacksize_s(Bytes); }

int spinMilliseconds() { return kmp_get_blocktime(); }
void setSpinMilliseconds(int Time) { kmp_set_blocktime(Time); }

unsigned openTeam(void (*Serve)(void *), unsigned Threads) {
  Observed Scope(false);
  // Workers that wake each other would do so in the sanitizer's sight.
  if (AnnotateIgnoreWritesBegin && __kmpc_global_num_threads(nullptr) == 1)
    kmp_set_defaults("KMP_FORKJOIN_BARRIER_PATTERN=linear,linear");
  GOMP_parallel_start(Serve, nullptr, Threads);
  return omp_get_num_threads();
}
void closeTeam() {
  Observed Scope(false);
  GOMP_parallel_end();
}
unsigned threadNumber() { return omp_get_thread_num(); }

void spawn(Task Work) {
  Observed Scope(false);
#pragma omp task default(none) firstprivate(Work)
  run(Work);
}

void spawnAfter(Task Work, [[maybe_unused]] const char *Tokens,
                [[maybe_unused]] const uint32_t *Waits, uint32_t WaitCount,
                bool Deferred) {
  Observed Scope(false);
  // GCC copies a struct with a function, which libomp does not call for a task
  // that is not deferred.
  auto *Run = Work.Run;
  void *Data = Work.Data;
  uint32_t Index = Work.Index;
  // clang-format off
#pragma omp task default(none) firstprivate(Run, Data, Index) if(Deferred)     \
    depend(iterator(uint32_t I = 0 : WaitCount), in : Tokens[Waits[I]])        \
    depend(out : Tokens[Index])
  // clang-format on
  run({Run, Data, Index});
}

void awaitTasks() {
  Observed Scope(false);
#pragma omp taskwait
}

} // namespace heddle::rt::openmp
