/* Sorting: quicksort with Hoare's partition, whose scans stop at the pivot. */
#include "../bench.h"

static void sort(double *keys, long first, long last) {
  double pivot = keys[first + (last - first) / 2];
  long i = first, j = last;
  while (i <= j) {
    while (keys[i] < pivot)
      i++;
    while (keys[j] > pivot)
      j--;
    if (i <= j) {
      double key = keys[i];
      keys[i++] = keys[j];
      keys[j--] = key;
    }
  }
#ifdef _OPENMP
  if (j - first > 4096) {
#pragma omp task
    sort(keys, first, j);
    j = first;
  }
#endif
  if (first < j)
    sort(keys, first, j);
  if (i < last)
    sort(keys, i, last);
}

int main(int argc, char **argv) {
  long n = size_argument(argc, argv, 1, 3000000);
  double *keys = malloc(n * sizeof *keys);
  uint64_t state = 1;
  for (long i = 0; i < n; i++)
    keys[i] = random_unit(&state);
#pragma omp parallel
#pragma omp single
  sort(keys, 0, n - 1);
  print_checksum("keys", keys, n * sizeof *keys);
}
