/* Trains a compiled step on MPI ranks, which average their parameters with
 * their neighbours. Link with -lHeddleMPI; docs/training.md has an example.
 *
 * Every function is collective, unless it says otherwise. Those that return an
 * int give 0, or else -1 on every rank. MPI must have been started with at
 * least MPI_THREAD_SERIALIZED. */
#ifndef HEDDLE_TRAIN_H
#define HEDDLE_TRAIN_H

#include <mpi.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

struct heddle_model;
typedef struct heddle_trainer heddle_trainer;

/* A member that is 0 has its default. */
typedef struct heddle_trainer_options {
  /* A file of `heddle topology --format json`, which rank 0 reads. Its workers
   * are the ranks, in order. Without one, the ranks use all-reduce. */
  const char *design;
  /* Use all-reduce even so. */
  int all_reduce;
  /* Delay each message by the time that the design gives its link. */
  int pace;
  /* A bucket is sent once it has so many: 64 KiB by default. */
  size_t bucket_bytes;
  /* End the job if a step waits so many seconds for a rank: 300 by default. */
  double timeout;
} heddle_trainer_options;

/* velocity = momentum velocity + scale gradient + decay parameter, and then
 * parameter -= rate velocity. */
typedef struct heddle_update {
  float rate, momentum, decay, scale;
} heddle_update;

typedef struct heddle_trainer_counts {
  /* Those before a checkpoint count too. */
  uint64_t steps;
  /* Buckets, and those that were on their way before the backward pass ended.
   */
  uint64_t buckets, early_buckets;
  /* Seconds between the ends of backward passes and of their exchanges. */
  double waited;
  /* The seconds that the design gives one exchange of this model. */
  double latency;
} heddle_trainer_counts;

/* The model is NAME_model, from the header of `heddle compile --grad` for the
 * CPU. The parameters are its arguments that have gradients, and must be f32.
 * The tensors are as for NAME_run; their memory must outlast the trainer. */
int heddle_trainer_create(heddle_trainer **made, MPI_Comm ranks,
                          const struct heddle_model *model,
                          void *const *tensors,
                          const heddle_trainer_options *options);
void heddle_trainer_destroy(heddle_trainer *trainer);

/* Runs the model, updates the parameters, and averages them. Each layer is sent
 * as soon as its gradient is complete. A failure here ends the whole job. */
void heddle_trainer_step(heddle_trainer *trainer, int64_t batch,
                         const heddle_update *update);
/* Only averages. */
void heddle_trainer_average(heddle_trainer *trainer);
/* The mean over all ranks, into an array for each parameter, in their order. */
void heddle_trainer_mean(heddle_trainer *trainer, float *const *means);

/* Rank 0 replaces the file atomically. It holds each rank's parameters,
 * velocities and `state`, such as its place in the data. */
int heddle_trainer_save(heddle_trainer *trainer, const char *path,
                        const void *state, size_t state_bytes);
/* Changes nothing if it fails. If there is no such file, it returns 1. */
int heddle_trainer_restore(heddle_trainer *trainer, const char *path,
                           void *state, size_t state_bytes);

/* Times each pair of ranks in turn, and has rank 0 write a network for
 * `heddle topology`. */
int heddle_measure_links(MPI_Comm ranks, const char *path);

/* These two are not collective. The text is of this thread's last failure. */
void heddle_trainer_count(const heddle_trainer *trainer,
                          heddle_trainer_counts *counts);
const char *heddle_trainer_error(void);

#ifdef __cplusplus
}
#endif

#endif
