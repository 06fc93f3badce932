/* Loops that would be parallel on separate arrays, and are never given any. */
#include "../bench.h"

NOINLINE void smooth(float *out, const float *in, size_t count) {
  for (size_t i = 0; i < count; i++)
    out[i] = 0.75f * in[i] + 0.25f * in[i + 1];
}

NOINLINE void gather(unsigned *out, const unsigned *in, const int *index,
                     size_t count) {
  for (size_t i = 0; i < count; i++)
    out[i] = in[index[i]] * 3 + 1;
}

int main(int argc, char **argv) {
  size_t count = size_argument(argc, argv, 1, 60000);
  size_t delay = size_argument(argc, argv, 2, 100);
  float *line = calloc(count + delay, sizeof *line);
  unsigned *words = calloc(count, sizeof *words);
  int *index = malloc(count * sizeof *index);
  uint64_t seed = 3;
  for (size_t i = 0; i < count; i++)
    index[i] = random_bits(&seed) % count;
  for (int round = 0; round < 5000; round++) {
    line[round % delay] = 1 + words[round % count] % 100;
    smooth(line + delay, line, count);
    gather(words, words, index, count);
    words[0] += (unsigned)line[count];
  }
  print_checksum("line", line, count * sizeof *line);
  print_checksum("words", words, count * sizeof *words);
}
