/* Operations research: the 0/1 knapsack. Two rows of one table take turns, and
 * each step is a short loop that vectorizes. */
#include "../bench.h"

int main(int argc, char **argv) {
  int items = size_argument(argc, argv, 1, 12000);
  int capacity = size_argument(argc, argv, 2, 200000);
  int *weight = malloc(items * sizeof *weight);
  int *value = malloc(items * sizeof *value);
  int *table = calloc(2 * (capacity + 1), sizeof *table);
  uint64_t seed = 13;
  for (int i = 0; i < items; i++) {
    weight[i] = 1 + random_bits(&seed) % 500;
    value[i] = weight[i] + random_bits(&seed) % 100;
  }

#pragma omp parallel firstprivate(capacity, table)
  for (int i = 0; i < items; i++) {
    const int *without = table + (i & 1) * (capacity + 1);
    int *with = table + (~i & 1) * (capacity + 1);
    int w = weight[i], v = value[i];
#pragma omp for nowait
    for (int room = 0; room < w; room++)
      with[room] = without[room];
#pragma omp for
    for (int room = w; room <= capacity; room++) {
      int taken = without[room - w] + v;
      with[room] = taken > without[room] ? taken : without[room];
    }
  }
  print_checksum("table", table, 2 * (capacity + 1) * sizeof *table);
}
