// A task fails to two places, one of which leads to the other: the throw of
// std::length_error, and the clean-up that it shares with operator new.
//
// RUN: heddle-c++ -O2 -fverify-intermediate-code -mllvm -heddle-force -Rpass=heddle -c %s -o %t.o 2>&1 | FileCheck %s
// CHECK: as a task graph
#include <vector>

struct Node {
  unsigned value;
  Node *next, *other;
};
void use(const void *, const void *, const void *, unsigned (*)(unsigned));
unsigned one(unsigned), another(unsigned);

void three_vectors(const unsigned *words, int n, int k) {
  std::vector<unsigned> copy(words, words + n);
  auto chosen = k > 2 ? one : another;
  std::vector<Node> nodes(n + 1);
  for (int i = 0; i <= n; i++)
    nodes[i] = {words[i], i < n ? &nodes[i + 1] : nullptr, &nodes[k]};
  std::vector<unsigned> counts(8);
  use(copy.data(), nodes.data(), counts.data(), chosen);
}
