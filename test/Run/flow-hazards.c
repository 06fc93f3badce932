// Flows in which a value or an access is easy to overlook.
// RUN: %same-result %s %t --no-tsan
#include "run.h"

// The middle task may pass on the first one's result.
PARALLEL_FLOW u32 passed_on(int depth, u32 key, int rounds) {
  if (depth < 2)
    return churn(key);
  u32 first = passed_on(depth - 1, key + 1, rounds), middle = first;
  if (key % 3 == 0) {
    middle = key;
    for (int i = 0; i < rounds; i++)
      middle = middle * middle % 1000003 + i;
  }
  u32 second = passed_on(depth - 2, key * 3 + 1, rounds);
  return middle * 5 + first + second + passed_on(0, key, 0) * 3;
}

u32 calls[4];
KERNEL u32 calls_of(int kind) { return calls[kind]; }

// The total is read after all, by an index that happens to be its own.
SERIAL_FLOW u32 numbered(int depth) {
  calls[0]++;
  if (depth == 0)
    return calls_of(0);
  u32 first = numbered(depth - 1);
  return churn(first) + churn(numbered(depth - 1)) * 3;
}

u32 marks[16];

SERIAL_FLOW u32 skipped_undo(int depth, int ways) {
  if (depth == 0)
    return churn(marks[1] + marks[2] * 7 + marks[ways]);
  u32 sum = 0;
  for (int i = 1;; i++) {
    marks[depth] += 1;
    sum = sum * 3 + skipped_undo(depth - 1, ways);
    if (i & 1)
      continue;
    marks[depth] -= 1;
    if (i >= ways)
      return sum;
  }
}

typedef struct {
  u32 cell[16];
} Board;
Board board;

KERNEL u32 copied_state(Board seen, int depth) {
  if (depth == 0)
    return churn(seen.cell[0] + seen.cell[1] * 9 + seen.cell[3] * 81);
  u32 sum = 0;
  for (int i = 0; i <= depth; i++) {
    board.cell[i] += depth;
    sum = sum * 5 + copied_state(board, depth - 1);
    board.cell[i] -= depth;
  }
  return sum;
}

typedef struct Item {
  int first;
  float middle;
  int last;
  struct Item *next;
} Item;

KERNEL void update(Item *item, int rounds) {
  u32 x = item->first + item->last;
  for (int i = 0; i < rounds; i++)
    x = x * x % 1000003 + i;
  item->first = x + (int)(item->middle * x) % 77;
  item->last = x / 3;
}
KERNEL void age(Item *list) {
  for (; list; list = list->next)
    list->middle += 1;
}

// Only the type of the field between the two written ones shows the conflict.
KERNEL void between_fields(Item **items, Item *list, int count, int rounds) {
  for (int k = 0; k < count; k++) {
    update(items[k * 7 % 64], rounds);
    if (k % 8 == 7)
      age(list);
  }
}

int main(void) {
  TRY_VALUE(passed_on(OPAQUE(14), 1, OPAQUE(500)));
  TRY_VALUE(numbered(OPAQUE(12)));
  TRY_VALUE(skipped_undo(OPAQUE(6), OPAQUE(4)));
  TRY_VALUE(copied_state(board, OPAQUE(6)));
  static Item all[64], *items[64];
  for (int i = 0; i < 64; i++)
    *(items[i] = all + i) = (Item){i, 0, 0, i ? all + i - 1 : NULL};
  between_fields(OPAQUE(items), OPAQUE(all + 63), OPAQUE(64), OPAQUE(20000));
  for (int i = 0; i < 64; i++)
    printf("%d ", all[i].first);
}
