// Buffers that take turns, in the ways that people write that.
// RUN: %same-result %s %t --tiles=always
#include "nests.h"

#define STEP(to, from)                                                         \
  FOR(i, 1, n - 1) FOR(j, 1, n - 1) {                                          \
    (to)[i][j] = ((from)[i - 1][j] + (from)[i][j + 1] + (from)[i + 1][j]) / 3; \
  }

PARALLEL_NEST void parity(int n, int steps, double u[2][n][n]) {
  FOR(t, 0, steps) STEP(u[(t + 1) & 1], u[t & 1]);
}

PARALLEL_NEST int toggled(int n, int steps, double u[2][n][n]) {
  int now = 1;
  FOR(t, 0, steps) {
    STEP(u[now ^ 1], u[now]);
    now ^= 1;
  }
  return now;
}

PARALLEL_NEST int negated(int n, int steps, double u[2][n][n]) {
  int now = 0;
  FOR(t, 0, steps) {
    STEP(u[!now], u[now]);
    now = !now;
  }
  return now;
}

PARALLEL_NEST int three_numbers(int n, int steps, double u[3][n][n]) {
  int before = 2, now = 1, next = 0;
  FOR(t, 0, steps) {
    FOR(i, 1, n - 1) FOR(j, 1, n - 1) {
      u[next][i][j] = u[now][i - 1][j] + u[now][i][j + 1] - u[before][i][j] / 2;
    }
    int oldest = before;
    before = now, now = next, next = oldest;
  }
  return now;
}

PARALLEL_NEST void chosen(int n, int steps, double a[n][n], double b[n][n]) {
  _Bool back = 0;
  FOR(t, 0, steps) {
    double (*to)[n] = back ? a : b, (*from)[n] = back ? b : a;
    STEP(to, from);
    back = !back;
  }
}

PARALLEL_NEST void tables(int n, int steps, double ***u) {
  FOR(t, 0, steps) STEP(u[1 - t % 2], u[t % 2]);
}

/* The number does not come back to where it began. */
KERNEL int settles(int n, int steps, double u[3][n][n]) {
  int now = 2;
  FOR(t, 0, steps) {
    STEP(u[!now], u[now]);
    now = !now;
  }
  return now;
}

/* It takes turns for the first few steps only. */
KERNEL int breaks_step(int n, int steps, double u[2][n][n]) {
  int now = 0;
  FOR(t, 0, steps) {
    STEP(u[1 - now], u[now]);
    now ^= t != 7;
  }
  return now;
}

PARALLEL_NEST int two_rows(int n, int m, int row[2][m + 1], const char *x,
                           const char *y) {
  FOR(i, 1, n + 1) {
    row[i & 1][0] = i;
    FOR(j, 1, m + 1) {
      int gap = row[(i - 1) & 1][j] & row[i & 1][j - 1] & 1023;
      row[i & 1][j] = gap + (row[(i - 1) & 1][j - 1] & 511) + (x[i] < y[j]);
    }
  }
  return row[n & 1][m];
}

int main(void) {
  int steps = OPAQUE(11);
  TRY_SIZES(parity(n, steps + size, (void *)a));
  TRY_SIZES(*b = toggled(n, steps + size, (void *)a));
  TRY_SIZES(*b = negated(n, steps + size, (void *)a));
  TRY_SIZES(*b = three_numbers(n, steps + size, (void *)a));
  TRY_SIZES(chosen(n, steps + size, (void *)a, (void *)b));
  TRY_SIZES(chosen(n, steps, (void *)a, (void *)(a + n + 1)));
  TRY_SIZES(tables(n, steps, (double **[]){rows_of(a), rows_of(b)}));
  TRY_SIZES(tables(n, steps, (double **[]){rows_of(a), rows_of(a + 1)}));
  TRY_SIZES(*b = settles(n, steps, (void *)a));
  TRY_SIZES(*b = breaks_step(n, steps, (void *)a));
  TRY_SIZES(*b = two_rows(n, 3 * n, (void *)a, (char *)b, (char *)c));
}
