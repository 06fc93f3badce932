/* Numerical analysis: the basins of Newton's method for z^3 - 2z + 2. Uneven
 * rows, a helper with an output argument, and an integer sum. */
#include "../bench.h"

static NOINLINE int converge(double re, double im, int limit,
                             unsigned char *basin) {
  int steps = 0;
  while (steps < limit) {
    double re2 = re * re - im * im, im2 = 2 * re * im;
    double fr = re2 * re - im2 * im - 2 * re + 2;
    double fi = re2 * im + im2 * re - 2 * im;
    if (fr * fr + fi * fi < 1e-20)
      break;
    double dr = 3 * re2 - 2, di = 3 * im2, norm = dr * dr + di * di;
    re -= (fr * dr + fi * di) / norm;
    im -= (fi * dr - fr * di) / norm;
    steps++;
  }
  *basin = steps == limit ? 0 : re < 0 ? 1 : im < 0 ? 2 : 3;
  return steps;
}

int main(int argc, char **argv) {
  int width = size_argument(argc, argv, 1, 1400);
  int height = size_argument(argc, argv, 2, 1200);
  unsigned char *basins = malloc((size_t)width * height);
  long total = 0;

#pragma omp parallel for schedule(dynamic, 4) reduction(+ : total)
  for (int y = 0; y < height; y++)
    for (int x = 0; x < width; x++)
      total += converge(3.0 * x / width - 1.5, 2.0 * y / height - 0.2, 300,
                        &basins[y * width + x]);

  printf("steps %ld\n", total);
  print_checksum("basins", basins, (size_t)width * height);
}
