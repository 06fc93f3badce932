// RUN: %same-result %s %t --run=0 --run=1 --run=2 --run=3 --run=4 --run=5 --run=6 --run=7
// Failures that end the program. The first in order is the one reported, after
// all earlier output.
#include "run.h"
#include <csignal>
#include <unistd.h>
#include <vector>

// As assert, but it names the value and not the program.
#define CHECK(condition, value)                                                \
  ((condition) ? (void)0 : (fprintf(stderr, "failed at %u\n", value), abort()))

// A value is bad if it is a multiple of this.
static u32 rarity;
static u32 *seen_at_exit;

PARALLEL static void checks_in_the_loop(u32 *a, int n, u32 bad) {
  for (int i = 0; i < n; i++) {
    CHECK(a[i] % bad != 0, a[i]);
    a[i] = churn(a[i]);
  }
}

static NOINLINE u32 checked(u32 x) {
  CHECK(x % rarity != 0, x);
  return churn(x);
}

PARALLEL static void checks_in_a_callee(u32 *a, int n) {
  for (int i = 0; i < n; i++)
    a[i] = checked(a[i]);
}

PARALLEL static void checks_in_a_nested_loop(u32 *a, int rows, int width) {
  for (int row = 0; row < rows; row++)
    checks_in_a_callee(a + row * width, width);
}

static NOINLINE void *allocate(size_t bytes) {
  void *memory = malloc(bytes);
  if (!memory) {
    fprintf(stderr, "no room for %zu\n", bytes);
    exit(3);
  }
  return memory;
}

static NOINLINE u32 last_of_chain(u32 *words, u32 x) {
  for (int k = 0; k < 4; k++)
    words[k] = x = churn(x);
  return words[x % 4];
}

PARALLEL static void runs_out_of_memory(u32 *a, int n, u32 bad) {
  for (int i = 0; i < n; i++) {
    auto *words = (u32 *)allocate(a[i] % bad ? 16 : (size_t(1) << 60) + a[i]);
    a[i] = last_of_chain(words, a[i]);
    free(words);
  }
}

static NOINLINE u32 or_exit(u32 x) {
  if (x % 1024 == rarity % 2048) {
    printf("leaving at %u\n", x);
    exit(4);
  }
  return churn(x);
}

PARALLEL static void exits(u32 *a, int n) {
  for (int i = 0; i < n; i++)
    a[i] = or_exit(a[i]);
}

static NOINLINE u32 checked_chain(const u32 *a, int n) {
  u32 x = 1;
  for (int i = 0; i < n; i++)
    x = checked(x + a[i]);
  return x;
}

static NOINLINE u32 chain(const u32 *a, int n) {
  u32 x = 1;
  for (int i = 0; i < n; i++)
    x = churn(x + a[i]);
  return x;
}

PARALLEL_CALLS static u32 prints_first(const u32 *a, const u32 *b, int n) {
  printf("%u\n", chain(a, 4 * n));
  u32 first = checked_chain(a, n);
  printf("%u\n", first);
  return first + checked_chain(b, n);
}

PARALLEL static void nobody_catches(u32 *a, const std::vector<u32> &table,
                                    int n, u32 bad) {
  for (int i = 0; i < n; i++)
    a[i] = churn(table.at(a[i] % bad ? 0 : a[i]));
}

// The sanitizer would stop at a large request.
extern "C" const char *__tsan_default_options() {
  return "allocator_may_return_null=1 report_signal_unsafe=0";
}

int main(int, char **argv) {
  setvbuf(stdout, nullptr, _IONBF, 0);
  puts("start");
  signal(SIGABRT, [](int) { _exit(6); });
  int failing = atoi(argv[1]), number = 0;
  auto next = [&] { return rarity = ++number == failing ? 700 : UINT32_MAX; };
  TRY(checks_in_the_loop(a, N, next()));
  TRY(next(); checks_in_a_callee(a, N));
  TRY(next(); checks_in_a_nested_loop(a, OPAQUE(4), N));
  TRY(runs_out_of_memory(a, N, next()));
  seen_at_exit = fresh(N);
  atexit([] { show("at exit", seen_at_exit, N); });
  next();
  exits(seen_at_exit, N);
  TRY_VALUE((next(), prints_first(a, b, N)));
  TRY(nobody_catches(a, std::vector<u32>(OPAQUE(2), 9), N, next()));
}
