// A trace stays where it was asked for, each process has its own, and a long
// run's is bounded but counts everything.
//
// RUN: rm -rf %t && mkdir -p %t/elsewhere && cd %t
// RUN: heddle-cc -O2 -g -mllvm -heddle-measure %s -o app
// RUN: env HEDDLE_FORCE=1 HEDDLE_TRACE=run.json ./app
// RUN: %spans run.json | FileCheck %s --check-prefix=PARENT
// RUN: %spans run.json.* | FileCheck %s --check-prefix=CHILD
// RUN: env HEDDLE_FORCE=1 HEDDLE_TRACE=each.%%p.json ./app && ls each.*.json | count 2
// RUN: ls elsewhere | count 0
//
// PARENT: dropped: {{[1-9][0-9]*$}}
// PARENT: fill loop runs=20001
// CHILD: dropped: 0
// CHILD: fill loop runs=3
#include <sys/wait.h>
#include <unistd.h>

static unsigned cells[4096];

__attribute__((noinline)) void fill(unsigned *to, unsigned by, int n) {
  for (int i = 0; i < n; i++)
    to[i] = (to[i] + i) / by;
}

int main(void) {
  static volatile int many = 4096;
  static unsigned first[1 << 20];
  fill(first, 3, many << 8);
  int is_child = fork() == 0;
  for (int round = 0; round < (is_child ? 3 : 20000); round++)
    fill(cells, round + 1, many);
  wait(0);
  return chdir("elsewhere");
}
