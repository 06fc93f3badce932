/* Chemistry: the screened energy of all pairs of ions, as one compensated sum
 * whose terms come from an inner loop. */
#include "../bench.h"
#include <math.h>

struct ion {
  double x, y, z, charge;
};

static inline double pair_energy(const struct ion *a, const struct ion *b) {
  double dx = a->x - b->x, dy = a->y - b->y, dz = a->z - b->z;
  double r = sqrt(dx * dx + dy * dy + dz * dz);
  return a->charge * b->charge * erfc(0.3 * r) * exp(-0.1 * r) / r;
}

double total_energy(const struct ion *ions, int count) {
  double sum = 0, lost = 0;
#pragma omp parallel for ordered schedule(dynamic)
  for (int i = 0; i < count; i++) {
#ifdef _OPENMP
    double terms[count];
    for (int j = 0; j < i; j++)
      terms[j] = pair_energy(&ions[i], &ions[j]);
#pragma omp ordered
    for (int j = 0; j < i; j++) {
      double term = terms[j] - lost, next = sum + term;
#else
    for (int j = 0; j < i; j++) {
      double term = pair_energy(&ions[i], &ions[j]) - lost, next = sum + term;
#endif
      lost = (next - sum) - term;
      sum = next;
    }
  }
  return sum;
}

int main(int argc, char **argv) {
  int count = size_argument(argc, argv, 1, 4500);
  struct ion *ions = malloc(count * sizeof *ions);
  uint64_t seed = 12;
  for (int i = 0; i < count; i++) {
    ions[i].x = 20 * random_unit(&seed);
    ions[i].y = 20 * random_unit(&seed);
    ions[i].z = 20 * random_unit(&seed);
    ions[i].charge = i % 2 ? 1 : -1;
  }
  printf("%a\n", total_energy(ions, count));
}
