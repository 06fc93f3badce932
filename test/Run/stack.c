// RUN: env OMP_STACKSIZE=256K %same-result %s %t
// Frames that fit the main thread's stack and not a worker's, and stack that
// must be given back in every iteration.
#include "run.h"
#include <alloca.h>

// Touches every page from the top down, so it cannot step over a guard page.
static NOINLINE u32 touch(u32 *frame, int words, u32 value) {
  for (int j = words - 1; j >= 0; j -= 256)
    frame[j] = value = value * 5 + j;
  return churn(frame[words - 1] + value);
}

#define WITH_FRAME(words)                                                      \
  for (int i = 0; i < n; i++) {                                                \
    u32 frame[words];                                                          \
    a[i] = touch(frame, words, a[i]);                                          \
  }

PARALLEL void small_frame(u32 *a, int n){WITH_FRAME(1024)}
KERNEL void large_frame(u32 *a, int n){WITH_FRAME(1 << 20)}
KERNEL void variable_frame(u32 *a, int n, int words) {
  WITH_FRAME(words)
}

static NOINLINE u32 large_callee(u32 value) {
  u32 frame[1 << 20];
  return touch(frame, 1 << 20, value);
}

static NOINLINE u32 allocating_callee(u32 value, int words) {
  return touch(alloca(words * sizeof value), words, value);
}

static NOINLINE u32 recursive_callee(u32 value, int depth) {
  u32 frame[512];
  frame[255] = depth ? recursive_callee(value, depth - 1) : value;
  return touch(frame, 512, frame[255]);
}

KERNEL void calls_large(u32 *a, int n) {
  for (int i = 0; i < n; i++)
    a[i] = large_callee(a[i]);
}

KERNEL void calls_allocating(u32 *a, int n, int words) {
  for (int i = 0; i < n; i++)
    a[i] = allocating_callee(a[i], words);
}

KERNEL void calls_recursive(u32 *a, int n, int depth) {
  for (int i = 0; i < n; i++)
    a[i] = recursive_callee(a[i], depth);
}

KERNEL u32 two_deep_calls(int depth) {
  return recursive_callee(1, depth) ^ recursive_callee(2, depth);
}

// The memory lives until the function returns, not until the iteration ends.
KERNEL u32 alloca_outlives_its_iteration(int n) {
  u32 *cells[512], sum = 0;
  for (int i = 0; i < n; i++)
    *(cells[i] = alloca(sizeof(u32))) = churn(i);
  for (int i = 0; i < n; i++)
    sum = sum * 3 + *cells[i];
  return sum;
}

// Each entry to the inner region would leak its context if that were allocated
// inside the time loop. The arrays overlap, so most entries stop at the guard.
PARALLEL void entered_very_often(u32 *to, u32 *from, int n, int steps) {
  for (int step = 0; step < steps; step++) {
    u32 *source = step % 65536 ? to - 1 : from;
    for (int i = 0; i < n; i++)
      to[i] = source[i] * 3 + to[i] % 7 + step;
  }
}

int main(void) {
  int n = OPAQUE(200), words = OPAQUE(1 << 20);
  TRY(small_frame(a, N));
  TRY(large_frame(a, n));
  TRY(variable_frame(a, n, words));
  TRY(variable_frame(a, N, OPAQUE(4096)));
  TRY(calls_large(a, n));
  TRY(calls_allocating(a, n, words));
  TRY(calls_recursive(a, n / 8, OPAQUE(1500)));
  TRY_VALUE(two_deep_calls(OPAQUE(1500)));
  TRY_VALUE(alloca_outlives_its_iteration(OPAQUE(512)));
  TRY(entered_very_often(a + 1, b, OPAQUE(4), OPAQUE(300000)));
}
