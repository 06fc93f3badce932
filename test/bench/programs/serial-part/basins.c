/* Graphics: draw the Lyapunov exponents of a forced map as text, one character
 * at a time. */
#include "../bench.h"
#include <math.h>

static char shade(double a, double b, int steps) {
  double x = 0.5, sum = 0;
  for (int step = 0; step < steps; step++) {
    double rate = step % 3 ? a : b;
    x = rate * x * (1 - x);
    sum += log(fabs(rate * (1 - 2 * x)) + 1e-12);
  }
  int level = (int)(-8 * sum / steps);
  return " .:-=+*#%@"[level < 0 ? 0 : level > 9 ? 9 : level];
}

int main(int argc, char **argv) {
  int rows = size_argument(argc, argv, 1, 400);
  int columns = size_argument(argc, argv, 2, 500);
  int steps = size_argument(argc, argv, 3, 300);
#ifdef _OPENMP
#pragma omp parallel for ordered schedule(dynamic)
  for (int row = 0; row < rows; row++) {
    char line[columns];
    for (int column = 0; column < columns; column++)
      line[column] =
          shade(2.5 + 1.5 * row / rows, 2.5 + 1.5 * column / columns, steps);
#pragma omp ordered
    printf("%.*s\n", columns, line);
  }
#else
  for (int row = 0; row < rows; row++) {
    for (int column = 0; column < columns; column++)
      putchar(
          shade(2.5 + 1.5 * row / rows, 2.5 + 1.5 * column / columns, steps));
    putchar('\n');
  }
#endif
}
