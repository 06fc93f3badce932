/* Ecology: a forest-fire automaton on a cylinder. Global arrays of fixed size,
 * indices that wrap, and a count for each generation. */
#include "../bench.h"

#define ROWS 400
#define COLUMNS 500

enum { BARE, TREE, FIRE };

static char land[ROWS][COLUMNS], next[ROWS][COLUMNS];

static unsigned chance(unsigned year, unsigned row, unsigned column) {
  unsigned bits = (year * 0x9e3779b1 + row) * 0x85ebca6b + column * 0xc2b2ae35;
  bits = (bits ^ bits >> 15) * 0x2c1b3c6d;
  return (bits ^ bits >> 13) % 100000;
}

static int fires_around(int r, int c) {
  return (land[(r + ROWS - 1) % ROWS][c] == FIRE) +
         (land[(r + 1) % ROWS][c] == FIRE) + (land[r][c - 1] == FIRE) +
         (land[r][c + 1] == FIRE);
}

static int grow(int year) {
  int burning = 0;
#pragma omp parallel for reduction(+ : burning) firstprivate(year)
  for (int r = 0; r < ROWS; r++)
    for (int c = 1; c < COLUMNS - 1; c++) {
      int fires = fires_around(r, c);
      unsigned luck = chance(year, r, c);
      if (land[r][c] == FIRE)
        next[r][c] = BARE;
      else if (land[r][c] == BARE)
        next[r][c] = luck < 1000 ? TREE : BARE;
      else
        next[r][c] = fires > 0 || luck < 2 ? FIRE : TREE;
      burning += next[r][c] == FIRE;
    }
  memcpy(land, next, sizeof land);
  return burning;
}

int main(int argc, char **argv) {
  int years = size_argument(argc, argv, 1, 1400);
  long burnt = 0;
  for (int year = 0; year < years; year++)
    burnt += grow(year);
  printf("burnt %ld\n", burnt);
  print_checksum("land", land, sizeof land);
}
