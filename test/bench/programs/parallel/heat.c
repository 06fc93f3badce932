/* Engineering: heat in a small plate. A time loop that swaps two buffers
 * around a short parallel loop. */
#include "../bench.h"

static void relax(int n, const double *from, double *to, const double *rate) {
#pragma omp for
  for (int i = 1; i < n - 1; i++)
    for (int j = 1; j < n - 1; j++) {
      int at = i * n + j;
      to[at] =
          from[at] + rate[at] * (from[at - n] + from[at + n] + from[at - 1] +
                                 from[at + 1] - 4 * from[at]);
    }
}

void simulate(int n, int steps, double *now, double *next, const double *rate) {
#pragma omp parallel firstprivate(now, next)
  for (int step = 0; step < steps; step++) {
    relax(n, now, next, rate);
    double *old = now;
    now = next;
    next = old;
  }
}

int main(int argc, char **argv) {
  int n = size_argument(argc, argv, 1, 300);
  int steps = size_argument(argc, argv, 2, 8000);
  double *a = malloc(sizeof(double) * n * n);
  double *b = malloc(sizeof(double) * n * n);
  double *rate = malloc(sizeof(double) * n * n);
  uint64_t seed = 2;
  for (int i = 0; i < n * n; i++) {
    a[i] = b[i] = i < n ? 100 : 20;
    rate[i] = 0.1 + 0.1 * random_unit(&seed);
  }
  simulate(n, steps, a, b, rate);
  print_checksum("plate", a, sizeof(double) * n * n);
}
