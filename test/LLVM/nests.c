// What is chosen for each kind of nest, and why others are left.
// DEFINE: %{cc} = %remarks -march=x86-64-v3 -Rpass-analysis=heddle %s
// RUN: %{cc} 2> %t.txt
// RUN: FileCheck %s < %t.txt
// RUN: %{cc} -fno-math-errno 2>&1 | FileCheck %s --check-prefix=PURE
// RUN: %{cc} -mllvm -heddle-tiles=never 2>&1 | FileCheck %s --check-prefix=NEVER --implicit-check-not=tiled
// RUN: %{cc} -mllvm -heddle-cache-kib=64 2>&1 | FileCheck %s --check-prefix=SMALL
// RUN: %{cc} -march=x86-64-v4 2>&1 | FileCheck %s --check-prefix=WIDE
// RUN: %{cc} -fsave-optimization-record -foptimization-record-file=%t.yaml 2> /dev/null
// RUN: FileCheck %s --check-prefix=RECORD < %t.yaml
// RECORD-DAG: Name: TiledNest
// RECORD-DAG: Name: Subscript
#include <math.h>

#define FOR(i, first, end) for (int i = (first); i < (end); i++)

void product(int n, double *c, const double *a, const double *b) {
  // CHECK-DAG: nests.c:[[@LINE+4]]:3: remark: tiled loop nest (region {{[0-9]+}}): tiles of 384 x 120 x 256, with a 4 x 12 register kernel on packed operands, in parallel; estimated at
  // SMALL: nests.c:[[@LINE+3]]:3: remark: tiled {{.*}} 384 x 24 x 256, with a 4 x 12 register kernel
  // WIDE: nests.c:[[@LINE+2]]:3: remark: tiled {{.*}} with a 8 x 24 register kernel
  // NEVER: nests.c:[[@LINE+1]]:3: remark: parallelized loop
  FOR(i, 0, n) FOR(j, 0, n) FOR(k, 0, n) {
    c[i * n + j] += a[i * n + k] * b[k * n + j];
  }
}

void gauss_seidel(int steps, int n, double u[n][n]) {
  // CHECK-DAG: nests.c:[[@LINE+1]]:3: remark: tiled {{.*}}, skewed, swept along diagonals, as a wavefront
  FOR(t, 0, steps) FOR(i, 1, n - 1) FOR(j, 1, n - 1) {
    u[i][j] = (u[i - 1][j] + u[i][j - 1] + u[i + 1][j] + u[i][j + 1]) / 4;
  }
}

void alternating(int steps, int n, float u[2][n][n]) {
  // CHECK-DAG: nests.c:[[@LINE+1]]:3: remark: tiled {{.*}}, skewed, as a wavefront
  FOR(t, 0, steps) FOR(i, 1, n - 1) FOR(j, 1, n - 1) {
    u[(t + 1) & 1][i][j] = u[t & 1][i - 1][j] + u[t & 1][i][j - 1] +
                           u[t & 1][i + 1][j] + u[t & 1][i][j + 1];
  }
}

struct cell {
  double mass, speed;
};

void fields(int n, struct cell **grid) {
  // CHECK-DAG: nests.c:[[@LINE+1]]:3: remark: tiled {{.*}}, interchanged, in parallel
  FOR(j, 0, n) FOR(i, 1, n) {
    grid[i][j].speed += grid[i - 1][j].speed * grid[i][j].mass;
  }
}

void two_errors(int n, double u[n][n]) {
  // PURE: nests.c:[[@LINE+1]]:3: remark: tiled {{.*}}, as a wavefront
  FOR(i, 1, n) FOR(j, 1, n) u[i][j] = log(u[i - 1][j]) + pow(u[i][j - 1], 0.3);
}

void scatter(int n, double *c, const int *at, const double *a) {
  // CHECK-DAG: nests.c:[[@LINE+1]]:3: remark: loop nest not tiled: the write of 'c[at[i * n + j]]' at {{.*}} is not linear in the loops' indices
  FOR(j, 0, n) FOR(i, 0, n) c[at[i * n + j]] += a[i * n + j];
}

void shortest_paths(int n, int d[n][n]) {
  // CHECK-DAG: nests.c:[[@LINE+1]]:3: remark: loop nest not tiled: each iteration of its outer loop needs all of the one before
  FOR(k, 0, n) FOR(i, 0, n) FOR(j, 0, n) {
    d[i][j] = d[i][j] < d[i][k] + d[k][j] ? d[i][j] : d[i][k] + d[k][j];
  }
}

void in_order(int n, float c[restrict n][n], float a[n][n]) {
  // CHECK-DAG: nests.c:[[@LINE+1]]:3: remark: loop nest not tiled: its tiles are estimated at 1.0 times the speed of its parallel loops
  FOR(i, 0, n) FOR(j, 0, n) c[i][j] = 2 * a[i][j] + 1;
}
