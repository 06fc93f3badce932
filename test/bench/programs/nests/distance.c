/* Text: the edit distances between long strings, with the whole table. */
#include "../bench.h"

static int least(int a, int b) { return a < b ? a : b; }

NOINLINE int distance(const char *a, int n, const char *b, int m, int *table) {
  int (*cost)[m + 1] = (void *)table;
  for (int i = 0; i <= n; i++)
    cost[i][0] = i;
  for (int j = 0; j <= m; j++)
    cost[0][j] = j;
  for (int i = 1; i <= n; i++)
    for (int j = 1; j <= m; j++) {
      if (a[i - 1] == b[j - 1])
        cost[i][j] = cost[i - 1][j - 1];
      else
        cost[i][j] = 1 + least(cost[i - 1][j - 1],
                               least(cost[i - 1][j], cost[i][j - 1]));
    }
  return cost[n][m];
}

int main(int argc, char **argv) {
  int n = size_argument(argc, argv, 1, 3000);
  int pairs = size_argument(argc, argv, 2, 10);
  char *text = malloc(n * (pairs + 1));
  int *table = malloc(sizeof(int) * (n + 1) * (n + 1));
  uint64_t seed = 5;
  for (int i = 0; i < n * (pairs + 1); i++)
    text[i] = "ACGT"[random_bits(&seed) % 4];
  for (int pair = 0; pair < pairs; pair++)
    printf("%d\n", distance(text, n, text + n * (pair + 1), n, table));
  print_checksum("table", table + n * (n + 1), sizeof(int) * (n + 1));
}
