// Searches whose levels share memory, beside those that only seem to.
// RUN: %same-result %s %t
#include "run.h"

enum { Size = 8 };
static int size, column[16], last[16], found, best;
static char used[16], rising[32], falling[32];
static long solutions, by_depth[16];
static u32 cost[16][16], running;

static NOINLINE int is_safe(int row, int at) {
  for (int r = 0; r < row; r++)
    if (column[r] == at || abs(column[r] - at) == row - r)
      return 0;
  return 1;
}

PARALLEL_FLOW int stacked(int row) {
  if (row == size)
    return 1;
  int count = 0;
  for (int at = 0; at < size; at++)
    if (is_safe(row, at)) {
      column[row] = at;
      count += stacked(row + 1);
    }
  return count;
}

// It looks at what an earlier branch left one level down.
SERIAL_FLOW int peeking(int row) {
  if (row == size)
    return 1;
  int count = 0;
  for (int at = 0; at < size; at++)
    if (is_safe(row, at)) {
      column[row] = at;
      count += peeking(row + 1) + column[row + 1];
    }
  return count;
}

// The slot is not always written before the next level reads it.
SERIAL_FLOW int skipping(int row) {
  if (row == 6)
    return column[2] + column[4];
  int count = 0;
  for (int at = 0; at < 4; at++) {
    if (at & 1)
      column[row] = churn(at + row + column[0]) & 7;
    count += skipping(row + 1);
  }
  return count;
}

PARALLEL_FLOW void marked(int row) {
  by_depth[row]++;
  if (row == size) {
    solutions++;
    found = 1;
    memcpy(last, column, size * sizeof(int) & 15);
    return;
  }
  for (int at = 0; at < size; at++) {
    if (used[at] || rising[row + at] || falling[row - at + 15])
      continue;
    used[at] = rising[row + at] = falling[row - at + 15] = 1;
    marked(row + 1);
    used[at] = rising[row + at] = falling[row - at + 15] = 0;
  }
}

// It clears a mark that it did not test, and so may not have set.
SERIAL_FLOW int overclearing(int row) {
  if (row == 5)
    return 1;
  int count = 0;
  for (int at = 0; at < size; at++) {
    if (used[at])
      continue;
    used[at] = used[(at + 3) % 8] = 1;
    count += overclearing(row + 1);
    used[at] = used[(at + 3) % 8] = 0;
  }
  return count + row;
}

SERIAL_FLOW int flooding(int at) {
  int count = 1;
  used[at] = 1;
  for (int next = 0; next < 16; next++)
    if (!used[next] && cost[at][next] % 3 == 0)
      count += flooding(next);
  return count;
}

PARALLEL_FLOW u32 shortest_tour(int at, int left) {
  if (left == 0)
    return cost[at][0];
  u32 least = -1;
  used[at] = 1;
  for (int next = 0; next < size; next++)
    if (!used[next]) {
      u32 length = cost[at][next] + shortest_tour(next, left - 1);
      least = length < least ? length : least;
    }
  used[at] = 0;
  return least;
}

PARALLEL_FLOW void permute(int from) {
  if (from == size) {
    int length = 0;
    for (int i = 1; i < size; i++)
      length += cost[column[i - 1]][column[i]];
    if (length > best)
      best = length;
    return;
  }
  for (int i = from; i < size; i++) {
    int t = column[from];
    column[from] = column[i], column[i] = t;
    permute(from + 1);
    t = column[from];
    column[from] = column[i], column[i] = t;
  }
}

// Without the second swap, the order carries over.
SERIAL_FLOW u32 shuffle(int from) {
  if (from == 6)
    return churn(column[0] * 64 + column[3] * 8 + column[5]);
  u32 sum = 0;
  for (int i = from; i < 6; i++) {
    int t = column[from];
    column[from] = column[i], column[i] = t;
    sum += shuffle(from + 1);
  }
  return sum;
}

PARALLEL_FLOW u32 weigh(int depth) {
  if (depth == 0)
    return churn(running);
  u32 sum = 0;
  for (int i = 0; i < 4; i++) {
    running += cost[depth][i];
    sum ^= weigh(depth - 1);
    running -= cost[depth][i];
  }
  return sum;
}

SERIAL_FLOW u32 leak(int depth) {
  if (depth == 0)
    return churn(running);
  u32 sum = 0;
  for (int i = 0; i < 4; i++) {
    running += cost[depth][i];
    sum ^= leak(depth - 1);
    running -= cost[depth][0];
  }
  return sum;
}

// The bound decides what is searched, and so the count.
SERIAL_FLOW void bounded(int depth, int length) {
  solutions++;
  if (length >= best)
    return;
  if (depth == 0) {
    best = length;
    return;
  }
  for (int i = 0; i < 4; i++)
    bounded(depth - 1, length + cost[depth][i]);
}

PARALLEL_FLOW void count_into(long *total, u32 seed, int depth) {
  *total += seed % 3;
  for (int i = 0; i < 3 && depth > 0; i++)
    count_into(total, churn(seed + i), depth - 1);
}

// The last store in program order must be the one that stays.
PARALLEL_FLOW void remember(u32 seed, int depth) {
  if (seed % 5 == 0)
    last[seed % 16] = seed;
  for (int i = 0; i < 3 && depth > 0; i++) {
    remember(churn(seed + i), depth - 1);
    if ((seed >> i) % 7 == 0)
      last[(seed >> 8) % 16] = i;
  }
}

SHARED_BODY void report(const char *label, long result) {
  printf("%s: %ld %ld %d %d %u\n", label, result, solutions, found, best,
         running);
  show("column", column, 16);
  show("last", last, 16);
  show("used", used, 4);
  show("by_depth", by_depth, 32);
  memset(used, 0, sizeof used);
  for (int i = 0; i < 16; i++)
    column[i] = i;
}
#define REPORT(...) report(#__VA_ARGS__, (__VA_ARGS__))

int main(void) {
  size = OPAQUE(Size);
  for (int i = 0; i < 256; i++)
    cost[i / 16][i % 16] = churn(i) % 100;
  REPORT(stacked(0));
  REPORT(peeking(0));
  REPORT(skipping(0));
  REPORT(marked(0), 0);
  REPORT(overclearing(0));
  REPORT(flooding(0));
  used[0] = 1;
  REPORT(shortest_tour(0, size - 1));
  REPORT(permute(1), 0);
  REPORT(shuffle(0));
  REPORT(weigh(OPAQUE(6)));
  REPORT(leak(OPAQUE(6)));
  REPORT(bounded(OPAQUE(7), 0), 0);
  long total = 5;
  REPORT(count_into(OPAQUE(&total), 1, OPAQUE(7)), total);
  REPORT(remember(1, OPAQUE(7)), 0);
}
