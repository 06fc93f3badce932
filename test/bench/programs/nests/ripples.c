/* Acoustics: the wave equation with a fourth-order Laplacian, on three grids
 * that take turns. */
#include "../bench.h"

NOINLINE float *propagate(int nx, int ny, int steps, float *past, float *now,
                          float *next, const float *speed) {
  for (int step = 0; step < steps; step++) {
    for (int y = 2; y < ny - 2; y++)
      for (int x = 2; x < nx - 2; x++) {
        int at = y * nx + x;
        float near = now[at - 1] + now[at + 1] + now[at - nx] + now[at + nx];
        float far =
            now[at - 2] + now[at + 2] + now[at - 2 * nx] + now[at + 2 * nx];
        next[at] =
            2 * now[at] - past[at] +
            speed[at] * (4.0f / 3 * near - 1.0f / 12 * far - 5 * now[at]);
      }
    float *oldest = past;
    past = now;
    now = next;
    next = oldest;
  }
  return now;
}

int main(int argc, char **argv) {
  int n = size_argument(argc, argv, 1, 1400);
  float *grids[4];
  for (int g = 0; g < 4; g++) {
    grids[g] = malloc(sizeof(float) * n * n);
    for (int i = 0; i < n * n; i++)
      grids[g][i] = 0.1f + 0.001f * (i % 97);
  }
  float *last = propagate(n, n, size_argument(argc, argv, 2, 200), grids[0],
                          grids[1], grids[2], grids[3]);
  print_checksum("pressure", last, sizeof(float) * n * n);
}
