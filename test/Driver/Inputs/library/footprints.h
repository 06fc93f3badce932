#include "library.h"
#include <heddle/footprint.h>

HEDDLE_PURE(scramble);
HEDDLE_PURE(split);
HEDDLE_FOOTPRINT(smooth, (const unsigned *in, unsigned *out, int n)) {
  HEDDLE_READS(in, n + 1);
  HEDDLE_WRITES(out, n);
  HEDDLE_COST(200 * n);
}
HEDDLE_FOOTPRINT(smooth_column,
                 (const struct matrix *m, int column, int rows)) {
  for (int row = 0; row < rows; row++)
    HEDDLE_WRITES(m->cells + row * m->pitch + column, 1);
}
HEDDLE_FOOTPRINT(with_workspace, (unsigned x, unsigned *work, int n)) {
  (void)x;
  HEDDLE_FILLS(work, n);
}
HEDDLE_FOOTPRINT(with_history, (unsigned x, unsigned *work, int n)) {
  (void)x;
  HEDDLE_WRITES(work, n);
}
HEDDLE_FOOTPRINT(same, (unsigned *pointer)) { (void)pointer; }
