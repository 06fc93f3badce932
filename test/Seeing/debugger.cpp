// Inside each kind of region, a debugger or a profiler sees the user's function
// and line.
//
// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: heddle-c++ -O2 -g -mllvm -heddle-force -mllvm -heddle-tiles=always %s -o app
// RUN: env HEDDLE_STATS=1 ./app 2>&1 | FileCheck %s --check-prefix=KINDS
// KINDS-DAG: loop kind=loop parallel=1
// KINDS-DAG: graph kind=graph parallel=1
// KINDS-DAG: pipeline kind=pipeline parallel=1
// KINDS-DAG: recursion kind=flow parallel=1
// KINDS-DAG: nest kind=nest parallel=1
//
// A profiler names samples by their symbols, and then by their lines.
// RUN: llvm-nm -C app | grep -F .heddle. | not grep -vE ' (user::(loop|graph|pipeline|recursion|nest)\()'
// RUN: %python %S/Inputs/lines.py app | FileCheck %s --check-prefix=LINES
//
// RUN: gdb -batch -nx -ex 'set debuginfod enabled off' -ex 'break leaf if $_thread > 1' \
// RUN:   -ex run -ex backtrace ./app | FileCheck %s --check-prefix=GDB
#include <cstdio>
#define KERNEL __attribute__((noinline))

namespace user {
static KERNEL unsigned leaf(unsigned x, int rounds) {
  for (int i = 0; i < rounds; i++)
    x = (x ^ x >> 15) * 0x2c1b3c6d + 1;
  return x;
}

KERNEL void loop(unsigned *cells, int n) {
  for (int i = 0; i < n; i++)
    // GDB: #0 {{.*}}user::leaf
    // GDB-NEXT: #1 {{.*}}user::loop {{.*}}debugger.cpp:[[@LINE+2]]
    // LINES-DAG: loop debugger.cpp:[[@LINE+1]]
    cells[i] = leaf(i, n);
}

KERNEL unsigned graph(int n) {
  // LINES-DAG: graph debugger.cpp:[[@LINE+1]]
  unsigned first = leaf(1, n * 100);
  // LINES-DAG: graph debugger.cpp:[[@LINE+1]]
  unsigned second = leaf(2, n * 101);
  return first ^ second;
}

KERNEL void pipeline(int n) {
  for (int i = 0; i < n; i++)
    // LINES-DAG: pipeline debugger.cpp:[[@LINE+1]]
    std::printf("%u\n", leaf(i, n));
}

KERNEL unsigned recursion(int depth, unsigned x) {
  if (depth == 0)
    return leaf(x, 5000);
  // LINES-DAG: recursion debugger.cpp:[[@LINE+1]]
  return recursion(depth - 1, 2 * x) / 3 + recursion(depth - 1, 2 * x + 1) / 5;
}

KERNEL void nest(int n, unsigned (*cells)[64]) {
  for (int i = 1; i < n; i++)
    for (int j = 1; j < n; j++)
      // LINES-DAG: nest debugger.cpp:[[@LINE+1]]
      cells[i][j] += cells[i - 1][j] * 3 + cells[i][j - 1];
}
} // namespace user

int main() {
  static unsigned cells[64][64];
  static volatile int many = 1000, few = 64;
  user::loop(cells[0], few);
  user::pipeline(many);
  user::nest(few, cells);
  std::printf("%u\n", user::graph(many));
  std::printf("%u %u\n", user::recursion(few / 8, 1), cells[63][63]);
}
