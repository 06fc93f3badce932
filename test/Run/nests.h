/* Matrices for the tests of loop nests. */
#ifndef HEDDLE_TEST_NESTS_H
#define HEDDLE_TEST_NESTS_H

#include "run.h"

enum { CELLS = 1 << 15 };

/* Numbers in (0, 1] with full mantissas, so that any other order of a sum
 * shows in its last bits. */
HARNESS double *reals(void) {
  u32 *words = fresh(CELLS);
  double *all = (double *)malloc(CELLS * sizeof *all);
  for (int i = 0; i < CELLS; i++)
    all[i] = (words[i] % 1021 + 1) / 1021.0;
  free(words);
  return OPAQUE(all);
}

/* Makes an n by n matrix fit for a factorization. */
HARNESS double *dominant(double *matrix, int n) {
  for (int i = 0; i < n; i++)
    matrix[i * n + i] += 2 * n;
  return matrix;
}

/* A table of 128 rows, in no order. It lasts until the fourth call after. */
HARNESS double **rows_of(double *matrix) {
  static double *tables[4][128];
  static int next;
  double **table = tables[next++ % 4];
  for (int i = 0; i < 128; i++)
    table[i] = matrix + i * 37 % 128 * 130;
  return OPAQUE(table);
}

/* Runs a statement on fresh arrays `a`, `b` and `c`, for a size `n` that is
 * empty, tiny, and no multiple of any tile. */
#define TRY_SIZES(...)                                                         \
  for (int size = 0; size < 6; size++) {                                       \
    static const int sizes[] = {101, 0, 1, 3, 20, 64};                         \
    int n = OPAQUE(sizes[size]);                                               \
    double *a = reals(), *b = reals(), *c = reals();                           \
    __VA_ARGS__;                                                               \
    show(#__VA_ARGS__, a, 2 * CELLS);                                          \
    show(#__VA_ARGS__, b, 2 * CELLS);                                          \
    show(#__VA_ARGS__, c, 2 * CELLS);                                          \
    free(a);                                                                   \
    free(b);                                                                   \
    free(c);                                                                   \
  }

#define FOR(i, first, end) for (int i = (first); i < (end); i++)

#endif
