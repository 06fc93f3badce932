// RUN: %to-ir %s | %heddle-opt -passes='print<heddle-footprints>' -disable-output 2>&1 | FileCheck %s
#include <stdlib.h>
#include <string.h>

#define SWAP(T, x, y)                                                          \
  do {                                                                         \
    T swapped = x;                                                             \
    x = y;                                                                     \
    y = swapped;                                                               \
  } while (0)

// The precondition guards both ends.
// CHECK-LABEL: Footprint of sum:
// CHECK-NEXT: reads %a at [[X:x[0-9]+]] + 8*%lo, 1 bytes
// CHECK-NEXT: [[X]] <= assume([[PRE:all\(.*%hi - %lo\)]], 8*%hi - 8*%lo + 7)
// CHECK-NEXT: [[X]] >= assume([[PRE]], 0)
double sum(const double *a, int lo, int hi) {
  if (lo == hi)
    return a[lo];
  int mid = (lo + hi) / 2;
  return sum(a, lo, mid) + sum(a, mid + 1, hi);
}

// A leaf that looks one element ahead widens the range by as much.
// CHECK-LABEL: Footprint of sum_ahead:
// CHECK: <= assume({{.*}}, 8*%hi - 8*%lo + 15)
double sum_ahead(const double *a, int lo, int hi) {
  if (lo == hi)
    return a[lo] * a[lo + 1];
  int mid = (lo + hi) / 2;
  return sum_ahead(a, lo, mid) + sum_ahead(a, mid + 1, hi);
}

// Here each level may go one further, so there is no bound to find.
// CHECK-LABEL: Footprint of creeping:
// CHECK-NEXT: reads %a{{$}}
double creeping(const double *a, int lo, int hi, int depth) {
  if (depth == 0 || lo >= hi)
    return a[hi];
  int mid = (lo + hi) / 2;
  return creeping(a, lo, mid, depth - 1) * creeping(a, mid, hi + 1, depth - 1);
}

// A temporary of its own does not show.
// CHECK-LABEL: Footprint of merge_sort:
// CHECK-NEXT: reads %a at x{{[0-9]+}}, 1 bytes
// CHECK-NEXT: writes %a at [[X:x[0-9]+]], 1 bytes
// CHECK-NOT: {{reads|writes}}
// CHECK: [[X]] <= {{(assume\(.*, )?}}4*%n - 1
void merge_sort(int *a, size_t n) {
  if (n < 2)
    return;
  size_t half = n / 2, i = 0, j = half;
  merge_sort(a, half);
  merge_sort(a + half, n - half);
  int *merged = malloc(n * sizeof *a);
  for (size_t k = 0; k < n; k++)
    merged[k] = j == n || (i < half && a[i] <= a[j]) ? a[i++] : a[j++];
  for (size_t k = 0; k < n; k++)
    a[k] = merged[k] + 1;
  free(merged);
}

__attribute__((noinline)) int partition(int *a, int lo, int hi) {
  int store = lo;
  for (int i = lo; i < hi; i++)
    if (a[i] < a[hi]) {
      SWAP(int, a[i], a[store]);
      store++;
    }
  SWAP(int, a[store], a[hi]);
  return store;
}

// What the helper returns is bounded too. The second call has become a loop.
// CHECK-LABEL: Footprint of lomuto:
// CHECK: writes %a at [[X:x[0-9]+]] + 4*%lo, 1 bytes
// CHECK: [[X]] <= 4*%hi - 4*%lo + 3
void lomuto(int *a, int lo, int hi) {
  if (lo < hi) {
    int p = partition(a, lo, hi);
    lomuto(a, lo, p - 1);
    lomuto(a, p + 1, hi);
  }
}

#define HOARE(name, pivot, BELOW)                                              \
  void name(double *a, long lo, long hi) {                                     \
    if (lo >= hi)                                                              \
      return;                                                                  \
    double p = pivot;                                                          \
    long i = lo - 1, j = hi + 1;                                               \
    for (;;) {                                                                 \
      while (a[++i] BELOW p) {                                                 \
      }                                                                        \
      while (p < a[--j]) {                                                     \
      }                                                                        \
      if (i >= j)                                                              \
        break;                                                                 \
      SWAP(double, a[i], a[j]);                                                \
    }                                                                          \
    name(a, lo, j);                                                            \
    name(a, j + 1, hi);                                                        \
  }

// The pivot stops the scans at first, and the swapped elements after that.
// CHECK-LABEL: Footprint of hoare:
// CHECK-NEXT: reads %a at [[X:x[0-9]+]] + 8*%lo, 1 bytes
// CHECK: [[X]] <= {{(assume\(.*, )?}}8*%hi - 8*%lo + 7
HOARE(hoare, a[lo + (hi - lo) / 2], <)

// Nothing stops a scan that passes equal elements, or one for an average.
// CHECK-LABEL: Footprint of passes_equals:
// CHECK-NEXT: reads %a{{$}}
HOARE(passes_equals, a[lo + (hi - lo) / 2], <=)
// CHECK-LABEL: Footprint of average:
// CHECK-NEXT: reads %a{{$}}
HOARE(average, (a[lo] + a[hi]) / 2, <)

// CHECK-LABEL: Footprint of strided:
// CHECK-DAG: reads %in at 8*%step*[[ROW:x[0-9]+]] + [[X:x[0-9]+]], 1 bytes
// CHECK-DAG: [[ROW]] <= {{(assume\(.*, )?}}%n - 1
// CHECK-DAG: [[X]] <= {{(assume\(.*, )?}}7
void strided(const double *in, double *out, int n, int step) {
  if (n == 1) {
    *out = *in;
    return;
  }
  strided(in, out, n / 2, 2 * step);
  strided(in + step, out + n / 2, n / 2, 2 * step);
  for (int k = 0; k < n / 2; k++)
    out[k] += out[k + n / 2];
}

// Leaves that are unrolled by four stay inside only if the size is a power of
// two, or at least a multiple of four at every level.
// CHECK-LABEL: Footprint of quadrants:
// CHECK: writes %a at 4*%pitch*[[ROW:x[0-9]+]] + [[X:x[0-9]+]], 1 bytes
// CHECK-DAG: [[ROW]] <= assume({{.*}}-mod(4611686018427387904, %n){{.*}}, %n - 1)
// CHECK-DAG: [[X]] <= assume({{.*}}, 4*%n - 1)
void quadrants(float *a, unsigned n, unsigned pitch) {
  if (n <= 16) {
    for (unsigned i = 0; i < n; i++)
      for (unsigned j = 0; j < n; j += 4)
        a[i * pitch + j] = a[i * pitch + j + 3] = 1;
    return;
  }
  unsigned half = n / 2;
  for (unsigned k = 0; k < 2; k++) {
    quadrants(a + k * half, half, pitch);
    quadrants(a + half * pitch + k * half, half, pitch);
  }
}

// The two ends are one array, and their distance a multiple of its elements.
// CHECK-LABEL: Footprint of even:
// CHECK: writes %first at [[X:x[0-9]+]], 1 bytes
// CHECK: [[X]] <= assume({{.*}}-mod(%last - %first, 8){{.*}}, %last - %first - 1)
__attribute__((noinline)) void odd(long *first, long *last);
__attribute__((noinline)) void even(long *first, long *last) {
  if (last - first < 2)
    return;
  long *mid = first + (last - first) / 2;
  odd(first, mid);
  odd(mid, last);
  *first = 0;
}
void odd(long *first, long *last) {
  if (first == last)
    return;
  even(first, last - 1);
  last[-1] = 1;
}

struct Table {
  int *data;
  int cutoff;
};

// What the range is loaded from is read too, so that a caller can guard it.
// CHECK-LABEL: Footprint of members:
// CHECK-DAG: reads %t at 8, 4 bytes
// CHECK-DAG: reads %t at 0, 8 bytes
// CHECK-DAG: writes %{{[0-9]+}} at x{{[0-9]+}} + 4*%lo, 1 bytes
void members(struct Table *t, int lo, int hi) {
  if (hi - lo <= t->cutoff) {
    for (int i = lo; i < hi; i++)
      t->data[i] = i;
    return;
  }
  members(t, lo, (lo + hi) / 2);
  members(t, (lo + hi) / 2, hi);
}

// Loops need no recursion to gain.
// CHECK-LABEL: Footprint of search:
// CHECK-NEXT: reads %a at [[X:x[0-9]+]], 1 bytes
// CHECK-NEXT: [[X]] <= {{(assume\(.*, )?}}4*%n - 1
int search(const int *a, int n, int key) {
  int lo = 0, hi = n;
  while (lo < hi) {
    int mid = lo + (hi - lo) / 2;
    if (a[mid] < key)
      lo = mid + 1;
    else
      hi = mid;
  }
  return lo;
}

// The depth has not passed its limit. A fixed place needs no precondition.
// CHECK-LABEL: Footprint of place:
// CHECK-DAG: writes %board at [[X:x[0-9]+]] + 4*%depth, 1 bytes
// CHECK-DAG: writes %count at 0, 8 bytes
// CHECK-DAG: [[X]] <= assume({{.*}}, {{-4\*%depth \+ 4\*%n|4\*%n - 4\*%depth}} - 1)
void place(int *board, int depth, int n, long *count) {
  if (depth == n) {
    ++*count;
    return;
  }
  for (int i = 0; i < n; i++) {
    board[depth] = i;
    if (depth == 0 || board[depth - 1] != i)
      place(board, depth + 1, n, count);
  }
}

struct Queens {
  int n;
  char column[32], diagonal[64];
  long count;
};

// A member that is written leaves the others fit to be bounds.
// CHECK-LABEL: Footprint of queens:
// CHECK-DAG: reads %q at 0, 4 bytes
// CHECK-DAG: writes %q at 104, 8 bytes
// CHECK-DAG: writes %q at [[X:x[0-9]+]] + 4, 1 bytes
// CHECK-DAG: [[X]] <= assume({{.*}}, 2*load.s32(%q) + 3{{[01]}})
void queens(struct Queens *q, int row) {
  if (row == q->n) {
    q->count++;
    return;
  }
  for (int i = 0; i < q->n; i++)
    if (!q->column[i] && !q->diagonal[row + i]) {
      q->column[i] = q->diagonal[row + i] = 1;
      queens(q, row + 1);
      q->column[i] = q->diagonal[row + i] = 0;
    }
}
