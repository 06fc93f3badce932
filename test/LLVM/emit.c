// RUN: %to-ir %s > %t.ll
// RUN: %heddle-opt -passes=heddle,verify -S %t.ll | FileCheck %s --check-prefixes=CHECK,LOOP,GRAPH
// RUN: %heddle-opt -passes=heddle-prepare,heddle-loops -S %t.ll | FileCheck %s --check-prefixes=CHECK,LOOP --implicit-check-not=heddle_run_graph
// RUN: %heddle-opt -passes=heddle-graphs -S %t.ll | FileCheck %s --check-prefixes=CHECK,GRAPH --implicit-check-not=heddle_run_loop
// RUN: %heddle-opt -passes=heddle-nests -S %t.ll | FileCheck %s --check-prefixes=CHECK,NEST --implicit-check-not=heddle_run_loop --implicit-check-not=heddle_run_graph
// A second run adds nothing.
// RUN: %heddle-opt -passes=heddle,heddle -S %t.ll | grep 'call i32 @heddle_run' | count 3
// RUN: %to-ir -gline-tables-only %s > %t.lines.ll
// RUN: %heddle-opt -passes='print<heddle-plan>' -disable-output %t.lines.ll 2>&1 | FileCheck %s --check-prefix=PLAN

// The original loop stays, behind a test of work and the runtime's answer.
// CHECK-LABEL: define {{.*}} @steps(
// NEST: call i32 @heddle_run_nest(
// NEST: fmul double
// LOOP: @heddle_this_thread
// LOOP-DAG: load atomic i64, ptr @heddle.site
// LOOP-DAG: call i32 @heddle_run_loop(
// LOOP-DAG: fmul double
// LOOP-DAG: call void @heddle_release_team()
// PLAN-LABEL: Plan of steps:
// PLAN-NEXT: parallelized loop (region 1){{$}}
// PLAN-NEXT: guard 0
// PLAN: iterations %n
void steps(double *x, long n, int count) {
  for (int step = 0; step < count; step++)
    for (long i = 0; i < n; i++)
      x[i] = x[i] * x[i];
}

__attribute__((noinline)) static unsigned chain(unsigned x, int n) {
  for (int i = 0; i < n; i++)
    x = (x ^ x >> 7) * 5 + 1;
  return x;
}

// CHECK-LABEL: define {{.*}} @diamond(
// GRAPH: call i32 @heddle_run_graph(
// CHECK-COUNT-4: call {{.*}} @chain(
// PLAN-LABEL: Plan of diamond:
// PLAN-NEXT: parallelized 4 calls and loops as a task graph
// PLAN-SAME: : chain:[[#TOP:]],
// PLAN: edge chain:[[#TOP]] -> chain:[[#TOP+1]]
// PLAN-NEXT: edge chain:[[#TOP]] -> chain:[[#TOP+2]]
// PLAN-NOT: edge chain:[[#TOP+1]] -> chain
// PLAN: edge chain:[[#TOP+2]] -> code:[[#TOP+3]]
// PLAN-NEXT: edge code:[[#TOP+3]] -> chain:[[#TOP+3]]
unsigned diamond(unsigned x, int n) {
  unsigned top = chain(x, n);
  unsigned left = chain(top, n + 1);
  unsigned right = chain(top, n + 2);
  return chain(left + right, n);
}

// GRAPH: define internal void @diamond.heddle.{{[0-9]+}}.task0(ptr %0)
// LOOP: define internal void @steps.heddle.{{[0-9]+}}(ptr %0, i64 %1, i64 %2, ptr %3, ptr %4)
