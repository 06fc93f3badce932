// Code that could tell a copy of a buffer from the buffer, and a task whose
// throwing call has a result.
// RUN: %same-result %s %t --no-tsan
#include "run.h"
#include <vector>

std::vector<int> constructed(10);

struct Ring {
  char cells[48];
  char *cursor;
};

KERNEL u32 digest(const Ring *ring) {
  u32 hash = ring->cursor - ring->cells;
  for (int i = 0; i < 48; i++)
    hash = churn(hash + ring->cells[i]);
  return hash;
}

KERNEL void points_into_itself(int count) {
  Ring ring = {};
  for (int i = 0; i < count; i++) {
    ring.cursor = ring.cells + rand() % 48;
    ring.cells[i % 48]++;
    printf("%u\n", digest(&ring));
  }
}

KERNEL u32 digest_until(const char *from, const char *end) {
  u32 hash = 0;
  for (int i = 0; i < 64 && from + i != end; i++)
    hash = churn(hash + from[i]);
  return hash;
}

KERNEL void end_in_memory(int count, char **end) {
  char cells[64] = {};
  *end = cells + 20;
  fflush(stdout);
  for (int i = 0; i < count; i++) {
    cells[rand() & 63]++;
    printf("%u\n", digest_until(cells, *end));
  }
}

int main() {
  char *end;
  printf("%zu\n", constructed.size());
  points_into_itself(OPAQUE(300));
  end_in_memory(OPAQUE(300), OPAQUE(&end));
}
