/* Data mining: k-means. An arg-min in each iteration and a count across them,
 * between serial phases. */
#include "../bench.h"
#include <float.h>

static float distance(const float *a, const float *b, int dims) {
  float sum = 0;
  while (dims--) {
    float d = *a++ - *b++;
    sum += d * d;
  }
  return sum;
}

int assign(const float *points, int n, int dims, const float *centers, int k,
           int *label) {
  int moved = 0;
#pragma omp parallel for schedule(dynamic, 512) reduction(+ : moved)           \
    firstprivate(points, dims, centers, k, label)
  for (int i = 0; i < n; i++) {
    int nearest = 0;
    float least = FLT_MAX;
    for (int c = 0; c < k; c++) {
      float d = distance(points + i * dims, centers + c * dims, dims);
      if (d < least) {
        least = d;
        nearest = c;
      }
    }
    if (label[i] != nearest) {
      label[i] = nearest;
      moved++;
    }
  }
  return moved;
}

void recenter(const float *points, int n, int dims, float *centers, int k,
              const int *label) {
  int *members = calloc(k, sizeof *members);
  memset(centers, 0, sizeof(float) * k * dims);
  for (int i = 0; i < n; i++) {
    members[label[i]]++;
    for (int d = 0; d < dims; d++)
      centers[label[i] * dims + d] += points[i * dims + d];
  }
  for (int c = 0; c < k; c++)
    for (int d = 0; d < dims && members[c]; d++)
      centers[c * dims + d] /= members[c];
  free(members);
}

int main(int argc, char **argv) {
  int n = size_argument(argc, argv, 1, 40000);
  int dims = size_argument(argc, argv, 2, 12);
  int k = size_argument(argc, argv, 3, 64);
  float *points = malloc(sizeof(float) * n * dims);
  float *centers = malloc(sizeof(float) * k * dims);
  int *label = calloc(n, sizeof *label);
  uint64_t seed = 5;
  for (int i = 0; i < n * dims; i++)
    points[i] = (float)random_unit(&seed);
  memcpy(centers, points, sizeof(float) * k * dims);

  int rounds = 0;
  while (assign(points, n, dims, centers, k, label) > 0 && ++rounds < 22)
    recenter(points, n, dims, centers, k, label);
  print_checksum("labels", label, n * sizeof *label);
  print_checksum("centers", centers, sizeof(float) * k * dims);
}
