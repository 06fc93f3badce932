/* Heat: red-black Gauss-Seidel in three dimensions. */
#include "../bench.h"

NOINLINE void smooth(int n, int sweeps, double u[n][n][n], double f[n][n][n]) {
  for (int sweep = 0; sweep < sweeps; sweep++)
    for (int colour = 0; colour < 2; colour++)
      for (int i = 1; i < n - 1; i++)
        for (int j = 1; j < n - 1; j++)
          for (int k = 1 + (i + j + colour) % 2; k < n - 1; k += 2)
            u[i][j][k] = (u[i - 1][j][k] + u[i + 1][j][k] + u[i][j - 1][k] +
                          u[i][j + 1][k] + u[i][j][k - 1] + u[i][j][k + 1] +
                          f[i][j][k]) *
                         (1.0 / 6);
}

int main(int argc, char **argv) {
  int n = size_argument(argc, argv, 1, 128);
  size_t cells = (size_t)n * n * n;
  double *u = malloc(sizeof(double) * cells);
  double *f = malloc(sizeof(double) * cells);
  for (size_t i = 0; i < cells; i++) {
    u[i] = i % 31;
    f[i] = 0.01 * (i % 7);
  }
  smooth(n, size_argument(argc, argv, 2, 50), (void *)u, (void *)f);
  print_checksum("heat", u, sizeof(double) * cells);
}
