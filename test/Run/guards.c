// RUN: %same-result %s %t --flags=-fno-strict-aliasing
// Ranges that just touch or just overlap, and several names for one buffer.
#include "run.h"
#include <sys/mman.h>
#include <unistd.h>

SHARED_BODY void map(u32 *to, const u32 *from, long n) {
  for (long i = 0; i < n; i++)
    to[i] = churn(from[i]);
}
PARALLEL void touching_above(u32 *to, u32 *from, long n) { map(to, from, n); }
PARALLEL void touching_below(u32 *to, u32 *from, long n) { map(to, from, n); }
SERIAL void one_too_low(u32 *to, u32 *from, long n) { map(to, from, n); }
SERIAL void one_too_high(u32 *to, u32 *from, long n) { map(to, from, n); }
KERNEL void in_place(u32 *to, u32 *from, long n) { map(to, from, n); }
KERNEL void few(u32 *to, u32 *from, long n) { map(to, from, n); }

// The last read is wider than the stride, and meets the first write.
SHARED_BODY void widen(uint8_t *to, const uint8_t *from, long n) {
  for (long i = 0; i < n; i++) {
    u32 word;
    memcpy(&word, from + i, sizeof word);
    to[i] = churn(word);
  }
}
PARALLEL void byte_apart(uint8_t *to, uint8_t *from, long n) {
  widen(to, from, n);
}
SERIAL void byte_shared(uint8_t *to, uint8_t *from, long n) {
  widen(to, from, n);
}

SHARED_BODY void stencil(u32 *to, const u32 *from, int n) {
  for (int i = 0; i < n; i++)
    to[i] = churn(from[i - 2] + from[i + 2]);
}
PARALLEL void halo_apart(u32 *to, u32 *from, int n) { stencil(to, from, n); }
SERIAL void upper_halo(u32 *to, u32 *from, int n) { stencil(to, from, n); }
SERIAL void lower_halo(u32 *to, u32 *from, int n) { stencil(to, from, n); }

// The bound is huge, so the end of its range overflows to just above `from`.
SERIAL void overflowing_extent(u32 *to, const u32 *from, int n, size_t reach) {
  for (int i = 0; i < n; i++) {
    u32 sum = 0;
    for (size_t j = 0; j < reach; j++) {
      sum = churn(sum + from[i + j]);
      if (j >= 3 && (sum & 1))
        break;
    }
    to[i] = sum;
  }
}

struct view {
  u32 *data;
  int size;
};

SHARED_BODY void map_view(struct view *to, const struct view *from) {
  for (int i = 0; i < to->size; i++)
    to->data[i] = churn(from->data[i]);
}
PARALLEL void two_buffers(struct view *x, struct view *y) { map_view(x, y); }
SERIAL void two_views(struct view *x, struct view *y) { map_view(x, y); }

SHARED_BODY void fill(u32 *to, const int *size, const u32 *factor) {
  for (int i = 0; i < *size; i++)
    to[i] = churn(*factor + i) % 2000 + 3000;
}
PARALLEL void scalars_apart(u32 *to, int *n, u32 *f) { fill(to, n, f); }
SERIAL void bound_inside(u32 *to, int *n, u32 *f) { fill(to, n, f); }
SERIAL void factor_inside(u32 *to, int *n, u32 *f) { fill(to, n, f); }

u32 table[20000];
extern u32 same_table[20000] __attribute__((alias("table")));
u32 *cursor;

PARALLEL void global_apart(u32 *from, int n) { map(table + 1, from, n); }
SERIAL void global_and_argument(u32 *from, int n) { map(table + 1, from, n); }
SERIAL void global_and_pointer(int n) { map(table + 1, cursor, n); }
SERIAL void global_and_alias(int n) { map(same_table + 9, table, n); }

static NOINLINE u32 *past(u32 *memory, int words) { return memory + words; }

SERIAL void allocation_and_its_copy(int n) {
  u32 *first = calloc(n + 1, sizeof *first);
  map(past(first, 1), first, n);
  show("copy", first, n + 1);
  free(first);
}

// A guard must not read what the loop itself would not have read.
KERNEL void unread_pointer(u32 *to, const struct view *maybe, int n) {
  for (int i = 0; i < n; i++)
    to[i] = churn(to[i] == 7 ? maybe->data[i] : to[i]);
}

KERNEL void unread_indices(u32 *to, const u32 *from, const int *index, int n,
                           int valid) {
  for (int i = 0; i < n; i++)
    to[i] = churn(i < valid ? from[index[i]] : to[i]);
}

KERNEL void undivided(u32 *to, const u32 *from, int n, int divisor) {
  for (int i = 0; i < n; i++)
    to[i] = churn(to[i] == 7 ? from[i + n / divisor] : to[i]);
}

// Ten zeros, then a page that cannot be read.
HARNESS int *before_a_hole(void) {
  long page = sysconf(_SC_PAGESIZE);
  char *pages = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  mprotect(pages + page, page, PROT_NONE);
  return (int *)(pages + page) - 10;
}

int main(void) {
  int n = N;
  TRY(touching_above(OPAQUE(a + n), a, n));
  TRY(touching_below(a, OPAQUE(a + n), n));
  TRY(one_too_low(OPAQUE(a + n - 1), a, n));
  TRY(one_too_high(a, OPAQUE(a + n - 1), n));
  TRY(in_place(a, OPAQUE(a), n));
  TRY(for (int count = -1; count < 9; count++) few(a, b + 1 + count, count));
  TRY(few(NULL, NULL, OPAQUE(0)));
  TRY(byte_apart((uint8_t *)a + n + 3, (uint8_t *)OPAQUE(a), n));
  TRY(byte_shared((uint8_t *)a + n + 2, (uint8_t *)OPAQUE(a), n));
  TRY(halo_apart(OPAQUE(a + n + 4), a + 2, n));
  TRY(upper_halo(OPAQUE(a + n + 3), a + 2, n));
  TRY(lower_halo(a, OPAQUE(a + n + 1), n));
  TRY(overflowing_extent(a + n + 2, OPAQUE(a), n, OPAQUE((size_t)1 << 62)));
  TRY(overflowing_extent(a + n + 2, OPAQUE(a), n, OPAQUE(SIZE_MAX)));
  TRY(two_buffers(&(struct view){a, n}, &(struct view){b, n}));
  TRY(two_views(&(struct view){a + 1, n}, &(struct view){a, n}));
  TRY(scalars_apart(a, &n, b));
  TRY(a[99] = n, bound_inside(a, (int *)OPAQUE(a + 99), b));
  TRY(factor_inside(a, &n, OPAQUE(a + 99)));
  TRY(global_apart(a, n), show("table", table, 20000));
  TRY(global_and_argument(OPAQUE(table), n), show("table", table, 20000));
  TRY(cursor = OPAQUE(table + 2), global_and_pointer(n));
  TRY(global_and_alias(n), show("table", table, 20000));
  TRY(allocation_and_its_copy(n));
  TRY(unread_pointer(a, OPAQUE((struct view *)NULL), n));
  TRY(unread_pointer(a, (struct view *)(before_a_hole() + 10), n));
  TRY(unread_indices(a, b, before_a_hole(), n, OPAQUE(10)));
  TRY(undivided(a, b, n, OPAQUE(0)));
}
