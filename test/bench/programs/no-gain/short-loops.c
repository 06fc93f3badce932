/* Parallel loops of a few iterations, called millions of times. */
#include "../bench.h"

NOINLINE void multiply(const double *matrix, const double *in, double *out,
                       int n) {
  for (int i = 0; i < n; i++) {
    double sum = 0;
    for (int j = 0; j < n; j++)
      sum += matrix[i * n + j] * in[j];
    out[i] = sum;
  }
}

NOINLINE void blend(double *state, const double *target, int n) {
  for (int i = 0; i < n; i++)
    state[i] = 0.5 * state[i] + 0.25 * target[i] + 1;
}

int main(int argc, char **argv) {
  int n = size_argument(argc, argv, 1, 4);
  int steps = size_argument(argc, argv, 2, 12000000);
  double *matrix = malloc(sizeof(double) * n * n);
  double *state = calloc(n, sizeof(double)), *image = calloc(n, sizeof(double));
  uint64_t seed = 1;
  for (int i = 0; i < n * n; i++)
    matrix[i] = random_unit(&seed) / n;
  for (int step = 0; step < steps; step++) {
    multiply(matrix, state, image, n);
    blend(state, image, n);
  }
  print_checksum("state", state, n * sizeof *state);
}
