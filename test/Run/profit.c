// RUN: %same-result %s %t --unforced
// Left to itself, Heddle runs long work in parallel and tiny work as it was.
#include "run.h"

SHARED_BODY void scale(u32 *a, int n) {
  for (int i = 0; i < n; i++)
    a[i] = a[i] * 3 + 1;
}
SERIAL void short_loop(u32 *a, int n) { scale(a, n); }

PARALLEL void long_loop(u32 *a, int n) {
  for (int i = 0; i < n; i++)
    a[i] = churn(churn(churn(churn(a[i]))));
}

static NOINLINE u32 fold(const u32 *a, int n, u32 running) {
  for (int i = 0; i < n; i++)
    running = churn(running + a[i]);
  return running;
}

SERIAL_CALLS u32 tiny_calls(const u32 *a, int n) {
  return fold(a, n, 1) ^ fold(a, n, 2);
}

PARALLEL_CALLS u32 long_calls(const u32 *a, int n) {
  return fold(a, n, 1) ^ fold(a, n, 2);
}

int main(void) {
  TRY(for (int i = 0; i < 1000000; i++) short_loop(a, OPAQUE(8)));
  TRY(long_loop(a, 4 * N));
  TRY(for (int i = 0; i < 10000; i++) *a = tiny_calls(a, OPAQUE(1)));
  TRY_VALUE(long_calls(a, 4 * N));
}
