// RUN: %to-ir %s | %heddle-opt -passes='print<heddle-footprints>' -disable-output 2>&1 | FileCheck %s
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

// CHECK-LABEL: Footprint of fill:
// CHECK-NEXT: writes %row at 8*[[J:i[0-9]+]], 8 bytes
// CHECK-NEXT: [[J]] <= %n - 1
// CHECK-NEXT: sets errno
__attribute__((noinline)) void fill(double *row, long n) {
  for (long j = 0; j < n; j++)
    row[j] = log(j);
}

// The callee's range is restated in the caller's terms.
// CHECK-LABEL: Footprint of rows:
// CHECK-NEXT: writes %a at 8*{{.*}}%pitch{{.*}} + 8*{{i[0-9]+}}, 8 bytes
// CHECK-DAG: <= %height - 1
// CHECK-DAG: <= %width - 1
void rows(double *a, long height, long width, long pitch) {
  for (long i = 0; i < height; i++)
    fill(a + i * pitch, width);
}

// CHECK-LABEL: Footprint of gather:
// CHECK-NEXT: reads %index at 0, 4 bytes
// CHECK-NEXT: reads %x at 8*load.s32(%index), 8 bytes
double gather(const double *x, const int *index) { return x[*index]; }

// What a function allocates for itself is no part of its footprint.
// CHECK-LABEL: Footprint of temporary:
// CHECK-NEXT: sets errno
// CHECK-NEXT: cycles
double temporary(long n) {
  double *work = malloc(n * sizeof *work);
  fill(work, n);
  double last = work[n - 1];
  free(work);
  return last;
}

// CHECK-LABEL: Footprint of prints:
// CHECK: {{^}}  prints
void prints(int x) { printf("%d\n", x); }

// CHECK-LABEL: Footprint of draws:
// CHECK-NEXT: barrier: it calls 'rand', which keeps hidden state
int draws(void) { return rand(); }
