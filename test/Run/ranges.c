// Loops whose iterations sort, merge or search, each within its own range.
// RUN: %same-result %s %t
#include "run.h"

enum { Rows = 200, Width = 40 };

SHARED_BODY void shell_sort(u32 *a, int rows, int pitch, int width) {
  for (int r = 0; r < rows; r++)
    for (int gap = width / 2; gap > 0; gap /= 2)
      for (int i = gap; i < width; i++) {
        u32 x = a[r * pitch + i];
        int j = i;
        for (; j >= gap && a[r * pitch + j - gap] > x; j -= gap)
          a[r * pitch + j] = a[r * pitch + j - gap];
        a[r * pitch + j] = x;
      }
}
PARALLEL void shell(u32 *a, int rows, int pitch, int width) {
  shell_sort(a, rows, pitch, width);
}
SERIAL void shell_overlapping(u32 *a, int rows, int pitch, int width) {
  shell_sort(a, rows, pitch, width);
}

SHARED_BODY void evens_first(u32 *a, int rows, int width, int beyond) {
  for (int r = 0; r < rows; r++) {
    u32 *row = a + (long)r * width;
    for (int i = 0, j = width - 1 + beyond; i < j;) {
      if (churn(row[i]) % 2 == 0) {
        i++;
      } else {
        u32 odd = row[i];
        row[i] = row[j];
        row[j--] = odd;
      }
    }
  }
}
PARALLEL void split(u32 *a, int rows, int width) {
  evens_first(a, rows, width, 0);
}
SERIAL void split_one_too_far(u32 *a, int rows, int width) {
  evens_first(a, rows, width, 1);
}

static void quicksort(u32 *a, int lo, int hi) {
  if (lo >= hi)
    return;
  u32 pivot = a[lo + (hi - lo) / 2];
  int i = lo - 1, j = hi + 1;
  for (;;) {
    while (a[++i] < pivot) {
    }
    while (a[--j] > pivot) {
    }
    if (i >= j)
      break;
    u32 low = a[j];
    a[j] = a[i];
    a[i] = low;
  }
  quicksort(a, lo, j);
  quicksort(a, j + 1, hi);
}
PARALLEL void sort_rows(u32 *a, int rows, int width) {
  for (int r = 0; r < rows; r++)
    quicksort(a, r * width, r * width + width - 1);
}
SERIAL void sort_rows_inclusive(u32 *a, int rows, int width) {
  for (int r = 0; r < rows; r++)
    quicksort(a, r * width, r * width + width);
}

SHARED_BODY void merge_runs(const u32 *from, u32 *to, int n, int run) {
  for (int lo = 0; lo < n; lo += 2 * run) {
    int mid = lo + run < n ? lo + run : n;
    int hi = lo + 2 * run < n ? lo + 2 * run : n;
    for (int i = lo, j = mid, k = lo; i < mid || j < hi; k++)
      to[k] =
          j == hi || (i < mid && from[i] <= from[j]) ? from[i++] : from[j++];
  }
}
PARALLEL void merge_pass(u32 *from, u32 *to, int n, int run) {
  merge_runs(from, to, n, run);
}
SERIAL void merge_pass_in_place(u32 *from, u32 *to, int n, int run) {
  merge_runs(from, to, n, run);
}

SHARED_BODY void look_up(const u32 *table, int size, u32 *keys, int n) {
  for (int k = 0; k < n; k++) {
    u32 key = churn(keys[k]);
    int lo = 0;
    for (int hi = size; lo < hi;) {
      int mid = (lo + hi) / 2;
      if (table[mid] < key)
        lo = mid + 1;
      else
        hi = mid;
    }
    keys[k] = key + lo;
  }
}
PARALLEL void keys_after_table(u32 *table, int size, u32 *keys, int n) {
  look_up(table, size, keys, n);
}
SERIAL void keys_in_table(u32 *table, int size, u32 *keys, int n) {
  look_up(table, size, keys, n);
}

int main(void) {
  int rows = OPAQUE(Rows), width = OPAQUE(Width);
  TRY(shell(a, rows, OPAQUE(Width), width));
  TRY(shell_overlapping(a, rows, OPAQUE(Width - 1), width));
  TRY(split(a, rows, width));
  TRY(split_one_too_far(a, rows, width));
  TRY(sort_rows(a, rows, width));
  TRY(sort_rows_inclusive(a, rows, width));
  TRY(merge_pass(a, b, N, OPAQUE(16)));
  TRY(merge_pass_in_place(a, OPAQUE(a + 1), N, OPAQUE(16)));
  TRY(keys_after_table(a, N, OPAQUE(a + N), N));
  TRY(keys_in_table(a, N, OPAQUE(a + N - 1), N));
}
