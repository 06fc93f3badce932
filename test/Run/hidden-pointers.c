// RUN: %same-result %s %t --no-tsan
// Pointers that travel as integers or bytes, and so must not be lost sight of.
#include "run.h"

struct Handle {
  uintptr_t address;
};

static NOINLINE void keep(struct Handle *h, u32 *p) {
  h->address = (uintptr_t)p;
}

SHARED_BODY void mix(u32 *to, const u32 *from, int n) {
  for (int i = 0; i < n; i++)
    to[i] = churn(from[(u32)(to[i] * 0x1p-32 * n)]);
}
PARALLEL static void separate(u32 *to, const u32 *from, int n) {
  mix(to, from, n);
}
SERIAL static void through_an_integer(u32 *to, const struct Handle *h, int n) {
  mix(to, (const u32 *)h->address, n);
}

static NOINLINE void copy_bytes(void *to, const void *from, int bytes) {
  for (int i = 0; i < bytes; i++)
    ((char *)to)[i] = ((const char *)from)[i] ^ (i > 8);
}

SERIAL static void into_a_local(u32 *const *shared, int n) {
  for (int i = 0; i < n; i++) {
    u32 own = i, *p = &own;
    copy_bytes(&p, shared, n > 0 ? sizeof p : n);
    *p = churn(*p + i);
  }
}

static NOINLINE u32 *filled(int n) {
  u32 *words = malloc(n * sizeof *words), x = 1;
  for (int i = 0; i < n; i++)
    words[i] = x = churn(x);
  return words;
}

int main(void) {
  int n = N;
  u32 *to = filled(n), *from = calloc(n, sizeof *from), *both = calloc(n, 4);
  for (int i = 0; i < n; i++)
    from[i] = both[i] = to[i];
  separate(to, from, n);
  struct Handle h;
  keep(&h, both);
  through_an_integer(both, &h, n);
  u32 sums[2] = {0};
  for (int i = 0; i < n; i++) {
    sums[0] = churn(sums[0] + to[i]);
    sums[1] = churn(sums[1] + both[i]);
  }
  printf("%u %u\n", sums[0], sums[1]);
  TRY(into_a_local(&a, n));
}
