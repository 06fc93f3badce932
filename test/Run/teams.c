// A time loop starts one team, not one for each step.
// RUN: heddle-cc -O2 -mllvm -heddle-force %s -o %t
// RUN: env HEDDLE_STATS=1 OMP_NUM_THREADS=2 %t 2>&1 | FileCheck %s
// CHECK-DAG: simulate kind=loop parallel=50 serial=0
// CHECK-DAG: heddle: teams=1{{$}}

// A process confined to one core starts none.
// RUN: heddle-cc -O2 %s -o %t
// RUN: env HEDDLE_STATS=1 %python -c "import os, sys; os.sched_setaffinity(0, [min(os.sched_getaffinity(0))]); os.execv(sys.argv[1], sys.argv[1:])" %t 2>&1 \
// RUN:   | FileCheck %s --check-prefix=ONE-CORE --implicit-check-not='{{(teams|parallel)=[1-9]}}'
// ONE-CORE: simulate(
#include "run.h"

KERNEL void simulate(u32 *now, u32 *next, int n, int steps) {
  for (int step = 0; step < steps; step++) {
    for (int i = 1; i < n; i++)
      next[i] = churn(now[i - 1] + now[i]);
    u32 *old = now;
    now = next;
    next = old;
  }
}

int main(void) { TRY(simulate(a, b, N, OPAQUE(50))); }
