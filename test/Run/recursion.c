// Millions of recursive calls must not become millions of parallel regions.
// RUN: heddle-cc -O2 %s -o %t
// RUN: env HEDDLE_STATS=1 OMP_NUM_THREADS=2 %t 2>&1 \
// RUN:   | FileCheck %s --implicit-check-not='{{parallel=[0-9]{5,}[ ]}}'
// CHECK: fibonacci 9227465, leaves 4782969
#include "run.h"

KERNEL u32 fibonacci(u32 n) {
  return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

KERNEL u32 leaves(int depth, int children) {
  u32 count = depth == 0;
  for (int i = 0; i < children && depth > 0; i++)
    count += leaves(depth - 1, children);
  return count;
}

int main(void) {
  printf("fibonacci %u, leaves %u\n", fibonacci(OPAQUE(35)),
         leaves(OPAQUE(14), OPAQUE(3)));
}
