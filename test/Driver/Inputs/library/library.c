#include "library.h"

unsigned scramble(unsigned x) {
  for (int round = 0; round < 48; round++)
    x = (x ^ x >> 15) * 0x2c1b3c6d + 1;
  return x;
}

unsigned undeclared(unsigned x) { return scramble(x); }

struct triple split(unsigned x) {
  struct triple parts = {x, scramble(x), scramble(~x)};
  return parts;
}

void smooth(const unsigned *in, unsigned *out, int n) {
  for (int i = 0; i < n; i++)
    out[i] = scramble(in[i] + in[i + 1]);
}

void smooth_column(const struct matrix *m, int column, int rows) {
  for (int row = 0; row < rows; row++)
    m->cells[row * m->pitch + column] += scramble(row + column);
}

unsigned with_history(unsigned x, unsigned *work, int n) {
  for (int i = 0; i < n; i++)
    x = work[i] += scramble(x);
  return x;
}

unsigned with_workspace(unsigned x, unsigned *work, int n) {
  for (int i = 0; i < n; i++)
    work[i] = i;
  return with_history(x, work, n);
}

unsigned *same(unsigned *pointer) { return pointer; }
