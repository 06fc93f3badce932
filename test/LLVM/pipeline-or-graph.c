// A pipeline with much of its work in the serial part yields to a graph within.
// RUN: heddle-cc -O2 -Rpass=heddle -Rpass-missed=heddle -c %s -o %t.o 2>&1 \
// RUN:   | FileCheck %s --implicit-check-not='as a pipeline'
#include <stdio.h>

__attribute__((noinline)) unsigned hash(const char *text, size_t size,
                                        unsigned factor) {
  unsigned sum = 0;
  for (size_t i = 0; i < size; i++)
    sum = sum * factor + (sum >> 9) + text[i];
  return sum;
}

void edits(char *restrict text, size_t size, int rounds) {
  // CHECK-DAG: :[[@LINE+1]]:3: remark: loop not parallelized: each iteration needs much
  for (int round = 0; round < rounds; round++) {
    // CHECK-DAG: :[[@LINE+1]]:{{.*}} as a task graph
    unsigned a = hash(text, size, 31), b = hash(text, size, 33);
    printf("%u %u\n", a, b);
    text[a % size] ^= 1;
  }
}
