// Cheap integer loops amid other code share a budget. Numerical and heavy loops
// do not count against it, and programs and files of kernels have more room.
//
// DEFINE: %{remarks} = heddle-cc -O2 -fno-caret-diagnostics -Rpass=heddle -Rpass-missed=heddle -c -o %t.o %s
// RUN: %{remarks} 2>&1 | FileCheck %s --check-prefixes=ALWAYS,TIGHT
// RUN: %{remarks} -mllvm -heddle-growth=1000 2>&1 | FileCheck %s --check-prefixes=ALWAYS,ROOMY
// RUN: %{remarks} -mllvm -heddle-only='*' 2>&1 | FileCheck %s --check-prefixes=ALWAYS,ROOMY
// RUN: %{remarks} -DPROGRAM 2>&1 | FileCheck %s --check-prefixes=ALWAYS,ROOMY
// RUN: %{remarks} -DKERNELS 2>&1 | FileCheck %s --check-prefixes=ALWAYS,ROOMY
//
// A loop that was left out leaves no trace, even in the loop around it.
// RUN: heddle-cc -O2 -S -emit-llvm -o - %s | llvm-extract -S --func=chores | not grep heddle_
//
// A trace that shows it to be long brings it back.
// RUN: clang -DPROGRAM -DDRIVER -c %s -o %t.main.o
// RUN: heddle-cc -O2 -mllvm -heddle-measure %s %t.main.o -o %t && env HEDDLE_TRACE=%t.json %t
// RUN: %{remarks} -mllvm -heddle-profile=%t.json 2>&1 | FileCheck %s --check-prefixes=ALWAYS,ROOMY

void note(int);
#define FOUR(X) X, X, X, X
#ifdef KERNELS
#define ERRANDS 0
#else
#define ERRANDS FOUR(FOUR(FOUR(note(n))))
#endif

#ifdef DRIVER
void note(int n) {}
void chores(int *marks, int n, int rounds);
#else
void chores(int *restrict marks, int n, int rounds) {
  ERRANDS;
  for (int round = 0; round < rounds; round++, marks[0] += marks[n - 1])
    // TIGHT-DAG: growth.c:[[@LINE+2]]:5: remark: loop not parallelized: it gains only at large sizes{{.*}}; raise -heddle-growth
    // ROOMY-DAG: growth.c:[[@LINE+1]]:5: remark: parallelized loop
    for (int i = 0; i < n; i++)
      marks[i] ^= marks[i] >> 3;
  ERRANDS;
}

void errands(int n) { FOUR(ERRANDS), FOUR(ERRANDS); }

void numerical(float *x, int n) {
  // ALWAYS-DAG: growth.c:[[@LINE+1]]:3: remark: parallelized loop
  for (int i = 0; i < n; i++)
    x[i] *= 3;
}

void heavy(unsigned *x, int n, int rounds) {
  // ALWAYS-DAG: growth.c:[[@LINE+1]]:3: remark: parallelized loop
  for (int i = 0; i < n; i++)
    for (int round = 0; round < rounds; round++)
      x[i] = x[i] * x[i] % (round + 7u);
}

static __attribute__((noinline)) unsigned steps(unsigned x) {
  unsigned count = 0;
  for (; x > 1; count++)
    x = x & 1 ? 3 * x + 1 : x / 2;
  return count;
}

void calling(unsigned *x, int n) {
  // ALWAYS-DAG: growth.c:[[@LINE+1]]:3: remark: parallelized loop
  for (int i = 0; i < n; i++)
    x[i] = steps(x[i]);
}
#endif

#ifdef PROGRAM
int main(void) {
  static int marks[1 << 20];
  chores(marks, 1 << 20, 2);
}
#endif
