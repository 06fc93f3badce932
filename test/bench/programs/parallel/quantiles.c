/* Databases: the quartiles of four columns. Each is generated and sorted in
 * its own allocation, by helpers that take plain pointers. */
#include "../bench.h"

static NOINLINE void generate(int *column, int rows, uint64_t seed, int range) {
  for (int i = 0; i < rows; i++)
    column[i] = random_bits(&seed) % range;
}

static void sift(int *heap, int parent, int size) {
  int value = heap[parent];
  for (int child; (child = 2 * parent + 1) < size; parent = child) {
    if (child + 1 < size && heap[child + 1] > heap[child])
      child++;
    if (heap[child] <= value)
      break;
    heap[parent] = heap[child];
  }
  heap[parent] = value;
}

static NOINLINE void heap_sort(int *values, int count) {
  for (int i = count / 2 - 1; i >= 0; i--)
    sift(values, i, count);
  while (--count > 0) {
    int top = values[0];
    values[0] = values[count];
    values[count] = top;
    sift(values, 0, count);
  }
}

static void report(const char *name, const int *column, int rows) {
  printf("%d %d %d ", column[rows / 4], column[rows / 2], column[rows / 4 * 3]);
  print_checksum(name, column, rows * sizeof *column);
}

int main(int argc, char **argv) {
  int rows = size_argument(argc, argv, 1, 600000);
  int *price = malloc(rows * sizeof(int)), *weight = malloc(rows * sizeof(int));
  int *stock = malloc(rows * sizeof(int)), *age = malloc(rows * sizeof(int));

#pragma omp parallel sections
  {
    {
      generate(price, rows, 1, 1000000);
      heap_sort(price, rows);
    }
#pragma omp section
    {
      generate(weight, rows, 2, 50000);
      heap_sort(weight, rows);
    }
#pragma omp section
    {
      generate(stock, rows, 3, 200000);
      heap_sort(stock, rows);
    }
#pragma omp section
    {
      generate(age, rows, 4, 30000);
      heap_sort(age, rows);
    }
  }
  report("price", price, rows);
  report("weight", weight, rows);
  report("stock", stock, rows);
  report("age", age, rows);
}
