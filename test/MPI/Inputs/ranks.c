// ranks check DESIGN < W        compares one averaging, and one step, with W x
// ranks train DESIGN CHECKPOINT [SIGNAL]   rank 1 raises the signal in step 13
// A DESIGN of - means all-reduce.
#include "heddle/train.h"
#include "layers.h"
#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { FIRST = 40 * 60, COUNT = FIRST + 60 * 30, MOST_RANKS = 8 };
static float x[16 * 40], weights[COUNT], gradients[COUNT], loss;
static heddle_trainer *trainer;
static int rank, ranks;

static int checked(int status) {
  if (status >= 0)
    return status;
  printf("rank %d: %s\n", rank, heddle_trainer_error());
  MPI_Finalize();
  exit(0);
}

static void fill(float *values, int count, unsigned short *seed) {
  for (int i = 0; i < count; i++)
    values[i] = 0.2 * (erand48(seed) - 0.5);
}

// The largest difference, on any rank, between the weights and W times these.
static double difference(const double *w, const float *own) {
  static float all[MOST_RANKS][COUNT];
  MPI_Allgather(own, COUNT, MPI_FLOAT, all, COUNT, MPI_FLOAT, MPI_COMM_WORLD);
  double most = 0;
  for (int i = 0; i < COUNT; i++) {
    double sum = 0;
    for (int other = 0; other < ranks; other++)
      sum += w[rank * ranks + other] * all[other][i];
    most = isnan(weights[i]) ? 1 : fmax(most, fabs(sum - weights[i]));
  }
  MPI_Allreduce(MPI_IN_PLACE, &most, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
  return most;
}

static void check(void) {
  static float before[COUNT];
  double w[MOST_RANKS * MOST_RANKS];
  for (int i = 0; rank == 0 && i < ranks * ranks; i++)
    if (scanf("%lf", &w[i]) != 1)
      w[i] = 1.0 / ranks;
  MPI_Bcast(w, ranks * ranks, MPI_DOUBLE, 0, MPI_COMM_WORLD);
  memcpy(before, weights, sizeof weights);
  heddle_trainer_average(trainer);
  double averaged = difference(w, before);

  layers_run(x, weights, weights + FIRST, &loss, gradients, gradients + FIRST);
  for (int i = 0; i < COUNT; i++) {
    before[i] = weights[i] - 0.1 * (0.5 * gradients[i] + 0.01 * weights[i]);
    gradients[i] = NAN;
  }
  heddle_trainer_step(trainer, 1, &(heddle_update){0.1, 0.9, 0.01, 0.5});
  double stepped = difference(w, before);
  heddle_trainer_counts counts;
  heddle_trainer_count(trainer, &counts);
  if (rank == 0)
    printf("averaging %s, step %s, %d of %d buckets early\n",
           averaged < 1e-6 ? "agrees" : "differs",
           stepped < 1e-6 ? "agrees" : "differs", (int)counts.early_buckets,
           (int)counts.buckets);
}

static void train(const char *checkpoint, int signal, unsigned short seed[3]) {
  checked(heddle_trainer_restore(trainer, checkpoint, seed, 6));
  heddle_trainer_counts counts;
  heddle_trainer_count(trainer, &counts);
  if (rank == 0)
    printf("from step %d\n", (int)counts.steps);
  fflush(stdout);
  for (int step = counts.steps + 1; step <= 20; step++) {
    if (rank == 1 && step == 13 && signal)
      raise(signal);
    fill(x, 16 * 40, seed);
    heddle_trainer_step(trainer, 1, &(heddle_update){0.01, 0.9, 0, 1});
    if (step % 5 == 0)
      checked(heddle_trainer_save(trainer, checkpoint, seed, 6));
  }
}

int main(int argc, char **argv) {
  int level, signal = argc > 4 ? atoi(argv[4]) : 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_SERIALIZED, &level);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  unsigned short seed[3] = {rank, 7, rank};
  fill(weights, COUNT, seed);
  fill(x, 16 * 40, seed);
  void *tensors[] = {x,     weights,   weights + FIRST,
                     &loss, gradients, gradients + FIRST};
  heddle_trainer_options options = {.design =
                                        strcmp(argv[2], "-") ? argv[2] : NULL,
                                    .pace = 1,
                                    .bucket_bytes = 1,
                                    .timeout = signal == SIGSTOP ? 5 : 0};
  checked(heddle_trainer_create(&trainer, MPI_COMM_WORLD, &layers_model,
                                tensors, &options));
  if (argc > 3)
    train(argv[3], signal, seed);
  else
    check();
  heddle_trainer_destroy(trainer);
  MPI_Finalize();
}
