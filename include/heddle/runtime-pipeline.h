/* The interface for loops with a serial part. Every layout and number is ABI.
 *
 * The body of such a loop is cut into three stages, which each run a batch of
 * iterations at a time:
 *
 *   ahead    on the calling thread, batch after batch
 *   middle   on any thread, many batches at once
 *   finish   on the calling thread, batch after batch
 *
 * Values go from one stage to a later one on tapes, and arrays in areas. */
#ifndef HEDDLE_RUNTIME_PIPELINE_H
#define HEDDLE_RUNTIME_PIPELINE_H

#include "heddle/runtime.h"

#ifdef __cplusplus
extern "C" {
#endif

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
  HEDDLE_PIPELINE_COSTLY = 32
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
/* After a call that has stored to errno. */
void heddle_pipeline_errno(heddle_batch *batch, int64_t iteration,
                           int32_t position);

#ifdef __cplusplus
}
#endif

#endif
