// Searches run iterations ahead of their exit. Nothing of those may show.
// RUN: %same-result %s %t
// RUN: %same-result %s %t --flags='-O3 -march=native' --no-tsan
#include "run.h"
#include <errno.h>
#include <fenv.h>
#include <math.h>
#include <sys/mman.h>

enum { HIT = 1000, PAGE = 4096 };

PARALLEL_PIPELINE long finds(const u32 *a, long n, u32 wanted) {
  for (long i = 0; i < n; i++)
    if (churn(a[i]) == wanted)
      return i;
  return -1;
}

PARALLEL_PIPELINE long finds_in_rows(const u32 *a, long width, u32 wanted) {
  for (long i = 0;; i++) {
    u32 sum = 0;
    for (long j = 0; j < width; j++)
      sum += a[i * width + j] * (j + 1);
    if (churn(sum) == wanted)
      return i;
  }
}

PARALLEL_PIPELINE int finds_a_pair(const u32 *a, int n, u32 wanted) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < 9; j++)
      if (churn(a[i] + j) == wanted)
        return i * 9 + j;
  return -1;
}

PARALLEL_PIPELINE int finds_a_string(char *const *words, u32 wanted) {
  int i = 0;
  while (churn(strlen(words[i]) + words[i][0]) != wanted)
    i++;
  return i;
}

struct node {
  struct node *next;
  u32 value;
};
PARALLEL_PIPELINE const struct node *finds_a_node(const struct node *p,
                                                  u32 wanted) {
  while (p && churn(p->value) != wanted)
    p = p->next;
  return p;
}

PARALLEL_PIPELINE int divides(const int *a, int n, u32 wanted) {
  for (int i = 0; i < n; i++)
    if (churn(INT32_MIN / a[i]) == wanted)
      return i;
  return -1;
}

// It never ends for 0.
static NOINLINE u32 descent(uint64_t x) {
  u32 steps = 0;
  for (; x != 1; steps++)
    x = x % 2 ? 3 * x + 1 : x / 2;
  return steps;
}
PARALLEL_PIPELINE int stops_before_an_endless_one(const u32 *a, u32 steps) {
  int i = 0;
  while (descent(a[i]) < steps)
    i++;
  return i;
}
PARALLEL_PIPELINE int counts_up_to_an_endless_one(const u32 *a, int wanted) {
  int i = 0;
  for (int found = 0; found < wanted; i++)
    found += descent(a[i]) > 0;
  return i;
}

// Past the hit, the index would smash the stack.
static NOINLINE u32 tally(const u32 *a) {
  u32 counts[16] = {0}, hash = 0;
  for (int i = 0; i < 4; i++)
    counts[a[i]]++;
  for (int i = 0; i < 16; i++)
    hash = hash * 5 + counts[i];
  return churn(hash);
}
PARALLEL_PIPELINE int indexes_its_own_array(const u32 *a, u32 wanted) {
  int i = 0;
  while (tally(a + 4 * i) != wanted)
    i++;
  return i;
}

static NOINLINE u32 checked(u32 x) {
  if (x == 0) {
    puts("zero");
    exit(3);
  }
  return churn(x);
}
PARALLEL_PIPELINE int stops_before_an_exit(const u32 *a, u32 wanted) {
  int i = 0;
  while (checked(a[i]) != wanted)
    i++;
  return i;
}

PARALLEL_PIPELINE int stores_up_to_the_hit(u32 *a, int n) {
  int i = 0;
  for (; i < n && (a[i] = churn(a[i])) % 1500 != 0; i++) {
  }
  return i;
}

PARALLEL_PIPELINE int collects(u32 *restrict out, const u32 *a, int n, int k) {
  int i = 0;
  for (int found = 0; i < n && found < k; i++)
    if (churn(a[i]) % 7 == 0)
      out[found++] = i;
  return i;
}

PARALLEL_PIPELINE int draws_until(int wanted, uint64_t *state) {
  int tries = 0;
  for (int found = 0; found < wanted; tries++) {
    *state = *state * 6364136223846793005u + 1;
    u32 x = churn(rand() ^ lrand48() ^ *state >> 40);
    if (x % 100 == 0)
      printf("%d %u\n", found++, x);
  }
  return tries;
}

PARALLEL_PIPELINE int draws_up_to_a_hit(void) {
  int tries = 0;
  while (churn(random()) % 2000 != 0)
    tries++;
  return tries;
}

// The exit is in the middle: the last iteration draws once, the others twice.
PARALLEL_PIPELINE u32 leaves_between_draws(int wanted) {
  u32 hash = 0;
  for (int found = 0;;) {
    found += churn(rand()) % 50 == 0;
    if (found == wanted)
      return hash;
    hash = hash * 31 + churn(rand());
  }
}

PARALLEL_PIPELINE int raises_nothing(const u32 *a, int wanted) {
  int i = 0;
  for (int found = 0; found < wanted; i++)
    found += sqrt(a[i] == 0 ? -1.0 : 4.0 * !!churn(a[i])) >= 0;
  return i;
}

// The hit's path needs the iteration's own array.
PARALLEL_PIPELINE void reports_its_buffer(int n) {
  for (int i = 0; i < n; i++) {
    char key[16];
    u32 hash = 0;
    snprintf(key, sizeof key, "key%d", i);
    for (const char *c = key; *c; c++)
      hash = churn(hash + *c);
    if (hash % 900 == 0) {
      puts(key);
      return;
    }
  }
}

static NOINLINE u32 logged(u32 x, u32 *log) { return log[x % 8] = churn(x); }
// The work itself writes where it would show.
SERIAL_PIPELINE int writes_as_it_goes(const u32 *a, u32 *restrict log) {
  int i = 0;
  while (logged(a[i], log) % 1500 != 0)
    i++;
  return i;
}

/* Words that end where a page that cannot be read begins. */
HARNESS u32 *before_a_guard(const u32 *from, long words) {
  long bytes = (4 * words + PAGE - 1) / PAGE * PAGE;
  char *memory = mmap(NULL, bytes + PAGE, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  mprotect(memory + bytes, PAGE, PROT_NONE);
  return memcpy(memory + bytes - 4 * words, from, 4 * words);
}

HARNESS void hazards(u32 *a) {
  u32 *edge = before_a_guard(a, HIT + 1), wanted = churn(a[HIT]);
  printf("%ld\n", finds(edge, 1L << 40, wanted));
  printf("%ld\n", finds(edge, HIT, wanted));
  printf("%ld\n",
         finds_in_rows(edge + HIT - 699, 2, churn(a[HIT - 1] + 2 * a[HIT])));
  printf("%d\n", finds_a_pair(edge, 1 << 30, churn(a[HIT] + 4)));

  static char *words[2 * HIT];
  static struct node nodes[HIT + 1];
  for (int i = 0; i <= HIT; i++) {
    words[i] = i < HIT ? "miss" : "a hit";
    nodes[i] = (struct node){i < HIT ? &nodes[i + 1] : (void *)8, a[i]};
  }
  words[HIT + 1] = (char *)(edge + HIT);
  edge[HIT] = 0x61616161;
  printf("%d\n", finds_a_string(words, churn(5 + 'a')));
  printf("%td\n", finds_a_node(nodes, wanted) - nodes);

  for (int i = 0; i < 4 * N; i++)
    a[i] = i < HIT ? 2 + i % 5 : i == HIT ? 27 : i % 2 ? 0 : -1;
  printf("%d\n", divides((int *)a, N, churn(INT32_MIN / 27)));
  printf("%d\n", stops_before_an_endless_one(a, 100));
  printf("%d\n", counts_up_to_an_endless_one(a, HIT + 1));
  printf("%d\n", stops_before_an_exit(a, churn(27)));
  errno = 0;
  feclearexcept(FE_ALL_EXCEPT);
  int count = raises_nothing(a, HIT + 1), error = errno;
  printf("%d %d %d\n", count, error, fetestexcept(FE_INVALID));
  for (int i = HIT - 4; i < 4 * N; i++)
    a[i] = i < HIT ? 9 : i - HIT + 16;
  printf("%d\n", indexes_its_own_array(a, tally(a + HIT - 4)));
}

int main(void) {
  uint64_t state = 1;
  TRY(hazards(a));
  for (int round = 0; round < 3; round++) {
    TRY_VALUE(stores_up_to_the_hit(a, N));
    TRY_VALUE(collects(b, a, N, OPAQUE(300 << round)));
    TRY_VALUE(writes_as_it_goes(a, b));
    printf("%d\n", draws_until(OPAQUE(9), &state));
    printf("%d\n", draws_up_to_a_hit());
    printf("%u\n", leaves_between_draws(OPAQUE(20)));
    printf("%d %ld %lu\n", rand(), lrand48(), (unsigned long)state);
    static char other[64];
    initstate(round, other, 64 >> round);
    lcong48((unsigned short[]){1, 2, 3, 0x1235, 77, 5, round + 1});
  }
  reports_its_buffer(N);
}
