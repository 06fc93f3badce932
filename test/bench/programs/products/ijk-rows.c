/* Through tables of pointers to rows. */
#include "product.h"

NOINLINE void by_rows(int n, double **a, double **b, double **c) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < n; k++)
        c[i][j] += a[i][k] * b[k][j];
}

void multiply(int n, const double *a, const double *b, double *c) {
  double **rows = malloc(3 * n * sizeof *rows);
  for (int i = 0; i < n; i++) {
    rows[i] = (double *)a + i * n;
    rows[n + i] = (double *)b + i * n;
    rows[2 * n + i] = c + i * n;
  }
  by_rows(n, rows, rows + n, rows + 2 * n);
  free(rows);
}
