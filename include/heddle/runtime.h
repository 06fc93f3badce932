/* The interface between compiled programs and Heddle's runtime.
 *
 * The compiler describes each region with constant tables and leaves the
 * original code in place. At run time the program does, in effect:
 *
 *   if (work < site.threshold || !heddle_run_loop(&loop, &context, work))
 *     original_loop();
 *
 * Every layout and number in this header is ABI. */
#ifndef HEDDLE_RUNTIME_H
#define HEDDLE_RUNTIME_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define HEDDLE_ABI_VERSION 1

/* Guards ------------------------------------------------------------------ */

/* A guard is a table of nodes, each naming earlier nodes as its operands a, b
 * and c. A value is a mathematical integer, or undefined when it does not fit
 * in (INT64_MIN, INT64_MAX], divides by a number that is not positive or reads
 * memory that is not readable. An undefined operand makes the result undefined,
 * except where stated. A condition "holds" when it is defined and >= 0.
 * Nodes are evaluated on demand, once. */
enum heddle_opcode {
  HEDDLE_OP_CONST,  /* imm */
  HEDDLE_OP_INPUT,  /* ((const int64_t *)context)[imm] */
  HEDDLE_OP_INDEX,  /* the position within the extent being inspected */
  HEDDLE_OP_MULADD, /* a + b * imm */
  HEDDLE_OP_MUL,    /* a * b */
  HEDDLE_OP_DIV,    /* floor(a / b) */
  HEDDLE_OP_MIN,
  HEDDLE_OP_MAX,
  HEDDLE_OP_WRAP,     /* the low `bits` bits of a, as a signed or unsigned */
  HEDDLE_OP_SELECT,   /* a >= 0 ? b : c; the other is not evaluated */
  HEDDLE_OP_LOAD,     /* the integer of 8, 16, 32 or 64 `bits` at address a */
  HEDDLE_OP_SCAN_MIN, /* the least of b such loads at a, a + imm, ...; imm > 0;
                         0 when b <= 0 */
  HEDDLE_OP_SCAN_MAX, /* the greatest of them */
  HEDDLE_OP_ALL,      /* 0 if a holds and then b holds, else -1 */
  HEDDLE_OP_ANY,      /* 0 if a holds or else b holds, else -1 */
  HEDDLE_OP_APART,    /* 0 if no written interval of extents[a .. a + b) meets
                         an interval of another owner, else -1. Here a and b are
                         numbers, not nodes. */
  HEDDLE_OP_ERRNO     /* the address of the calling thread's errno */
};

enum heddle_node_flag {
  HEDDLE_NODE_SIGNED = 1,
  HEDDLE_NODE_VARIES = 2,  /* depends on HEDDLE_OP_INDEX */
  HEDDLE_NODE_READABLE = 4 /* a load or scan of memory known to be readable */
};

typedef struct heddle_node {
  uint8_t opcode;
  uint8_t flags;
  uint8_t bits;
  uint8_t reserved;
  uint32_t a, b, c;
  int64_t imm;
} heddle_node;

/* For each index in [0, count), the addresses [begin, end) and their owner.
 * All four are nodes. An interval with end <= begin is empty. */
typedef struct heddle_extent {
  uint32_t count, begin, end, owner;
  uint32_t writes;
} heddle_extent;

/* Regions ----------------------------------------------------------------- */

/* What the runtime has learned about one region. The compiler sets `threshold`
 * and zeroes the rest; compiled code only reads `threshold`. From a profile, it
 * may also set state[0] to the cycles that HEDDLE_RATE_UNIT of work take. */
typedef struct heddle_site {
  int64_t threshold;
  int64_t state[15];
} heddle_site;

#define HEDDLE_RATE_UNIT 65536
/* Work is counted in the cycles of a processor of this speed. */
#define HEDDLE_CYCLES_PER_NANOSECOND 3

enum heddle_region_flag {
  /* `work` rests on a guessed trip count, so it may be wrong by any factor.
   * Compiled code then also calls the runtime whenever
   * --heddle_this_thread.countdown is negative. */
  HEDDLE_REGION_GUESSED_WORK = 1,
  /* The code may round differently from the original, and with other block
   * boundaries. Whether it runs, and where blocks are cut, may depend on the
   * context, the guard and `work` alone: never on threads, timing or history,
   * and the site's threshold stays as the compiler set it. */
  HEDDLE_REGION_FIXED_SHAPE = 2,
  /* The original loop holds parallel loops of its own, which are the better
   * choice when this one has too few iterations to share out evenly. */
  HEDDLE_REGION_HAS_INNER = 4,
  /* Use OpenMP tasks with dependences instead of the team's own executor. */
  HEDDLE_REGION_OPENMP_TASKS = 8,
  /* Run in parallel whenever the guard holds, whatever the profit. */
  HEDDLE_REGION_FORCED = 16,
  /* The same for the first 64 parallel runs. A region inside a long serial loop
   * would otherwise keep a test busy for minutes on a loaded machine. */
  HEDDLE_REGION_FORCED_AT_FIRST = 32,
  /* Its code may call heddle_fail and heddle_await_turn. A loop is then the
   * start of a heddle_fallible_loop. */
  HEDDLE_REGION_MAY_FAIL = 1024,
  /* Labels follow the zero that ends its name. */
  HEDDLE_REGION_LABELLED = 2048
};

/* What a trace says of a region. Each label is a string that starts with one of
 * these letters, and an empty string comes after the last. */
enum heddle_label {
  HEDDLE_LABEL_KEY = 'k',  /* by which a later compile knows the region */
  HEDDLE_LABEL_TASK = 't', /* the name of the next task */
  /* Part of the guard: the numbers of some nodes that must hold, each followed
   * by a comma, and then words for what they test. */
  HEDDLE_LABEL_TEST = 'g'
};

#define HEDDLE_MAX_TESTS 16

#define HEDDLE_UNBOUNDED_STACK UINT64_MAX

typedef struct heddle_region {
  uint32_t abi_version;
  uint32_t flags;
  heddle_site *site;
  const char *name;     /* "file:line function" */
  uint64_t stack_bytes; /* what the outlined code and its callees need */
  const heddle_node *nodes;
  const heddle_extent *extents;
  uint32_t node_count;
  uint32_t guard; /* the node that must hold for the region to be parallel */
} heddle_region;

/* Loops ------------------------------------------------------------------- */

enum heddle_buffer_kind {
  /* Each iteration writes what it reads. The block that holds the last
   * iteration gets the original memory. */
  HEDDLE_BUFFER_SCRATCH,
  /* Integer accumulators: copies start at the operation's identity, and are
   * folded into the original memory at the end. Elements of a copy that still
   * hold the identity are not touched in the original. */
  HEDDLE_BUFFER_ADD,
  HEDDLE_BUFFER_AND,
  HEDDLE_BUFFER_OR,
  HEDDLE_BUFFER_XOR,
  HEDDLE_BUFFER_SMIN,
  HEDDLE_BUFFER_SMAX,
  HEDDLE_BUFFER_UMIN,
  HEDDLE_BUFFER_UMAX
};

/* The bytes [base + begin, base + end), of which each thread gets a copy. The
 * three are nodes. A copy lies at the same address modulo `alignment`. */
typedef struct heddle_buffer {
  uint32_t base, begin, end;
  uint32_t alignment;
  uint16_t kind;
  uint16_t element_bytes;
} heddle_buffer;

/* The iterations [0, count) are cut into blocks, none of them empty. Each block
 * has a slot of `slot_bytes`, aligned to 8. */
typedef struct heddle_loop {
  heddle_region region;
  /* Optional. Called for each block in order, on the calling thread, before
   * that block's body: it leaves in the slot what the block starts from. */
  void (*advance)(void *context, int64_t begin, int64_t end, void *slot);
  /* Runs one block. bases[i] stands in for the base of buffers[i]. */
  void (*body)(void *context, int64_t begin, int64_t end, void *slot,
               void *const *bases);
  /* Optional. Called for each block in order, on the calling thread, after
   * that block's body: it folds the slot into the context. */
  void (*combine)(void *context, const void *slot);
  const heddle_buffer *buffers;
  uint32_t buffer_count;
  uint32_t slot_bytes;
  uint32_t count; /* a node */
  /* A slot has this much more room for each iteration of its block. The runtime
   * then runs a long loop in waves, so that the slots stay small. Not with
   * HEDDLE_REGION_FIXED_SHAPE. */
  uint32_t iteration_bytes;
} heddle_loop;

/* Runs the whole loop and returns 1, or does nothing that the program can see
 * and returns 0. `work` is the compiler's estimate of the sequential time, in
 * cycles. Afterwards errno and the floating-point flags are as the sequential
 * loop would have left them. Regions nest: idle threads join an inner one. */
int heddle_run_loop(const heddle_loop *loop, void *context, int64_t work);

/* Task graphs ------------------------------------------------------------- */

enum heddle_step_flag {
  HEDDLE_STEP_ON_CALLER = 1 /* must run on the thread that entered the region */
};

/* Tasks that run back to back on one thread, once the steps in `waits` are
 * done. The waits alone order the steps: lanes are a preference. */
typedef struct heddle_step {
  uint32_t first_task, task_count; /* in heddle_schedule.tasks */
  uint32_t first_wait, wait_count; /* in heddle_schedule.waits */
  uint32_t lane;
  uint32_t flags;
} heddle_step;

/* Steps are listed by planned start, and wait only for earlier steps. */
typedef struct heddle_schedule {
  const heddle_step *steps;
  const uint32_t *tasks;
  const uint32_t *waits;
  uint32_t step_count;
  uint32_t lane_count;
} heddle_schedule;

typedef struct heddle_graph {
  heddle_region region;
  heddle_schedule schedule;
  /* Tasks are numbered in program order, which decides whose errno stays. */
  void (*run)(void *context, uint32_t task);
} heddle_graph;

/* As heddle_run_loop. `work` estimates the cycles off the critical path. */
int heddle_run_graph(const heddle_graph *graph, void *context, int64_t work);

/* Failures ---------------------------------------------------------------- */

/* A piece of a region is a block or a task. When one fails, all that precede it
 * in program order still run, and those after it may or may not. Blocks are
 * combined up to the first that failed, and the entry point returns 1. */
typedef struct heddle_failure {
  int64_t exit;    /* 0 until a piece fails; the meaning is the compiler's */
  void *values;    /* may lie in the block's slot, which outlasts the call */
  void *exception; /* an _Unwind_Exception that is not yet caught, or null */
} heddle_failure;

/* Called by a piece just before it returns. If no earlier piece fails, *result
 * ends up with the other arguments. Exceptions that lose are deleted. */
void heddle_fail(heddle_failure *result, int64_t exit, void *values,
                 void *exception);

/* Called ahead of code that must run only if the sequential program gets there,
 * such as a failed assertion. Within a piece it returns once all earlier pieces
 * have succeeded; if one fails, or the loop is undone, it leaves the piece
 * instead. Anywhere else it does nothing. */
void heddle_await_turn(void);

/* The addresses [begin, end), which are nodes. */
typedef struct heddle_span {
  uint32_t begin, end;
  uint32_t writes;
} heddle_span;

/* To undo a loop after a failure, the runtime restores the written spans and
 * returns 0. It runs such a loop only if all the spans can be read. */
enum heddle_undo {
  HEDDLE_UNDO_NEVER,
  HEDDLE_UNDO_IF_CHEAP,
  HEDDLE_UNDO_ALWAYS
};

typedef struct heddle_fallible_loop {
  heddle_loop loop;
  const heddle_span *spans;
  uint32_t span_count;
  uint32_t undo;
} heddle_fallible_loop;

/* Pipelines --------------------------------------------------------------- */

/* The body of a loop with a serial part is cut into three stages, which each
 * run a batch of iterations at a time:
 *
 *   ahead    on the calling thread, batch after batch
 *   middle   on any thread, many batches at once
 *   finish   on the calling thread, batch after batch
 *
 * Values go from one stage to a later one on tapes, and arrays in areas. */

enum heddle_tape {
  HEDDLE_TAPE_AHEAD_TO_MIDDLE,
  HEDDLE_TAPE_AHEAD_TO_FINISH,
  HEDDLE_TAPE_MIDDLE_TO_FINISH,
  HEDDLE_TAPE_COUNT
};

enum heddle_area_kind {
  HEDDLE_AREA_ITERATION, /* each iteration has a copy */
  HEDDLE_AREA_BATCH,     /* each batch has one */
  HEDDLE_AREA_UNDONE     /* the first stage writes it, and may be taken back */
};

enum heddle_area_flag {
  /* Copies start like the original, and the last one is copied back. */
  HEDDLE_AREA_KEPT = 1,
  /* The original is read as a whole, and is not known to be readable. */
  HEDDLE_AREA_PROBED = 2,
  /* The copy of the iteration that leaves the loop is moved to the original,
   * and with it the pointers into any such copy. */
  HEDDLE_AREA_RESCUED = 4
};

/* The bytes [base + begin, base + end). The three are nodes. A copy lies at the
 * same address modulo `alignment`. */
typedef struct heddle_area {
  uint32_t base, begin, end;
  uint32_t alignment;
  uint16_t kind;
  uint16_t flags;
} heddle_area;

/* Where a batch has an area. Iteration i adds i * stride to both pointers. */
typedef struct heddle_area_view {
  char *base; /* stands in for the area's */
  char *begin;
  int64_t stride, bytes;
} heddle_area_view;

enum heddle_stream_kind {
  HEDDLE_STREAM_FILE, /* 0 is stdin, or stdout */
  HEDDLE_STREAM_CXX,  /* a std::istream or std::ostream of libstdc++ */
  HEDDLE_STREAM_DESCRIPTOR
};

typedef struct heddle_stream {
  uint32_t handle; /* a node */
  uint16_t kind;
  uint16_t writes;
} heddle_stream;

/* How far a read may look into its stream. */
enum heddle_lookahead {
  HEDDLE_LOOKS_ANYWHERE,
  HEDDLE_LOOKS_AT_BYTES, /* so many */
  HEDDLE_LOOKS_AT_LINE,  /* up to this delimiter */
  HEDDLE_LOOKS_AT_WORDS  /* so many, and the white space that ends the last */
};

/* The addresses [begin, end) of one iteration, which must not meet those that
 * an unfinished iteration has claimed under a number in the set `rivals`. */
typedef struct heddle_claim {
  uint32_t begin, end;
  uint32_t rivals;
} heddle_claim;

#define HEDDLE_MAX_CLAIMS 32
#define HEDDLE_EXIT_VALUE_BYTES 128
/* In the table of pages that are known to be readable. */
#define HEDDLE_PAGE_BYTES 4096
#define HEDDLE_PAGE_ENTRIES 4096
/* What errno holds while no stage has stored to it. */
#define HEDDLE_UNTOUCHED_ERRNO (INT32_MIN + 0x4ed)

/* Iterations are numbered from 0 in each batch. A position is the number of an
 * instruction within the loop's body. */
typedef struct heddle_batch {
  int64_t first;   /* the iterations before this batch */
  int64_t reached; /* the iterations that the stage has completed */
  int64_t result;  /* a heddle_stage_result */
  /* A stage that leaves the loop says in which iteration, at what position and
   * by which exit, from 1. The other stages stop at the same place. */
  int64_t last, stop, exit;
  char *written[HEDDLE_TAPE_COUNT], *read[HEDDLE_TAPE_COUNT];
  char *limits[HEDDLE_TAPE_COUNT];
  const heddle_area_view *areas;
  /* Entry (address / HEDDLE_PAGE_BYTES) % HEDDLE_PAGE_ENTRIES is the address of
   * its page, if that is known to be readable. */
  const uintptr_t *pages;
  /* What the middle stage hands to the last one when it leaves the loop. */
  int64_t exit_values[HEDDLE_EXIT_VALUE_BYTES / 8];
} heddle_batch;

enum heddle_stage_result {
  HEDDLE_STAGE_GOES_ON,
  HEDDLE_STAGE_LEFT,
  /* It cannot safely run iteration `reached`, or has found that the loop ends
   * there. That iteration and the later ones are taken back. */
  HEDDLE_STAGE_ABANDONED
};

/* Runs the iterations [begin, end) of the batch, which are at least one. */
typedef void heddle_stage(void *context, heddle_batch *batch, int64_t begin,
                          int64_t end);

enum heddle_pipeline_flag {
  /* Stages may abandon an iteration. The middle one has no effects, and those
   * of the first can be taken back. */
  HEDDLE_PIPELINE_UNDOABLE = 1,
  /* The loop may end at an iteration that later ones have overtaken. */
  HEDDLE_PIPELINE_SPECULATIVE = 2,
  /* The first stage draws from rand, or from drand48. */
  HEDDLE_PIPELINE_RAND = 4,
  HEDDLE_PIPELINE_RAND48 = 8,
  /* Input that may keep the program waiting will not do. */
  HEDDLE_PIPELINE_FILES_ONLY = 16,
  /* The stages may take much longer than the loop did in one piece. */
  HEDDLE_PIPELINE_COSTLY = 32,
  /* The last stage may leave the loop. */
  HEDDLE_PIPELINE_LEAVES_LATE = 64
};

typedef struct heddle_pipeline {
  heddle_region region;
  heddle_stage *ahead, *middle;
  heddle_stage *finish; /* optional */
  /* The loop in one piece, which uses no tapes and no areas. Absent with
   * HEDDLE_REGION_FIXED_SHAPE. */
  heddle_stage *whole;
  const heddle_area *areas;
  const heddle_stream *streams;
  const heddle_claim *claims;
  uint32_t area_count, stream_count, claim_count;
  /* The nodes from this one on are computed anew for each iteration's claims.
   */
  uint32_t first_claim_node;
  /* Nodes: the most bytes that an iteration writes to each tape. If that is
   * negative, the writer watches the batch's limit, and abandons. */
  uint32_t tape_bytes[HEDDLE_TAPE_COUNT];
  uint32_t count; /* a node: the most iterations, or negative */
  /* The part of the context that the first stage carries between batches. */
  uint32_t state_offset, state_bytes;
  uint32_t flags;
  /* The part with the exits' values, which may point into rescued areas. */
  uint32_t exit_offset, exit_bytes;
} heddle_pipeline;

/* Returns the exit by which the loop was left. Or returns 0 between two
 * iterations, perhaps before the first, and the original loop goes on from the
 * values in the context. Otherwise as heddle_run_loop. */
int heddle_run_pipeline(const heddle_pipeline *pipeline, void *context,
                        int64_t work);

/* For stages. Those that return 0 tell the stage to abandon its iteration. */

/* Before a read. If it could keep the program waiting, this first finishes the
 * earlier batches, and the iterations of this one that are `ready`. */
int heddle_pipeline_await(heddle_batch *batch, int64_t ready, intptr_t handle,
                          int32_t kind, int32_t lookahead, int64_t amount);
/* Before an iteration of the first stage. After 0 the batch just ends. */
int heddle_pipeline_claim(heddle_batch *batch);
/* Now and then, in a speculative loop that might never end. */
int heddle_pipeline_poll(heddle_batch *batch);
/* A negative size stands for a string. */
int heddle_pipeline_readable(heddle_batch *batch, const void *begin,
                             int64_t bytes);
/* A copy that lasts as long as the batch. */
void *heddle_pipeline_keep(heddle_batch *batch, const void *begin,
                           int64_t bytes);
/* After a call that has stored to errno. The last three arguments say when. An
 * inner loop has one position, and its steps rise from turn to turn. */
void heddle_pipeline_errno(heddle_batch *batch, int64_t iteration,
                           int32_t position, int64_t step);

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

/* Nests ------------------------------------------------------------------- */

/* A nest is a run of loops that has been cut into parts. The iterations of a
 * part are points on some axes, and may run box by box, in the lexicographic
 * order of the boxes, however the axes are cut. The runtime does the cutting.
 *
 * A phase is one or more parts whose first axes are the same. It runs all of
 * them for one box on those axes before it goes on to the next. */
#define HEDDLE_MAX_AXES 6

typedef struct heddle_box {
  int64_t first[HEDDLE_MAX_AXES], last[HEDDLE_MAX_AXES]; /* inclusive */
  int64_t origin[HEDDLE_MAX_AXES]; /* `first` of the phase's box around it */
} heddle_box;

/* Runs the points in the box and returns 0. Or does nothing, and returns the
 * set of axes on which a shorter box might suit it. */
typedef uint32_t heddle_tile(void *context, const int64_t *parameters,
                             void *const *arrays, const heddle_box *box);

/* Boxes are at most `size` long, and no shorter than `least` without need. All
 * but the last on an axis are a multiple of `grain` long, as those two are. */
typedef struct heddle_axis {
  uint32_t size, least, grain;
} heddle_axis;

/* The sum of factors[i] * point[i], plus the node `constant`, is >= 0. The
 * limits of a part form pieces, and each point meets all those of some piece.
 * Within a piece, each axis is bounded by limits that name no later axis. */
typedef struct heddle_limit {
  int32_t factors[HEDDLE_MAX_AXES];
  uint32_t constant;
  uint32_t starts_piece;
} heddle_limit;

typedef struct heddle_part {
  heddle_axis axes[HEDDLE_MAX_AXES]; /* the phase's, then its own */
  uint32_t axis_count;
  uint32_t first_limit, limit_count;
} heddle_part;

/* Either may be null. A box that `quick` refuses is halved, down to the
 * grains, and what it still refuses goes to `general`. */
typedef struct heddle_part_code {
  heddle_tile *quick, *general;
} heddle_part_code;

/* A point needs those of an earlier phase whose position on each axis i is its
 * own on axes[i], less a distance in [least[i], most[i]]. Where axes[i] is
 * negative, that position is free. */
typedef struct heddle_phase_wait {
  uint32_t phase;
  int32_t axes[HEDDLE_MAX_AXES];
  int32_t least[HEDDLE_MAX_AXES], most[HEDDLE_MAX_AXES];
} heddle_phase_wait;

/* Each box on the first `spread` axes is a task. The tasks are independent,
 * unless they are a wavefront. Then `spread` is 1, and each box on the second
 * axis must wait until the task before has got as far. */
typedef struct heddle_phase {
  uint32_t first_part, part_count;
  uint32_t first_wait, wait_count;
  uint32_t axis_count, spread, is_wavefront;
} heddle_phase;

/* Uninitialized memory, aligned to 64: one for all, or one for each thread. */
typedef struct heddle_array {
  uint32_t bytes; /* a node */
  uint32_t is_private;
} heddle_array;

enum heddle_nest_flag {
  /* The original has no way to use a second thread. */
  HEDDLE_NEST_SOLE_PARALLEL = 1
};

typedef struct heddle_nest {
  heddle_region region;
  const heddle_phase *phases;
  const heddle_part *parts;
  const heddle_part_code *code; /* by part */
  const heddle_limit *limits;
  const heddle_phase_wait *waits;
  const heddle_array *arrays;
  const uint32_t *parameters; /* nodes */
  uint32_t phase_count, limit_count, array_count, parameter_count;
  /* Nodes. The tiles beat the original on as many threads if `suits` holds, and
   * the data does not fit in `cache_bytes` for each thread. */
  uint32_t suits, data_bytes, cycles;
  uint32_t cache_bytes;
  uint32_t flags;
} heddle_nest;

/* As heddle_run_loop, except that one thread may be enough to gain. */
int heddle_run_nest(const heddle_nest *nest, void *context, int64_t work);

/* Probes ------------------------------------------------------------------ */

/* A probe adds up, for a trace, the time that the main thread spends in some
 * original code outside parallel regions. */
typedef struct heddle_probe {
  const char *name; /* as a region's, with labels */
  void *state;      /* null at first */
} heddle_probe;

/* One for each probe in each frame, zeroed at first. */
typedef struct heddle_timer {
  int64_t start, base;
} heddle_timer;

/* A timer need not be stopped, and stopping one that is not running does
 * nothing. */
void heddle_probe_start(heddle_probe *probe, heddle_timer *timer);
void heddle_probe_stop(heddle_probe *probe, heddle_timer *timer);

/* Keeping a team ---------------------------------------------------------- */

/* Around a serial loop that enters regions and calls nothing unknown, compiled
 * code does:
 *
 *   ++heddle_this_thread.holds;
 *   for (...) { ... }
 *   if (--heddle_this_thread.holds == 0 && heddle_this_thread.team_open)
 *     heddle_release_team();
 *
 * A team that a region starts in between stays open for the next region. */
typedef struct heddle_thread {
  int32_t holds;
  int32_t team_open;
  int32_t countdown;
  /* The first call to the runtime is slow. So compiled code may put it off, and
   * add up here the work that it keeps back. The runtime sets it to INT32_MAX.
   */
  int32_t work_done;
} heddle_thread;

extern __thread heddle_thread heddle_this_thread
    __attribute__((tls_model("initial-exec")));

void heddle_release_team(void);

#ifdef __cplusplus
}
#endif

#endif
