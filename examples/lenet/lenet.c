#include "lenet.h"
#include "predict.h"
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <zlib.h>

const int sizes[TENSORS] = {150, 6, 2400, 16, 48000, 120, 10080, 84, 840, 10};
float images[MOST_ROWS * PIXELS], scores[MOST_ROWS * CLASSES], loss;
int64_t labels[MOST_ROWS];

void fail(const char *subject, const char *cause) {
  fprintf(stderr, "lenet: %s: %s\n", subject, cause);
  exit(1);
}

double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec + 1e-9 * time.tv_nsec;
}

static void *zeros(size_t count, size_t size) {
  void *memory = calloc(count, size);
  if (!memory)
    fail("calloc", "there is not enough memory");
  return memory;
}

// An IDX file has a word for its type, one for each size, and then the bytes.
static unsigned char *read_idx(const char *path, int rank, size_t each,
                               int shard, int shards, size_t *count) {
  unsigned char header[16];
  gzFile file = gzopen(path, "rb");
  if (!file)
    fail(path, "cannot open it");
  if (gzfread(header, 4 + 4 * rank, 1, file) != 1 || header[3] != rank ||
      header[4])
    fail(path, "this is not the IDX file expected");
  size_t all = header[5] << 16 | header[6] << 8 | header[7];
  size_t first = all * shard / shards;
  *count = all * (shard + 1) / shards - first;
  unsigned char *bytes = zeros(*count + 1, each);
  if (!*count || gzseek(file, first * each, SEEK_CUR) < 0 ||
      gzfread(bytes, each, *count, file) != *count)
    fail(path, "it is too short");
  gzclose(file);
  return bytes;
}

struct examples load(const char *folder, const char *set, int shard,
                     int shards) {
  char path[4096];
  struct examples own;
  size_t labelled;
  snprintf(path, sizeof path, "%s/%s-images-idx3-ubyte.gz", folder, set);
  own.pixels = read_idx(path, 3, PIXELS, shard, shards, &own.count);
  snprintf(path, sizeof path, "%s/%s-labels-idx1-ubyte.gz", folder, set);
  own.labels = read_idx(path, 1, 1, shard, shards, &labelled);
  if (labelled != own.count)
    fail(path, "there is not one label for each image");
  return own;
}

static void take(const struct examples *from, size_t which, int row) {
  for (int i = 0; i < PIXELS; i++)
    images[row * PIXELS + i] = from->pixels[which * PIXELS + i] / 128.0f - 0.5f;
  labels[row] = from->labels[which];
}

void draw(const struct examples *from, int rows, unsigned short seed[3]) {
  for (int row = 0; row < rows; row++)
    take(from, nrand48(seed) % from->count, row);
}

size_t count_right(const struct examples *set, float *const *weights) {
  size_t right = 0;
  for (size_t first = 0; first < set->count; first += MOST_ROWS) {
    int rows = set->count - first < MOST_ROWS ? set->count - first : MOST_ROWS;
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
  return right;
}

void allocate(float **tensors) {
  for (int t = 0; t < TENSORS; t++)
    tensors[t] = zeros(sizes[t], sizeof(float));
}

void initialize(float *const *weights) {
  unsigned short seed[3] = {1, 2, 3};
  for (int t = 0; t < TENSORS; t += 2)
    for (int i = 0; i < sizes[t]; i++)
      weights[t][i] =
          (2 * erand48(seed) - 1) * sqrt(6.0 * sizes[t + 1] / sizes[t]);
}
