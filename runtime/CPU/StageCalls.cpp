// What the stages of a pipeline call while they run.
#include "Conveyor.h"
#include "Readable.h"
#include "Streams.h"

using namespace heddle::rt;

static Batch &own(heddle_batch *Public) {
  return *static_cast<Batch *>(Public);
}

int heddle_pipeline_await(heddle_batch *Public, int64_t Ready, intptr_t Handle,
                          int32_t Kind, int32_t Looks, int64_t Amount) {
  Batch &Open = own(Public);
  if (!Open.Owner->readsCarefully() ||
      !mayWait(Handle, heddle_stream_kind(Kind), heddle_lookahead(Looks),
               Amount))
    return 1;
  KeepErrno Keep;
  return Open.Owner->catchUp(Open, Ready);
}

int heddle_pipeline_claim(heddle_batch *Public) {
  return own(Public).Owner->claim(own(Public));
}

int heddle_pipeline_poll(heddle_batch *Public) {
  KeepErrno Keep;
  return own(Public).Owner->mayGoOn(own(Public));
}

int heddle_pipeline_readable(heddle_batch *Public, const void *Begin,
                             int64_t Bytes) {
  ReadablePages Known(const_cast<uintptr_t *>(Public->pages));
  auto Address = reinterpret_cast<uintptr_t>(Begin);
  return Bytes < 0 ? Known.holdString(Address) : Known.hold(Address, Bytes);
}

void *heddle_pipeline_keep(heddle_batch *Public, const void *Begin,
                           int64_t Bytes) {
  return own(Public).keep(Begin, Bytes);
}

void heddle_pipeline_errno(heddle_batch *Public, int64_t Iteration,
                           int32_t Position, int64_t Step) {
  Traces &Left = own(Public).Left[own(Public).Running];
  Left = {Left.FloatFlags, std::exchange(errno, HEDDLE_UNTOUCHED_ERRNO),
          Iteration, Position, Step};
}
