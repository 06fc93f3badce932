// RUN: %same-result %s %t
// Indices that wrap, run backwards, overflow on the way or fold rows together.
#include "run.h"
#include <limits.h>

SERIAL void byte_index(u32 *a, int n) {
  for (int i = 0; i < n; i++)
    a[(uint8_t)i] = churn(a[(uint8_t)i] + i);
}

SERIAL void signed_byte_counter(u32 *middle, int n) {
  int8_t at = 0;
  for (int i = 0; i < n; i++, at++)
    middle[at] = churn(middle[at] + i);
}

SERIAL void short_index(u32 *a, int n, uint16_t stride) {
  uint16_t at = 0;
  for (int i = 0; i < n; i++, at += stride)
    a[at / 8] = churn(a[at / 8] + i);
}

SERIAL void masked(u32 *a, int n, int mask) {
  for (int i = 0; i < n; i++)
    a[i & mask] = churn(a[i & mask] + i);
}

SERIAL void halved(u32 *a, int n) {
  for (int i = 0; i < n; i++)
    a[i / 2] = churn(a[i / 2] + i);
}

PARALLEL void wrapping_read(u32 *a, const u32 *b, int n) {
  for (int i = 0; i < n; i++)
    a[i] = churn(b[(uint8_t)i]);
}

// With a lag of -3u the sum wraps to i - 3, though it looks far away.
SHARED_BODY void lagged(u32 *a, unsigned n, unsigned lag) {
  for (unsigned i = 3; i < n; i++)
    a[i] = churn(a[i + lag]);
}
PARALLEL void plain_lag(u32 *a, unsigned n, unsigned lag) { lagged(a, n, lag); }
SERIAL void wrapped_lag(u32 *a, unsigned n, unsigned lag) { lagged(a, n, lag); }

SHARED_BODY void offset(u32 *a, size_t n, size_t x, size_t y) {
  for (size_t i = 0; i < n; i++)
    a[i + x + y] = churn(a[i]);
}
PARALLEL void small_offsets(u32 *a, size_t n, size_t x, size_t y) {
  offset(a, n, x, y);
}
SERIAL void huge_offsets(u32 *a, size_t n, size_t x, size_t y) {
  offset(a, n, x, y);
}

SHARED_BODY void strided(u32 *to, long to_stride, const u32 *from,
                         long from_stride, long n) {
  for (long i = 0; i < n; i++)
    to[i * to_stride] = churn(from[i * from_stride] + i);
}
PARALLEL void forwards(u32 *to, long s, u32 *from, long t, long n) {
  strided(to, s, from, t, n);
}
KERNEL void backwards(u32 *to, long s, u32 *from, long t, long n) {
  strided(to, s, from, t, n);
}
SERIAL void crossing(u32 *to, long s, u32 *from, long t, long n) {
  strided(to, s, from, t, n);
}
SERIAL void backing_into(u32 *to, long s, u32 *from, long t, long n) {
  strided(to, s, from, t, n);
}
KERNEL void zero_stride(u32 *to, long s, u32 *from, long t, long n) {
  strided(to, s, from, t, n);
}
KERNEL void least_stride(u32 *to, long s, u32 *from, long t, long n) {
  strided(to, s, from, t, n);
}

// Twice the least integer wraps to zero.
SERIAL void least_int_stride(u32 *a, unsigned n, int stride) {
  for (unsigned i = 0; i < n; i++) {
    int at = (int)(2 * i * (unsigned)stride);
    a[at] = churn(a[at] + i);
  }
}

PARALLEL void counting_down(u32 *a, size_t n) {
  for (size_t i = n; i-- > 0;)
    a[i] = churn(a[i]);
}

PARALLEL void up_to_int_max(u32 *a, int first) {
  for (int i = first; i < INT_MAX; i++)
    a[i - first] = churn(i);
}

KERNEL void counter_through_zero(u32 *a, unsigned first, unsigned last) {
  for (unsigned i = first; i != last; i++)
    a[i - first] = churn(i);
}

// The running value keeps the inner loop serial, so the marks are about rows.
SHARED_BODY void rows(u32 *a, int height, int width, int pitch) {
  for (int y = 0; y < height; y++) {
    u32 running = y;
    for (int x = 0; x < width; x++)
      a[y * pitch + x] = running = churn(running + a[y * pitch + x]);
  }
}
PARALLEL void exact_pitch(u32 *a, int h, int w, int p) { rows(a, h, w, p); }
PARALLEL void padded_pitch(u32 *a, int h, int w, int p) { rows(a, h, w, p); }
KERNEL void negative_pitch(u32 *a, int h, int w, int p) { rows(a, h, w, p); }
SERIAL void short_pitch(u32 *a, int h, int w, int p) { rows(a, h, w, p); }
SERIAL void short_negative(u32 *a, int h, int w, int p) { rows(a, h, w, p); }
SERIAL void zero_pitch(u32 *a, int h, int w, int p) { rows(a, h, w, p); }

SERIAL void one_past_the_row(u32 *a, int height, int width) {
  for (int y = 0; y < height; y++) {
    u32 running = y;
    for (int x = 0; x <= width; x++)
      a[y * width + x] = running = churn(running + a[y * width + x]);
  }
}

int main(void) {
  long one = OPAQUE(1L), zero = OPAQUE(0L);
  int width = OPAQUE(16), height = N / 16;
  size_t half = OPAQUE((size_t)1 << 63);
  TRY(byte_index(a, N));
  TRY(byte_index(a, OPAQUE(257)));
  TRY(signed_byte_counter(a + 128, N));
  TRY(short_index(a, N, OPAQUE(64)));
  TRY(masked(a, N, OPAQUE(4095)));
  TRY(halved(a, N));
  TRY(wrapping_read(a, b, N));
  TRY(plain_lag(a, N, N));
  TRY(wrapped_lag(a, N, OPAQUE(-3u)));
  TRY(small_offsets(a, N, N, one));
  TRY(huge_offsets(a, N, half, half + 2));
  TRY(forwards(a, 2 * one, b, 3 * one, N));
  TRY(backwards(a + N, -one, b + 2 * N, -2 * one, N));
  TRY(crossing(a + N, -one, a, one, N));
  TRY(backing_into(a + 2 * N - 3, -one, a, one, N));
  TRY(zero_stride(a, zero, b, one, N));
  TRY(least_stride(a, OPAQUE(LONG_MIN), b, OPAQUE(LONG_MIN), one));
  TRY(least_int_stride(a, N, OPAQUE(INT_MIN)));
  TRY(counting_down(a, N));
  TRY(up_to_int_max(a, INT_MAX - N));
  TRY(counter_through_zero(a, -N, N));
  TRY(exact_pitch(a, height, width, OPAQUE(16)));
  TRY(padded_pitch(a, height, width, OPAQUE(17)));
  TRY(negative_pitch(a + N, height, width, OPAQUE(-16)));
  TRY(short_pitch(a, height, width, OPAQUE(15)));
  TRY(short_negative(a + N, height, width, OPAQUE(-15)));
  TRY(zero_pitch(a, height, width, zero));
  TRY(one_past_the_row(a, height, width));
}
