// A sum that the user lets Heddle reorder runs in parallel, is close to the
// exact one, and has the same bits at every thread count.
// DEFINE: %{check} = env OMP_NUM_THREADS=1 %t > %t.1 \
// DEFINE:   && env OMP_NUM_THREADS=7 %t > %t.7 \
// DEFINE:   && env OMP_NUM_THREADS=2 HEDDLE_STATS=1 %t > %t.2 2> %t.stats \
// DEFINE:   && diff %t.1 %t.2 && diff %t.1 %t.7 && cat %t.2 %t.stats | FileCheck %s
// RUN: heddle-cc -O2 -ffast-math %s -o %t && %{check}
// RUN: heddle-cc -O2 -mllvm -heddle-reassociate %s -o %t && %{check}
// CHECK: close 1, repeatable 1
// CHECK: sum kind=loop parallel={{[1-9]}}
#include "run.h"

KERNEL double sum(int n) {
  double total = 0;
  for (int i = 0; i < n; i++)
    total += churn(i) * 0.1;
  return total;
}

int main(void) {
  int n = 8 * N, repeatable = 1;
  uint64_t exact = 0;
  for (int i = 0; i < n; i++)
    exact += churn(i);
  double first = sum(n), error = first * 10 / exact - 1;
  for (int round = 0; round < 10; round++)
    repeatable &= sum(OPAQUE(n)) == first;
  printf("close %d, repeatable %d, %a\n", error < 1e-9 && error > -1e-9,
         repeatable, first);
}
