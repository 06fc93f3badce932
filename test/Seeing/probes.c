// Timing the serial code neither deepens the stack of tail calls nor enters the
// program's own allocator.
//
// RUN: heddle-cc -O2 -g -mllvm -heddle-measure -Rpass-missed=heddle %s -o %t 2>&1 | FileCheck %s --check-prefix=REMARKS
// RUN: env HEDDLE_TRACE=%t.json prlimit --stack=1048576 %t | FileCheck %s
// RUN: %spans %t.json | FileCheck %s --check-prefix=TRACE
// REMARKS: not parallelized
// CHECK: 10000000 steps
// TRACE: calloc serial runs=
#include <stdio.h>
#include <stdlib.h>

#define KERNEL __attribute__((noinline))

static volatile size_t rounds = 300;
static unsigned noise = 1;

KERNEL void *calloc(size_t count, size_t size) {
  static _Alignas(16) char heap[1 << 20];
  static size_t used;
  for (size_t i = 0, n = rounds; i < n; i++)
    noise = noise * 3 % (noise | 12345) + i;
  used += (count * size + 15) & ~15;
  return heap + used - ((count * size + 15) & ~15);
}

void free(void *memory) {}

static long steps;
static KERNEL int even(long left);
static KERNEL int odd(long left) {
  steps++;
  return left ? (left % 3 ? even(left - 1) : odd(left - 1)) : 0;
}
static KERNEL int even(long left) {
  steps++;
  for (long i = 0; i < (left & 3); i++)
    noise = noise * 3 % (noise | 12345) + i;
  return left ? (left % 5 ? odd(left - 1) : even(left - 1)) : 1;
}

int main(void) {
  static volatile long many = 9999999;
  static void *(*volatile allocate)(size_t, size_t) = calloc;
  allocate(1, 1);
  even(many);
  printf("%ld steps, %u\n", steps, noise);
}
