#include "work.h"

#define KERNEL __attribute__((noinline))
#define ROUND x = (x ^ x >> 15) * 0x2c1b3c6d + 1;
#define EIGHT(step) step step step step step step step step

unsigned mix(unsigned x) {
  EIGHT(ROUND)
  return x;
}

/* Far larger than what ThinLTO imports, and a level further down. */
static KERNEL unsigned scramble(unsigned x) {
  EIGHT(EIGHT(ROUND ROUND))
  return x;
}

KERNEL unsigned digest(unsigned x) { return scramble(x) ^ scramble(~x); }

KERNEL void fill_row(unsigned *row, int n) {
  for (int j = 0; j < n; j++)
    row[j] = scramble(row[j] + j);
}

KERNEL unsigned next_ticket(unsigned x) {
  static unsigned last;
  return last = scramble(last + x);
}

KERNEL void own_loop(unsigned *values, int n) {
  for (int i = 0; i < n; i++)
    values[i] = values[i] * 3 + 1;
}
