// Loops whose obstacles lie behind conditions that can be tested on entry.
// RUN: %same-result %s %t
// RUN: env HEDDLE_STATS=1 OMP_NUM_THREADS=2 %t.lanes 2>&1 \
// RUN:   | grep "global_flag kind=loop parallel=1"
#include "run.h"
#include <unistd.h>

static long verbose, countdown;

// Too long for the optimizer to unswitch.
#define ROUND x = (x ^ x >> 15) * 0x2c1b3c6d + 1;
#define EIGHT(step) step step step step step step step step

SHARED_BODY void traced(u32 *a, int n, const long *on) {
  for (int i = 0; i < n; i++) {
    u32 x = a[i];
    EIGHT(EIGHT(ROUND))
    if (*on && i % 4000 == 0)
      a[0] += getpid() > 0;
    a[i] += x;
  }
}
PARALLEL void tracing_off(u32 *a, int n, long on) { traced(a, n, &on); }
KERNEL void tracing_on(u32 *a, int n, long on) { traced(a, n, &on); }
// Not marked, because ThreadSanitizer forbids reading the flag early.
KERNEL void global_flag(u32 *a, int n) { traced(a, n, &verbose); }

KERNEL void turned_on_midway(u32 *a, int n) {
  for (int i = 0; i < n; i++) {
    if (countdown < 0)
      a[0] += getpid() > 0;
    a[i] = churn(a[i]);
    countdown -= a[i] & 1;
  }
}

SHARED_BODY void growing(u32 *a, int n, int capacity, int step) {
  u32 *buffer = malloc(capacity * sizeof *buffer);
  for (int i = 0; i < n / 16; i++) {
    int length = n / 1024 + i / 100 * step;
    if (capacity < length) {
      free(buffer);
      buffer = malloc(length * sizeof *buffer);
      capacity = length;
    }
    for (int j = 0; j < length; j++)
      buffer[j] = churn(a[16 * i + j]);
    for (int j = 0; j < length; j++)
      a[16 * i + j] = buffer[length - 1 - j];
  }
  free(buffer);
}
PARALLEL void large_enough(u32 *a, int n, int size) { growing(a, n, size, 0); }
KERNEL void too_small(u32 *a, int n, int size) { growing(a, n, size, 0); }
KERNEL void outgrown(u32 *a, int n, int size) { growing(a, n, size, 1); }

// A move is divided only if its two ends do not overlap.
KERNEL void moved(u32 *to, u32 *from, int n) {
  for (int i = 0; i < n; i++)
    from[i] = churn(from[i]);
  memmove(to, from, n * sizeof *to);
}

int main(void) {
  TRY(tracing_off(a, N, OPAQUE(0)));
  TRY(tracing_on(a, N, OPAQUE(1)));
  TRY(global_flag(a, N));
  verbose = OPAQUE(1);
  TRY(global_flag(a, N));
  countdown = OPAQUE(1000);
  TRY(turned_on_midway(a, N));
  TRY(large_enough(a, N, OPAQUE(8)));
  TRY(too_small(a, N, OPAQUE(2)));
  TRY(outgrown(a, N, OPAQUE(8)));
  TRY(moved(a, b, 2 * N));
  TRY(moved(OPAQUE(a + 2 * N - 1), a, 2 * N));
  TRY(moved(OPAQUE(a + 1), a, 2 * N));
  TRY(moved(a, OPAQUE(a + 1), 2 * N));
}
