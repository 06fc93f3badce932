// RUN: %to-ir %s | %heddle-opt -passes='print<heddle-footprints>' -disable-output 2>&1 | FileCheck %s
#include <algorithm>
#include <vector>

// CHECK-LABEL: Footprint of mergeSort:
// CHECK-DAG: reads %a at 0, 8 bytes
// CHECK-DAG: reads %spare at 0, 8 bytes
// CHECK-DAG: writes %{{[0-9]+}} at [[X:x[0-9]+]] + 4*%lo, 1 bytes
// CHECK-DAG: [[X]] <= assume({{.*}}, 4*%hi - 4*%lo - 1)
extern "C" void mergeSort(std::vector<int> &a, std::vector<int> &spare, int lo,
                          int hi) {
  if (hi - lo < 2)
    return;
  int mid = (lo + hi) / 2;
  mergeSort(a, spare, lo, mid);
  mergeSort(a, spare, mid, hi);
  auto first = a.begin();
  std::merge(first + lo, first + mid, first + mid, first + hi,
             spare.begin() + lo);
  std::copy(spare.begin() + lo, spare.begin() + hi, first + lo);
}

void sortAll(double *first, double *last) { std::sort(first, last); }

// The median of three leaves a sentinel on each side, NaNs or not.
// CHECK-LABEL: Footprint of _ZSt16__introsort_loop
// CHECK-NEXT: reads %__{{first|last}} at {{.*}}, 1 bytes
// CHECK: writes %__first at [[X:x[0-9]+]], 1 bytes
// CHECK: [[X]] <= assume({{.*}}, %__last - %__first - 1)
