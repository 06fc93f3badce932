// heddle_run_graph: runs a schedule.
#include "StepJob.h"
#include "Visit.h"

namespace heddle::rt {

__attribute__((noinline)) static bool runGraph(const heddle_graph &Graph,
                                               void *Context, Visit &Entry) {
  if (Guard Values = Entry.makeGuard(Context); !Entry.guardHolds(Values))
    return false;
  Entry.decideUnseen();
  unsigned Width = 1;
  if (Entry.mode() == Mode::Parallel && Graph.schedule.step_count > 1) {
    Width = std::min(Entry.gather(), Graph.schedule.step_count);
    if (Width == 1 && !Entry.has(HEDDLE_REGION_FIXED_SHAPE)) {
      Entry.giveUp();
      return false;
    }
  }
  Cycles Busy =
      runSteps(Entry.teamKind(), Width, Entry.demands(), Graph, Context);
  if (Width == 1)
    Entry.ranSerially(Busy);
  else
    Entry.ranInParallel(Busy);
  return true;
}

} // namespace heddle::rt

int heddle_run_graph(const heddle_graph *Graph, void *Context, int64_t Work) {
  using namespace heddle::rt;
  if (!acceptCall(Graph->region))
    return 0;
  Visit Entry(Graph->region, RegionKind::Graph, Work);
  return Entry.mode() != Mode::Decline && runGraph(*Graph, Context, Entry);
}
