/* Seismology: travel times by sweeps over tiles of one array, where each tile
 * needs those above it and to its left. */
#include "../bench.h"
#include <math.h>

static void sweep(float *time, const float *slowness, int pitch, int top,
                  int left, int edge) {
  for (int i = top; i < top + edge; i++)
    for (int j = left; j < left + edge; j++) {
      float a = time[(i - 1) * pitch + j], b = time[i * pitch + j - 1];
      float s = slowness[i * pitch + j], gap = a - b;
      time[i * pitch + j] = fabsf(gap) >= s
                                ? (a < b ? a : b) + s
                                : (a + b + sqrtf(2 * s * s - gap * gap)) / 2;
    }
}

int main(int argc, char **argv) {
  int tiles = size_argument(argc, argv, 1, 24);
  int edge = size_argument(argc, argv, 2, 64), pitch = tiles * edge + 1;
  float *time = calloc((size_t)pitch * pitch, sizeof *time);
  float *slowness = malloc(sizeof *time * pitch * pitch);
  for (int i = 0; i < pitch * pitch; i++)
    slowness[i] = 1 + i % 13 * 0.05f;
  for (int shot = 0; shot < 10; shot++) {
    for (int i = 0; i < pitch; i++)
      time[i] = time[i * pitch] = i * (1 + 0.01f * shot);
#pragma omp parallel
#pragma omp single
    for (int i = 0; i < tiles; i++)
      for (int j = 0; j < tiles; j++) {
#ifdef _OPENMP
        static char done[65][65];
#pragma omp task depend(in : done[i][j + 1], done[i + 1][j])                   \
    depend(out : done[i + 1][j + 1])
#endif
        sweep(time, slowness, pitch, 1 + i * edge, 1 + j * edge, edge);
      }
    printf("%a\n", time[pitch * pitch - 1]);
  }
  print_checksum("time", time, sizeof *time * pitch * pitch);
}
