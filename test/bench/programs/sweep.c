/* One parallel loop of a chosen length, run many times: sweep LENGTH CALLS MODE.
 * In mode "time-loop" nothing lies between two runs. In mode "isolated" the
 * compiler cannot see the caller, so each run starts its own team.
 * Prints the seconds that the runs took on stderr. */
#include "bench.h"
#include <time.h>

static void step(double *values, int length) {
#pragma omp for
  for (int i = 0; i < length; i++) {
    double x = values[i];
    values[i] = (3.9 * x * (1 - x)) / (1 + 0.01 * x / (2 + x));
  }
}

static void time_loop(double *values, int length, int calls) {
#pragma omp parallel
  for (int call = 0; call < calls; call++)
    step(values, length);
}

static void one_step(double *values, int length) {
#pragma omp parallel
  step(values, length);
}

static void (*volatile hidden_step)(double *, int) = one_step;

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec + 1e-9 * time.tv_nsec;
}

int main(int argc, char **argv) {
  int length = size_argument(argc, argv, 1, 4096);
  int calls = size_argument(argc, argv, 2, 1000);
  double *values = malloc(length * sizeof *values);
  uint64_t seed = 1;
  for (int i = 0; i < length; i++)
    values[i] = 0.1 + 0.8 * random_unit(&seed);

  double start = now();
  if (argc > 3 && strcmp(argv[3], "isolated") == 0)
    for (int call = 0; call < calls; call++)
      hidden_step(values, length);
  else
    time_loop(values, length, calls);
  fprintf(stderr, "seconds %.9f\n", now() - start);
  print_checksum("values", values, length * sizeof *values);
}
