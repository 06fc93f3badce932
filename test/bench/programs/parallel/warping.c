/* Speech: time-warped distances from templates to one utterance. Every
 * iteration fills the same table on the heap. */
#include "../bench.h"
#include <math.h>

static float least_of(float a, float b, float c) {
  float least = a < b ? a : b;
  return least < c ? least : c;
}

NOINLINE float warp(const float *a, const float *b, size_t n, float *table) {
  size_t side = n + 1;
  table[0] = 0;
  for (size_t i = 1; i <= n; i++)
    table[i] = table[i * side] = INFINITY;
  for (size_t i = 1; i <= n; i++)
    for (size_t j = 1; j <= n; j++)
      table[i * side + j] =
          fabsf(a[i - 1] - b[j - 1]) + least_of(table[(i - 1) * side + j - 1],
                                                table[(i - 1) * side + j],
                                                table[i * side + j - 1]);
  return table[n * side + n];
}

void match(const float *templates, size_t count, const float *utterance,
           size_t frames, float *distance) {
#pragma omp parallel
  {
    float *table = malloc((frames + 1) * (frames + 1) * sizeof *table);
#pragma omp for schedule(dynamic, 16) nowait
    for (size_t t = 0; t < count; t++)
      distance[t] = warp(templates + t * frames, utterance, frames, table);
    free(table);
  }
}

int main(int argc, char **argv) {
  size_t count = size_argument(argc, argv, 1, 13000);
  size_t frames = size_argument(argc, argv, 2, 120);
  float *samples = malloc((count + 1) * frames * sizeof *samples);
  float *distance = malloc(count * sizeof *distance);
  uint64_t seed = 8;
  for (size_t i = 0; i < (count + 1) * frames; i++)
    samples[i] = (float)random_unit(&seed);
  match(samples + frames, count, samples, frames, distance);
  print_checksum("distance", distance, count * sizeof *distance);
}
