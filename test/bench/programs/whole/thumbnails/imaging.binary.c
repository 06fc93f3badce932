#include "imaging.h"
#include <math.h>

static double lanczos(double x) {
  return x == 0 ? 1
                : 2 * sin(M_PI * x) * sin(M_PI * x / 2) / (M_PI * M_PI * x * x);
}

void shrink(const unsigned char *image, int size, unsigned char *small,
            int small_size) {
  int scale = size / small_size;
  for (int y = 0; y < small_size; y++)
    for (int x = 0; x < small_size; x++) {
      double sum = 0, weights = 0;
      for (int v = (y - 1) * scale; v < (y + 2) * scale; v++)
        for (int u = (x - 1) * scale; u < (x + 2) * scale; u++) {
          if (u < 0 || v < 0 || u >= size || v >= size)
            continue;
          double weight = lanczos(
              hypot(u - (x + 0.5) * scale, v - (y + 0.5) * scale) / scale);
          sum += weight * image[v * size + u];
          weights += weight;
        }
      small[y * small_size + x] =
          (unsigned char)fmin(fmax(sum / weights, 0), 255);
    }
}

double to_linear(int value) {
  return pow((value / 255.0 + 0.055) / 1.055, 2.4);
}
