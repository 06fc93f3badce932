// After an exit the first stages run again up to it. By then the last stage has
// made its stores, which they must not see.
// RUN: %same-result %s %t
#include "run.h"
#include <errno.h>
#include <fenv.h>
#include <math.h>

#define RUNNING_SUM(TO)                                                        \
  u32 sum = 5;                                                                 \
  for (int i = 0; i < n; i++) {                                                \
    u32 x = from[i], r = churn(x + (sum += x));                                \
    (TO)[i] = x + r;                                                           \
    if (r % 64 == 1)                                                           \
      break;                                                                   \
  }                                                                            \
  return sum

PARALLEL_PIPELINE u32 sums_apart(u32 *to, u32 *from, int n) { RUNNING_SUM(to); }
SERIAL_PIPELINE u32 sums_in_place(u32 *from, int n) { RUNNING_SUM(from); }
KERNEL u32 sums_overlapping(u32 *to, u32 *from, int n) { RUNNING_SUM(to); }

PARALLEL_PIPELINE int maps_in_place(u32 *a, int n) {
  for (int i = 0; i < n; i++)
    if ((a[i] = churn(a[i])) % 64 == 1)
      return i;
  return -1;
}

KERNEL int clears_its_own_test(u32 *a) {
  int i = 0;
  for (; a[i]; i++) {
    u32 r = churn(a[i]);
    a[i] = r % 2;
    if (r % 64 == 1)
      break;
  }
  return i;
}

struct node {
  struct node *next;
  u32 value;
};

KERNEL u32 frees_up_to_a_hit(const u32 *a, int n) {
  struct node *p = NULL;
  for (int i = 0; i < n; i++) {
    struct node *fresh = malloc(sizeof *fresh);
    *fresh = (struct node){p, a[i]};
    p = fresh;
  }
  while (p) {
    struct node *next = p->next;
    u32 r = churn(p->value);
    free(p);
    p = next;
    if (r % 64 == 1)
      break;
  }
  return p ? p->value : 0;
}

/* The logarithm of what it stores would set errno. */
KERNEL int takes_logarithms(const u32 *a, int n) {
  double *x = malloc(n * sizeof *x);
  for (int i = 0; i < n; i++)
    x[i] = 1 / (a[i] % 9 + 2.0);
  errno = 0;
  feclearexcept(FE_ALL_EXCEPT);
  u32 total = 0;
  for (int i = 0; i < n && total < 5000; i++) {
    x[i] = log(x[i]);
    total += churn((int)(x[i] * 99)) % 100;
  }
  int traces = errno * 2 + !!fetestexcept(FE_INVALID);
  free(x);
  return traces;
}

u32 scratch[8];

/* Each stage writes the array, and the program reads what the last turn left. */
KERNEL u32 keeps_its_scratch(u32 seed) {
  u32 r;
  do {
    for (int j = 0; j < 8; j++)
      scratch[j] = seed = seed * 69069 + 1;
    r = churn(scratch[seed >> 29]);
    for (int j = 0; j < 8; j++)
      scratch[j] = churn(scratch[j] + r);
  } while (r % 64 != 1);
  return scratch[0] ^ scratch[7];
}

int main(void) {
  for (int round = 0; round < 3; round++) {
    TRY_VALUE(sums_apart(a, b + round, N));
    TRY_VALUE(sums_in_place(a + round, N));
    TRY_VALUE(sums_overlapping(OPAQUE(a + round), a + round, N));
    TRY_VALUE(maps_in_place(a + round, N));
    TRY_VALUE(clears_its_own_test(a + round));
    TRY_VALUE(frees_up_to_a_hit(a + round, N));
    TRY_VALUE(takes_logarithms(a + round, N));
    TRY_VALUE(keeps_its_scratch(OPAQUE(round)));
  }
}
