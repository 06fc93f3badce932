// Products, factorizations and the other nests that get register kernels. With
// -march=native they have fused multiplications and the widest vectors.
// RUN: %same-result %s %t --tiles=always
// RUN: %same-result %s %t.native --tiles=always --no-tsan --flags='-O3 -march=native'
#include "nests.h"
#include <math.h>

PARALLEL_NEST void flat(int n, double *c, double *a, double *b) {
  FOR(i, 0, n) FOR(j, 0, n) FOR(k, 0, n) {
    c[i * n + j] += a[i * n + k] * b[k * n + j];
  }
}

PARALLEL_NEST void sum_outermost(int n, double c[n][n], double a[n][n],
                                 double b[n][n]) {
  FOR(k, 0, n) FOR(j, 0, n) FOR(i, 0, n) c[i][j] -= 3 * a[k][i] * b[j][k];
}

PARALLEL_NEST void scalar_sum(int n, double **c, double **a, double **b) {
  FOR(i, 0, n) FOR(j, 0, n + 2) {
    double sum = 0;
    FOR(k, 0, n + 5) sum += a[i][k] * b[k][j];
    c[i][j] = sum / 7 + c[i][j];
  }
}

PARALLEL_NEST void narrow_integers(int n, u32 *c, uint8_t *a, int16_t *b) {
  FOR(i, 0, n) FOR(j, 0, n) FOR(k, 0, n) {
    c[i * n + j] += a[i * n + k] * b[j * n + k];
  }
}

PARALLEL_NEST void mirrored_triangle(int n, double *gram, double *x) {
  FOR(i, 0, n) FOR(j, i, n) {
    gram[i * n + j] = 0;
    FOR(k, 0, n + 9) gram[i * n + j] += x[k * n + i] * x[k * n + j];
    gram[j * n + i] = gram[i * n + j];
  }
}

PARALLEL_NEST void two_in_a_row(int n, double (*a)[n], double (*b)[n],
                                double (*c)[n]) {
  FOR(i, 0, n) FOR(j, 0, n) FOR(k, 0, n) c[i][j] += a[i][k] * b[k][j];
  FOR(i, 0, n) FOR(j, 0, n) FOR(k, 0, n) a[i][j] += c[i][k] * b[k][j];
}

/* `line` is scratch, but its last values must come out. */
PARALLEL_NEST void scratch_line(int n, double *a, double *b, double *line) {
  FOR(r, 0, n) {
    FOR(p, 0, n) {
      line[p] = 0;
      FOR(s, 0, n) line[p] += a[r * n + s] * b[s * n + p];
    }
    FOR(p, 0, n) a[r * n + p] = line[p];
  }
}

PARALLEL_NEST void convolve(int n, int w, double *out, double *in,
                            double *weights) {
  FOR(y, 0, n) FOR(x, 0, n) FOR(v, 0, w) FOR(u, 0, w) {
    out[y * n + x] += in[(y + v) * (n + w) + x + u] * weights[v * w + u];
  }
}

PARALLEL_NEST void doolittle(int n, double a[n][n]) {
  FOR(i, 0, n) {
    FOR(j, 0, i) {
      FOR(k, 0, j) a[i][j] -= a[i][k] * a[k][j];
      a[i][j] /= a[j][j];
    }
    FOR(j, i, n) FOR(k, 0, i) a[i][j] -= a[i][k] * a[k][j];
  }
}

PARALLEL_NEST void eliminate(int n, double *a) {
  FOR(k, 0, n) FOR(i, k + 1, n) {
    double factor = a[i * n + k] /= a[k * n + k];
    FOR(j, k + 1, n) a[i * n + j] -= factor * a[k * n + j];
  }
}

PARALLEL_NEST void square_root(int n, double a[n][n]) {
  FOR(j, 0, n) {
    FOR(k, 0, j) a[j][j] -= a[j][k] * a[j][k];
    a[j][j] = sqrt(a[j][j]);
    FOR(i, j + 1, n) {
      FOR(k, 0, j) a[i][j] -= a[i][k] * a[j][k];
      a[i][j] /= a[j][j];
    }
  }
}

PARALLEL_NEST void shortest_paths(int n, u32 *d) {
  FOR(k, 0, n) FOR(i, 0, n) FOR(j, 0, n) {
    u32 through = d[i * n + k] / 2 + d[k * n + j] / 2;
    d[i * n + j] = through < d[i * n + j] ? through : d[i * n + j];
  }
}

PARALLEL_NEST void both_directions(int n, double *a, double *x, double *y) {
  FOR(i, 0, n) FOR(j, 0, n) {
    y[i] += a[i * n + j] * x[j];
    y[n + j] += a[i * n + j] * x[i];
  }
}

int main(void) {
  TRY_SIZES(flat(n, c, a, b));
  TRY_SIZES(sum_outermost(n + 1, (void *)c, (void *)a, (void *)b));
  TRY_SIZES(scalar_sum(n, rows_of(c), rows_of(a), rows_of(b)));
  TRY_SIZES(narrow_integers(n, (void *)c, (void *)a, (void *)b));
  TRY_SIZES(mirrored_triangle(n, c, a));
  TRY_SIZES(two_in_a_row(n + 1, (void *)a, (void *)b, (void *)c));
  TRY_SIZES(scratch_line(n, a, b, c));
  TRY_SIZES(convolve(n, OPAQUE(5), c, a, b));
  TRY_SIZES(doolittle(n + 1, (void *)dominant(a, n + 1)));
  TRY_SIZES(eliminate(n, dominant(a, n)));
  TRY_SIZES(square_root(n + 1, (void *)dominant(a, n + 1)));
  TRY_SIZES(shortest_paths(n, (void *)a));
  TRY_SIZES(both_directions(n, a, b, c));
}
