#include "Stats.h"

#include "Host.h"
#include "Team.h"

#include <cinttypes>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <new>
#include <pthread.h>
#include <unistd.h>
#include <utility>

namespace heddle::rt {

/// Outlives the library that holds its region, so a copy of the name follows
/// it.
struct Tally {
  Tally *Next;
  RegionKind Kind;
  std::atomic<uint64_t> Counts[3];

  char *name() { return reinterpret_cast<char *>(this + 1); }
  std::atomic<uint64_t> &count(Outcome Result) {
    return Counts[static_cast<int>(Result)];
  }
};

static constinit std::atomic<Tally *> Newest;

static Tally *createTally(Tally *&Record, const char *Name, RegionKind Kind) {
  KeepErrno Keep;
  size_t NameBytes = strlen(Name) + 1;
  void *Memory = malloc(sizeof(Tally) + NameBytes);
  if (!Memory)
    return nullptr;
  auto *New = new (Memory) Tally{nullptr, Kind, {}};
  memcpy(New->name(), Name, NameBytes);
  handOver(&Newest);
  Tally *Earlier = nullptr;
  if (!std::atomic_ref(Record).compare_exchange_strong(Earlier, New)) {
    free(Memory);
    return Earlier;
  }
  New->Next = Newest.load();
  while (!Newest.compare_exchange_weak(New->Next, New))
    ;
  return New;
}

void countVisit(Tally *&Record, const char *Name, RegionKind Kind,
                Outcome Result) {
  Tally *Mine = std::atomic_ref(Record).load();
  if (!Mine)
    Mine = createTally(Record, Name ? Name : "", Kind);
  if (Mine)
    Mine->count(Result).fetch_add(1, std::memory_order_relaxed);
}

static void clearInChild() {
  for (Tally *Each = Newest.load(); Each; Each = Each->Next)
    for (std::atomic<uint64_t> &Count : Each->Counts)
      Count = 0;
}

__attribute__((constructor)) static void watchForFork() {
  pthread_atfork(nullptr, nullptr, clearInChild);
}

static void print(Tally &Region) {
  constexpr const char *Kinds[] = {"loop", "graph", "pipeline", "flow", "nest"};
  uint64_t Parallel = Region.count(Outcome::Parallel);
  uint64_t Serial = Region.count(Outcome::Serial);
  uint64_t Failed = Region.count(Outcome::GuardFailed);
  if (Parallel + Serial + Failed != 0)
    dprintf(STDERR_FILENO,
            "heddle: %s kind=%s parallel=%" PRIu64 " serial=%" PRIu64
            " guard_failed=%" PRIu64 "\n",
            Region.name(), Kinds[static_cast<int>(Region.Kind)], Parallel,
            Serial, Failed);
}

// The priority puts this after the program's own destructors in a static link.
__attribute__((destructor(101))) static void printStats() {
  if (!settings().Stats)
    return;
  Tally *Oldest = nullptr;
  Tally *Each = Newest.exchange(nullptr);
  takeOver(&Newest);
  while (Each)
    Oldest = std::exchange(Each, std::exchange(Each->Next, Oldest));
  for (Each = Oldest; Each; Each = Each->Next)
    print(*Each);
  Newest = Oldest; // Still reachable, for leak checkers.
  dprintf(STDERR_FILENO, "heddle: teams=%" PRIu64 "\n", team::openedCount());
}

} // namespace heddle::rt
