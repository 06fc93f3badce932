/* Imaging: a filter of any radius over one plane, held in a structure. */
#include "../bench.h"

struct plane {
  int width, height;
  float *pixels;
};

NOINLINE void filter(const struct plane *from, struct plane *to,
                     const float *taps, int radius) {
  int span = 2 * radius + 1;
  for (int y = radius; y < from->height - radius; y++)
    for (int x = radius; x < from->width - radius; x++) {
      float sum = 0;
      for (int v = -radius; v <= radius; v++)
        for (int u = -radius; u <= radius; u++)
          sum += taps[(v + radius) * span + u + radius] *
                 from->pixels[(y + v) * from->width + x + u];
      to->pixels[y * to->width + x] = sum;
    }
}

int main(int argc, char **argv) {
  int side = size_argument(argc, argv, 1, 1200);
  int radius = size_argument(argc, argv, 2, 6), span = 2 * radius + 1;
  struct plane from = {side, side, malloc(sizeof(float) * side * side)};
  struct plane to = {side, side, calloc(side * side, sizeof(float))};
  float *taps = malloc(sizeof(float) * span * span);
  uint64_t seed = 4;
  for (int i = 0; i < span * span; i++)
    taps[i] = random_unit(&seed) / span;
  for (int i = 0; i < side * side; i++)
    from.pixels[i] = i % 251 * (i % 13);
  filter(&from, &to, taps, radius);
  print_checksum("blur", to.pixels, sizeof(float) * side * side);
}
