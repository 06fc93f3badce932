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
 * and zeroes the rest; compiled code only reads `threshold`. */
typedef struct heddle_site {
  int64_t threshold;
  int64_t state[15];
} heddle_site;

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
  HEDDLE_REGION_MAY_FAIL = 1024
};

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
} heddle_thread;

extern __thread heddle_thread heddle_this_thread
    __attribute__((tls_model("initial-exec")));

void heddle_release_team(void);

#ifdef __cplusplus
}
#endif

#endif
