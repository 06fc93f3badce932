// The plugin plans with the scheduler and the model that it is given, and what
// it dumps is a graph and a plan that the command can verify and train on.
// RUN: rm -rf %t
// DEFINE: %{name} =
// DEFINE: %{compile} = clang -O2 -c %s -o /dev/null -fpass-plugin=%plugin \
// DEFINE:   -mllvm -heddle-scheduler=%{name} -mllvm -heddle-dump=%t/%{name}
// DEFINE: %{check} = %{compile} && cat %t/%{name}/*.json | \
// DEFINE:   FileCheck %s -DNAME=%{name} && \
// DEFINE:   heddle verify %t/%{name}/*.dot %t/%{name}/*.json
// CHECK: "scheduler": "[[NAME]]
// CHECK: "processors_used": {{[2-9]}}

// REDEFINE: %{name} = auto
// RUN: %{check}
// REDEFINE: %{name} = heft
// RUN: %{check}
// REDEFINE: %{name} = etf
// RUN: %{check}
// REDEFINE: %{name} = cluster
// RUN: %{check}
// REDEFINE: %{name} = exact
// RUN: %{check}
// REDEFINE: %{name} = dqn
// RUN: %{check}
// REDEFINE: %{name} = gnn
// RUN: %{check}

// RUN: heddle train dqn %t/gnn --families none --rounds 1 --episodes 5 -o %t/m
// RUN: not %{compile} -mllvm -heddle-model=%t/m 2>&1 | \
// RUN:   FileCheck %s --check-prefix=MODEL
// MODEL: this is a dqn model, which the scheduler 'gnn' cannot use

__attribute__((noinline)) static unsigned walk(unsigned State) {
  for (unsigned Step = 0; Step < 1000000; ++Step)
    State = (State * State) + Step;
  return State;
}

unsigned threeWalks(unsigned A, unsigned B, unsigned C) {
  return walk(A) ^ walk(B) ^ walk(C);
}
