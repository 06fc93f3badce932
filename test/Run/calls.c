// RUN: %same-result %s %t
// Task graphs: every kind of edge between calls, loops and the code between.
#include "run.h"

// Serial inside, so that only a task graph can use a second thread.
static NOINLINE void chain(u32 *to, const u32 *from, int n) {
  u32 running = 0;
  for (int i = 0; i < n; i++)
    to[i] = running = churn(running + from[i]);
}

static NOINLINE u32 fold(const u32 *from, int n, u32 running) {
  for (int i = 0; i < n; i++)
    running = churn(running + from[i]);
  return running;
}

SHARED_BODY void two_chains(u32 *p, u32 *q, u32 *r, u32 *s, int n) {
  chain(p, q, n);
  chain(r, s, n);
}
PARALLEL_CALLS void disjoint(u32 *p, u32 *q, u32 *r, u32 *s, int n) {
  two_chains(p, q, r, s, n);
}
PARALLEL_CALLS void shared_input(u32 *p, u32 *q, u32 *r, u32 *s, int n) {
  two_chains(p, q, r, s, n);
}
SERIAL_CALLS void true_dependence(u32 *p, u32 *q, u32 *r, u32 *s, int n) {
  two_chains(p, q, r, s, n);
}
SERIAL_CALLS void anti_dependence(u32 *p, u32 *q, u32 *r, u32 *s, int n) {
  two_chains(p, q, r, s, n);
}
SERIAL_CALLS void output_dependence(u32 *p, u32 *q, u32 *r, u32 *s, int n) {
  two_chains(p, q, r, s, n);
}

PARALLEL_CALLS u32 diamond(const u32 *a, int n) {
  u32 top = fold(a, n, 1);
  u32 left = fold(a, n, top + 1), right = fold(a, n, top * 3);
  return fold(a, n, left - right);
}

SERIAL_CALLS u32 values_in_a_row(const u32 *a, int n) {
  return fold(a, n, fold(a, n, 1) + 1);
}

PARALLEL_CALLS u32 crossing_chains(u32 *p, u32 *q, u32 *r, u32 *s, int n) {
  chain(p, p, n);
  chain(q, q, n);
  chain(r, q, n);
  chain(s, p, n);
  p[n - 1] = r[n - 1];
  return fold(p, n, 0) ^ fold(s, n, q[0]);
}

PARALLEL_CALLS void two_serial_loops(u32 *a, u32 *b, int n) {
  for (int i = 1; i < n; i++)
    a[i] = churn(a[i - 1] + a[i]);
  for (int i = 1; i < n; i++)
    b[i] = churn(b[i - 1] ^ b[i]);
}

// The second call's range is known only once the first has finished.
KERNEL void range_from_a_result(u32 *a, u32 *b, int n) {
  chain(a, a, n);
  u32 where = fold(b, n, 0) % 100;
  chain(a + n - 1 - where, b, n);
}

static NOINLINE void redirect(u32 **slot, u32 *target, int n) {
  chain(target, target, n);
  *slot = target;
}

SERIAL_CALLS void pointer_changed_by_a_call(u32 **slot, u32 *a, int n) {
  redirect(slot, a, n);
  chain(*slot, *slot, n);
}

PARALLEL_CALLS u32 in_a_branch(u32 *a, u32 *b, int n, int both) {
  if (!both)
    return fold(a, n, 0);
  chain(a, a, n);
  chain(b, b, n);
  return a[n - 1] - b[n - 1];
}

KERNEL void call_that_may_not_run(u32 *a, u32 *maybe, int n) {
  if (fold(a, n, 0) == 7)
    chain(maybe, maybe, n);
  chain(a + n, a + n, n);
}

PARALLEL_CALLS void in_a_time_loop(u32 *a, u32 *b, int n, int steps) {
  for (int step = 0; step < steps; step++) {
    chain(a, a, n);
    chain(b, b, n);
    a[0] ^= b[n - 1];
  }
}

// Their lifetimes do not overlap in the source, so they may share a stack slot.
KERNEL u32 scoped_locals(const u32 *a, const u32 *b) {
  u32 result;
  {
    u32 first[4000];
    chain(first, a, 4000);
    result = fold(first, 4000, 1);
  }
  {
    u32 second[4000];
    chain(second, b, 4000);
    result ^= fold(second, 4000, 2);
  }
  return result;
}

KERNEL u32 freed_after_use(const u32 *a, int n) {
  u32 *copy = malloc(n * sizeof *copy);
  chain(copy, a, n);
  u32 result = fold(copy, n, 0);
  free(copy);
  return result ^ fold(a, n, 1);
}

static NOINLINE void announce(const u32 *a, int n) {
  printf("%u\n", fold(a, n, 0));
}

KERNEL void output_in_order(const u32 *a, int n) {
  announce(a, 4 * n);
  announce(a, n);
}

int main(void) {
  int n = N;
  TRY(disjoint(a, b, OPAQUE(a + n), OPAQUE(b + n), n));
  TRY(shared_input(a, b, OPAQUE(a + n), OPAQUE(b), n));
  TRY(true_dependence(a, b, OPAQUE(b + n), OPAQUE(a + n - 1), n));
  TRY(anti_dependence(a, b, OPAQUE(b + n - 1), OPAQUE(a + n), n));
  TRY(output_dependence(a, b, OPAQUE(a + n - 1), OPAQUE(b + n), n));
  TRY_VALUE(diamond(a, n));
  TRY_VALUE(values_in_a_row(a, n));
  TRY_VALUE(crossing_chains(a, b, OPAQUE(a + n), OPAQUE(b + n), n));
  TRY_VALUE(crossing_chains(a, b, OPAQUE(a + 1), OPAQUE(b + 1), n));
  TRY(two_serial_loops(a, b, n));
  TRY(two_serial_loops(a, OPAQUE(a + n - 1), n));
  TRY(range_from_a_result(a, b, n));
  TRY(u32 *slot = b; pointer_changed_by_a_call(&slot, a, n));
  TRY_VALUE(in_a_branch(a, b, n, OPAQUE(1)));
  TRY_VALUE(in_a_branch(a, NULL, n, OPAQUE(0)));
  TRY(call_that_may_not_run(a, OPAQUE((u32 *)NULL), n));
  TRY(in_a_time_loop(a, b, n / 8, OPAQUE(20)));
  TRY_VALUE(scoped_locals(a, b));
  TRY_VALUE(freed_after_use(a, n));
  TRY(output_in_order(a, n));
}
