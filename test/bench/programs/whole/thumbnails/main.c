/* Imaging: thumbnails, made by a library that comes without its source. */
#include "../../bench.h"
#include "imaging.h"
#include <heddle/footprint.h>

HEDDLE_PURE(to_linear);
HEDDLE_FOOTPRINT(shrink, (const unsigned char *image, int size,
                          unsigned char *small, int small_size)) {
  HEDDLE_READS(image, size * size);
  HEDDLE_WRITES(small, small_size * small_size);
}

int main(int argc, char **argv) {
  long count = size_argument(argc, argv, 1, 200);
  int size = size_argument(argc, argv, 2, 64), small = size / 4;
  unsigned char *images = malloc(count * size * size);
  unsigned char *thumbnails = malloc(count * small * small);
  double *light = malloc(sizeof(double) * count * size * size);
  uint64_t seed = 4;
  for (long i = 0; i < count * size * size; i++)
    images[i] = (unsigned char)random_bits(&seed);
#pragma omp parallel for schedule(dynamic)
  for (long i = 0; i < count; i++)
    shrink(images + i * size * size, size, thumbnails + i * small * small,
           small);
#pragma omp parallel for
  for (long i = 0; i < count * size * size; i++)
    light[i] = to_linear(images[i]);
  print_checksum("thumbnails", thumbnails, count * small * small);
  print_checksum("light", light, sizeof(double) * count * size * size);
}
