// RUN: %to-ir -fno-pic -fPIE %s > %t.ll
// RUN: %heddle-opt -passes='print<heddle-points-to>' -disable-output %t.ll 2>&1 | FileCheck %s --check-prefix=POINTERS
// RUN: %heddle-opt -passes='heddle-specialize,print<heddle-plan>' -S %t.ll -o %t.out.ll 2> %t.txt
// RUN: FileCheck %s < %t.out.ll
// RUN: FileCheck %s --check-prefix=ORIGINAL < %t.txt
// RUN: FileCheck %s --check-prefix=COPY < %t.txt
#include <stdlib.h>

// POINTERS-LABEL: Pointers of look_up, called by the module:
// POINTERS: arguments 1 and 2 are distinct
// POINTERS-NEXT: arguments 1 and 3 are distinct
// POINTERS-LABEL: Pointers of look_up, called by outsiders:
// POINTERS-NEXT: Pointers of

// ORIGINAL-LABEL: Plan of look_up:
// ORIGINAL-NEXT: loop not parallelized
// COPY-LABEL: Plan of look_up.specialized:
// COPY-NEXT: parallelized loop
// COPY-NEXT: guard 0
__attribute__((noinline)) void look_up(float *out, const float *table,
                                       const float *x, long n) {
  for (long i = 0; i < n; i++)
    out[i] = table[(int)x[i]];
}

void fill(float *, long);

// CHECK-LABEL: define {{.*}} @run(
// CHECK: call void @look_up.specialized(
// CHECK: define internal void @look_up.specialized(
float *run(long n) {
  float *out = malloc(4 * n), *table = malloc(4 * n), *x = malloc(4 * n);
  fill(table, n);
  fill(x, n);
  look_up(out, table, x, n);
  return out;
}
