/* Combinatorics: counts the placements of n queens, with marks that are set and
 * cleared. The OpenMP version gives each first two rows a board of their own. */
#include "../bench.h"

static int n;
static char taken[32], rising[64], falling[64];
static long solutions;
#pragma omp threadprivate(taken, rising, falling, solutions)

static void mark(int row, int column, char value) {
  taken[column] = rising[row + column] = falling[row - column + n] = value;
}

static void place(int row) {
  if (row == n) {
    solutions++;
    return;
  }
  for (int column = 0; column < n; column++) {
    if (taken[column] || rising[row + column] || falling[row - column + n])
      continue;
    mark(row, column, 1);
    place(row + 1);
    mark(row, column, 0);
  }
}

int main(int argc, char **argv) {
  n = size_argument(argc, argv, 1, 13);
  long total = 0;
#pragma omp parallel reduction(+ : total)
  {
#ifdef _OPENMP
#pragma omp for collapse(2) schedule(dynamic)
    for (int first = 0; first < n; first++)
      for (int second = 0; second < n; second++)
        if (abs(first - second) > 1) {
          mark(0, first, 1), mark(1, second, 1);
          place(2);
          mark(0, first, 0), mark(1, second, 0);
        }
#else
    place(0);
#endif
    total += solutions;
  }
  printf("%ld\n", total);
}
