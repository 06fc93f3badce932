// RUN: %same-result %s %t
// Index arrays, pointer tables and trees that name the same memory twice.
#include "run.h"

enum { ROWS = 512, WIDTH = 16 };

// A permutation of [0, n), unless `repeat` makes the last equal the first.
HARNESS int *indices(int n, int repeat) {
  int *index = malloc(n * sizeof *index);
  for (int i = 0; i < n; i++)
    index[i] = i * 37 % n;
  if (repeat)
    index[n - 1] = index[0];
  return index;
}

SHARED_BODY void scatter(u32 *a, const int *index, int n) {
  for (int i = 0; i < n; i++)
    a[index[i]] = churn(a[index[i]] + i);
}
KERNEL void permutation(u32 *a, int *index, int n) { scatter(a, index, n); }
SERIAL void one_repeat(u32 *a, int *index, int n) { scatter(a, index, n); }

KERNEL void last_writer_wins(u32 *a, const u32 *key, int n) {
  for (int i = 0; i < n; i++)
    a[key[i] % 100] = churn(i);
}

KERNEL void histogram(u32 *bins, const u32 *key, int n) {
  for (int i = 0; i < n; i++)
    bins[churn(key[i]) % 100]++;
}

SERIAL void histogram_read_back(u32 *bins, u32 *key, int n) {
  for (int i = 0; i < n; i++)
    key[i] = bins[churn(key[i]) % 100]++;
}

SHARED_BODY void gather(u32 *to, const u32 *from, const int *index, int n) {
  for (int i = 0; i < n; i++)
    to[i] = churn(from[index[i]]);
}
PARALLEL void repeated_reads(u32 *to, u32 *from, int *index, int n) {
  gather(to, from, index, n);
}
SERIAL void reads_its_output(u32 *to, u32 *from, int *index, int n) {
  gather(to, from, index, n);
}
SERIAL void one_negative_index(u32 *to, u32 *from, int *index, int n) {
  gather(to, from, index, n);
}

// The indices are distinct on entry, but the loop overwrites them.
SERIAL void writes_its_indices(int *a, const int *index, int n) {
  for (int i = 0; i < n; i++)
    a[index[i]] = churn(i) % n;
}

SHARED_BODY void scramble(u32 *row, int width) {
  u32 running = 0;
  for (int j = 0; j < width; j++)
    row[j] = running = churn(running + row[j]);
}

HARNESS int *row_starts(int disorder) {
  int *start = malloc((ROWS + 1) * sizeof *start);
  for (int i = 0; i <= ROWS; i++)
    start[i] = i * WIDTH;
  if (disorder)
    start[ROWS - 1] = 3;
  return start;
}

SHARED_BODY void segments(u32 *a, const int *start, int rows) {
  for (int i = 0; i < rows; i++)
    scramble(a + start[i], start[i + 1] - start[i]);
}
KERNEL void rising_starts(u32 *a, int *start, int n) { segments(a, start, n); }
SERIAL void falling_start(u32 *a, int *start, int n) { segments(a, start, n); }

HARNESS u32 **row_table(u32 *a, int last_row_at) {
  u32 **rows = malloc(ROWS * sizeof *rows);
  for (int i = 0; i < ROWS; i++)
    rows[i] = a + i * WIDTH;
  rows[ROWS - 1] = a + last_row_at;
  return rows;
}

SHARED_BODY void each_row(u32 **rows, int count, int width) {
  for (int i = 0; i < count; i++)
    scramble(rows[i], width);
}
KERNEL void distinct_rows(u32 **rows, int n, int w) { each_row(rows, n, w); }
SERIAL void repeated_row(u32 **rows, int n, int w) { each_row(rows, n, w); }
SERIAL void overlapping_row(u32 **rows, int n, int w) { each_row(rows, n, w); }

struct node {
  struct node *left, *right;
  u32 value;
};

HARNESS struct node *tree(int depth) {
  if (depth == 0)
    return NULL;
  struct node *node = malloc(sizeof *node);
  *node = (struct node){tree(depth - 1), tree(depth - 1), depth};
  return node;
}

static NOINLINE void update(struct node *node, u32 salt) {
  if (!node)
    return;
  node->value = churn(node->value + salt);
  update(node->left, salt + 1);
  update(node->right, salt + 2);
}

static NOINLINE u32 digest(const struct node *node) {
  return node ? churn(digest(node->left) + node->value) ^ digest(node->right)
              : 0;
}

SERIAL_CALLS void both_halves(struct node *root) {
  update(root->left, 1);
  update(root->right, 2);
}

SERIAL void each_tree(struct node **roots, int count) {
  for (int i = 0; i < count; i++)
    update(roots[i], i);
}

int main(void) {
  int n = N, rows = OPAQUE(ROWS), width = OPAQUE(WIDTH);
  int *unique = indices(n, 0), *repeating = indices(n, 1);
  TRY(permutation(a, unique, n));
  TRY(one_repeat(a, repeating, n));
  TRY(last_writer_wins(a, b, n));
  TRY(histogram(a, b, n));
  TRY(histogram(a, OPAQUE(a), n));
  TRY(histogram_read_back(a, b, n));
  TRY(repeated_reads(a, b, repeating, n));
  TRY(reads_its_output(a, OPAQUE(a), unique, n));
  repeating[n - 1] = -n;
  TRY(one_negative_index(a, OPAQUE(a + n), repeating, n));
  TRY(writes_its_indices(unique, OPAQUE(unique), n), show("index", unique, n));
  TRY(rising_starts(a, row_starts(0), rows));
  TRY(falling_start(a, row_starts(1), rows));
  TRY(distinct_rows(row_table(a, ROWS * WIDTH), rows, width));
  TRY(repeated_row(row_table(a, 0), rows, width));
  TRY(overlapping_row(row_table(a, (ROWS - 1) * WIDTH - 1), rows, width));

  struct node *root = tree(12);
  root->right->left->left = root->left->right->right;
  both_halves(root);
  each_tree((struct node *[]){root->left, root->right}, OPAQUE(2));
  printf("tree %u\n", digest(root));
}
