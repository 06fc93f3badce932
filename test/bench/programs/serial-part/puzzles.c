/* Security: find the first nonce whose hash starts with enough zeros. */
#include "../bench.h"

static uint32_t hash(const uint32_t *header, int words, uint32_t nonce) {
  uint32_t a = nonce, b = 0x9e3779b9;
  for (int i = 0; i < words; i++) {
    a = (a ^ header[i]) * 0x85ebca6b + b;
    b = (b << 7 | b >> 25) ^ a ^ a >> 13;
  }
  return b;
}

long first_nonce(const uint32_t *header, int words, uint32_t target,
                 long most) {
#ifdef _OPENMP
  long first = most;
  for (long from = 0; from < most && first == most; from += 4096) {
#pragma omp parallel for reduction(min : first)
    for (long nonce = from; nonce < from + 4096; nonce++)
      if (nonce < first && hash(header, words, nonce) < target)
        first = nonce;
  }
  return first < most ? first : -1;
#else
  for (long nonce = 0; nonce < most; nonce++)
    if (hash(header, words, nonce) < target)
      return nonce;
  return -1;
#endif
}

int main(int argc, char **argv) {
  int words = size_argument(argc, argv, 1, 64);
  int puzzles = size_argument(argc, argv, 2, 10);
  uint32_t *header = malloc(words * sizeof *header);
  uint64_t seed = 4;
  for (int puzzle = 0; puzzle < puzzles; puzzle++) {
    for (int i = 0; i < words; i++)
      header[i] = random_bits(&seed);
    printf("%ld\n", first_nonce(header, words, 1 << 14, 1L << 31));
  }
}
