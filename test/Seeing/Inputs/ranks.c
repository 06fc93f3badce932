#define CHAIN(name, rounds)                                                    \
  static __attribute__((noinline)) unsigned long name(unsigned long x) {       \
    for (long i = 0; i < rounds; i++)                                          \
      x = (x ^ x >> 29) % (x | 12345) + i;                                     \
    return x;                                                                  \
  }
CHAIN(short_chain, 5000)
CHAIN(hidden_chain, 5000)
CHAIN(long_chain, 100000)

unsigned long all(unsigned long *cells, unsigned long seed) {
  seed = long_chain(short_chain(seed));
  for (int i = 0; i < 1000; i++)
    cells[i] = hidden_chain(seed + i);
  return seed;
}
