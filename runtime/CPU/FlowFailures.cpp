// Keeps the failures of a flow in program order.
//
// Why a task that waits for its turn cannot block an earlier one: in such a
// flow a waiting thread takes only descendants of its own frame. So whatever
// lies below a task on its thread's stack is an ancestor of it, or later than
// it.
#include "FlowFrame.h"

#include "Turns.h"

#include <sched.h>

namespace heddle::rt {

constinit HEDDLE_TLS Position FlowPosition{};

bool Frame::isBelow(const Frame &Above) const {
  const Frame *Each = this;
  while (Each->Depth > Above.Depth)
    Each = Each->Parent.In;
  return Each == &Above;
}

void Frame::fail(uint32_t Index, void *Thrown) {
  if (Index == Position::Driver) {
    drain();
    failed = 1;
    Exception ? discardException(Thrown) : void(Exception = Thrown);
    return;
  }
  slot(Index).Exception = Thrown;
  uint64_t Own = slot(Index).Serial, Known = FirstFailed.load();
  while (Own < Known && !FirstFailed.compare_exchange_weak(Known, Own))
    ;
}

// Other threads may all be waiting too, so this one runs what they have left.
void Frame::finishThoseBefore(uint32_t Index, Worker &Me) {
  for (bool Waits = true; Waits;) {
    bool IsReady = false;
    Waits = false;
    Owner.lock();
    for (uint32_t Other = 0; Other < Layout.Window; ++Other)
      if (((openSet()[Other / 64] >> (Other % 64)) & 1) != 0 &&
          slot(Other).Serial < slot(Index).Serial) {
        Waits = true;
        IsReady |= ((readySet()[Other / 64] >> (Other % 64)) & 1) != 0;
      }
    uint32_t Oldest = IsReady ? claim() : 0;
    Owner.unlock();
    if (IsReady)
      runClaimed(Oldest, Me);
    else if (Waits)
      sched_yield();
  }
}

void Frame::awaitTurn() {
  KeepErrno Keep;
  KeepShifts Shifts;
  for (Position At = FlowPosition; At.In; At = At.In->Parent) {
    if (At.Index == Position::Driver)
      At.In->drain();
    else
      At.In->finishThoseBefore(At.Index, At.In->Run.thisWorker());
  }
}

void awaitTurnInFlow() { Frame::awaitTurn(); }

} // namespace heddle::rt

void heddle_flow_fail(void *Exception) {
  using heddle::rt::FlowPosition;
  FlowPosition.In->fail(FlowPosition.Index, Exception);
}
