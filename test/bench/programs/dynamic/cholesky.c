/* Linear algebra: a Cholesky factorization of tiles that lie anywhere. */
#include "../bench.h"
#include <math.h>

static void factor(double *a, int n) {
  for (int j = 0; j < n; j++)
    for (int i = j; i < n; i++) {
      double rest = a[i * n + j];
      for (int k = 0; k < j; k++)
        rest -= a[i * n + k] * a[j * n + k];
      a[i * n + j] = i == j ? sqrt(rest) : rest / a[j * n + j];
    }
}

static void solve(const double *diagonal, double *a, int n) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) {
      double rest = a[i * n + j];
      for (int k = 0; k < j; k++)
        rest -= a[i * n + k] * diagonal[j * n + k];
      a[i * n + j] = rest / diagonal[j * n + j];
    }
}

static void update(const double *a, const double *b, double *c, int n) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) {
      double sum = 0;
      for (int k = 0; k < n; k++)
        sum += a[i * n + k] * b[j * n + k];
      c[i * n + j] -= sum;
    }
}

static NOINLINE void cholesky(double **tile, int tiles, int n) {
#pragma omp parallel
#pragma omp single
  for (int k = 0; k < tiles; k++) {
    double *diagonal = tile[k * tiles + k];
#pragma omp task depend(inout : *diagonal)
    factor(diagonal, n);
    for (int i = k + 1; i < tiles; i++) {
      double *own = tile[i * tiles + k];
#pragma omp task depend(in : *diagonal) depend(inout : *own)
      solve(diagonal, own, n);
    }
    for (int i = k + 1; i < tiles; i++)
      for (int j = k + 1; j <= i; j++) {
        double *a = tile[i * tiles + k], *b = tile[j * tiles + k];
        double *c = tile[i * tiles + j];
#pragma omp task depend(in : *a, *b) depend(inout : *c)
        update(a, b, c, n);
      }
  }
}

int main(int argc, char **argv) {
  int tiles = size_argument(argc, argv, 1, 28);
  int n = size_argument(argc, argv, 2, 56);
  double **tile = malloc(sizeof *tile * tiles * tiles);
  for (int i = 0; i < tiles; i++)
    for (int j = 0; j <= i; j++) {
      double *own = tile[i * tiles + j] = malloc(sizeof *own * n * n);
      for (int r = 0; r < n; r++)
        for (int c = 0; c < n; c++)
          own[r * n + c] =
              i == j && r == c ? tiles * n : (i + j + r + c) % 7 * 0.1;
    }
  cholesky(tile, tiles, n);
  for (int i = 0; i < tiles; i += 9)
    print_checksum("tile", tile[(tiles - 1) * tiles + i],
                   sizeof(double) * n * n);
}
