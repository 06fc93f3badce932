// Trains LeNet on Fashion-MNIST with the step that `heddle compile` has made.
// Usage: train FOLDER [EPOCHS]
#include "predict.h"
#include "step.h"
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <zlib.h>

enum { PIXELS = 28 * 28, CLASSES = 10, BATCH = 64, TENSORS = 10 };
#define ALL(t) t[0], t[1], t[2], t[3], t[4], t[5], t[6], t[7], t[8], t[9]

// Each layer's weights, and then its biases.
static const int sizes[TENSORS] = {150, 6,     2400, 16,  48000,
                                   120, 10080, 84,   840, 10};
static float *weights[TENSORS], *gradients[TENSORS], *velocities[TENSORS];

struct examples {
  size_t count;
  unsigned char *pixels, *labels;
};

static void fail(const char *subject, const char *cause) {
  fprintf(stderr, "train: %s: %s\n", subject, cause);
  exit(1);
}

static void *zeros(size_t count, size_t size) {
  void *memory = calloc(count, size);
  if (!memory)
    fail("calloc", "there is not enough memory");
  return memory;
}

// An IDX file has a word for its type, one for each size, and then the bytes.
static unsigned char *read_idx(const char *folder, const char *name, int rank,
                               size_t each, size_t *count) {
  char path[4096];
  unsigned char header[16];
  snprintf(path, sizeof path, "%s/%s-idx%d-ubyte.gz", folder, name, rank);
  gzFile file = gzopen(path, "rb");
  if (!file)
    fail(path, "cannot open it");
  if (gzfread(header, 4 + 4 * rank, 1, file) != 1 || header[3] != rank ||
      header[4])
    fail(path, "this is not the IDX file expected");
  *count = header[5] << 16 | header[6] << 8 | header[7];
  unsigned char *bytes = zeros(*count + 1, each);
  if (!*count || gzfread(bytes, each, *count, file) != *count)
    fail(path, "it is cut short");
  gzclose(file);
  return bytes;
}

static struct examples load(const char *folder, const char *images,
                            const char *labels) {
  struct examples all;
  size_t labelled;
  all.pixels = read_idx(folder, images, 3, PIXELS, &all.count);
  all.labels = read_idx(folder, labels, 1, 1, &labelled);
  if (labelled != all.count)
    fail(labels, "there is not one label for each image");
  return all;
}

static void initialize(void) {
  for (int t = 0; t < TENSORS; t++) {
    weights[t] = zeros(sizes[t], sizeof(float));
    gradients[t] = zeros(sizes[t], sizeof(float));
    velocities[t] = zeros(sizes[t], sizeof(float));
    for (int i = 0; t % 2 == 0 && i < sizes[t]; i++)
      weights[t][i] = (2 * drand48() - 1) * sqrt(6.0 * sizes[t + 1] / sizes[t]);
  }
}

static float images[BATCH * PIXELS], scores[BATCH * CLASSES];
static int64_t labels[BATCH];

static void take(const struct examples *from, size_t which, int row) {
  for (int i = 0; i < PIXELS; i++)
    images[row * PIXELS + i] = from->pixels[which * PIXELS + i] / 128.0f - 0.5f;
  labels[row] = from->labels[which];
}

// Stochastic gradient descent with momentum. Returns the mean loss.
static double train(const struct examples *set, float rate) {
  double total = 0;
  size_t steps = (set->count + BATCH - 1) / BATCH;
  for (size_t step = 0; step < steps; step++) {
    float loss;
    for (int row = 0; row < BATCH; row++)
      take(set, lrand48() % set->count, row);
    int status = step_run(images, labels, ALL(weights), &loss, scores,
                          ALL(gradients), BATCH);
    if (status)
      fail("step", step_error(status));
    total += loss / BATCH;
    for (int t = 0; t < TENSORS; t++)
      for (int i = 0; i < sizes[t]; i++) {
        // The decay also keeps the velocities clear of slow subnormal numbers.
        velocities[t][i] = 0.9f * velocities[t][i] + gradients[t][i] / BATCH +
                           5e-4f * weights[t][i];
        weights[t][i] -= rate * velocities[t][i];
      }
  }
  return total / steps;
}

static double accuracy(const struct examples *set) {
  size_t right = 0;
  for (size_t first = 0; first < set->count; first += BATCH) {
    float loss;
    int rows = set->count - first < BATCH ? set->count - first : BATCH;
    for (int row = 0; row < rows; row++)
      take(set, first + row, row);
    int status = predict_run(images, labels, ALL(weights), &loss, scores, rows);
    if (status)
      fail("predict", predict_error(status));
    for (int row = 0; row < rows; row++) {
      const float *own = &scores[row * CLASSES];
      int best = 0;
      for (int k = 1; k < CLASSES; k++)
        best = own[k] > own[best] ? k : best;
      right += best == labels[row];
    }
  }
  return (double)right / set->count;
}

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec + 1e-9 * time.tv_nsec;
}

int main(int argc, char **argv) {
  int epochs = argc > 2 ? atoi(argv[2]) : 8;
  if (argc < 2 || argc > 3 || epochs < 1)
    fail("usage", "train FOLDER [EPOCHS]");
  struct examples training = load(argv[1], "train-images", "train-labels");
  struct examples test = load(argv[1], "t10k-images", "t10k-labels");
  srand48(1);
  initialize();
  for (int epoch = 0; epoch < epochs; epoch++) {
    double start = now();
    double loss = train(&training, 0.03f * (epochs - epoch) / epochs);
    double seconds = now() - start;
    printf("epoch %d: loss %.4f, test accuracy %.2f%%, %.1f s\n", epoch + 1,
           loss, 100 * accuracy(&test), seconds);
    fflush(stdout);
  }
}
