// Growing, copying and destroying containers makes no region, but a loop that
// computes their elements does.
// RUN: %remarks %s 2> %t.txt
// RUN: FileCheck %s --implicit-check-not='remark: parallelized' < %t.txt
// RUN: %remarks -mllvm -heddle-force %s 2>&1 | FileCheck %s --check-prefix=FORCED
#include <cstdlib>
#include <string>
#include <vector>

struct Point {
  double x, y, z;
};

void grow(std::vector<Point> &points, std::vector<std::string> &names,
          const Point &p, const std::string &name) {
  points.push_back(p);
  names.push_back(name + name);
}

void release(double **rows, int n) {
  // CHECK-DAG: upkeep.cpp:[[@LINE+2]]:3: remark: loop not parallelized: it only moves, fills or frees the elements of a container
  // FORCED-NOT: it only moves
  for (int i = 0; i < n; i++)
    std::free(rows[i]);
}

std::vector<double> squares(const double *x, int n) {
  std::vector<double> result(n);
  // CHECK-DAG: remark: parallelized fill
  // CHECK-DAG: upkeep.cpp:[[@LINE+2]]:3: remark: parallelized loop
  // FORCED: upkeep.cpp:[[@LINE+1]]:3: remark: parallelized loop
  for (int i = 0; i < n; i++)
    result[i] = x[i] * x[i];
  return result;
}

std::vector<int> gathered(const int *x, const int *order, int n) {
  std::vector<int> result(n);
  // CHECK-DAG: remark: parallelized fill
  // CHECK-DAG: upkeep.cpp:[[@LINE+1]]:3: remark: parallelized loop
  for (int i = 0; i < n; i++)
    result[i] = x[order[i]];
  return result;
}
