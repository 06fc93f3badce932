// RUN: %same-result %s %t
// Values that enter, cross or leave a loop in a variable.
#include "run.h"
#include <math.h>

PARALLEL u32 always_overwritten(u32 *a, int n) {
  u32 last = 5;
  for (int i = 0; i < n; i++)
    a[i] = last = churn(a[i]);
  return last;
}

// With `one_in` above every value, it is never overwritten.
PARALLEL u32 sometimes_overwritten(const u32 *a, int n, u32 one_in) {
  u32 last = 5;
  for (int i = 0; i < n; i++) {
    u32 value = churn(a[i]);
    if (value % one_in == 1)
      last = value;
  }
  return last;
}

SERIAL void sometimes_overwritten_and_used(u32 *a, int n) {
  u32 last = 5;
  for (int i = 0; i < n; i++) {
    u32 value = churn(a[i] + last);
    if (value % 1000 == 0)
      last = value;
    a[i] = value;
  }
}

KERNEL u32 one_iteration_late(u32 *a, int n) {
  u32 previous = 5, older = 6;
  for (int i = 0; i < n; i++) {
    u32 value = churn(i);
    a[i] = older;
    older = previous;
    previous = value;
  }
  return older;
}

u32 global_last;

KERNEL void sometimes_stored(const u32 *a, int n) {
  for (int i = 0; i < n; i++)
    if (churn(a[i]) % 3000 == 0)
      global_last = i;
}

PARALLEL int counter_afterwards(u32 *a, int n) {
  int i;
  for (i = 2; i < n; i += 3)
    a[i] = churn(a[i]);
  return i;
}

PARALLEL long pointer_afterwards(u32 *a, int n) {
  u32 *p = a;
  while (n--) {
    *p = churn(*p);
    p += 2;
  }
  return p - a;
}

PARALLEL int flag_afterwards(const u32 *a, int n, u32 wanted) {
  int found = 0;
  for (int i = 0; i < n; i++)
    if (churn(a[i]) == wanted)
      found = 1;
  return found;
}

KERNEL int toggled_flag(const u32 *a, int n) {
  int open = 0;
  for (int i = 0; i < n; i++) {
    u32 value = churn(a[i]) % 500;
    open = value == 0 ? 1 : value == 1 ? 0 : value == 2 ? !open : open;
  }
  return open;
}

KERNEL int compaction(u32 *to, const u32 *from, int n) {
  int count = 0;
  for (int i = 0; i < n; i++)
    if (churn(from[i]) & 1)
      to[count++] = from[i];
  return count;
}

KERNEL u32 running_sum(u32 *a, int n) {
  u32 sum = 0;
  for (int i = 0; i < n; i++)
    a[i] = sum += churn(a[i]);
  return sum;
}

// Only 50 values occur, so every block has a tie for the least.
#define ARG_MIN(compare)                                                       \
  int best = -1;                                                               \
  for (int i = 0; i < n; i++) {                                                \
    u32 value = churn(a[i]) % 50 + 1;                                          \
    if (value compare least) {                                                 \
      least = value;                                                           \
      best = i;                                                                \
    }                                                                          \
  }                                                                            \
  return best * 100 + least

PARALLEL int first_least(const u32 *a, int n, u32 least) { ARG_MIN(<); }
PARALLEL int last_least(const u32 *a, int n, u32 least) { ARG_MIN(<=); }

KERNEL int least_by_index(const u32 *a, int n) {
  int best = 0;
  for (int i = 1; i < n; i++)
    if (churn(a[i]) % 50 < churn(a[best]) % 50)
      best = i;
  return best;
}

KERNEL int records_broken(const u32 *a, int n) {
  u32 most = 0;
  int records = 0;
  for (int i = 0; i < n; i++) {
    u32 value = churn(a[i]);
    if (value > most) {
      most = value;
      records++;
    }
  }
  return records;
}

// Zeros of both signs tie, and a NaN compares false with everything.
static const float awkward[8] = {0.0f, -0.0f, NAN, 1, -0.0f, 0.0f, 2, INFINITY};

#define FLOAT_MIN(update)                                                      \
  for (int i = 0; i < n; i++) {                                                \
    float x = awkward[churn(a[i]) % 8];                                        \
    least = update;                                                            \
  }                                                                            \
  return least

PARALLEL float keeps_the_first(const u32 *a, int n, float least) {
  FLOAT_MIN(x < least ? x : least);
}
KERNEL float takes_a_nan(const u32 *a, int n, float least) {
  FLOAT_MIN(least < x ? least : x);
}

PARALLEL uint64_t integer_reductions(const u32 *a, int n) {
  u32 product = 3, all = ~0u, any = 0, parity = 9, most = 0, less = 100;
  int least = 7;
  uint8_t narrow = 200;
  uint64_t wide = 1;
  for (int i = 0; i < n; i++) {
    u32 x = churn(a[i]);
    product *= x | 1;
    all &= x | 0xfff0;
    any |= x & 0xfff0;
    parity ^= x;
    most = x > most ? x : most;
    least = (int)x < least ? (int)x : least;
    less -= x;
    narrow += x;
    wide += x;
  }
  printf("%u %u %u %u %u %d %u %u\n", product, all, any, parity, most, least,
         less, narrow);
  return wide;
}

KERNEL u32 not_reductions(const u32 *a, int n) {
  u32 mixed = 0, flipped = 1, horner = 2;
  int saturated = 0;
  for (int i = 0; i < n; i++) {
    u32 x = churn(a[i]);
    mixed = x & 1 ? mixed + x : mixed ^ x;
    flipped = x - flipped;
    horner = horner * 31 + x;
    saturated += (int)(x % 21) - 10;
    saturated = saturated < 0 ? 0 : saturated;
  }
  return mixed + 3 * flipped + 5 * horner + 7 * saturated;
}

// Signed partial sums may overflow where the running sum never does.
KERNEL int partial_sums_overflow(const u32 *a, int n) {
  int sum = -2000000000;
  for (int i = 0; i < n; i++)
    sum += i >= 4000 && i < 4004 ? 1000000000 : (int)(churn(a[i]) & 1);
  return sum;
}

KERNEL float strict_sum(const u32 *a, int n) {
  float sum = 0;
  for (int i = 0; i < n; i++)
    sum += (float)(int)churn(a[i]);
  return sum;
}

KERNEL void float_counter(u32 *a, int n) {
  float t = 0;
  for (int i = 0; i < n; i++, t += 0.1f)
    a[i] = churn((u32)(t * 4096));
}

PARALLEL void sum_in_each_row(float *sums, const u32 *a, int rows, int width) {
  for (int i = 0; i < rows; i++) {
    float sum = 0;
    for (int j = 0; j < width; j++)
      sum += (float)churn(a[i * width + j]);
    sums[i] = sum;
  }
}

SERIAL void sum_never_reset(u32 *sums, const u32 *a, int rows, int width) {
  u32 sum = 0;
  for (int i = 0; i < rows; i++) {
    for (int j = 0; j < width; j++)
      sum = churn(sum + a[i * width + j]);
    sums[i] = sum;
  }
}

KERNEL void sum_in_each_column(float *sums, const u32 *a, int rows, int width) {
  for (int i = 0; i < rows; i++)
    for (int j = 0; j < width; j++)
      sums[j] += (float)churn(a[i * width + j]);
}

PARALLEL u32 sum_of_all_rows(const u32 *a, int rows, int width) {
  u32 sum = 11;
  for (int i = 0; i < rows; i++)
    for (int j = 0; j < width; j++)
      sum += churn(a[i * width + j]);
  return sum;
}

SHARED_BODY void add_into(u32 *total, const u32 *a, int n) {
  for (int i = 0; i < n; i++)
    *total += churn(a[i]);
}
PARALLEL void total_apart(u32 *total, u32 *a, int n) { add_into(total, a, n); }
SERIAL void total_inside(u32 *total, u32 *a, int n) { add_into(total, a, n); }

/* The carried value reads an element twice, the second time after a store. */
SERIAL void feeds_on_its_store(float *x, u32 *other, int n) {
  float carried = 1;
  for (int i = 0; i < n; i++) {
    x[i] += churn(i) % 8;
    ((char *)other)[i] = churn(i + 1);
    carried = carried / 2 + x[i];
    other[n + i] = churn(carried);
  }
}

int main(void) {
  int width = OPAQUE(16), rows = N / 16;
  TRY_VALUE(always_overwritten(a, N));
  TRY_VALUE(always_overwritten(a, OPAQUE(0)));
  TRY_VALUE(sometimes_overwritten(a, N, OPAQUE(3000)));
  TRY_VALUE(sometimes_overwritten(a, N, OPAQUE(~0u)));
  TRY(sometimes_overwritten_and_used(a, N));
  TRY_VALUE(one_iteration_late(a, N));
  TRY_VALUE(sometimes_stored(a, N), global_last);
  TRY_VALUE(counter_afterwards(a, N));
  TRY_VALUE(pointer_afterwards(a, N));
  TRY_VALUE(flag_afterwards(a, N, churn(a[4000])));
  TRY_VALUE(flag_afterwards(a, N, OPAQUE(0)));
  for (int round = 0; round < 4; round++)
    TRY_VALUE(toggled_flag(a, N));
  TRY_VALUE(compaction(a, b, N));
  TRY_VALUE(running_sum(a, N));
  for (u32 start = 0; start < 3; start++) {
    TRY_VALUE(first_least(a, N, start));
    TRY_VALUE(last_least(a, N, start));
  }
  TRY_VALUE(least_by_index(a, N));
  TRY_VALUE(records_broken(a, N));
  for (int start = 0; start < 8; start++) {
    TRY(printf("%a\n", keeps_the_first(a, N, awkward[start])));
    TRY(printf("%a\n", takes_a_nan(a, N, awkward[start])));
  }
  TRY_VALUE(integer_reductions(a, N));
  TRY_VALUE(not_reductions(a, N));
  TRY_VALUE(partial_sums_overflow(a, N));
  TRY_VALUE(strict_sum(a, N));
  TRY(float_counter(a, N));
  TRY(sum_in_each_row((float *)a, b, rows, width));
  TRY(sum_never_reset(a, b, rows, width));
  TRY(memset(a, 0, 64), sum_in_each_column((float *)a, b, rows, width));
  TRY_VALUE(sum_of_all_rows(a, rows, width));
  TRY(total_apart(b, a, N));
  TRY(total_inside(OPAQUE(a + 6000), a, N));
  TRY(feeds_on_its_store((float *)memset(a, 0, 4 * N), b, N));
}
