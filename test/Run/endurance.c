// Many regions, on more threads than cores, leave nothing behind: the heap stops
// growing, and the workers fall asleep. docs/runtime.md has a longer run.
//
// RUN: clang -O2 %s -o %t.plain && heddle-cc -O2 %s -o %t
// RUN: heddle-cc -O2 -mllvm -heddle-force %s -o %t.forced
// RUN: %t.plain 300000 > %t.long && %t.plain 300 > %t.short
// RUN: env OMP_NUM_THREADS=64 %t 300000 | diff - %t.long
// RUN: env HEDDLE_FORCE=1 HEDDLE_STATS=1 OMP_NUM_THREADS=64 %t.forced 300 2> %t.stats | diff - %t.short
// RUN: FileCheck %s < %t.stats
// CHECK-DAG: spread kind=loop parallel=300
// CHECK-DAG: pair kind=graph parallel=300
// CHECK-DAG: halves kind=flow parallel=300
#include <dirent.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define KERNEL __attribute__((noinline))

static KERNEL unsigned churn(unsigned x, int rounds) {
  for (int i = 0; i < rounds; i++)
    x = (x ^ x >> 15) * 0x2c1b3c6d + 1;
  return x;
}

KERNEL void spread(unsigned *cells, int count, int rounds) {
  for (int i = 0; i < count; i++)
    cells[i] = churn(cells[i] + i, rounds);
}

KERNEL unsigned pair(const unsigned *cells, const int *rounds) {
  return churn(cells[0], rounds[0]) ^ churn(cells[1], rounds[1]);
}

KERNEL unsigned halves(unsigned x, int depth, int rounds) {
  if (depth == 0)
    return churn(x, rounds);
  return halves(x, depth - 1, rounds) / 3 + halves(~x, depth - 1, rounds) / 5;
}

static int threads_awake(void) {
  int awake = 0;
  DIR *tasks = opendir("/proc/self/task");
  for (struct dirent *task; (task = readdir(tasks));) {
    char text[512] = "";
    snprintf(text, sizeof text, "/proc/self/task/%s/stat", task->d_name);
    FILE *file = atoi(task->d_name) ? fopen(text, "r") : NULL;
    if (file) {
      awake += fgets(text, sizeof text, file) && strrchr(text, ')')[2] == 'R';
      fclose(file);
    }
  }
  closedir(tasks);
  return awake;
}

/* Its arguments are the turns, the work in each, and the length of the loop. */
int main(int argc, char **argv) {
  static unsigned cells[64];
  int turns = atoi(argv[1]), rounds = argc > 2 ? atoi(argv[2]) : 4;
  int count = argc > 3 ? atoi(argv[3]) : 64;
  size_t settled = 0;
  for (int turn = 0; turn < turns; turn++) {
    spread(cells, count, rounds);
    cells[2] += pair(cells, (int[]){16 * rounds, 16 * rounds + 1});
    cells[3] += halves(cells[2], 4, rounds);
    if (turn == turns / 3)
      settled = mallinfo2().uordblks;
  }
  /* libomp may start late, which takes some hundred KiB. */
  int leaks = mallinfo2().uordblks > settled + (2 << 20);
  for (int tries = 0; threads_awake() > 1 && tries < 6000; tries++)
    usleep(10000);
  printf("%u, leaks: %d, awake: %d\n", cells[2] + cells[3] + cells[63], leaks,
         threads_awake());
}
