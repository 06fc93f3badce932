/* Imaging: a median filter. Byte stores that may alias the struct, clamped
 * reads, and a window sorted in a local array. */
#include "../bench.h"

typedef struct {
  unsigned width, height;
  size_t pitch;
  uint8_t *data;
} Picture;

static Picture new_picture(unsigned width, unsigned height) {
  size_t pitch = (width + 63) & ~63u;
  return (Picture){width, height, pitch, calloc(height, pitch)};
}

static int clamp(int value, int limit) {
  return value < 0 ? 0 : value >= limit ? limit - 1 : value;
}

static NOINLINE uint8_t middle_of(uint8_t *values, int count) {
  for (int i = 1; i < count; i++) {
    uint8_t value = values[i];
    int j = i;
    for (; j > 0 && values[j - 1] > value; j--)
      values[j] = values[j - 1];
    values[j] = value;
  }
  return values[count / 2];
}

void despeckle(Picture *out, const Picture *in) {
  uint8_t window[25];
#pragma omp parallel for schedule(dynamic, 4) private(window)
  for (int y = 0; y < (int)in->height; y++) {
    uint8_t *row = out->data + y * out->pitch;
    for (int x = 0; x < (int)in->width; x++) {
      int count = 0;
      for (int dy = -2; dy <= 2; dy++)
        for (int dx = -2; dx <= 2; dx++)
          window[count++] = in->data[clamp(y + dy, in->height) * in->pitch +
                                     clamp(x + dx, in->width)];
      row[x] = middle_of(window, count);
    }
  }
}

int main(int argc, char **argv) {
  unsigned width = size_argument(argc, argv, 1, 1000);
  unsigned height = size_argument(argc, argv, 2, 700);
  Picture noisy = new_picture(width, height);
  Picture clean = new_picture(width, height);
  uint64_t seed = 6;
  for (unsigned y = 0; y < height; y++)
    for (unsigned x = 0; x < width; x++)
      noisy.data[y * noisy.pitch + x] = (x + y) / 8 + random_bits(&seed) % 40;
  despeckle(&clean, &noisy);
  print_checksum("picture", clean.data, height * clean.pitch);
}
