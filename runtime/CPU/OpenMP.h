// All that the runtime asks of libomp. The static library links NoOpenMP.cpp
// instead, which offers one thread.
#ifndef HEDDLE_RUNTIME_CPU_OPENMP_H
#define HEDDLE_RUNTIME_CPU_OPENMP_H

#include <cstddef>
#include <cstdint>

namespace heddle::rt::openmp {

/// These two are cheap. Every other function starts libomp, which is not.
bool isLinked();
bool isStarted();

bool isInsideRegion();
unsigned maxThreads();
unsigned processors();

size_t workerStack();
/// Has an effect only before the process's first team.
void setWorkerStack(size_t Bytes);

/// How long the calling thread spins once its present team has ended.
int spinMilliseconds();
void setSpinMilliseconds(int Time);

/// Starts `Serve` on each worker and returns the team's size. The caller goes
/// on as thread 0 until closeTeam, which waits for the workers.
unsigned openTeam(void (*Serve)(void *), unsigned Threads);
void closeTeam();
unsigned threadNumber();

struct Task {
  void (*Run)(void *Data, uint32_t Index);
  void *Data;
  uint32_t Index;
};

void spawn(Task Work);

/// Spawns a task that writes Tokens[Work.Index] and reads Tokens[Waits[I]]. One
/// that is not deferred runs on the calling thread before this returns.
void spawnAfter(Task Work, const char *Tokens, const uint32_t *Waits,
                uint32_t WaitCount, bool Deferred);

void awaitTasks();

} // namespace heddle::rt::openmp

#endif
