/* Electrostatics: successive over-relaxation, in place, on rows that are
 * allocated one by one. */
#include "../bench.h"

NOINLINE void relax(double **potential, double **charge, int rows, int columns,
                    int sweeps, double omega) {
  for (int sweep = 0; sweep < sweeps; sweep++)
    for (int i = 1; i < rows - 1; i++)
      for (int j = 1; j < columns - 1; j++) {
        double mean =
            0.25 * (potential[i - 1][j] + potential[i + 1][j] +
                    potential[i][j - 1] + potential[i][j + 1] + charge[i][j]);
        potential[i][j] += omega * (mean - potential[i][j]);
      }
}

static double **grid(int rows, int columns, double scale) {
  double **all = malloc(sizeof *all * rows);
  for (int i = 0; i < rows; i++) {
    all[i] = malloc(sizeof **all * columns);
    for (int j = 0; j < columns; j++)
      all[i][j] = scale * ((i * 7 + j * 3) % 17);
  }
  return all;
}

int main(int argc, char **argv) {
  int n = size_argument(argc, argv, 1, 800);
  double **potential = grid(n, n, 1), **charge = grid(n, n, 0.01);
  relax(potential, charge, n, n, size_argument(argc, argv, 2, 60), 1.7);
  for (int i = 0; i < n; i += n / 8)
    print_checksum("row", potential[i], sizeof(double) * n);
}
