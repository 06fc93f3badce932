/* The naive recursion, in which a call is almost all overhead. */
#include "../bench.h"

static long fibonacci(int n) {
  return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

#ifdef _OPENMP
static long in_tasks(int n) {
  if (n < 26)
    return fibonacci(n);
  long first, second;
#pragma omp task shared(first)
  first = in_tasks(n - 1);
  second = in_tasks(n - 2);
#pragma omp taskwait
  return first + second;
}
#define fibonacci in_tasks
#endif

int main(int argc, char **argv) {
  int n = size_argument(argc, argv, 1, 41);
#pragma omp parallel
#pragma omp single
  printf("%ld\n", fibonacci(n));
}
