/* Independent calls that each take a few nanoseconds. */
#include "../bench.h"

NOINLINE uint64_t hash_name(const char *name) {
  uint64_t hash = 5381;
  while (*name)
    hash = hash * 33 + *name++;
  return hash;
}

NOINLINE uint64_t power(uint64_t base, unsigned exponent) {
  uint64_t result = 1;
  for (; exponent; exponent >>= 1, base *= base)
    if (exponent & 1)
      result *= base;
  return result;
}

NOINLINE uint64_t make_key(const char *first, const char *last, uint64_t salt,
                           unsigned rounds) {
  uint64_t a = hash_name(first), b = hash_name(last);
  uint64_t c = power(salt | 1, rounds);
  return (a * 31 + b) ^ c ^ c >> 32;
}

int main(int argc, char **argv) {
  int keys = size_argument(argc, argv, 1, 20000000);
  unsigned rounds = size_argument(argc, argv, 2, 11);
  static const char *const names[] = {"alpha", "bravo", "delta", "hotel"};
  uint64_t key = 0;
  for (int i = 0; i < keys; i++)
    key += make_key(names[key & 3], names[i & 3], key, rounds);
  printf("key %016llx\n", (unsigned long long)key);
}
