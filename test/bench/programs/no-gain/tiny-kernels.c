/* Kernels on blocks that data chooses: first far too small, then all on one. */
#include "../bench.h"

static NOINLINE void add(uint32_t *to, const uint32_t *from, int count) {
  uint32_t carry = 0;
  for (int i = 0; i < count; i++)
    carry = to[i] = to[i] * 3 + from[i] + (carry >> 7);
}

static NOINLINE void apply(uint32_t **block, int blocks, int steps, int count) {
  uint64_t state = 1;
  for (int i = 0; i < steps; i++)
    add(block[random_bits(&state) % blocks], block[i & 63], count);
}

int main(int argc, char **argv) {
  int steps = size_argument(argc, argv, 1, 8000000);
  uint32_t *block[64];
  for (int b = 0; b < 64; b++) {
    block[b] = calloc(4000, sizeof **block);
    block[b][0] = b;
  }
  apply(block, 64, steps, 16);
  apply(block, 1, steps / 250, 4000);
  print_checksum("first", block[0], 4000 * sizeof **block);
}
