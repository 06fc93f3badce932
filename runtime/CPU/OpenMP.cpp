#include "OpenMP.h"

// Teams are opened through libomp's GNU entry points, because
// these alone let thread 0 return to the program while a team stays open.
// NOLINTBEGIN(*-reserved-identifier,*-identifier-naming,cert-dcl*)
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
size_t kmp_get_stacksize_s();
void kmp_set_stacksize_s(size_t);
}
#pragma GCC visibility pop
// NOLINTEND(*-reserved-identifier,*-identifier-naming,cert-dcl*)

namespace heddle::rt::openmp {

bool isLinked() { return true; }
bool isStarted() { return __kmpc_global_num_threads(nullptr) > 0; }

bool isInsideRegion() { return omp_get_level() > 0; }
unsigned maxThreads() { return omp_get_max_threads(); }
unsigned processors() { return omp_get_num_procs(); }

size_t workerStack() { return kmp_get_stacksize_s(); }
void setWorkerStack(size_t Bytes) { kmp_set_stacksize_s(Bytes); }

int spinMilliseconds() { return kmp_get_blocktime(); }
void setSpinMilliseconds(int Time) { kmp_set_blocktime(Time); }

unsigned openTeam(void (*Serve)(void *), unsigned Threads) {
  GOMP_parallel_start(Serve, nullptr, Threads);
  return omp_get_num_threads();
}
void closeTeam() { GOMP_parallel_end(); }
unsigned threadNumber() { return omp_get_thread_num(); }

void spawn(Task Work) {
#pragma omp task default(none) firstprivate(Work)
  Work.Run(Work.Data, Work.Index);
}

void spawnAfter(Task Work, [[maybe_unused]] const char *Tokens,
                [[maybe_unused]] const uint32_t *Waits, uint32_t WaitCount,
                bool Deferred) {
  // clang-format off
#pragma omp task default(none) firstprivate(Work) if(Deferred)                 \
    depend(iterator(uint32_t I = 0 : WaitCount), in : Tokens[Waits[I]])        \
    depend(out : Tokens[Work.Index])
  // clang-format on
  Work.Run(Work.Data, Work.Index);
}

void awaitTasks() {
#pragma omp taskwait
}

} // namespace heddle::rt::openmp
