/* Optics: the Fresnel integrals by Simpson's rule. The sums are in floating
 * point, so the OpenMP version buffers the terms and adds them in order. */
#include "../bench.h"
#include <math.h>

static double weight(long i, long n) {
  return i == 0 || i == n ? 1 : i % 2 ? 4 : 2;
}

static double fresnel(double limit, long n) {
  double h = limit / n, sum = 0;
#ifdef _OPENMP
  static double term[16384];
  for (long first = 0; first <= n; first += 16384) {
    long count = n + 1 - first < 16384 ? n + 1 - first : 16384;
#pragma omp parallel for
    for (long i = 0; i < count; i++) {
      double t = (first + i) * h;
      term[i] = weight(first + i, n) * sin(t * t) / cosh(t / 50);
    }
    for (long i = 0; i < count; i++)
      sum += term[i];
  }
#else
  for (long i = 0; i <= n; i++) {
    double t = i * h;
    sum += weight(i, n) * sin(t * t) / cosh(t / 50);
  }
#endif
  return sum * h / 3;
}

int main(int argc, char **argv) {
  long intervals = size_argument(argc, argv, 1, 2000000);
  for (int limit = 10; limit <= 60; limit += 10)
    printf("%d %a\n", limit, fresnel(limit, intervals));
}
