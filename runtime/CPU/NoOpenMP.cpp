// OpenMP as a team of one thread, for static links: libomp has no archive.
#include "OpenMP.h"

namespace heddle::rt::openmp {

bool isLinked() { return false; }
bool isStarted() { return false; }

bool isInsideRegion() { return false; }
unsigned maxThreads() { return 1; }
unsigned processors() { return 1; }

size_t workerStack() { return 0; }
void setWorkerStack(size_t /*Bytes*/) {}

int spinMilliseconds() { return 0; }
void setSpinMilliseconds(int /*Time*/) {}

unsigned openTeam(void (* /*Serve*/)(void *), unsigned /*Threads*/) {
  return 1;
}
void closeTeam() {}
unsigned threadNumber() { return 0; }

void spawn(Task Work) { Work.Run(Work.Data, Work.Index); }
void spawnAfter(Task Work, const char * /*Tokens*/, const uint32_t * /*Waits*/,
                uint32_t /*WaitCount*/, bool /*Deferred*/) {
  spawn(Work);
}
void awaitTasks() {}

} // namespace heddle::rt::openmp
