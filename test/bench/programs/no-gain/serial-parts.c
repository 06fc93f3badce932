/* Loops with a serial part that turn out short, or with little else in them. */
#include "../bench.h"

struct node {
  struct node *next;
  unsigned value;
};

static NOINLINE unsigned mix(unsigned x, int rounds) {
  for (int round = 0; round < rounds; round++)
    x = (x ^ x >> 15) * 0x2c1b3c6d + 1;
  return x;
}

NOINLINE double walk(const struct node *p, int rounds) {
  double sum = 0;
  for (; p; p = p->next)
    sum += mix(p->value, rounds);
  return sum;
}

NOINLINE int search(const struct node *nodes, int count, int rounds) {
  int i = 0;
  while (i < count && mix(nodes[i].value, rounds) % 4 != 0)
    i++;
  return i;
}

NOINLINE uint64_t follow(uint64_t seed, int count, int rounds) {
  uint64_t hash = 0;
  for (int i = 0; i < count; i++)
    hash = hash * 31 + mix(random_bits(&seed), rounds);
  return hash;
}

int main(int argc, char **argv) {
  int count = size_argument(argc, argv, 1, 3000000);
  int rounds = size_argument(argc, argv, 2, 1);
  struct node nodes[8];
  for (int i = 0; i < 8; i++)
    nodes[i] = (struct node){i < 7 ? &nodes[i + 1] : NULL, i};
  double sum = 0;
  for (int i = 0; i < count; i++) {
    nodes[i % 8].value += search(nodes, 8, rounds);
    sum += walk(nodes, rounds);
  }
  printf("%a %lu\n", sum, (unsigned long)follow(1, 25 * count, rounds));
  for (int i = 0; i < count / 3; i++)
    printf("%x\n", mix(i, rounds));
}
