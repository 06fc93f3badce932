// Pointers and fields whose origin the analysis could lose track of.
// RUN: %same-result %s %t
// RUN: heddle-cc -O2 -fsanitize=address -mllvm -heddle-force %s -o %t.asan
// RUN: env OMP_NUM_THREADS=2 ASAN_OPTIONS=detect_leaks=0 %t.asan
#include "run.h"

// A recursive function's summary has no ranges, but must keep fields apart.
struct Node {
  int visits;
  double weight;
  struct Node *left, *right;
};
static struct Node *build(int depth) {
  if (!depth)
    return NULL;
  struct Node *node = malloc(sizeof *node);
  *node = (struct Node){0, depth, build(depth - 1), build(depth - 1)};
  return node;
}
static NOINLINE void scale(struct Node *node) {
  if (!node)
    return;
  node->visits++;
  node->weight *= 3;
  scale(node->right);
  scale(node->left);
}
static NOINLINE double total(const struct Node *node) {
  return node ? node->weight + total(node->left) + total(node->right) : 0;
}
SERIAL_CALLS double scale_then_total(struct Node *tree) {
  scale(tree);
  return total(tree);
}

// The optimizer copies this union as a double.
typedef union {
  double number;
  u32 *array;
} Value;
static NOINLINE void assign(Value *to, const Value *from) {
  Value held = *from;
  *to = held;
}
static NOINLINE void shift(u32 *to, const u32 *from, int n) {
  for (int i = 0; i < n; i++)
    to[i + 1] = churn(from[i]);
}
KERNEL u32 pointer_in_union(int n) {
  u32 *first = calloc(n + 1, 4);
  Value source = {.array = first}, target = {.array = calloc(n + 1, 4)};
  assign(&target, &source);
  shift(first, target.array, n);
  return first[n];
}

// A variable's life starts between two tasks, and it is used only after them.
static NOINLINE u32 chain(u32 x, int n) {
  while (n--)
    x = churn(x);
  return x;
}
PARALLEL_CALLS void variable_between_tasks(int n) {
  u32 first = chain(1, n);
  char text[64];
  u32 second = chain(2, n);
  snprintf(text, sizeof text, "%u %u", first, second);
  puts(text);
}

// The step of `offset` is written in terms of a pointer that each thread replaces.
PARALLEL void step_from_scratch(u32 *row, u32 *end, u32 *out, int height) {
  long bytes = (char *)end - (char *)row, offset = 0;
  for (int y = 0; y < height; y++, offset += bytes) {
    for (long x = 0; x < bytes / 4; x++)
      row[x] = churn(x * y);
    u32 hash = offset;
    for (long x = 0; x < bytes / 4; x++)
      hash = hash * 31 + row[bytes / 4 - 1 - x];
    out[y] = hash;
  }
}

int main(void) {
  TRY(step_from_scratch(a, OPAQUE(a + 20), b, N));
  printf("%.0f\n", scale_then_total(build(OPAQUE(14))));
  printf("%u\n", pointer_in_union(N));
  variable_between_tasks(N);
}
