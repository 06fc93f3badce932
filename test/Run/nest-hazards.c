// Nests that must not be tiled, each beside a twin that is.
// RUN: %same-result %s %t --tiles=always
#include "nests.h"
#include <errno.h>
#include <fenv.h>
#include <math.h>

SHARED_BODY void product(int n, int pitch, double *c, double *a, double *b) {
  FOR(k, 0, n) FOR(i, 0, n) FOR(j, 0, n) {
    c[i * pitch + j] += a[i * pitch + k] * b[k * pitch + j] / 256;
  }
}
PARALLEL_NEST void apart(int n, int pitch, double *c, double *a, double *b) {
  product(n, pitch, c, a, b);
}
PARALLEL_NEST void reads_shared(int n, double *c, double *a, double *b) {
  product(n, n, c, a, b);
}
SERIAL_NEST void in_place(int n, double *c, double *a, double *b) {
  product(n, n, c, a, b);
}
SERIAL_NEST void one_cell_shared(int n, double *c, double *a, double *b) {
  product(n, n, c, a, b);
}
SERIAL_NEST void short_pitch(int n, int pitch, double *c, double *a) {
  product(n, pitch, c, a, a);
}
KERNEL void upside_down(int n, int pitch, double *c, double *a) {
  product(n, pitch, c, a, a);
}

SHARED_BODY void sweep(int n, double **u) {
  FOR(i, 1, n) FOR(j, 1, n) u[i][j] = (u[i - 1][j] + u[i][j - 1]) / 3;
}
PARALLEL_NEST void rows_apart(int n, double **u) { sweep(n, u); }
SERIAL_NEST void row_repeated(int n, double **u) { sweep(n, u); }
SERIAL_NEST void rows_overlap(int n, double **u) { sweep(n, u); }

SHARED_BODY void swapping(int n, double *now, double *next) {
  FOR(t, 0, n) {
    FOR(i, 1, 9 * n) next[i] = (now[i - 1] + now[i + 1]) / 2;
    double *old = now;
    now = next, next = old;
  }
}
PARALLEL_NEST void two_grids(int n, double *a, double *b) { swapping(n, a, b); }
SERIAL_NEST void one_grid(int n, double *a, double *b) { swapping(n, a, b); }

/* The loops' bound is one of the cells. */
SHARED_BODY void bounded(const u32 *n, u32 *d) {
  for (u32 i = 1; i < *n; i++)
    for (u32 j = 1; j < *n; j++)
      d[i * 128ul + j] = (d[i * 128ul + j - 1] + d[i * 128ul + j - 128]) % 90;
}
PARALLEL_NEST void bound_apart(u32 *n, u32 *d) { bounded(n, d); }
SERIAL_NEST void bound_inside(u32 *n, u32 *d) { bounded(n, d); }

/* A lookup has no subscripts, so it must stay clear of what is written. */
SHARED_BODY void scored(int n, u32 *d, const uint8_t *x, const u32 *scores) {
  FOR(i, 1, n) FOR(j, 1, n) {
    d[i * n + j] = d[i * n + j - 1] * 3 + d[(i - 1) * n + j] + scores[x[j]];
  }
}
PARALLEL_NEST void table_apart(int n, u32 *d, uint8_t *x, u32 *scores) {
  scored(n, d, x, scores);
}
SERIAL_NEST void table_inside(int n, u32 *d, uint8_t *x, u32 *scores) {
  scored(n, d, x, scores);
}

/* The index wraps around in the second. */
SHARED_BODY void narrow(int n, int first, double *a) {
  FOR(i, 1, n) FOR(j, 1, n) {
    uint16_t at = first + i * 101 + j;
    a[at] = (a[(uint16_t)(at - 1)] + a[(uint16_t)(at - 101)]) / 3;
  }
}
KERNEL void index_fits(int n, int first, double *a) { narrow(n, first, a); }
SERIAL_NEST void index_wraps(int n, int first, double *a) {
  narrow(n, first, a);
}

/* Neither the division nor the read may happen unless the test says so. */
PARALLEL_NEST void guarded(int n, int *c, const int *a, const int *absent) {
  FOR(i, 0, n) FOR(j, 0, n) FOR(k, 0, n) {
    if (a[k * n + j] % 3)
      c[i * n + j] ^= a[i * n + k] / 2 / (a[k * n + j] % 3);
    if (a[k] == 12345)
      c[i * n + j] ^= absent[i];
  }
}

PARALLEL_NEST void sets_errno(int n, double *a, double shift) {
  FOR(i, 1, n) FOR(j, 1, n) {
    double root = sqrt(a[i * n + j] + shift);
    a[i * n + j] = root > 0 ? root + a[i * n + j - 1] : a[(i - 1) * n + j];
  }
}
SERIAL_NEST void two_errors(int n, double *a, double *b) {
  FOR(i, 1, n) FOR(j, 1, n) {
    b[i * n + j] = sqrt(b[i * n + j] - 0.5) > 0.1;
    a[i * n + j] = (exp(a[i * n + j] * 2000) > 9) + a[i * n + j - 1] / 2 +
                   a[(i - 1) * n + j] / 3;
  }
}

/* The one thread that has a nest, or each of several. */
PARALLEL_NEST void in_a_serial_loop(int n, double *c, double *a, double *b) {
  FOR(round, 0, 3) {
    product(n, n, c, a, b);
    printf("%a\n", c[n]);
  }
}
NOINLINE static void callee(int n, double *c, double *a) {
  product(n, n, c, a, a);
}
PARALLEL void in_a_parallel_loop(int n, int count, double *c, double *a) {
  FOR(each, 0, count) callee(n, c + each * 1600, a);
}
PARALLEL_CALLS void in_a_graph(int n, double *c, double *a, double *b) {
  callee(n, b, a);
  callee(n, c, a);
}

KERNEL void reads_errno(int n, double *a, double *bad) {
  FOR(i, 0, n) {
    errno = 0;
    FOR(j, 0, n) a[i * n + j] = sqrt(a[i * n + j] - (i == 5));
    bad[i] = errno;
  }
}

KERNEL void clears_errno(int n, double *a, double *b, int *error) {
  FOR(i, 0, n) FOR(j, 0, n) a[j * n + i] = fmax(sqrt(a[j * n + i] - 0.5), 0);
  *error = 0;
  FOR(i, 0, n) FOR(j, 0, n) b[j * n + i] = sqrt(b[j * n + i]);
}

PARALLEL_NEST void two_sums_of_scratch(int n, double *c, double *d, double *a,
                                       double *row) {
  FOR(i, 0, n) {
    FOR(k, 0, n) row[k] = 2 * a[i * n + k];
    FOR(j, 0, n) FOR(k, 0, n) {
      c[i * n + j] += row[k] * a[j * n + k];
      d[i * n + j] += row[k] * a[k * n + j];
    }
  }
}

int main(void) {
  int m = OPAQUE(101);
  TRY_SIZES(apart(n, n + 3, c, a, b));
  TRY_SIZES(reads_shared(n, c, a, OPAQUE(a)));
  TRY_SIZES(in_place(m, c, OPAQUE(c), b));
  TRY_SIZES(one_cell_shared(m, c, a, c + m * m - 1));
  TRY_SIZES(short_pitch(m, n - 1, c + m, a + m));
  TRY_SIZES(upside_down(n, -n, c + n * n, a + n * n));

  double **u;
  TRY_SIZES(rows_apart(n, rows_of(a)));
  TRY_SIZES(u = rows_of(a), u[100] = u[n / 2], row_repeated(m, u));
  TRY_SIZES(u = rows_of(a), u[100] = u[n / 2] + 99, rows_overlap(m, u));
  TRY_SIZES(two_grids(n, a, b));
  TRY_SIZES(one_grid(m, a, a + n));

  u32 *d;
  TRY_SIZES(d = (u32 *)b, *d = n, bound_apart(d, (u32 *)a));
  TRY_SIZES(d = (u32 *)a, d[900] = m, bound_inside(OPAQUE(d + 900), d));
  TRY_SIZES(table_apart(n, (u32 *)a, (uint8_t *)b, (u32 *)c));
  TRY_SIZES(table_inside(m, (u32 *)a, (uint8_t *)b, (u32 *)a + n * 30));

  double *wide = calloc(1 << 16, sizeof *wide);
  FOR(i, 0, 1 << 16) wide[i] = i % 13;
  index_fits(m, OPAQUE(7), wide);
  index_wraps(m, OPAQUE(60000), wide);
  show("wide", wide, 2 << 16);
  free(wide);

  TRY_SIZES(guarded(n, (int *)c, (int *)a, OPAQUE((int *)0)));
  TRY_SIZES(errno = 77, sets_errno(n, a, 1), *b = errno);
  TRY_SIZES(errno = 77, sets_errno(n, a, -0.01), *b = errno);
  TRY_SIZES(errno = 77, two_errors(n, a, b), *c = errno);
  TRY_SIZES(reads_errno(n, a, b), memset(a, 0, CELLS * sizeof *a));
  TRY_SIZES(clears_errno(n, a, b, &errno), *c = errno);
  TRY_SIZES(two_sums_of_scratch(n, c, c + CELLS / 2, a, b));
  TRY_SIZES(fesetround(FE_UPWARD), apart(n, n, c, a, b),
            fesetround(FE_TONEAREST));

  TRY_SIZES(in_a_serial_loop(n, c, a, b));
  TRY_SIZES(in_a_parallel_loop(n % 40, OPAQUE(9), c, a));
  TRY_SIZES(in_a_graph(n, c, a, b));
}
