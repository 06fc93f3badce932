// A short loop does not reach the runtime until it has run several times.
// RUN: heddle-cc -O2 %s -o %t
// RUN: env HEDDLE_STATS=1 OMP_NUM_THREADS=2 %t 1 2>&1 | FileCheck %s --implicit-check-not=kind=
// RUN: env HEDDLE_STATS=1 OMP_NUM_THREADS=2 %t 2000 2>&1 | FileCheck %s --check-prefixes=CHECK,OFTEN
// CHECK-DAG: root 300
// OFTEN-DAG: kind=loop
#include "run.h"
#include <math.h>

KERNEL void roots(double *to, int n) {
  for (int i = 0; i < n; i++)
    to[i] = sqrt(30.0 * i);
}

static double all[4000];

int main(int count, char **words) {
  for (int calls = atoi(words[1]); calls > 0; calls--)
    roots(all, OPAQUE(4000));
  printf("root %g\n", all[3000]);
}
