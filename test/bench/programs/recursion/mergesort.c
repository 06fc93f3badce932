/* Sorting: top-down merge sort with one spare array. */
#include "../bench.h"

static void sort(uint32_t *keys, uint32_t *spare, int from, int to) {
  if (to - from < 2)
    return;
  int middle = from + (to - from) / 2;
#ifdef _OPENMP
  if (to - from > 8192) {
#pragma omp task
    sort(keys, spare, from, middle);
    sort(keys, spare, middle, to);
#pragma omp taskwait
  } else
#endif
  {
    sort(keys, spare, from, middle);
    sort(keys, spare, middle, to);
  }
  int i = from, j = middle, k = from;
  while (i < middle && j < to)
    spare[k++] = keys[j] < keys[i] ? keys[j++] : keys[i++];
  while (i < middle)
    spare[k++] = keys[i++];
  while (j < to)
    spare[k++] = keys[j++];
  memcpy(keys + from, spare + from, (to - from) * sizeof *keys);
}

int main(int argc, char **argv) {
  int n = size_argument(argc, argv, 1, 3000000);
  uint32_t *keys = malloc(n * sizeof *keys), *spare = malloc(n * sizeof *keys);
  uint64_t state = 1;
  for (int i = 0; i < n; i++)
    keys[i] = random_bits(&state);
#pragma omp parallel
#pragma omp single
  sort(keys, spare, 0, n);
  print_checksum("keys", keys, n * sizeof *keys);
}
