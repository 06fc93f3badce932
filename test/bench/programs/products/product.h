/* Times one product of two square matrices. Their entries are small whole
 * numbers, so that a library that adds in another order gets the same bits. */
#include "../bench.h"
#include <time.h>

NOINLINE void multiply(int n, const double *a, const double *b, double *c);

static double seconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec + 1e-9 * now.tv_nsec;
}

int main(int argc, char **argv) {
  int n = size_argument(argc, argv, 1, 1000);
  double *all = (double *)malloc(3 * sizeof(double) * n * n);
  uint64_t seed = 7;
  for (int i = 0; i < 3 * n * n; i++)
    all[i] = random_bits(&seed) % 16;
  double start = seconds();
  multiply(n, all, all + n * n, all + 2 * n * n);
  fprintf(stderr, "seconds %f\n", seconds() - start);
  print_checksum("product", all + 2 * n * n, sizeof(double) * n * n);
}
