/* Long loops in which every iteration needs the one before. */
#include "../bench.h"

void solve_tridiagonal(const double *diagonal, double *scratch, double *x,
                       int n) {
  scratch[0] = -1 / diagonal[0];
  x[0] /= diagonal[0];
  for (int i = 1; i < n; i++) {
    double pivot = diagonal[i] + scratch[i - 1];
    scratch[i] = -1 / pivot;
    x[i] = (x[i] + x[i - 1]) / pivot;
  }
  for (int i = n - 2; i >= 0; i--)
    x[i] -= scratch[i] * x[i + 1];
}

void gauss_seidel(double *grid, int side) {
  for (int i = 1; i < side - 1; i++)
    for (int j = 1; j < side - 1; j++)
      grid[i * side + j] =
          (grid[(i - 1) * side + j] + grid[(i + 1) * side + j] +
           grid[i * side + j + 1] + grid[i * side + j - 1]) /
          4;
}

int main(int argc, char **argv) {
  int side = size_argument(argc, argv, 1, 400), n = side * side;
  double *diagonal = malloc(n * sizeof(double));
  double *scratch = malloc(n * sizeof(double)), *x = malloc(n * sizeof(double));
  uint64_t seed = 2;
  for (int i = 0; i < n; i++) {
    diagonal[i] = 3 + 0.01 * random_unit(&seed);
    x[i] = random_unit(&seed);
  }
  for (int step = 0; step < 220; step++) {
    solve_tridiagonal(diagonal, scratch, x, n);
    gauss_seidel(x, side);
  }
  print_checksum("x", x, n * sizeof *x);
}
