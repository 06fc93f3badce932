// Common loops that need more than a stride to prove, each beside a near miss.
// RUN: %same-result %s %t --flags=-O3
#include "run.h"

int changed;
long evens, odds;

PARALLEL void raises_flag(u32 *a, int n) {
  for (int i = 0; i < n; i++)
    if (churn(a[i]) % 1000 == 0)
      a[i] = 0, changed = i;
}
SERIAL void reads_flag(u32 *a, int *flag, int n) {
  for (int i = 0; i < n; i++)
    if (churn(a[i] + *flag) % 100 == 0)
      a[i] = 0, *flag = i;
}

PARALLEL void global_totals(const u32 *a, int n) {
  for (int i = 0; i < n; i++)
    if (churn(a[i]) % 3 == 0)
      evens += a[i] & 7;
    else if (a[i] % 5 == 0)
      odds++;
}

PARALLEL int greatest_by_index(const unsigned char *x, int n) {
  int best = 0;
  for (int i = 1; i < n; i++)
    if (x[i] > x[best])
      best = i;
  return best;
}
SERIAL int greater_than_neighbour(const unsigned char *x, int n) {
  int best = 0;
  for (int i = 1; i < n; i++)
    if (x[i] > x[best + 1])
      best = i;
  return best;
}

PARALLEL void symmetric(u32 *m, int n) {
  for (int i = 0; i < n; i++)
    for (int j = i; j < n; j++)
      m[i * n + j] = m[j * n + i] = churn(i + 3 * j);
}
KERNEL void both_triangles(u32 *m, int n) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      m[i * n + j] = m[j * n + i] = churn(i + 3 * j);
}

PARALLEL void other_rows(u32 *m, int n, int k) {
  for (int i = 0; i < n; i++)
    if (i != k)
      for (int j = 0; j < n; j++)
        m[i * n + j] += churn(m[k * n + j]);
}
KERNEL void wrong_row_left_out(u32 *m, int n, int k) {
  for (int i = 0; i < n; i++)
    if (i != k + 1)
      for (int j = 0; j < n; j++)
        m[i * n + j] += churn(m[k * n + j]);
}

PARALLEL void running_index(u32 *a, int height, int width) {
  int k = 0;
  for (int y = 0; y < height; y++)
    for (int x = 0; x < width; x++)
      a[k++] = churn(x * y);
}

PARALLEL void sorts_each_row(u32 *a, int rows, int width) {
  for (int r = 0; r < rows; r++) {
    u32 *row = a + (size_t)r * width;
    for (int i = 1; i < width; i++) {
      u32 held = row[i];
      int j = i - 1;
      for (; j >= 0 && row[j] > held; j--)
        row[j + 1] = row[j];
      row[j + 1] = held;
    }
  }
}

PARALLEL void histogram(u32 *bins, const u32 *a, int n) {
  for (int i = 0; i < n; i++)
    bins[churn(a[i]) & 63] += i;
}

// One half of the struct is scratch and the other accumulates.
struct Tally {
  u32 work[64], bins[16];
};
KERNEL void scratch_beside_bins(struct Tally *t, int n, int m) {
  for (int i = 0; i < n; i++) {
    for (int j = 0; j < m; j++)
      t->work[j] = (i + j) * 2654435761u >> 7;
    u32 hash = 0;
    for (int j = 0; j < m; j++)
      hash = hash * 31 + t->work[m - 1 - j];
    t->bins[hash >> 9 & 15]++;
  }
}

SHARED_BODY void tables(u32 *out, u32 *table, long count, long n, long filled) {
  long side = n + 1;
  for (long t = 0; t < count; t++) {
    for (long j = 0; j <= n; j++)
      table[j] = t * j;
    for (long i = 1; i <= filled; i++)
      table[i * side] = t + i;
    for (long i = 1; i <= n; i++)
      for (long j = 1; j <= n; j++)
        table[i * side + j] =
            table[(i - 1) * side + j] * 3 + table[(i - 1) * side];
    out[t] = table[n * side + n];
    table[n * side] = t;
  }
}
KERNEL void bordered_table(u32 *out, u32 *table, long count, long n,
                           long filled) {
  tables(out, table, count, n, filled);
}

PARALLEL void copies_back(u32 *restrict a, u32 *restrict b, long n, int steps) {
  for (int step = 0; step < steps; step++) {
    for (long i = 1; i < n; i++)
      b[i] = a[i] + a[i - 1];
    memcpy(a, b, n * sizeof *a - 3);
  }
}

static u32 centre;
static int nearer(const void *x, const void *y) {
  u32 first = *(const u32 *)x - centre, second = *(const u32 *)y - centre;
  return (first > second) - (first < second);
}
SERIAL void comparator_reads_global(u32 *restrict rows, int n, int m) {
  for (int i = 0; i < n; i++) {
    centre = churn(i);
    qsort(rows + i * m, m, sizeof *rows, nearer);
  }
}

int main(void) {
  int side = OPAQUE(90);
  TRY_VALUE(raises_flag(a, N), changed);
  TRY(reads_flag(a, (int *)b, N));
  TRY_VALUE(global_totals(a, N), evens * 100000 + odds);
  TRY_VALUE(greatest_by_index((unsigned char *)a, N));
  TRY_VALUE(greater_than_neighbour((unsigned char *)a, N));
  TRY(symmetric(a, side));
  TRY(both_triangles(a, side));
  TRY(other_rows(a, side, OPAQUE(40)));
  TRY(wrong_row_left_out(a, side, OPAQUE(40)));
  TRY(running_index(a, side, OPAQUE(77)));
  TRY(sorts_each_row(a, side, OPAQUE(70)));
  TRY(histogram(a, b, N));
  TRY(scratch_beside_bins((struct Tally *)a, N, OPAQUE(64)));
  TRY(bordered_table(a, b, OPAQUE(500), OPAQUE(12), OPAQUE(12)));
  TRY(bordered_table(a, b, OPAQUE(500), OPAQUE(12), OPAQUE(10)));
  TRY(copies_back(a, b, 4 * N, OPAQUE(5)));
  TRY(comparator_reads_global(a, side, side));
}
