/* The interface between compiled tensor graphs and Heddle's runtime. Programs
 * use the header that `heddle compile` writes, not this one.
 *
 * Every layout and number in this header is ABI. */
#ifndef HEDDLE_MODEL_H
#define HEDDLE_MODEL_H

#include "heddle/runtime.h"

#ifdef __cplusplus
extern "C" {
#endif

#define HEDDLE_MAX_BATCH (1 << 20)
/* A task's number is this many times its kernel's, plus its chunk's. */
#define HEDDLE_MODEL_CHUNKS 256

/* A call returns 0, one of these, or the number of one of the model's own
 * messages, from 1. */
enum heddle_model_status {
  HEDDLE_MODEL_NO_MEMORY = -1,
  HEDDLE_MODEL_BAD_BATCH = -2,
  HEDDLE_MODEL_NULL_TENSOR = -3,
  HEDDLE_MODEL_OTHER_ABI = -4
};

typedef struct heddle_call {
  void *const *tensors; /* the arguments, and then the results */
  char *workspace;
  int64_t batch;
  int32_t status; /* tasks raise it atomically */
} heddle_call;

/* Starts as zeros. */
typedef struct heddle_model_state {
  heddle_site site;
  void *workspaces[16];
} heddle_model_state;

typedef struct heddle_model_tensor {
  int64_t floats;      /* its elements, if it is f32 of a fixed size; or 0 */
  int32_t gradient_of; /* an argument, or -1 */
  int32_t reserved;
} heddle_model_tensor;

typedef struct heddle_model {
  uint32_t abi_version;
  uint32_t tensor_count;
  heddle_schedule schedule;
  void (*run)(void *call, uint32_t task);
  int32_t (*admit)(int64_t batch); /* a status */
  const char *name;
  const char *messages; /* each ends in a zero; the last is empty */
  heddle_model_state *state;
  /* The factors of 1, the batch size and its square: in bytes, and in cycles.
   */
  int64_t workspace[3];
  int64_t work[2];
  const heddle_model_tensor *tensors;
  const int32_t *writes; /* for each kernel: the result that it writes, or -1 */
  /* A hash of the source's operations, whatever it was compiled for. */
  uint64_t identity;
} heddle_model;

/* Any number of threads may call it at once. Each needs a workspace, which is
 * kept for later calls. */
int heddle_model_run(const heddle_model *model, void *const *tensors,
                     int64_t batch);
/* The same. After each task, the thread that ran it calls the observer. */
int heddle_model_observe(const heddle_model *model, void *const *tensors,
                         int64_t batch,
                         void (*observer)(void *context, uint32_t task),
                         void *context);
const char *heddle_model_error(const heddle_model *model, int status);
/* Frees the workspaces that are not in use. */
void heddle_model_release(const heddle_model *model);

#ifdef __cplusplus
}
#endif

#endif
