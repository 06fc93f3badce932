// Recursions that write nothing their callers can see, but for their results.
// RUN: %same-result %s %t
#include "run.h"
#include <errno.h>
#include <math.h>

PARALLEL_FLOW u32 fibonacci(u32 n) {
  return n < 2 ? churn(n) : fibonacci(n - 1) + fibonacci(n - 2);
}

PARALLEL_FLOW long choose(int n, int k) {
  if (k == 0 || k == n)
    return 1;
  long with = choose(n - 1, k - 1), without = choose(n - 1, k);
  return with + without;
}

// The order of the additions shows in the bits.
PARALLEL_FLOW double area(double from, double to, int depth) {
  if (depth == 0)
    return sin(from) * (to - from);
  double sum = 0.1, step = (to - from) / 3;
  for (int part = 0; part < 3; part++)
    sum += area(from + part * step, from + (part + 1) * step, depth - 1);
  return sum - 0.1;
}

PARALLEL_FLOW int best_packing(const u32 *items, int count, int room) {
  if (count == 0)
    return 0;
  int skip = best_packing(items + 1, count - 1, room);
  int weight = items[0] & 15;
  if (weight > room)
    return skip;
  int take =
      (items[0] >> 24) + best_packing(items + 1, count - 1, room - weight);
  return take > skip ? take : skip;
}

PARALLEL_FLOW int queens(u32 all, u32 taken, u32 left, u32 right) {
  if (taken == all)
    return 1;
  int count = 0;
  for (u32 open = all & ~(taken | left | right); open; open &= open - 1) {
    u32 bit = open & -open;
    count += queens(all, taken | bit, (left | bit) << 1, (right | bit) >> 1);
  }
  return count;
}

typedef struct {
  u32 cell[12];
} Board;

// Each child gets a board of its own, and the first of equal moves wins.
PARALLEL_FLOW int negamax(const Board *board, int depth, int *move) {
  if (depth == 0)
    return board->cell[board->cell[0] % 12] % 7;
  int best = -100;
  for (int i = 0; i < 5; i++) {
    if (board->cell[i] % 5 == 0)
      continue;
    Board next = *board;
    next.cell[(i + depth) % 12] ^= churn(board->cell[i]);
    next.cell[0] += i;
    int score = -negamax(&next, depth - 1, NULL);
    if (score > best) {
      best = score;
      if (move)
        *move = i;
    }
  }
  return best;
}

PARALLEL_FLOW u32 by_value(Board board, int depth) {
  board.cell[depth] = churn(board.cell[depth + 1]);
  if (depth == 0)
    return board.cell[0] + board.cell[5];
  u32 first = by_value(board, depth - 1);
  board.cell[depth] += 3;
  return first * 3 + by_value(board, depth - 1);
}

typedef struct {
  long least, most, total;
} Summary;

PARALLEL_FLOW Summary summarize(u32 seed, int depth) {
  Summary all = {seed, seed, seed};
  for (int i = 0; i < 3 && depth > 0; i++) {
    Summary part = summarize(churn(seed + i), depth - 1);
    all.least = part.least < all.least ? part.least : all.least;
    all.most = part.most > all.most ? part.most : all.most;
    all.total = all.total / 2 + part.total;
  }
  return all;
}

typedef struct Node {
  struct Node *left, *right;
  u32 key;
} Node;

PARALLEL_FLOW Node *grow(u32 key, int depth) {
  if (depth == 0 || key % 16 == 0)
    return NULL;
  Node *node = malloc(sizeof *node);
  node->key = key;
  node->left = grow(churn(key), depth - 1);
  node->right = grow(churn(key + 1), depth - 1);
  return node;
}

PARALLEL_FLOW u32 digest(const Node *node) {
  return node ? churn(digest(node->left) + node->key) ^ digest(node->right) : 0;
}

// The two children may be one node.
SERIAL_FLOW void relabel(Node *node) {
  if (!node)
    return;
  node->key = churn(node->key);
  relabel(node->left);
  relabel(node->right);
}

// The second call may never be made, and would not end.
SERIAL_FLOW int find(u32 seed, int depth) {
  if (depth == 0)
    return seed % 64 == 0;
  return find(churn(seed), depth - 1) || find(churn(seed + 1), depth - 1);
}

SERIAL_FLOW u32 ackermann(u32 m, u32 n) {
  return m == 0 ? n + 1 : ackermann(m - 1, n == 0 ? 1 : ackermann(m, n - 1));
}

SERIAL_FLOW void hanoi(int disks, int from, int to) {
  if (disks == 0)
    return;
  hanoi(disks - 1, from, 3 - from - to);
  printf("%d to %d\n", from, to);
  hanoi(disks - 1, 3 - from - to, to);
}

static KERNEL int worst_for(u32 seed, int depth);
PARALLEL_FLOW int best_for(u32 seed, int depth) {
  int best = depth == 0 ? seed % 1000 : 0;
  for (int i = 0; i < 3 && depth > 0; i++) {
    int score = worst_for(churn(seed + i), depth - 1);
    best = score > best ? score : best;
  }
  return best;
}
static KERNEL int worst_for(u32 seed, int depth) {
  int worst = 1000;
  for (int i = 0; i < 3; i++) {
    int score = best_for(churn(seed ^ i), depth);
    worst = score < worst ? score : worst;
  }
  return worst;
}

// The last call to set errno decides it.
PARALLEL_FLOW double errors(int from, int to) {
  if (to - from > 1)
    return errors(from, (from + to) / 2) * 0.5 + errors((from + to) / 2, to);
  double x = churn(from) % 400;
  return x == 0 ? isnan(log(x - 1)) : x == 1 ? isinf(exp(1000 * x)) : x;
}

// Far deeper than the frames that the runtime keeps.
PARALLEL_FLOW u32 comb(u32 seed, int depth) {
  return depth == 0 ? churn(seed)
                    : comb(seed + 1, depth - 1) * 3 + comb(seed, 0) * 5 + 1;
}

int main(void) {
  TRY_VALUE(fibonacci(OPAQUE(20)));
  TRY_VALUE(choose(OPAQUE(20), OPAQUE(9)));
  printf("%a\n", area(0, OPAQUE(3), OPAQUE(8)));
  TRY_VALUE(best_packing(a, OPAQUE(16), 60));
  TRY_VALUE(queens(OPAQUE(511), 0, 0, 0));
  TRY_VALUE(negamax((Board *)a, OPAQUE(6), (int *)b));
  TRY_VALUE(by_value(*(Board *)a, OPAQUE(10)));
  Summary all = summarize(OPAQUE(5), OPAQUE(7));
  printf("%ld %ld %ld\n", all.least, all.most, all.total);
  Node *tree = grow(OPAQUE(3), OPAQUE(13));
  printf("%u\n", digest(tree));
  Node shared = {tree, tree, 1};
  relabel(OPAQUE(&shared));
  printf("%u\n", digest(&shared));
  TRY_VALUE(find(OPAQUE(1), OPAQUE(60)));
  TRY_VALUE(ackermann(OPAQUE(2), OPAQUE(50)));
  hanoi(OPAQUE(4), 0, 2);
  TRY_VALUE(best_for(OPAQUE(1), OPAQUE(4)));
  for (int n = 1000; n < 4000; n += 700) {
    errno = 0;
    double sum = errors(0, OPAQUE(n));
    printf("%a %d\n", sum, errno);
  }
  TRY_VALUE(comb(1, OPAQUE(5000)));
}
