// Recursive calls on parts of arrays, which overlap if their ranges do not.
// RUN: %same-result %s %t
#include "run.h"

SHARED_BODY void merge(u32 *keys, u32 *spare, int from, int middle, int to) {
  int i = from, j = middle, k = from;
  while (i < middle && j < to)
    spare[k++] = keys[j] < keys[i] ? keys[j++] : keys[i++];
  while (i < middle)
    spare[k++] = keys[i++];
  while (j < to)
    spare[k++] = keys[j++];
  memcpy(keys + from, spare + from, (to - from) * sizeof *keys);
}

PARALLEL_FLOW void merge_sort(u32 *keys, u32 *spare, int from, int to) {
  if (to - from < 2)
    return;
  int middle = from + (to - from) / 2;
  merge_sort(keys, spare, from, middle);
  merge_sort(keys, spare, middle, to);
  merge(keys, spare, from, middle, to);
}

// Both halves use the front of the spare array.
SERIAL_FLOW void shared_spare(u32 *keys, u32 *spare, int count) {
  if (count < 2)
    return;
  shared_spare(keys, spare, count / 2);
  shared_spare(keys + count / 2, spare, count - count / 2);
  merge(keys, spare, 0, count / 2, count);
}

PARALLEL_FLOW void quicksort(u32 *keys, int first, int last) {
  if (first >= last)
    return;
  u32 pivot = keys[last], key;
  int split = first;
  for (int i = first; i < last; i++)
    if (keys[i] < pivot)
      key = keys[i], keys[i] = keys[split], keys[split++] = key;
  keys[last] = keys[split], keys[split] = pivot;
  quicksort(keys, first, split - 1);
  quicksort(keys, split + 1, last);
}

// The halves share their middle element.
SERIAL_FLOW void smooth(u32 *cells, int first, int last) {
  if (last - first < 2) {
    cells[last] += churn(cells[first]++);
    return;
  }
  smooth(cells, first, (first + last) / 2);
  smooth(cells, (first + last) / 2, last);
}

PARALLEL_FLOW u32 scramble(u32 *cells, long count) {
  if (count == 1)
    return *cells = churn(*cells);
  u32 left = scramble(cells, count / 2);
  u32 right = scramble(cells + count / 2, count - count / 2);
  cells[count - 1] ^= left;
  return left * 3 + right;
}

PARALLEL_FLOW void butterflies(u32 *out, const u32 *in, long n, long stride) {
  if (n == 1) {
    *out = churn(*in);
    return;
  }
  butterflies(out, in, n / 2, 2 * stride);
  butterflies(out + n / 2, in + stride, n / 2, 2 * stride);
  for (long k = 0; k < n / 2; k++) {
    u32 even = out[k], odd = out[k + n / 2] * (2 * k + 1);
    out[k] = even + odd;
    out[k + n / 2] = even - odd;
  }
}

PARALLEL_FLOW void multiply(u32 *c, const u32 *a, const u32 *b, int n, int ld) {
  if (n <= 4) {
    for (int i = 0; i < n; i++)
      for (int k = 0; k < n; k++)
        for (int j = 0; j < n; j++)
          c[i * ld + j] = c[i * ld + j] * 3 + a[i * ld + k] * b[k * ld + j];
    return;
  }
  int h = n / 2;
  for (int row = 0; row < 2; row++)
    for (int column = 0; column < 2; column++)
      for (int k = 0; k < 2; k++)
        multiply(c + (row * ld + column) * h, a + (row * ld + k) * h,
                 b + (k * ld + column) * h, h, ld);
}

int main(void) {
  TRY(merge_sort(a, b, 0, N));
  TRY(merge_sort(a, OPAQUE(a + 3000), 0, N));
  TRY(shared_spare(a, b, N));
  TRY(quicksort(a, 0, N));
  TRY(smooth(a, 0, N));
  TRY_VALUE(scramble(a, N));
  TRY(butterflies(a, b, OPAQUE(4096), 1));
  TRY(butterflies(a, OPAQUE(a + 1000), OPAQUE(4096), 1));
  TRY(multiply(a, b, b + 8000, OPAQUE(32), OPAQUE(40)));
  TRY(multiply(a, OPAQUE(a), b, OPAQUE(32), OPAQUE(32)));
  TRY(multiply(a, b, b, OPAQUE(32), OPAQUE(20)));
}
