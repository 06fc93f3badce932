// same_result.py notices each thing that it is there to notice.
// RUN: not %same-result %s %t --no-tsan | FileCheck %s
// CHECK-DAG: the result differs
// CHECK-DAG: +exit status 1
// CHECK-DAG: [lanes/2 lanes/7 tasks/2 tasks/7] recurrence is marked PARALLEL, but never ran
// CHECK-DAG: independent is marked SERIAL, but ran in parallel
#include "run.h"

PARALLEL void recurrence(u32 *a, int n) {
  for (int i = 1; i < n; i++)
    a[i] = churn(a[i - 1]);
}

SERIAL void independent(u32 *a, int n) {
  for (int i = 0; i < n; i++)
    a[i] = churn(a[i]);
}

int main(int argc, char **argv) {
  TRY(recurrence(a, N), independent(b, N));
  return strcmp(strrchr(argv[0], '.'), ".plain") != 0;
}
