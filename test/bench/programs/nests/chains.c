/* Parsing: the cheapest way to bracket a long chain, by dynamic programming
 * over its intervals. */
#include "../bench.h"

enum { Links = 1100 };
static long cost[Links][Links], weight[Links + 1];

NOINLINE long cheapest(int n) {
  for (int first = n - 2; first >= 0; first--)
    for (int last = first + 1; last < n; last++) {
      long best = INT64_MAX;
      for (int cut = first; cut < last; cut++) {
        long own = cost[first][cut] + cost[cut + 1][last] +
                   weight[first] * weight[cut + 1] * weight[last + 1];
        if (own < best)
          best = own;
      }
      cost[first][last] = best;
    }
  return cost[0][n - 1];
}

int main(int argc, char **argv) {
  int n = size_argument(argc, argv, 1, Links);
  uint64_t seed = 6;
  for (int i = 0; i <= Links; i++)
    weight[i] = 1 + random_bits(&seed) % 100;
  printf("%ld\n", cheapest(n < Links ? n : Links));
  print_checksum("costs", cost, sizeof cost);
}
