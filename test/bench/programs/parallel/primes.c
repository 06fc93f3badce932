/* Number theory: primes by trial division. No memory at all, a stride of two,
 * growing iterations and four kinds of reduction. */
#include "../bench.h"

static unsigned least_factor(unsigned n) {
  for (unsigned d = 3; d * d <= n; d += 2)
    if (n % d == 0)
      return d;
  return n;
}

int main(int argc, char **argv) {
  unsigned limit = size_argument(argc, argv, 1, 3000000);
  unsigned count = 1, parity = 2, hardest = 0;
  unsigned long long sum = 2;

#pragma omp parallel for schedule(dynamic, 2048) reduction(+ : count, sum)     \
    reduction(^ : parity) reduction(max : hardest)
  for (unsigned n = 3; n < limit; n += 2) {
    unsigned factor = least_factor(n);
    if (factor == n) {
      count++;
      sum += n;
      parity ^= n;
    } else if (factor > hardest) {
      hardest = factor;
    }
  }
  printf("primes %u sum %llu xor %u hardest %u\n", count, sum, parity, hardest);
}
