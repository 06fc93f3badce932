/* Vision: one layer of a network as a direct convolution, six loops deep, with
 * flattened indices and no size known. */
#include "../bench.h"

NOINLINE void convolve(int outs, int ins, int height, int width, int size,
                       const float *image, const float *weights,
                       const float *bias, float *result) {
  int rows = height - size + 1, columns = width - size + 1;
  for (int o = 0; o < outs; o++)
    for (int y = 0; y < rows; y++)
      for (int x = 0; x < columns; x++) {
        float sum = bias[o];
        for (int i = 0; i < ins; i++)
          for (int dy = 0; dy < size; dy++)
            for (int dx = 0; dx < size; dx++)
              sum += image[(i * height + y + dy) * width + x + dx] *
                     weights[((o * ins + i) * size + dy) * size + dx];
        result[(o * rows + y) * columns + x] = sum > 0 ? sum : 0;
      }
}

static float *noise(size_t count, uint64_t seed) {
  float *values = malloc(sizeof(float) * count);
  for (size_t i = 0; i < count; i++)
    values[i] = random_unit(&seed) - 0.5;
  return values;
}

int main(int argc, char **argv) {
  int outs = size_argument(argc, argv, 1, 64);
  int ins = size_argument(argc, argv, 2, 32);
  int side = size_argument(argc, argv, 3, 112);
  int size = size_argument(argc, argv, 4, 3);
  size_t count = (size_t)outs * (side - size + 1) * (side - size + 1);
  float *result = malloc(sizeof(float) * count);
  convolve(outs, ins, side, side, size, noise(ins * side * side, 1),
           noise(outs * ins * size * size, 2), noise(outs, 3), result);
  print_checksum("layer", result, sizeof(float) * count);
}
