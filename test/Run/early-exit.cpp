// RUN: %same-result %s %t --run= --run=exit
// Leaving a loop early: no effect of a later iteration may show.
#include "run.h"
#include <csetjmp>

// True of about one value in 1500, so several iterations want to leave.
SHARED_BODY bool is_bad(u32 value) { return value % 1500 == 0; }

PARALLEL void skips(u32 *a, int n) {
  for (int i = 0; i < n; i++) {
    u32 value = churn(a[i]);
    if (is_bad(value))
      continue;
    a[i] = value;
  }
}

KERNEL int breaks(u32 *a, int n) {
  int i = 0;
  for (; i < n && !is_bad(a[i] = churn(a[i])); i++) {
  }
  return i;
}

KERNEL int finds_the_first(const u32 *a, int n) {
  for (int i = 0; i < n; i++)
    if (is_bad(churn(a[i])))
      return i;
  return -1;
}

// Past the end marker lie null pointers, which only a later iteration reads.
KERNEL u32 stops_before_a_fault(u32 *const *items, int n, const u32 *marker) {
  u32 sum = 0;
  for (int i = 0; i < n && items[i] != marker; i++)
    sum += churn(*items[i]);
  return sum;
}

PARALLEL void breaks_the_inner_loop(u32 *a, int rows, int width) {
  for (int i = 0; i < rows; i++)
    for (int j = 0; j < width; j++)
      if ((a[i * width + j] = churn(a[i * width + j])) % 16 == 0)
        break;
}

KERNEL void leaves_both_loops(u32 *a, int rows, int width) {
  for (int i = 0; i < rows; i++)
    for (int j = 0; j < width; j++)
      if (is_bad(a[i * width + j] = churn(a[i * width + j])))
        return;
}

static std::jmp_buf escape;
enum class Way { Throw, Jump, Exit };

template <Way way> static NOINLINE u32 checked(u32 x) {
  u32 value = churn(x);
  if (!is_bad(value))
    return value;
  if (way == Way::Throw)
    throw value;
  if (way == Way::Jump)
    std::longjmp(escape, value % 10000 + 1);
  exit(value % 97 + 1);
}

template <Way way> KERNEL void leaves_a_loop(u32 *a, int n) {
  for (int i = 0; i < n; i++)
    a[i] = checked<way>(a[i]);
}

template <Way way> static NOINLINE void checked_chain(u32 *a, int n) {
  for (int i = 1; i < n; i++)
    a[i] = checked<way>(a[i - 1] + a[i]);
}

static NOINLINE void chain(u32 *a, int n) {
  for (int i = 1; i < n; i++)
    a[i] = churn(a[i - 1] + a[i]);
}

// The later call is independent, but must not start.
template <Way way> KERNEL void leaves_before_a_call(u32 *a, u32 *b, int n) {
  checked_chain<way>(a, n);
  chain(b, n);
}

// The earlier call must have finished.
template <Way way> KERNEL void leaves_after_a_call(u32 *a, u32 *b, int n) {
  chain(b, n);
  checked_chain<way>(a, n);
}

KERNEL void both_calls_throw(u32 *a, u32 *b, int n) {
  checked_chain<Way::Throw>(a, n);
  checked_chain<Way::Throw>(b, n);
}

PARALLEL_CALLS void neither_call_leaves(u32 *a, u32 *b, int n) {
  chain(a, n);
  chain(b, n);
}

KERNEL void catches_in_the_iteration(u32 *a, int n) {
  for (int i = 0; i < n; i++) {
    try {
      a[i] = checked<Way::Throw>(a[i]);
    } catch (u32 value) {
      a[i] = ~value;
    }
  }
}

// An exception that passes through a time loop must not leave its team open.
PARALLEL void throws_between_regions(u32 *a, int n, int steps) {
  for (int step = 0; step < steps; step++) {
    for (int i = 0; i < n; i++)
      a[i] = churn(a[i]);
    if (a[0] % 4 == 0)
      throw a[0];
  }
}

#define CAUGHT(...)                                                            \
  TRY(try { __VA_ARGS__; } catch (u32 value) { printf("caught %u\n", value); })
#define JUMPED(...) TRY(if (setjmp(escape)) puts("jumped"); else __VA_ARGS__)

static u32 *seen_at_exit;

int main(int argc, char **) {
  if (argc > 1) {
    seen_at_exit = fresh(N);
    atexit([] { show("at exit", seen_at_exit, N); });
    leaves_a_loop<Way::Exit>(seen_at_exit, N);
    abort();
  }
  int width = OPAQUE(16), rows = N / 16;
  TRY(skips(a, N));
  TRY(breaks_the_inner_loop(a, rows, width));
  TRY(neither_call_leaves(a, b, N));
  for (int round = 0; round < 3; round++) {
    TRY_VALUE(breaks(a, N));
    TRY_VALUE(finds_the_first(a, N));
    TRY(leaves_both_loops(a, rows, width));
    CAUGHT(leaves_a_loop<Way::Throw>(a, N));
    CAUGHT(leaves_before_a_call<Way::Throw>(a, b, N));
    CAUGHT(leaves_after_a_call<Way::Throw>(a, b, N));
    CAUGHT(both_calls_throw(a, b, N));
    CAUGHT(throws_between_regions(a, N, OPAQUE(50)));
    JUMPED(leaves_a_loop<Way::Jump>(a, N));
    JUMPED(leaves_before_a_call<Way::Jump>(a, b, N));
    JUMPED(leaves_after_a_call<Way::Jump>(a, b, N));
    TRY(catches_in_the_iteration(a, N));
  }
  static u32 *items[8191];
  TRY(for (int i = 0; i <= 3000; i++) items[i] = a + i;
      *b = stops_before_a_fault(items, N, a + 3000));
}
