#include <stdio.h>
#include <stdlib.h>
#define KERNEL __attribute__((noinline))

static KERNEL unsigned long churn(unsigned long x, long rounds) {
  for (long i = 0; i < rounds; i++)
    x = (x ^ x >> 29) * 0xbf58476d1ce4e5b9 + 1;
  return x;
}

KERNEL void map(unsigned long *to, const unsigned long *from, int n) {
  for (int i = 0; i < n; i++)
    to[i] = (from[i] * from[i] + i) % (n + i);
}

/* The compiler cannot know which call is the long one. </script><b>&amp; */
KERNEL unsigned long three(long few, long some, long many) {
  unsigned long first = churn(1, few);
  unsigned long second = churn(2, some);
  unsigned long third = churn(3, many);
  return first ^ second ^ third;
}

KERNEL void smear(unsigned long *cells, int n) {
  for (unsigned long i = 0, last = 1; i < n; i++)
    cells[i] = last = (cells[i] ^ last) % (last | 12345);
}

KERNEL void unused(unsigned long *cells, int n) {
  for (int i = 0; i < n; i++)
    cells[i] = churn(cells[i], 100);
}

int main(int argc, char **argv) {
  enum { N = 100000 };
  static unsigned long a[N + 1], b[N];
  static volatile long given[] = {2000, 2000, 2000000};
  unsigned long *volatile shifted = a + 1, sum = 0;
  map(b, a, N);
  map(shifted, a, N);
  sum = three(given[0], given[1], given[2]);
  smear(b, N - given[0]);
  if (given[0] < argc)
    unused(a, N);
  printf("%lu %lu %lu\n", a[N], b[N - 1], sum);
}
