/* Circuits: eliminates a sparse block matrix, which fills in as it goes. */
#include "../bench.h"

enum { Edge = 48 };
typedef struct {
  double cell[Edge][Edge];
} Block;

/* Replaces the block by its inverse. */
static NOINLINE void invert(Block *a) {
  for (int k = 0; k < Edge; k++) {
    double pivot = 1 / a->cell[k][k];
    a->cell[k][k] = 1;
    for (int j = 0; j < Edge; j++)
      a->cell[k][j] *= pivot;
    for (int i = 0; i < Edge; i++) {
      if (i == k)
        continue;
      double factor = a->cell[i][k];
      a->cell[i][k] = 0;
      for (int j = 0; j < Edge; j++)
        a->cell[i][j] -= factor * a->cell[k][j];
    }
  }
}

static NOINLINE void subtract(Block *c, const Block *a, const Block *b) {
  for (int i = 0; i < Edge; i++)
    for (int k = 0; k < Edge; k++)
      for (int j = 0; j < Edge; j++)
        c->cell[i][j] -= a->cell[i][k] * b->cell[k][j];
}

static NOINLINE void scale(Block *a, const Block *inverse) {
  Block product = {0};
  subtract(&product, a, inverse);
  for (int i = 0; i < Edge; i++)
    for (int j = 0; j < Edge; j++)
      a->cell[i][j] = -product.cell[i][j];
}

static NOINLINE void eliminate(Block ***row, int n) {
#pragma omp parallel
#pragma omp single
  for (int k = 0; k < n; k++) {
    Block *pivot = row[k][k];
#pragma omp task depend(inout : *pivot)
    invert(pivot);
    for (int i = k + 1; i < n; i++) {
      Block *left = row[i][k];
      if (!left)
        continue;
#pragma omp task depend(in : *pivot) depend(inout : *left)
      scale(left, pivot);
      for (int j = k + 1; j < n; j++) {
        if (!row[k][j])
          continue;
        if (!row[i][j])
          row[i][j] = calloc(1, sizeof(Block));
        Block *above = row[k][j], *own = row[i][j];
#pragma omp task depend(in : *left, *above) depend(inout : *own)
        subtract(own, left, above);
      }
    }
  }
}

int main(int argc, char **argv) {
  int n = size_argument(argc, argv, 1, 120);
  Block ***row = malloc(n * sizeof *row);
  uint64_t state = 1;
  for (int i = 0; i < n; i++) {
    row[i] = calloc(n, sizeof **row);
    for (int j = 0; j < n; j++) {
      if (i != j && (abs(i - j) > 18 || random_bits(&state) % 6 != 0))
        continue;
      row[i][j] = malloc(sizeof(Block));
      for (int r = 0; r < Edge; r++)
        for (int c = 0; c < Edge; c++)
          row[i][j]->cell[r][c] =
              i == j && r == c ? 1000 : (r * c + i) % 11 * 0.1;
    }
  }
  eliminate(row, n);
  print_checksum("corner", row[n - 1][n - 1], sizeof(Block));
}
