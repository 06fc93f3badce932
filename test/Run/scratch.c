// RUN: %same-result %s %t
// Arrays that every iteration reuses, and ones that only seem to be reused.
#include "run.h"

// Both are serial inside, so the marks are about the outer loops.
static NOINLINE void produce(u32 *scratch, int size, u32 value) {
  for (int j = 0; j < size; j++)
    scratch[j] = value = churn(value);
}

static NOINLINE u32 consume(const u32 *scratch, int size) {
  u32 value = 0;
  for (int j = size; j-- > 0;)
    value = churn(value + scratch[j]);
  return value;
}

PARALLEL void local_array(u32 *a, int n) {
  for (int i = 0; i < n; i++) {
    u32 scratch[8];
    produce(scratch, 8, a[i]);
    a[i] = consume(scratch, 8);
  }
}

PARALLEL u32 local_read_afterwards(u32 *a, int n) {
  u32 scratch[8] = {0};
  for (int i = 0; i < n; i++) {
    produce(scratch, 8, a[i]);
    a[i] = consume(scratch, 8);
  }
  return scratch[3];
}

SHARED_BODY void reuse(u32 *a, int n, u32 *scratch, int written, int read) {
  for (int i = 0; i < n; i++) {
    produce(scratch, written, a[i]);
    a[i] = consume(scratch, read);
  }
}
PARALLEL void heap_array(u32 *a, int n, u32 *s, int size) {
  reuse(a, n, s, size, size);
}
KERNEL void tail_from_before(u32 *a, int n, u32 *s, int written, int read) {
  reuse(a, n, s, written, read);
}
SERIAL void scratch_in_the_output(u32 *a, int n, u32 *s, int size) {
  reuse(a, n, s, size, size);
}

u32 global_scratch[8];

static NOINLINE u32 through_global(u32 value) {
  produce(global_scratch, 8, value);
  return consume(global_scratch, 8);
}

KERNEL void global_in_a_callee(u32 *a, int n) {
  for (int i = 0; i < n; i++)
    a[i] = through_global(a[i]);
}

SERIAL void partly_rewritten(u32 *a, int n, u32 *scratch) {
  for (int i = 0; i < n; i++) {
    produce(scratch, a[i] % 300 ? 4 : 8, a[i]);
    a[i] = consume(scratch, 8);
  }
}

SERIAL void sometimes_rewritten(u32 *a, int n) {
  u32 scratch[8] = {0};
  for (int i = 0; i < n; i++) {
    if (a[i] % 100 == 0)
      produce(scratch, 8, a[i]);
    a[i] = consume(scratch, 8);
  }
}

SERIAL void read_before_written(u32 *a, int n, u32 *scratch) {
  for (int i = 0; i < n; i++) {
    a[i] += consume(scratch, 8);
    produce(scratch, 8, a[i]);
  }
}

SERIAL void even_elements_only(u32 *a, int n, u32 *scratch, int size) {
  for (int i = 0; i < n; i++) {
    u32 value = a[i];
    for (int j = 0; j < size; j += 2)
      scratch[j] = value = churn(value);
    a[i] = scratch[1] = consume(scratch, size);
  }
}

// Afterwards the tail holds what earlier, longer iterations left there.
KERNEL void shrinking(u32 *a, int n, u32 *scratch) {
  for (int i = 0; i < n; i++) {
    produce(scratch, n - i, a[i]);
    a[i] = consume(scratch, n - i);
  }
}

// A private copy would have another address.
KERNEL void address_is_used(u32 *a, int n, u32 *scratch, const u32 *other) {
  for (int i = 0; i < n; i++) {
    produce(scratch, 8, a[i]);
    a[i] = consume(scratch, 8) + (scratch + (a[i] & 7) == other);
  }
}

KERNEL void address_is_stored(u32 **where, int n, u32 *scratch) {
  for (int i = 0; i < n; i++) {
    produce(scratch, 8, i);
    where[i] = scratch + consume(scratch, 8) % 8;
  }
}

int main(void) {
  int n = N / 8, size = OPAQUE(8);
  TRY(local_array(a, n));
  TRY_VALUE(local_read_afterwards(a, n));
  TRY(heap_array(a, n, b + 1, size));
  TRY(tail_from_before(a, n, b, size, size + 1));
  TRY(scratch_in_the_output(a, n, OPAQUE(a + n - 1), size));
  TRY(global_in_a_callee(a, n), show("global", global_scratch, 8));
  TRY(partly_rewritten(a, n, b));
  TRY(sometimes_rewritten(a, n));
  TRY(read_before_written(a, n, b));
  TRY(even_elements_only(a, n, b, size));
  TRY(shrinking(a, OPAQUE(100), b));
  TRY(address_is_used(a, n, b, OPAQUE(b + 3)));
  u32 **where = malloc(n * sizeof *where);
  TRY(address_is_stored(where, n, b);
      for (int i = 0; i < n; i++) a[i] = where[i] - b);
}
