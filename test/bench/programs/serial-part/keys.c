/* Number theory: draw odd numbers until enough of them are safe primes. */
#include "../bench.h"

static uint64_t power(uint64_t base, uint64_t exponent, uint64_t modulus) {
  uint64_t result = 1;
  for (; exponent; exponent /= 2, base = base * base % modulus)
    if (exponent % 2)
      result = result * base % modulus;
  return result;
}

static int is_probable_prime(uint64_t n) {
  for (uint64_t base = 2; base < 14; base++)
    if (power(base, n - 1, n) != 1)
      return 0;
  return 1;
}

static int is_safe_prime(uint64_t n) {
  return is_probable_prime(n) && is_probable_prime(n / 2);
}

int main(int argc, char **argv) {
  int wanted = size_argument(argc, argv, 1, 6000), found = 0;
  uint64_t *keys = malloc(wanted * sizeof *keys);
  srand48(7);
#ifdef _OPENMP
  enum { CHUNK = 4096 };
  while (found < wanted) {
    uint64_t drawn[CHUNK];
    char safe[CHUNK];
    for (int i = 0; i < CHUNK; i++)
      drawn[i] = lrand48() | 1u << 31 | 3;
#pragma omp parallel for schedule(dynamic, 64)
    for (int i = 0; i < CHUNK; i++)
      safe[i] = is_safe_prime(drawn[i]);
    for (int i = 0; i < CHUNK && found < wanted; i++)
      if (safe[i])
        keys[found++] = drawn[i];
  }
#else
  while (found < wanted) {
    uint64_t candidate = lrand48() | 1u << 31 | 3;
    if (is_safe_prime(candidate))
      keys[found++] = candidate;
  }
#endif
  print_checksum("keys", keys, wanted * sizeof *keys);
}
