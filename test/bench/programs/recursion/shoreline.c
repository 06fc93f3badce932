/* Geometry: builds the lopsided tree of a random curve's subdivisions, and
 * measures the curve in several metrics. */
#include "../bench.h"
#include <math.h>

typedef struct Piece {
  struct Piece *first, *second;
  double dx, dy;
} Piece;

static Piece *subdivide(double dx, double dy, uint64_t seed) {
  Piece *piece = malloc(sizeof *piece);
  *piece = (Piece){NULL, NULL, dx, dy};
  if (dx * dx + dy * dy < 1)
    return piece;
  double along = 0.2 + 0.4 * random_unit(&seed);
  double aside = 0.3 * random_unit(&seed) - 0.15;
  double x = along * dx - aside * dy, y = along * dy + aside * dx;
  piece->first = subdivide(x, y, seed * 3);
  piece->second = subdivide(dx - x, dy - y, seed * 5 + 1);
  return piece;
}

static double length(const Piece *piece, double p) {
  if (!piece->first)
    return pow(pow(fabs(piece->dx), p) + pow(fabs(piece->dy), p), 1 / p);
  return length(piece->first, p) + length(piece->second, p);
}

#ifdef _OPENMP
static double in_tasks(const Piece *piece, double p) {
  if (fabs(piece->dx) + fabs(piece->dy) < 500)
    return length(piece, p);
  double first, second;
#pragma omp task shared(first)
  first = in_tasks(piece->first, p);
  second = in_tasks(piece->second, p);
#pragma omp taskwait
  return first + second;
}
#define length in_tasks
#endif

int main(int argc, char **argv) {
  Piece *curve = subdivide(size_argument(argc, argv, 1, 60000), 0, 1);
#pragma omp parallel
#pragma omp single
  for (int step = 0; step < 30; step++)
    printf("%a\n", length(curve, 1.1 + 0.1 * step));
}
