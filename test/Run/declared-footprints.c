// RUN: clang -O2 -shared -fPIC %source-dir/test/Driver/Inputs/library/library.c -o %t.so
// RUN: %same-result %s %t --flags='-I %source-dir/include %t.so'
#include "../Driver/Inputs/library/footprints.h"
#include "run.h"

PARALLEL void pure(u32 *a, int n) {
  for (int i = 0; i < n; i++)
    a[i] = scramble(a[i]);
}

SERIAL void not_declared(u32 *a, int n) {
  for (int i = 0; i < n; i++)
    a[i] = undeclared(a[i]);
}

PARALLEL void large_result(u32 *a, int n) {
  for (int i = 0; i < n; i++)
    a[i] = split(a[i]).third;
}

SHARED_BODY void rows(const u32 *from, u32 *to, int n, int width) {
  for (int i = 0; i < n / 8; i++)
    smooth(from + 8 * i, to + 8 * i, width);
}
PARALLEL void rows_apart(u32 *a, u32 *b, int n, int w) { rows(a, b, n, w); }
SERIAL void rows_too_long(u32 *a, u32 *b, int n, int w) { rows(a, b, n, w); }
SERIAL void rows_in_place(u32 *a, u32 *b, int n, int w) { rows(a, b, n, w); }

SHARED_BODY void columns(const struct matrix *m, int count) {
  for (int column = 0; column < count; column++)
    smooth_column(m, column, 20);
}
PARALLEL void columns_apart(const struct matrix *m, int n) { columns(m, n); }
SERIAL void columns_that_wrap(const struct matrix *m, int n) { columns(m, n); }

PARALLEL void workspace(u32 *a, u32 *work, int n) {
  for (int i = 0; i < n; i++)
    a[i] = with_workspace(a[i], work, 4);
}

SERIAL void history(u32 *a, u32 *work, int n) {
  for (int i = 0; i < n; i++)
    a[i] = with_history(a[i], work, 4);
}

PARALLEL_CALLS void two_calls(u32 *a, u32 *b, int n) {
  smooth(a, a + 2 * n, n);
  smooth(b, b + 2 * n, n);
}

SERIAL_CALLS void chained_calls(u32 *a, u32 *b, int n) {
  smooth(a, b, n);
  smooth(b, a, n);
}

SERIAL void returned_pointer(int n) {
  u32 *a = calloc(n + 1, sizeof *a), *alias = same(a);
  for (int i = 0; i < n; i++)
    a[i + 1] = scramble(alias[i]);
  show("returned_pointer", a, n);
  free(a);
}

int main(void) {
  TRY(pure(a, N));
  TRY(not_declared(a, N));
  TRY(large_result(a, N));
  TRY(rows_apart(a, b, N, OPAQUE(8)));
  TRY(rows_too_long(a, b, N, OPAQUE(9)));
  TRY(rows_in_place(a, OPAQUE(a), N, OPAQUE(8)));
  TRY(columns_apart(&(struct matrix){a, 1000}, OPAQUE(1000)));
  TRY(columns_that_wrap(&(struct matrix){a, 1000}, OPAQUE(1001)));
  TRY(workspace(a, b, N));
  TRY(history(a, b, N));
  TRY(two_calls(a, b, N));
  TRY(chained_calls(a, b, N));
  returned_pointer(N);
}
