/* Acoustics: a spectrogram. Under ThinLTO the work of a frame is two files
 * away, in functions that are too large to be imported for inlining. */
#include "../../bench.h"
#include "spectrum.h"

int main(int argc, char **argv) {
  int frames = size_argument(argc, argv, 1, 6000);
  int length = size_argument(argc, argv, 2, 2048), hop = 64;
  long count = (long)frames * hop + length;
  float *sound = malloc(count * sizeof(float));
  float *levels = malloc(sizeof(float) * frames * (length / 2));
  uint64_t seed = 9;
  for (long i = 0; i < count; i++)
    sound[i] = (float)(random_unit(&seed) + i % 50 / 25.0);
  Transform transform;
  prepare_transform(&transform, length);
#pragma omp parallel for schedule(dynamic, 16)
  for (long frame = 0; frame < frames; frame++)
    power_spectrum(&transform, sound + frame * hop,
                   levels + frame * (length / 2));
  print_checksum("levels", levels, sizeof(float) * frames * (length / 2));
}
