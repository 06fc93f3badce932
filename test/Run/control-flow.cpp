// RUN: %same-result %s %t --flags='-g -O3'
// Code that is awkward to outline. The IR verifier checks its debug locations.
#include "run.h"

struct Announce {
  const char *text;
  ~Announce() { puts(text); }
};

static NOINLINE void may_throw(u32 x) {
  if (x == 7)
    throw x;
}

// The loop's bound comes from an invoke, and another follows it.
static NOINLINE int checked_size(int n) {
  may_throw(n);
  return n;
}

PARALLEL void between_invokes(u32 *a, int size, u32 last) {
  Announce announce{"cleaned up"};
  for (int i = 0, n = checked_size(size); i < n; i++)
    a[i] = churn(a[i]);
  may_throw(last);
}

PARALLEL void in_a_handler(u32 *a, int n) {
  try {
    may_throw(7);
  } catch (u32 x) {
    for (int i = 0; i < n; i++)
      a[i] = churn(a[i] + x);
  }
}

KERNEL void invoke_in_the_body(u32 *a, int n) {
  Announce announce{"cleaned up"};
  for (int i = 0; i < n; i++)
    may_throw(a[i] = churn(a[i]));
}

KERNEL void irreducible_body(u32 *a, int n) {
  for (int i = 0; i < n; i++) {
    u32 x = a[i];
    if (x & 1)
      goto second;
  first:
    x = churn(x);
  second:
    x = x * 3 + 1;
    if (x & 16)
      goto first;
    a[i] = x;
  }
}

// The write moves on through a cycle that is not a natural loop.
SERIAL void irreducible_dependence(u32 *a, int n) {
  for (int i = 0; i < n; i++) {
    u32 *p = a + i;
    if (*p & 1)
      goto second;
  first:
    *p = churn(*p + i);
  second:
    *++p += 5;
    if (*p % 4 == 0)
      goto first;
  }
}

KERNEL void entered_in_the_middle(u32 *a, int n) {
  int i = 0;
  switch (n % 2) {
    while (i < n) {
    case 0:
      a[i] = churn(a[i]);
      i++;
    default:
      a[i] = churn(~a[i]);
      i++;
    }
  }
}

KERNEL void computed_goto(u32 *a, int n) {
  static void *const targets[] = {&&add, &&mix, &&keep};
  for (int i = 0; i < n; i++) {
    goto *targets[a[i] % 3];
  add:
    a[i] += 3;
  mix:
    a[i] = churn(a[i]);
  keep:;
  }
}

PARALLEL void switch_in_the_body(u32 *a, int n) {
  for (int i = 0; i < n; i++)
    switch (a[i] % 5) {
    case 0:
      continue;
    case 1:
      a[i] += 9;
      [[fallthrough]];
    case 2:
      a[i] = churn(a[i]);
      break;
    case 3:
    case 4:
      a[i] = ~churn(i);
      break;
    default:
      __builtin_unreachable();
    }
}

PARALLEL u32 regions_in_a_row(u32 *a, u32 *b, int n, int choice) {
  u32 sum = 0;
  for (int i = 0; i < n; i++)
    sum += a[i] = churn(a[i]);
  if (choice)
    for (int i = 0; i < n; i++)
      sum ^= b[i] = churn(a[n - 1 - i]);
  for (int i = 0; i < n; i++)
    a[i] = churn(b[n - 1 - i] + sum);
  return sum;
}

typedef u32 Words __attribute__((vector_size(16), aligned(4)));
typedef float Floats __attribute__((vector_size(16)));
typedef u32 Wide __attribute__((vector_size(64)));

KERNEL void vector_reductions(const Words *in, int n, u32 *out) {
  Words sum = {1, 2, 3, 4}, most = {};
  Floats strict = {};
  for (int i = 0; i < n; i++) {
    Words x = in[i] + churn(i);
    sum += x;
    most = x > most ? x : most;
    strict += __builtin_convertvector(x, Floats);
  }
  Words all = sum ^ most ^ (Words)strict;
  memcpy(out, &all, sizeof all);
}

KERNEL u32 wide_vector_sum(const u32 *a, int n) {
  Wide sum = {};
  for (int i = 0; i < n; i++)
    sum += Wide{1, 2, 3, 4, 5, 6, 7, 8, 9} * churn(a[i]);
  return sum[0] ^ sum[8];
}

PARALLEL void unusual_captures(u32 *a, int n, Words v, long double scale,
                               unsigned __int128 big, bool flag) {
  for (int i = 0; i < n; i++)
    a[i] = churn(v[i % 4] + u32(scale * i) + u32(big >> i % 128) + flag);
}

KERNEL u32 wide_integer_sum(const u32 *a, int n) {
  unsigned __int128 sum = 1;
  for (int i = 0; i < n; i++)
    sum += (unsigned __int128)churn(a[i]) << 50;
  return sum >> 64;
}

template <typename Body> SHARED_BODY void repeat(int n, Body body) {
  for (int i = 0; i < n; i++)
    body(i);
}

PARALLEL void inlined_lambdas(u32 *a, int rows, int width) {
  repeat(rows, [&](int y) {
    repeat(width, [&](int x) { a[y * width + x] = churn(x ^ y); });
  });
}

int main() {
  TRY(between_invokes(a, N, OPAQUE(1)));
  TRY(try { between_invokes(a, N, OPAQUE(7)); } catch (u32) { puts("threw"); });
  TRY(in_a_handler(a, N));
  TRY(invoke_in_the_body(a, N));
  TRY(irreducible_body(a, N));
  TRY(irreducible_dependence(a, N));
  TRY(entered_in_the_middle(a, N), entered_in_the_middle(b, N + 1));
  TRY(computed_goto(a, N));
  TRY(switch_in_the_body(a, N));
  TRY_VALUE(regions_in_a_row(a, b, N, OPAQUE(0)));
  TRY_VALUE(regions_in_a_row(a, b, N, OPAQUE(1)));
  TRY(vector_reductions((Words *)a, N, b));
  TRY_VALUE(wide_vector_sum(a, N));
  TRY(unusual_captures(a, N, *(Words *)b, 1.0L / 3, -__int128(b[9]), b[8] & 1));
  TRY_VALUE(wide_integer_sum(a, N));
  TRY(inlined_lambdas(a, N / 16, OPAQUE(16)));
}
