// Variables that are declared outside a loop, and passed by address within it.
// RUN: %same-result %s %t
#include "run.h"

struct view {
  u32 *data;
  int length;
};

static NOINLINE void set_pair(u32 *pair, u32 x) {
  pair[0] = churn(x);
  pair[1] = ~x;
}
static NOINLINE u32 pick(const u32 *pair, u32 x) { return pair[x & 1]; }

PARALLEL void set_before_each_use(u32 *a, int n) {
  u32 pair[2];
  for (int i = 0; i < n; i++)
    if (a[i] & 4) {
      set_pair(pair, a[i]);
      a[i] = pick(pair, a[i]);
    }
}

SERIAL void set_only_sometimes(u32 *a, int n) {
  u32 pair[2] = {1, 2};
  for (int i = 0; i < n; i++) {
    if (a[i] & 4)
      set_pair(pair, a[i]);
    a[i] = pick(pair, a[i]);
  }
}

SERIAL void set_only_in_part(u32 *a, int n) {
  u32 pair[2] = {1, 2};
  for (int i = 0; i < n; i++) {
    pair[0] = churn(a[i]);
    a[i] = pick(pair, a[i]);
    pair[1] = a[i] + 1;
  }
}

KERNEL u32 read_afterwards(u32 *a, int n) {
  u32 pair[2] = {1, 2};
  for (int i = 0; i < n; i++)
    if (a[i] & 4) {
      set_pair(pair, a[i]);
      a[i] = pick(pair, a[i]);
    }
  return pick(pair, n);
}

// The optimizer makes two loops of this one, which share the variable.
PARALLEL void copies_of_a_loop(u32 *a, int n, int rounds) {
  for (int i = 0; i < n; i++) {
    unsigned short state[3] = {1, 2, (unsigned short)i};
    for (int round = 0; round < rounds; round++)
      a[i] += nrand48(state);
    a[i] += pick(a + i, 0) + state[i % 3];
  }
}

NOINLINE void churn_view(const struct view *v, const int *salt) {
  for (int j = 0; j < v->length; j++)
    v->data[j] = churn(v->data[j] + *salt);
}

SHARED_BODY void views(u32 *a, int n, int length) {
  struct view v = {0, length};
  for (int i = 0; i < n / 4; i++) {
    v.data = a + 4 * i;
    churn_view(&v, &i);
  }
}
PARALLEL void views_apart(u32 *a, int n, int length) { views(a, n, length); }
SERIAL void views_that_overlap(u32 *a, int n, int l) { views(a, n, l); }

// The callee changes what it reads, through another name.
NOINLINE void shrink(const int *length, int *same, u32 *a) {
  for (int j = 0; j < *length; j++)
    a[j] = churn(a[j]), --*same;
}

KERNEL void changed_during_call(u32 *a, int n) {
  for (int i = 0; i < n / 8; i++) {
    int length = 8;
    shrink(&length, &length, a + 8 * i);
  }
}

int main(void) {
  TRY(set_before_each_use(a, N));
  TRY(set_only_sometimes(a, N));
  TRY(set_only_in_part(a, N));
  TRY_VALUE(read_afterwards(a, N));
  TRY(copies_of_a_loop(a, N, OPAQUE(3)));
  TRY(views_apart(a, N, OPAQUE(4)));
  TRY(views_that_overlap(a, N, OPAQUE(5)));
  TRY(changed_during_call(a, N));
}
