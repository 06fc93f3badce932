// A loop that Clang vectorizes is vectorized twice: outlined, and as the
// fallback.
// RUN: clang -O2 -c -Rpass=loop-vectorize %s -o %t.o 2>&1 | grep 'remark: vectorized loop' | count 4
// RUN: heddle-cc -O2 -c -Rpass=loop-vectorize -mllvm -heddle-force %s -o %t.o 2>&1 | FileCheck %s

void saxpy(float *y, const float *x, float scale, int n) {
  // CHECK-DAG: vectorized.c:[[#@LINE+2]]:{{.*}} vectorized loop
  // CHECK-DAG: vectorized.c:[[#@LINE+1]]:{{.*}} vectorized loop
  for (int i = 0; i < n; i++)
    y[i] += scale * x[i];
}

// Byte stores could overwrite the captured pointers, were those read again.
void brighten(unsigned char *to, const unsigned char *from, int by, long n) {
  // CHECK-DAG: vectorized.c:[[#@LINE+2]]:{{.*}} vectorized loop
  // CHECK-DAG: vectorized.c:[[#@LINE+1]]:{{.*}} vectorized loop
  for (long i = 0; i < n; i++)
    to[i] = from[i] + by;
}

// Only noalias lets the vectorizer read through the index.
void look_up(int *restrict to, const int *restrict table,
             const int *restrict index, int n) {
  // CHECK-DAG: vectorized.c:[[#@LINE+3]]:{{.*}} vectorized loop
  // CHECK-DAG: vectorized.c:[[#@LINE+2]]:{{.*}} vectorized loop
#pragma clang loop vectorize_width(4)
  for (int i = 0; i < n; i++)
    to[i] = table[index[i]];
}

int dot(const int *x, const int *y, int n) {
  int sum = 0;
  // CHECK-DAG: vectorized.c:[[#@LINE+2]]:{{.*}} vectorized loop
  // CHECK-DAG: vectorized.c:[[#@LINE+1]]:{{.*}} vectorized loop
  for (int i = 0; i < n; i++)
    sum += x[i] * y[i];
  return sum;
}
