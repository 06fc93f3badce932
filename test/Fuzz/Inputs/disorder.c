/* Stands between the kernels and the runtime, by the linker's --wrap. It holds
 * back a region's first block or task, so that a missed dependence shows in the
 * result however few cores there are. */
#include "heddle/runtime.h"

#include <stdatomic.h>
#include <unistd.h>

enum { RegionsPerTrial = 3, MostNaps = 4, NapMicroseconds = 100 };

int realLoop(const heddle_loop *, void *,
             int64_t) __asm__("__real_heddle_run_loop");
int wrapLoop(const heddle_loop *, void *,
             int64_t) __asm__("__wrap_heddle_run_loop");
int realGraph(const heddle_graph *, void *,
              int64_t) __asm__("__real_heddle_run_graph");
int wrapGraph(const heddle_graph *, void *,
              int64_t) __asm__("__wrap_heddle_run_graph");

/* A region may always decline. Most do, to keep a trial short. */
static atomic_int Allowance;
/* Regions within the one that is being disturbed are left alone. */
static atomic_bool Nested;
static atomic_int Finished;
static const heddle_loop *OpenLoop;
static const heddle_graph *OpenGraph;
static uint32_t Graphs;

void startTrial(void) { Allowance = RegionsPerTrial; }

static void letOthersPass(void) {
  int Before = Finished;
  for (int Nap = 0; Nap < MostNaps && Finished == Before; Nap++)
    usleep(NapMicroseconds);
}

static void runBlock(void *Context, int64_t Begin, int64_t End, void *Slot,
                     void *const *Bases) {
  if (Begin == 0)
    letOthersPass();
  OpenLoop->body(Context, Begin, End, Slot, Bases);
  Finished++;
}

static void runTask(void *Context, uint32_t Task) {
  if (Task == Graphs % 3)
    letOthersPass();
  OpenGraph->run(Context, Task);
  Finished++;
}

int wrapLoop(const heddle_loop *Loop, void *Context, int64_t Work) {
  if (Allowance-- <= 0)
    return 0;
  if (atomic_exchange(&Nested, 1))
    return realLoop(Loop, Context, Work);
  heddle_fallible_loop Disturbed = {.loop = *(OpenLoop = Loop)};
  if (Loop->region.flags & HEDDLE_REGION_MAY_FAIL)
    Disturbed = *(const heddle_fallible_loop *)Loop;
  Disturbed.loop.body = runBlock;
  /* A loop's count is never negative, so it always holds. */
  if (DROP_GUARDS)
    Disturbed.loop.region.guard = Loop->count;
  int Ran = realLoop(&Disturbed.loop, Context, Work);
  Nested = 0;
  return Ran;
}

int wrapGraph(const heddle_graph *Graph, void *Context, int64_t Work) {
  if (Allowance-- <= 0)
    return 0;
  if (atomic_exchange(&Nested, 1))
    return realGraph(Graph, Context, Work);
  heddle_graph Disturbed = *(OpenGraph = Graph);
  Disturbed.run = runTask;
  Graphs++;
  int Ran = realGraph(&Disturbed, Context, Work);
  Nested = 0;
  return Ran;
}
