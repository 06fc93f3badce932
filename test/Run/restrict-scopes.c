// RUN: %same-result %s %t
// An inlined helper's restrict holds within one call, not across iterations.
#include "run.h"

static inline void step(u32 *restrict to, const u32 *restrict from) {
  *to = churn(*from);
}

SHARED_BODY void steps(u32 *to, u32 *from, int n) {
  for (int i = 0; i < n; i++)
    step(to + i, from + i);
}
PARALLEL void separate(u32 *to, u32 *from, int n) { steps(to, from, n); }
SERIAL void reads_behind(u32 *to, u32 *from, int n) { steps(to, from, n); }
SERIAL void reads_ahead(u32 *to, u32 *from, int n) { steps(to, from, n); }

SERIAL void one_array(u32 *a, long n, long lag) {
  for (long i = lag; i < n; i++)
    step(&a[i], &a[i - lag]);
}

SERIAL void swapping(u32 *a, u32 *b, int n) {
  for (int i = 0; i < n; i++) {
    step(a + i / 2, b + i / 2);
    u32 *old = a;
    a = b;
    b = old;
  }
}

static NOINLINE void next_row(u32 *restrict to, const u32 *restrict from,
                              int width) {
  for (int j = 0; j < width; j++)
    to[j] = churn(from[j]);
}

SERIAL void each_row_from_the_last(u32 *a, int rows, int width) {
  for (int i = 1; i < rows; i++)
    next_row(a + i * width, a + (i - 1) * width, width);
}

PARALLEL void odd_rows_from_even(u32 *a, int rows, int width) {
  for (int i = 1; i < rows; i += 2)
    next_row(a + i * width, a + (i - 1) * width, width);
}

// restrict on a parameter says nothing about two pointers derived from it.
SERIAL void derived_pointers(u32 *restrict a, int n, int lag) {
  u32 *later = a + lag;
  for (int i = 0; i < n; i++)
    later[i] = churn(a[i]);
}

int main(void) {
  TRY(separate(a, b, N));
  TRY(reads_behind(OPAQUE(a + 3), a, N));
  TRY(reads_ahead(a, OPAQUE(a + 3), N));
  TRY(one_array(a, N, OPAQUE(5)));
  TRY(swapping(a, b, N));
  TRY(each_row_from_the_last(a, N / 8, OPAQUE(8)));
  TRY(odd_rows_from_even(a, N / 8, OPAQUE(8)));
  TRY(derived_pointers(a, N, OPAQUE(7)));
}
