// RUN: %same-result %s %t --no-tsan
// Minima and maxima that are kept in memory, and tables of rows that change
// between calls.
#include "run.h"

struct Summary {
  u32 count;
  int most;
};

PARALLEL void in_a_field(struct Summary *s, const int *keys, int n) {
  for (int i = 0; i < n; i++) {
    int value = churn(keys[i]);
    if (value > s->most)
      s->most = value;
  }
}

PARALLEL void in_each_bin(u32 *least, const u32 *keys, int n) {
  for (int i = 0; i < n; i++) {
    u32 value = churn(keys[i]);
    if (value <= least[value % 32])
      least[value % 32] = value;
  }
}

SERIAL int counts_the_records(u32 *most, const u32 *keys, int n) {
  int records = 0;
  for (int i = 0; i < n; i++) {
    u32 value = churn(keys[i]);
    if (value > most[value % 32]) {
      most[value % 32] = value;
      records++;
    }
  }
  return records;
}

PARALLEL void fills_rows(u32 **rows, int count, int width) {
  for (int i = 0; i < count; i++)
    for (int j = 0; j < width; j++)
      rows[i][j] = churn(rows[i][j] + i);
}

// The same table several times, then with a repeat, then as it was.
HARNESS void changes_the_table(u32 *a) {
  u32 *rows[200];
  for (int call = 0; call < 9; call++) {
    for (int i = 0; i < 200; i++)
      rows[i] = a + 32 * (i * 77 % 200);
    if (call / 3 == 1)
      rows[190] = rows[3];
    fills_rows(rows, 200, OPAQUE(32));
  }
}

int main(void) {
  TRY(in_a_field((struct Summary *)a, (int *)b, N));
  TRY(in_each_bin(a, b, N));
  TRY_VALUE(counts_the_records(a, b, N));
  TRY(changes_the_table(a));
}
