// RUN: %same-result %s %t --tiles=never
// A dependence hidden where an analysis gives up is still a dependence, and no
// shape may make the compiler hang.
#include "run.h"
#include <stdarg.h>

#define TIMES_4(step) step step step step
#define TIMES_64(step) TIMES_4(TIMES_4(TIMES_4(step)))

// Each level calls the one below twice: 2^24 paths, of which one runs.
#define LEVEL(name, below)                                                     \
  static NOINLINE void name(u32 *p, int lag, u32 path) {                       \
    if (path & 1)                                                              \
      below(p, lag, path >> 1);                                                \
    else                                                                       \
      below(p, lag + (path == 77), path >> 2);                                 \
  }
#define LEVELS(name, below)                                                    \
  LEVEL(name##1, below)                                                        \
  LEVEL(name##2, name##1)                                                      \
  LEVEL(name##3, name##2)                                                      \
  LEVEL(name##4, name##3)                                                      \
  LEVEL(name##5, name##4)                                                      \
  LEVEL(name, name##5)

static NOINLINE void bottom(u32 *p, int lag, u32 path) {
  p[lag] = churn(*p + path);
}
LEVELS(low, bottom)
LEVELS(middle, low)
LEVELS(high, middle)
LEVELS(top, high)

SERIAL void deep_calls(u32 *a, int n, int lag) {
  for (int i = 0; i < n; i++)
    top(a + i, lag, i);
}

static NOINLINE void via_one(u32 *p, u32 salt) { bottom(p, 0, salt + 1); }
static NOINLINE void via_two(u32 *p, u32 salt) { via_one(p, salt * 3); }

PARALLEL void shallow_calls(u32 *a, int n) {
  for (int i = 0; i < n; i++)
    via_two(a + i, i);
}

static NOINLINE void pong(u32 *p, int depth);
static NOINLINE void ping(u32 *p, int depth) {
  if (depth > 0)
    pong(p + 1, depth - 1);
  *p = churn(*p);
}
static NOINLINE void pong(u32 *p, int depth) {
  ping(p, depth);
  *p += depth;
}

SERIAL void mutual_recursion(u32 *a, int n, int depth) {
  for (int i = 0; i < n; i++)
    ping(a + 2 * i, depth);
}

SERIAL void indirect_call(u32 *a, int n, void (*visit)(u32 *, int, u32)) {
  for (int i = 0; i < n; i++)
    visit(a + i, 1, i);
}

static NOINLINE void store_to(u32 value, ...) {
  va_list targets;
  va_start(targets, value);
  *va_arg(targets, u32 *) = churn(value);
  va_end(targets);
}

SERIAL void variadic(u32 *a, int n) {
  for (int i = 0; i < n; i++)
    store_to(a[i], a + i + 1);
}

SERIAL void laundered(u32 *a, int n, uintptr_t disguised, uintptr_t key) {
  for (int i = 0; i < n; i++)
    ((u32 *)(disguised ^ key))[i] = churn(a[i]);
}

static NOINLINE void point_at(u32 **slot, u32 *target) { *slot = target; }

SERIAL void through_a_local(u32 *a, int n) {
  for (int i = 0; i < n; i++) {
    u32 own = 0, *target = &own;
    point_at(&target, a + i + 1);
    *target = churn(a[i]);
  }
}

// 128 buffers, of which only the last two overlap.
SERIAL void many_buffers(u32 **buffers, int n) {
  for (int i = 0; i < n; i++) {
    u32 **next = buffers;
    TIMES_64(next[0][i] += 3 * next[1][i]; next += 2;)
  }
}

// A long chain of branches decides the subscript.
SERIAL void long_subscript(u32 *a, int n, u32 bits) {
  for (int i = 0; i < n; i++) {
    int at = i;
    u32 rest = bits;
    TIMES_64(at = rest & 1 ? at + (int)(rest & 2) : at; rest = rest * 5 / 7;)
    a[at] = churn(a[i]);
  }
}

KERNEL u32 huge_function(u32 *a, int n) {
  u32 sum = 0;
  TIMES_64(TIMES_4(via_two(a, sum); sum += *a++;))
  TIMES_4(TIMES_4(for (int i = 0; i < n; i++) a[i] = churn(a[i] + sum); a++;))
  return sum;
}

PARALLEL void convolution(u32 *out, const u32 *in, const u32 *weight, int maps,
                          int channels, int height, int width, int taps) {
  int in_height = height + taps - 1, in_width = width + taps - 1;
  for (int m = 0; m < maps; m++)
    for (int c = 0; c < channels; c++)
      for (int y = 0; y < height; y++)
        for (int x = 0; x < width; x++)
          for (int p = 0; p < taps; p++)
            for (int q = 0; q < taps; q++)
              out[(m * height + y) * width + x] +=
                  in[(c * in_height + y + p) * in_width + x + q] *
                  weight[((m * channels + c) * taps + p) * taps + q];
}

HARNESS u32 **carve(u32 *a) {
  static u32 *buffers[128];
  for (int i = 0; i < 128; i++)
    buffers[i] = a + 200 * i;
  buffers[126] = buffers[127] + 1;
  return buffers;
}

int main(void) {
  TRY(deep_calls(a, N, OPAQUE(1)));
  TRY(shallow_calls(a, N));
  TRY(mutual_recursion(a, N / 4, OPAQUE(2)));
  void (*volatile visit)(u32 *, int, u32) = bottom;
  TRY(indirect_call(a, N, visit));
  TRY(variadic(a, N));
  TRY(laundered(a, N, OPAQUE((uintptr_t)(a + 2) ^ 85), OPAQUE(85)));
  TRY(through_a_local(a, N));
  TRY(many_buffers(carve(a), OPAQUE(200)));
  TRY(long_subscript(a, N, OPAQUE(0xffffffu)));
  TRY_VALUE(huge_function(a, OPAQUE(100)));
  TRY(convolution(a, b, b + N, OPAQUE(9), OPAQUE(4), OPAQUE(20), OPAQUE(21),
                  OPAQUE(3)));
}
