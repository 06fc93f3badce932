// The entry points of flows.
#include "FlowFrame.h"

namespace heddle::rt {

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

__attribute__((noinline)) static bool runFlow(const heddle_flow &Flow,
                                              void *Context, Visit &Entry) {
  FlowRun Run(Flow, Entry);
  return prepare(Run, Entry, Context) && Run.run(Context);
}

} // namespace heddle::rt

using heddle::rt::Frame;

int heddle_run_flow(const heddle_flow *Flow, void *Context, int64_t Work) {
  using namespace heddle::rt;
  if (!acceptCall(Flow->region))
    return 0;
  Visit Entry(Flow->region, RegionKind::Flow, Work);
  return Entry.mode() != Mode::Decline && runFlow(*Flow, Context, Entry);
}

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
