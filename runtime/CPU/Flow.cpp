// The entry points of flows.
#include "FlowFrame.h"
#include "Turns.h"

namespace heddle::rt {

static HEDDLE_TLS void *Thrown;

// The guard is large, and a recursion may need all of the stack.
__attribute__((noinline)) static bool prepare(FlowRun &Run, Visit &Entry,
                                              const void *Context) {
  Guard Values = Entry.makeGuard(Context);
  if (!Entry.guardHolds(Values))
    return false;
  if (Run.prepare(Values))
    return true;
  Entry.giveUp();
  return false;
}

__attribute__((noinline)) static int runFlow(const heddle_flow &Flow,
                                             void *Context, Visit &Entry) {
  FlowRun Run(Flow, Entry);
  // Turns are kept in order within one flow, and by the team's own executor.
  bool IsInTurn = FlowPosition.In || Turns::isActive();
  if (((Flow.flags & HEDDLE_FLOW_AWAITS_TURNS) && IsInTurn) ||
      (Run.mayFail() && Entry.teamKind() == TeamKind::Tasks))
    return 0;
  if (!prepare(Run, Entry, Context) || !Run.run(Context))
    return 0;
  Thrown = Run.exception();
  return Thrown ? 2 : 1;
}

} // namespace heddle::rt

using heddle::rt::Frame;

int heddle_run_flow(const heddle_flow *Flow, void *Context, int64_t Work) {
  using namespace heddle::rt;
  if (!acceptCall(Flow->region))
    return 0;
  Visit Entry(Flow->region, RegionKind::Flow, Work);
  return Entry.mode() == Mode::Decline ? 0 : runFlow(*Flow, Context, Entry);
}

void *heddle_flow_exception() { return heddle::rt::Thrown; }

void heddle_flow_defer(heddle_frame *Driver, const heddle_item *Item,
                       void *Record) {
  auto &Items = *static_cast<Frame *>(Driver);
  Items.defer(*Item, Record);
  Items.resume();
}

void heddle_flow_touch(heddle_frame *Driver, const heddle_item *Item,
                       const void *Record) {
  auto &Items = *static_cast<Frame *>(Driver);
  Items.touch(*Item, Record);
  Items.resume();
}

void heddle_flow_drain(heddle_frame *Driver) {
  auto &Items = *static_cast<Frame *>(Driver);
  Items.drain();
  Items.resume();
}
