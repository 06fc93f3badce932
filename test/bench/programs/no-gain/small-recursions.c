/* Millions of recursions that are over in a moment, and one that is a chain. */
#include "../bench.h"

static long paths(int right, int down) {
  return right == 0 || down == 0
             ? 1
             : paths(right - 1, down) + paths(right, down - 1);
}

static double comb(double x, int depth) {
  return depth == 0 ? x : 0.5 * comb(x + 1, depth - 1) + 0.25 * comb(x, 0);
}

int main(int argc, char **argv) {
  long total = 1;
  for (int i = 0, n = size_argument(argc, argv, 1, 3000000); i < n; i++)
    total += paths(2 + total % 3, 2 + i % 3);
  double x = 1;
  for (int i = 0; i < 2000; i++)
    x = comb(x, 10000);
  printf("%ld %a\n", total, x);
}
