// An array's size bounds a loop that steps through it.
// RUN: heddle-cc -O2 -Rpass=heddle -c %s -o %t.o 2>&1 \
// RUN:   | FileCheck %s --implicit-check-not=remark
static int small[64], large[1 << 20];

int *fills_small(int n) {
  for (int i = 0; i < n; i++)
    small[i] = i * n;
  return small;
}

int *fills_large(int n) {
  // CHECK: :[[@LINE+1]]:3: remark: parallelized loop
  for (int i = 0; i < n; i++)
    large[i] = i * n;
  return large;
}

int *reads_small_at_times(int n) {
  // CHECK: :[[@LINE+1]]:3: remark: parallelized loop
  for (int i = 0; i < n; i++)
    large[i] = large[i] > 0 ? small[i] : i * n;
  return large;
}
