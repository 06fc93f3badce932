/* Linear algebra: LU with partial pivoting, in place. The parallel loop
 * shrinks with each step, and reads a row of the matrix that it writes. */
#include "../bench.h"
#include <math.h>

#define AT(i, j) a[(size_t)(i) * n + (j)]

void factor(double *a, int n, int *order) {
  for (int k = 0; k < n; k++) {
    int pivot = k;
    for (int i = k + 1; i < n; i++)
      if (fabs(AT(i, k)) > fabs(AT(pivot, k)))
        pivot = i;
    order[k] = pivot;
    for (int j = 0; j < n; j++) {
      double kept = AT(k, j);
      AT(k, j) = AT(pivot, j);
      AT(pivot, j) = kept;
    }

#pragma omp parallel for if (n - k > 100) firstprivate(a, n, k)
    for (int i = k + 1; i < n; i++) {
      double scale = AT(i, k) /= AT(k, k);
      for (int j = k + 1; j < n; j++)
        AT(i, j) -= scale * AT(k, j);
    }
  }
}

int main(int argc, char **argv) {
  int n = size_argument(argc, argv, 1, 1400);
  double *a = malloc(sizeof *a * n * n);
  int *order = malloc(sizeof *order * n);
  uint64_t seed = 12;
  for (int i = 0; i < n * n; i++)
    a[i] = random_unit(&seed) - 0.5;
  factor(a, n, order);
  print_checksum("order", order, sizeof *order * n);
  print_checksum("factors", a, sizeof *a * n * n);
}
