// Stencils, recurrences and tables: skewed tiles and wavefronts.
// RUN: %same-result %s %t --tiles=always
// RUN: %same-result %s %t.native --tiles=always --no-tsan --flags='-O3 -march=native'
#include "nests.h"

#define AROUND(a, i, j)                                                        \
  (a[(i - 1) * n + j] + a[(i + 1) * n + j] + a[i * n + j - 1] +                \
   a[i * n + j + 1])

PARALLEL_NEST void there_and_back(int n, int steps, double *a, double *b) {
  FOR(t, 0, steps) {
    FOR(i, 1, n - 1) FOR(j, 1, n - 1) b[i * n + j] = AROUND(a, i, j) / 4;
    FOR(i, 1, n - 1) FOR(j, 1, n - 1) a[i * n + j] = AROUND(b, i, j) / 4;
  }
}

PARALLEL_NEST void copies_back(int n, int steps, double *restrict a,
                               double *restrict b) {
  FOR(t, 0, steps) {
    FOR(i, 1, n - 1) FOR(j, 1, n - 1) b[i * n + j] = AROUND(a, i, j) / 4;
    memcpy(a, b, (size_t)n * n * sizeof *a);
  }
}

/* Which grid is the last one is a result too. */
PARALLEL_NEST double *three_grids(int n, int steps, double *before, double *now,
                                  double *next) {
  FOR(t, 0, steps) {
    FOR(i, 1, n - 1) FOR(j, 1, n - 1) {
      next[i * n + j] = AROUND(now, i, j) / 2 - before[i * n + j];
    }
    double *oldest = before;
    before = now, now = next, next = oldest;
  }
  return now;
}

PARALLEL_NEST void in_place(int n, int steps, double *a) {
  FOR(t, 0, steps) FOR(i, 1, n - 1) FOR(j, 1, n - 1) {
    a[i * n + j] = (AROUND(a, i, j) + a[(i - 1) * n + j + 1]) / 5;
  }
}

PARALLEL_NEST void checkerboard(int n, int steps, double *a) {
  FOR(t, 0, 2 * steps) FOR(i, 1, n - 1) {
    for (int j = 1 + (i + t) % 2; j < n - 1; j += 2)
      a[i * n + j] = AROUND(a, i, j) / 4;
  }
}

PARALLEL_NEST void with_edges(int n, int steps, double **u, double **v) {
  FOR(t, 0, steps) {
    FOR(j, 0, n) u[0][j] = t;
    FOR(i, 1, n - 1) FOR(j, 1, n - 1) v[i][j] = u[i - 1][j] / 3 + u[i][j + 1];
    FOR(i, 1, n - 1) {
      FOR(j, 1, n - 1) u[i][j] = v[i][j] / 2;
      u[i][n - 1] = u[i][n - 2];
    }
  }
}

PARALLEL_NEST void solid(int n, int steps, double a[n][n][n]) {
  FOR(t, 0, steps) FOR(i, 1, n - 1) FOR(j, 1, n - 1) FOR(k, 1, n - 1) {
    a[i][j][k] = (a[i + 1][j][k] + a[i][j - 1][k] + a[i][j][k + 1]) / 3;
  }
}

static int least(int x, int y) { return x < y ? x : y; }

PARALLEL_NEST int edit_distance(int n, int m, int *d, const char *x,
                                const char *y) {
  FOR(i, 0, n + 1) d[i * (m + 1)] = i;
  FOR(j, 0, m + 1) d[j] = j;
  FOR(i, 1, n + 1) FOR(j, 1, m + 1) {
    int *cell = d + i * (m + 1) + j;
    *cell = least(least(cell[-1], cell[-m - 1]) + 1,
                  cell[-m - 2] + ((x[i - 1] ^ y[j - 1]) & 1));
  }
  return d[n * (m + 1) + m];
}

PARALLEL_NEST void intervals(int n, u32 best[n][n]) {
  for (int i = n - 1; i >= 0; i--)
    FOR(j, i + 1, n) FOR(k, i, j) {
      u32 split = best[i][k] / 2 + best[k + 1][j] / 2;
      if (split > best[i][j])
        best[i][j] = split;
    }
}

/* Each column has a filter of its own, whose state is in scalars. */
PARALLEL_NEST double filters(int n, double *out, const double *in) {
  double last = -1, earlier;
  FOR(j, 0, n) {
    last = earlier = 0;
    for (int i = n - 1; i >= 0; i--) {
      out[i * n + j] = in[i * n + j] + last / 2 - earlier / 3;
      earlier = last;
      last = out[i * n + j];
    }
  }
  return last;
}

int main(void) {
  int steps = OPAQUE(11);
  TRY_SIZES(there_and_back(n, steps, a, b));
  TRY_SIZES(there_and_back(n, steps - 11, a, b));
  TRY_SIZES(copies_back(n, steps, a, b));
  TRY_SIZES(*three_grids(n, steps + size, a, b, c) = 5);
  TRY_SIZES(in_place(n, steps, a));
  TRY_SIZES(checkerboard(n, steps, a));
  TRY_SIZES(with_edges(n, steps, rows_of(a), rows_of(b)));
  TRY_SIZES(solid(n / 4 + 1, steps, (void *)a));
  TRY_SIZES(*b = edit_distance(n, 2 * n, (int *)a, (char *)b, (char *)c));
  TRY_SIZES(intervals(n + 1, (void *)a));
  TRY_SIZES(*c = filters(n, a, b));
}
