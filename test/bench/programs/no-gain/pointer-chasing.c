/* A search tree that is built and probed one dependent step at a time. */
#include "../bench.h"

struct node {
  uint32_t key, visits;
  struct node *child[2];
};

static struct node *visit(struct node **link, uint32_t key) {
  while (*link && (*link)->key != key)
    link = &(*link)->child[key > (*link)->key];
  if (!*link) {
    *link = calloc(1, sizeof **link);
    (*link)->key = key;
  }
  (*link)->visits++;
  return *link;
}

int main(int argc, char **argv) {
  int keys = size_argument(argc, argv, 1, 20000);
  int probes = size_argument(argc, argv, 2, 2500000);
  struct node *root = NULL;
  uint64_t seed = 4;
  for (int i = 0; i < probes; i++) {
    struct node *found = visit(&root, random_bits(&seed) % keys);
    seed += found->visits;
  }
  printf("state %016llx\n", (unsigned long long)seed);
}
