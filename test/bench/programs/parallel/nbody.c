/* Astronomy: direct gravity. A struct of pointers, and a floating-point sum
 * inside each parallel iteration. */
#include "../bench.h"
#include <math.h>

typedef struct {
  int count;
  double *x, *y, *z, *vx, *vy, *vz, *mass;
} Cluster;

static double *random_array(int count, double scale, uint64_t *seed) {
  double *values = malloc(count * sizeof *values);
  for (int i = 0; i < count; i++)
    values[i] = scale * random_unit(seed);
  return values;
}

void kick(Cluster *c, double dt) {
#pragma omp parallel for
  for (int i = 0; i < c->count; i++) {
    double ax = 0, ay = 0, az = 0;
    for (int j = 0; j < c->count; j++) {
      double dx = c->x[j] - c->x[i];
      double dy = c->y[j] - c->y[i];
      double dz = c->z[j] - c->z[i];
      double r2 = dx * dx + dy * dy + dz * dz + 1e-4;
      double pull = c->mass[j] / (r2 * sqrt(r2));
      ax += pull * dx;
      ay += pull * dy;
      az += pull * dz;
    }
    c->vx[i] += dt * ax;
    c->vy[i] += dt * ay;
    c->vz[i] += dt * az;
  }
}

void drift(Cluster *c, double dt) {
  for (int i = 0; i < c->count; i++) {
    c->x[i] += dt * c->vx[i];
    c->y[i] += dt * c->vy[i];
    c->z[i] += dt * c->vz[i];
  }
}

int main(int argc, char **argv) {
  int n = size_argument(argc, argv, 1, 2000);
  int steps = size_argument(argc, argv, 2, 18);
  uint64_t seed = 1;
  Cluster c = {.count = n};
  c.x = random_array(n, 1, &seed);
  c.y = random_array(n, 1, &seed);
  c.z = random_array(n, 1, &seed);
  c.vx = random_array(n, 0.1, &seed);
  c.vy = random_array(n, 0.1, &seed);
  c.vz = random_array(n, 0.1, &seed);
  c.mass = random_array(n, 1.0 / n, &seed);
  for (int step = 0; step < steps; step++) {
    kick(&c, 0.01);
    drift(&c, 0.01);
  }
  print_checksum("x", c.x, n * sizeof *c.x);
  print_checksum("vz", c.vz, n * sizeof *c.vz);
}
