// DEFINE: %{regions} = heddle-cc -O2 -fno-caret-diagnostics -Rpass=heddle -c -o %t.o %s
// RUN: %{regions} 2>&1 | grep parallelized | count 3
//
// A function that is named is not inlined, so the choice is exact.
// RUN: %{regions} -mllvm -heddle-only='ha?ve' 2>&1 | FileCheck %s --check-prefix=HALVE --implicit-check-not=parallelized
// RUN: %{regions} -mllvm -heddle-skip=halve,pair 2>&1 | FileCheck %s --check-prefix=BOTH --implicit-check-not=parallelized
//
// Regions keep their numbers while bisecting.
// RUN: %{regions} -mllvm -heddle-first-region=2 -mllvm -heddle-last-region=2 2>&1 | FileCheck %s --check-prefix=SECOND --implicit-check-not=parallelized
// RUN: %{regions} -mllvm -heddle-last-region=0 -S -o - | not grep heddle_
// SECOND: parallelized loop (region 2)
//
// RUN: rm -rf %t.dump && %{regions} -mllvm -heddle-dump=%t.dump
// RUN: heddle verify %t.dump/options.c.*.pair.3.dot %t.dump/options.c.*.pair.3.json
// RUN: FileCheck %s --check-prefix=DOT --input-file %t.dump/options.c.*.pair.3.dot
// DOT: digraph
// DOT-COUNT-2: "chain:{{[0-9]+}}
//
// RUN: not %{regions} -mllvm -heddle-dump=%s/below 2>&1 | FileCheck %s --check-prefix=FOLDER
// FOLDER: error: heddle: cannot dump the plans: '{{.*}}options.c/below'
// RUN: not %{regions} -mllvm -heddle-only='[' 2>&1 | FileCheck %s --check-prefix=GLOB
// GLOB: error: heddle: -heddle-only=[: invalid glob pattern
// RUN: not %{regions} -mllvm -heddle-scheduler=best 2>&1 | FileCheck %s --check-prefix=SCHEDULER
// SCHEDULER: error: heddle: {{.*}}best{{.*}}heft
// RUN: not %{regions} -mllvm -heddle-processors=1 2>&1 | FileCheck %s --check-prefix=PROCESSORS
// PROCESSORS: error: heddle: -heddle-processors must be from 2 to 4096

static void halve(double *x, int n) {
  // HALVE: options.c:[[@LINE+1]]:3: remark: parallelized loop
  for (int i = 0; i < n; i++)
    x[i] /= 2;
}

void both(double *x, int n) {
  halve(x, n);
  // BOTH: options.c:[[@LINE+1]]:3: remark: parallelized loop
  for (int i = 0; i < 2 * n; i++)
    x[i] += i;
}

__attribute__((noinline)) static unsigned chain(unsigned x, int n) {
  for (int i = 0; i < n; i++)
    x = (x ^ x >> 7) * 5 + 1;
  return x;
}

unsigned pair(unsigned x, int n) {
  unsigned first = chain(x, n);
  return first + chain(~x, n);
}
