/* Flows: the part of the runtime's interface that runs them. */
#ifndef HEDDLE_RUNTIME_FLOW_H
#define HEDDLE_RUNTIME_FLOW_H

#include "heddle/runtime.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Flows ------------------------------------------------------------------- */

/* A flow finds its task graph while it runs. Its driver is a copy of a loop
 * nest or a recursive function that hands some items to the runtime instead of
 * running them. Each run of a driver has a frame, whose items take effect as if
 * in the order given. */
typedef struct heddle_frame {
  int32_t pending; /* the items that are deferred and not yet retired */
  /* While --direct >= 0, the driver runs and retires an item itself. */
  int32_t direct;
  /* Asks the driver of a loop to stop before its next iteration. If it does, it
   * sets `left`, and the context has what the original loop resumes from. */
  int32_t leave, left;
  /* An item has thrown and nothing is pending: the driver must return. */
  int32_t failed;
} heddle_frame;

enum heddle_flow_span_flag {
  HEDDLE_SPAN_WRITES = 1,
  HEDDLE_SPAN_STEERS = 2, /* the item's nodes load from it */
  HEDDLE_SPAN_LATE = 4    /* touched when the item retires, not when it runs */
};

#define HEDDLE_SPAN_PITCHES 2

/* The addresses in [begin, end) that, for each positive pitch, are congruent
 * modulo it to one in [first, last). All of these are nodes, and one that is
 * undefined sets no limit. Two spans can meet only if the `group` bit of the
 * earlier is among the `conflicts` of the later, and their `object`s, where
 * both are defined, are equal. */
typedef struct heddle_flow_span {
  uint64_t group, conflicts;
  uint32_t begin, end, object;
  uint32_t pitch[HEDDLE_SPAN_PITCHES];
  uint32_t first[HEDDLE_SPAN_PITCHES], last[HEDDLE_SPAN_PITCHES];
  uint32_t flags;
} heddle_flow_span;

/* An item's record holds its inputs and outputs, and is the context of its
 * nodes. The runtime keeps a copy, aligned to 64. Each function is optional. */
typedef struct heddle_item {
  /* Called on any thread, once the earlier items that it meets are done. */
  void (*run)(void *record);
  /* For a recursive call: does the same with a driver, in a frame of its own.
   */
  void (*expand)(void *record, heddle_frame *frame);
  /* Called afterwards on the driver's thread, in the order of the items. */
  void (*retire)(void *record);
  const heddle_node *nodes;
  const heddle_flow_span *spans;
  uint32_t node_count, span_count;
  uint32_t guard; /* unless this node holds, all others count as undefined */
  uint32_t record_bytes;
} heddle_item;

/* Memory [begin, end) of which each task has a copy, as it was when the task
 * was deferred. Compiled code reaches the copy of state[i] by adding
 * heddle_shifts[i] to the original address. Beside each store that later code
 * must see, it sets the bytes heddle_shifts[HEDDLE_MAX_STATE] further on. Any
 * other store has been undone when its task ends, or is to an accumulator. */
typedef struct heddle_state {
  uint32_t begin, end; /* nodes of the region */
} heddle_state;

#define HEDDLE_MAX_STATE 15

extern __thread int64_t heddle_shifts[HEDDLE_MAX_STATE + 1]
    __attribute__((tls_model("initial-exec")));

/* Integers within one of the states. Their copies start at the identity of
 * `kind`, which is a heddle_buffer_kind. */
typedef struct heddle_accumulator {
  uint32_t state;
  uint32_t begin, end; /* nodes of the region */
  uint16_t kind;
  uint16_t element_bytes;
} heddle_accumulator;

enum heddle_flow_flag {
  HEDDLE_FLOW_RECURSIVE = 1,
  /* Items hold memory until they retire, so few should be pending. */
  HEDDLE_FLOW_ALLOCATES = 2,
  HEDDLE_FLOW_AWAITS_TURNS = 4 /* it may call heddle_await_turn */
};

typedef struct heddle_flow {
  heddle_region region;
  void (*drive)(void *context,
                heddle_frame *frame); /* leaves nothing pending */
  const heddle_state *states;
  const heddle_accumulator *accumulators;
  uint32_t state_count, accumulator_count;
  uint32_t record_bytes, span_count; /* the most of any item */
  uint32_t flags;
} heddle_flow;

/* As heddle_run_loop, except that it also returns 0 if the driver left. It
 * returns 2 if an item threw, and the caller must then go on with
 * heddle_flow_exception(). */
int heddle_run_flow(const heddle_flow *flow, void *context, int64_t work);

void heddle_flow_defer(heddle_frame *frame, const heddle_item *item,
                       void *record);
/* Waits for the pending items that meet the spans of one that the driver is
 * about to run itself. */
void heddle_flow_touch(heddle_frame *frame, const heddle_item *item,
                       const void *record);
/* Retires all pending items. */
void heddle_flow_drain(heddle_frame *frame);

/* In a flow with HEDDLE_REGION_MAY_FAIL, a task or driver that has stopped an
 * _Unwind_Exception calls this and returns. The first in order is kept, and
 * later tasks that have not begun are dropped. heddle_await_turn works too. */
void heddle_flow_fail(void *exception);
void *heddle_flow_exception(void);

#ifdef __cplusplus
}
#endif

#endif
