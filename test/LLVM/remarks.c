// RUN: %remarks %s 2> %t.txt
// RUN: FileCheck %s < %t.txt
// RUN: %remarks -fsave-optimization-record -foptimization-record-file=%t.yaml %s 2> /dev/null
// RUN: FileCheck %s --check-prefix=RECORD < %t.yaml
// RECORD-DAG: Name: ParallelLoop
// RECORD-DAG: Name: FloatingPointOrder
#include <math.h>
#include <stdlib.h>

void scale(double *to, const double *from, int n) {
  // CHECK-DAG: remarks.c:[[@LINE+1]]:3: remark: parallelized loop (region {{[0-9]+}}), under a run-time test of its pointers and sizes
  for (int i = 0; i < n; i++)
    to[i] = sqrt(from[i]);
}

void shift(double *cell, int n) {
  // CHECK-DAG: remarks.c:[[@LINE+1]]:3: remark: loop not parallelized: the write of 'cell[i]' at remarks.c:[[@LINE+2]]:13 may touch the same memory as the read of 'cell[i + 3]' at remarks.c:[[@LINE+2]]:19 in another iteration; write the results to a second array
  for (int i = 0; i < n; i++)
    cell[i] = 2 * cell[i + 3];
}

double sum(const double *x, int n) {
  double total = 0;
  // CHECK-DAG: remarks.c:[[@LINE+1]]:3: remark: loop not parallelized: it accumulates 'total' in floating point {{.*}} -heddle-reassociate
  for (int i = 0; i < n; i++)
    total += x[i];
  return total;
}

void look_up(float *out, const float *table, const float *x, int n) {
  // CHECK-DAG: remarks.c:[[@LINE+1]]:3: remark: loop not parallelized: the write of 'out[i]' {{.*}} the read of 'table[(int)x[i]]' {{.*}} pass them as 'restrict' parameters
  for (int i = 0; i < n; i++)
    out[i] = table[(int)x[i]];
}

void elsewhere(int);
void unknown(int n) {
  // CHECK-DAG: remarks.c:[[@LINE+1]]:3: remark: loop not parallelized: it calls 'elsewhere', whose effects are unknown
  for (int i = 0; i < n; i++)
    elsewhere(i);
}

__attribute__((noinline)) static unsigned stir(unsigned *state, int n) {
  for (int i = 0; i < n; i++)
    *state = (*state ^ *state >> 7) * 5 + 1;
  return *state;
}

unsigned apart(unsigned *a, unsigned *b, int n) {
  // CHECK-DAG: remarks.c:[[@LINE+1]]:20: remark: parallelized 2 calls and loops as a task graph (region {{[0-9]+}}): stir:[[@LINE+1]], stir:[[@LINE+2]], under a run-time test
  unsigned first = stir(a, n);
  return first ^ stir(b, n);
}

unsigned together(unsigned *a, int n) {
  unsigned first = stir(a, n);
  // CHECK-DAG: remarks.c:[[@LINE+1]]:18: remark: call does not overlap the work before it: the write of {{.*}} (in 'stir') may touch the same memory as
  return first ^ stir(a, n + 1);
}
