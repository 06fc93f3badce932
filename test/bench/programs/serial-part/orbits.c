/* Astronomy: advance each probe of a linked list, in place, and add up the
 * energies in the list's order. */
#include "../bench.h"
#include <math.h>

struct probe {
  struct probe *next;
  double x, y, vx, vy;
  int steps;
};

static NOINLINE double advance(struct probe *p) {
  for (int step = 0; step < p->steps; step++) {
    double r2 = p->x * p->x + p->y * p->y, pull = -0.001 / (r2 * sqrt(r2));
    p->vx += pull * p->x;
    p->vy += pull * p->y;
    p->x += 0.001 * p->vx;
    p->y += 0.001 * p->vy;
  }
  return (p->vx * p->vx + p->vy * p->vy) / 2 - 1 / hypot(p->x, p->y);
}

double advance_all(struct probe *probes) {
  double energy = 0;
#ifdef _OPENMP
  long count = 0;
  for (struct probe *p = probes; p; p = p->next)
    count++;
  struct probe **table = malloc(count * sizeof *table);
  double *terms = malloc(count * sizeof *terms);
  count = 0;
  for (struct probe *p = probes; p; p = p->next)
    table[count++] = p;
#pragma omp parallel for schedule(dynamic, 16)
  for (long i = 0; i < count; i++)
    terms[i] = advance(table[i]);
  for (long i = 0; i < count; i++)
    energy += terms[i];
  free(table);
  free(terms);
#else
  for (struct probe *p = probes; p; p = p->next)
    energy += advance(p);
#endif
  return energy;
}

int main(int argc, char **argv) {
  int count = size_argument(argc, argv, 1, 5000);
  int days = size_argument(argc, argv, 2, 6);
  struct probe *probes = NULL;
  uint64_t seed = 3;
  for (int i = 0; i < count; i++) {
    struct probe *p = malloc(sizeof *p);
    *p = (struct probe){probes, 1 + random_unit(&seed), 0, 0, 0.7, 0};
    p->steps = 200 + random_bits(&seed) % 600;
    probes = p;
  }
  for (int day = 0; day < days; day++)
    printf("%a\n", advance_all(probes));
}
