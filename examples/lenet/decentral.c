// Trains LeNet on MPI ranks, each with its own shard of Fashion-MNIST. Rank 0
// prints the step, the seconds and the test accuracy of the ranks' mean
// weights.
//
// mpirun decentral FOLDER DESIGN.json [-s STEPS] [-b BATCH] [-e STEPS] [-c
// FILE] [-a] [-m]
//   -e  test, and save, after every so many steps
//   -c  a checkpoint: go on from it if it is there
//   -a  use all-reduce on the design's network
//   -m  model the clock: count the design's latency for each step, and nothing
//   else
#include "heddle/train.h"
#include "lenet.h"
#include "step.h"
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static int rank, ranks;

// Every rank has the same status.
static int checked(int status) {
  if (status >= 0)
    return status;
  if (rank == 0)
    fprintf(stderr, "lenet: %s\n", heddle_trainer_error());
  MPI_Finalize();
  exit(1);
}

static double accuracy(heddle_trainer *trainer, const struct examples *shard) {
  static float *means[TENSORS];
  if (!means[0])
    allocate(means);
  heddle_trainer_mean(trainer, means);
  double counts[2] = {count_right(shard, means), shard->count};
  MPI_Allreduce(MPI_IN_PLACE, counts, 2, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  return 100 * counts[0] / counts[1];
}

int main(int argc, char **argv) {
  int level, steps = 800, batch = 16, every = 20;
  const char *checkpoint = NULL;
  heddle_trainer_options options = {.pace = 1, .bucket_bytes = 16 << 10};
  MPI_Init_thread(&argc, &argv, MPI_THREAD_SERIALIZED, &level);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  for (int option; (option = getopt(argc, argv, "s:b:e:c:am")) != -1;) {
    steps = option == 's' ? atoi(optarg) : option == '?' ? 0 : steps;
    batch = option == 'b' ? atoi(optarg) : batch;
    every = option == 'e' ? atoi(optarg) : every;
    checkpoint = option == 'c' ? optarg : checkpoint;
    options.all_reduce |= option == 'a';
    options.pace &= option != 'm';
  }
  if (argc - optind != 2 || steps < 1 || every < 1 || batch < 1 ||
      batch > MOST_ROWS)
    fail("usage", "see the top of decentral.c");
  options.design = argv[optind + 1];
  struct examples training = load(argv[optind], "train", rank, ranks);
  struct examples test = load(argv[optind], "t10k", rank, ranks);

  float *weights[TENSORS], *gradients[TENSORS];
  allocate(weights);
  allocate(gradients);
  initialize(weights);
  void *tensors[] = {images, labels, ALL(weights),
                     &loss,  scores, ALL(gradients)};
  heddle_trainer *trainer;
  checked(heddle_trainer_create(&trainer, MPI_COMM_WORLD, &step_model, tensors,
                                &options));
  struct {
    double seconds;
    unsigned short seed[4];
  } state = {0, {0, 0, rank}};
  if (checkpoint)
    checked(heddle_trainer_restore(trainer, checkpoint, &state, sizeof state));
  heddle_trainer_counts counts;
  heddle_trainer_count(trainer, &counts);

  for (int step = counts.steps; step < steps;) {
    // The clock stops for tests and checkpoints.
    MPI_Barrier(MPI_COMM_WORLD);
    double start = now();
    do {
      float warmth = step < 50 ? (step + 1) / 50.0f : 1;
      heddle_update update = {0.025f * warmth * (steps - step) / steps, 0.9f,
                              5e-4f, 1.0f / batch};
      draw(&training, batch, state.seed);
      heddle_trainer_step(trainer, batch, &update);
    } while (++step % every && step < steps);
    double taken = now() - start;
    MPI_Allreduce(MPI_IN_PLACE, &taken, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    state.seconds =
        options.pace ? state.seconds + taken : step * counts.latency;
    double percent = accuracy(trainer, &test);
    if (checkpoint)
      checked(heddle_trainer_save(trainer, checkpoint, &state, sizeof state));
    if (rank == 0)
      printf("%d %.3f %.2f\n", step, state.seconds, percent);
    fflush(stdout);
  }
  heddle_trainer_count(trainer, &counts);
  if (rank == 0)
    printf("# %ld of %ld buckets left during the backward pass\n",
           (long)counts.early_buckets, (long)counts.buckets);
  heddle_trainer_destroy(trainer);
  MPI_Finalize();
}
