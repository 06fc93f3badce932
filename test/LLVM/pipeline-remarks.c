// What the user is told of loops with a serial part.
// RUN: heddle-cc -O2 -fno-caret-diagnostics -Rpass=heddle -Rpass-missed=heddle -c -o %t.o %s 2>&1 | FileCheck %s
#include <stdio.h>
#include <stdlib.h>

static unsigned mix(unsigned x, int rounds) {
  for (int round = 0; round < rounds; round++)
    x = (x ^ x >> 15) * 0x2c1b3c6d + 1;
  return x;
}

void prints(int n, int rounds) {
  // CHECK-DAG: :[[#@LINE+1]]:3: remark: parallelized loop as a pipeline (region {{[0-9]+}}), keeping the order of its random numbers, output
  for (int i = 0; i < n; i++)
    printf("%u\n", mix(rand(), rounds));
}

int searches(int n, int rounds) {
  // CHECK-DAG: :[[#@LINE+1]]:3: remark: parallelized loop as a pipeline (region {{[0-9]+}}), trying iterations ahead of its exit
  for (int i = 0; i < n; i++)
    if (mix(i, rounds) == 0)
      return i;
  return -1;
}

__attribute__((noinline)) unsigned trial(int rounds) {
  return mix(rand(), rounds);
}

void hides_the_serial_part(int n, int rounds) {
  // CHECK-DAG: :[[#@LINE+1]]:3: remark: loop not parallelized: {{.*}} makes no pipeline: 'trial' {{.*}} holds both the serial part and the work
  for (int i = 0; i < n; i++)
    printf("%u\n", trial(rounds));
}
