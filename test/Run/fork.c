// RUN: %same-result %s %t
// A child of fork has none of its parent's workers.
#include "run.h"
#include <sys/wait.h>
#include <unistd.h>

SHARED_BODY void work(u32 *a, int n) {
  for (int i = 0; i < n; i++)
    a[i] = churn(a[i]);
}
PARALLEL void before_fork(u32 *a, int n) { work(a, n); }
PARALLEL void after_fork(u32 *a, int n) { work(a, n); }
KERNEL void in_child(u32 *a, int n) { work(a, n); }

static NOINLINE void spawn(u32 *a, int generations) {
  fflush(stdout);
  if (fork() == 0) {
    in_child(a, N);
    show("child", a, N);
    if (generations > 1)
      spawn(a, generations - 1);
    exit(generations);
  }
  int status;
  wait(&status);
  printf("status %x\n", status);
}

// No team may be kept open across the fork.
PARALLEL void forks_in_a_time_loop(u32 *a, int n, int steps) {
  for (int step = 0; step < steps; step++) {
    work(a, n);
    if (step % 2)
      spawn(a, 1);
  }
}

int main(void) {
  TRY(spawn(a, 1));
  TRY(before_fork(a, N), spawn(a, 2), after_fork(a, N));
  TRY(forks_in_a_time_loop(a, N, OPAQUE(4)));
}
