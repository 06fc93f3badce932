/* Loops whose work is in work.c. */
#include "work.h"
#include <stdio.h>
#include <stdlib.h>

#define KERNEL __attribute__((noinline))

KERNEL void small_callee(unsigned *out, int n) {
  for (int i = 0; i < n; i++)
    out[i] = mix(i);
}

KERNEL void large_callee(unsigned *out, int n) {
  for (int i = 0; i < n; i++)
    out[i] += digest(i);
}

KERNEL void rows_of_callee(unsigned *out, int n) {
  for (int i = 0; i < n / 8; i++)
    fill_row(out + 8 * i, 8);
}

KERNEL void overlapping_rows(unsigned *out, int n) {
  for (int i = 0; i < n / 8 - 1; i++)
    fill_row(out + 8 * i, 9);
}

KERNEL void hidden_state(unsigned *out, int n) {
  for (int i = 0; i < n; i++)
    out[i] += next_ticket(out[i]);
}

KERNEL double float_sum(const unsigned *in, int n) {
  double sum = 0;
  for (int i = 0; i < n; i++)
    sum += 1.0 / in[i];
  return sum;
}

int main(int argc, char **argv) {
  int n = argc > 1 ? atoi(argv[1]) : 20000;
  unsigned *values = malloc(n * sizeof *values), hash = 0;
  small_callee(values, n);
  large_callee(values, n);
  rows_of_callee(values, n);
  overlapping_rows(values, n);
  hidden_state(values, n);
  own_loop(values, n);
  for (int i = 0; i < n; i++)
    hash = hash * 31 + values[i];
  printf("%u %a\n", hash, float_sum(values, n));
  return 0;
}
