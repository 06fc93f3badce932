// heddle_run_graph: runs a schedule.
#include "StepJob.h"
#include "Turns.h"
#include "Visit.h"

namespace heddle::rt {

static uint32_t countTasks(const heddle_schedule &Plan) {
  uint32_t Count = 0;
  for (uint32_t Step = 0; Step < Plan.step_count; ++Step)
    Count += Plan.steps[Step].task_count;
  return Count;
}

/// Runs each task through `Order`.
static Cycles runInTurns(const heddle_graph &Graph, void *Context, Visit &Entry,
                         unsigned Width, Turns &Order) {
  auto RunTask = [&](unsigned /*Rank*/, uint32_t Task) {
    Graph.run(Context, Task);
  };
  Turns::Piece Each = RunTask;
  Order.begin(countTasks(Graph.schedule), Each);
  heddle_graph Ordered = Graph;
  Ordered.run = [](void *Shared, uint32_t Task) {
    static_cast<Turns *>(Shared)->run(0, Task);
  };
  return runSteps(Entry.teamKind(), Width, Entry.demands(), Ordered, &Order);
}

__attribute__((noinline)) static bool runGraph(const heddle_graph &Graph,
                                               void *Context, Visit &Entry,
                                               bool &AbandonsCaller) {
  if (Guard Values = Entry.makeGuard(Context); !Entry.guardHolds(Values))
    return false;
  bool MayFail = Entry.has(HEDDLE_REGION_MAY_FAIL);
  Turns Order(/*Undoes=*/false);
  if (MayFail && !Order.reserve(countTasks(Graph.schedule)))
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
  Cycles Busy = MayFail ? runInTurns(Graph, Context, Entry, Width, Order)
                        : runSteps(Entry.teamKind(), Width, Entry.demands(),
                                   Graph, Context);
  AbandonsCaller = Order.abandonsCaller();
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
  bool Ran = false, AbandonsCaller = false;
  if (Visit Entry(Graph->region, RegionKind::Graph, Work);
      Entry.mode() != Mode::Decline)
    Ran = runGraph(*Graph, Context, Entry, AbandonsCaller);
  if (AbandonsCaller)
    Turns::abandonPiece();
  return Ran;
}
