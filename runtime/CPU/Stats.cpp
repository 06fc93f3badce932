#include "Stats.h"

#include "Host.h"
#include "Team.h"

#include <cinttypes>
#include <cstdio>
#include <unistd.h>

namespace heddle::rt {

void countVisit(Tally *Record, Outcome Result) {
  if (Record)
    Record->visits(Result) += 1;
}

static void print(Tally &Region) {
  int64_t Parallel = Region.visits(Outcome::Parallel);
  int64_t Serial = Region.visits(Outcome::Serial);
  int64_t Failed = Region.visits(Outcome::GuardFailed);
  if (Parallel + Serial + Failed != 0)
    dprintf(STDERR_FILENO,
            "heddle: %s kind=%s parallel=%" PRId64 " serial=%" PRId64
            " guard_failed=%" PRId64 "\n",
            Region.name(), nameOf(Region.Kind), Parallel, Serial, Failed);
}

// The priority puts this after the program's own destructors in a static link.
__attribute__((destructor(101))) static void printStats() {
  if (!settings().Stats)
    return;
  for (Tally *Each = Tally::collect(); Each; Each = Each->Next)
    print(*Each);
  dprintf(STDERR_FILENO, "heddle: teams=%" PRIu64 "\n", team::openedCount());
}

} // namespace heddle::rt
