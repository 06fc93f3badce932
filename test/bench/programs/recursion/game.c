/* Games: a full-width search of a sowing game, on copies of the board. */
#include "../bench.h"

typedef struct {
  unsigned char pit[14];
} Board;

static void sow(Board *board, int from, int side) {
  int seeds = board->pit[from], at = from;
  board->pit[from] = 0;
  while (seeds > 0) {
    at = at == 13 ? 0 : at + 1;
    if (at != 13 - 7 * side)
      board->pit[at]++, seeds--;
  }
}

static int search(const Board *board, int side, int depth) {
  if (depth == 0)
    return (board->pit[6] - board->pit[13]) * (1 - 2 * side);
  int best = -99;
  for (int pit = 7 * side; pit < 7 * side + 6; pit++) {
    if (board->pit[pit] == 0)
      continue;
    Board next = *board;
    sow(&next, pit, side);
    int score = -search(&next, 1 - side, depth - 1);
    best = score > best ? score : best;
  }
  return best;
}

#ifdef _OPENMP
static int in_tasks(const Board *board, int side, int depth) {
  if (depth < 8)
    return search(board, side, depth);
  int scores[6], best = -99;
  for (int move = 0; move < 6; move++) {
    scores[move] = -99;
    Board next = *board;
    if (next.pit[7 * side + move] == 0)
      continue;
    sow(&next, 7 * side + move, side);
#pragma omp task shared(scores)
    scores[move] = -in_tasks(&next, 1 - side, depth - 1);
  }
#pragma omp taskwait
  for (int move = 0; move < 6; move++)
    best = scores[move] > best ? scores[move] : best;
  return best;
}
#define search in_tasks
#endif

int main(int argc, char **argv) {
  int depth = size_argument(argc, argv, 1, 10);
  Board start = {{4, 4, 4, 4, 4, 4, 0, 4, 4, 4, 4, 4, 4, 0}};
#pragma omp parallel
#pragma omp single
  printf("%d\n", search(&start, 0, depth));
}
