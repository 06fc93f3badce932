// Loop nests of kernels, whose order only the blocks' addresses reveal.
// RUN: %same-result %s %t
#include "run.h"

enum { Edge = 12, Cells = Edge * Edge, Tiles = 6 };

static NOINLINE void prepare(u32 *own, int edge) {
  for (int i = 1; i < edge; i++)
    for (int j = 0; j < edge; j++)
      own[i * edge + j] += own[(i - 1) * edge + j] * 3;
}

SHARED_BODY void multiply_into(u32 *to, const u32 *x, const u32 *y, int edge) {
  for (int i = 0; i < edge; i++)
    for (int j = 0; j < edge; j++)
      for (int k = 0; k < edge; k++)
        to[i * edge + j] -= x[i * edge + k] * y[k * edge + j] + 1;
}
static NOINLINE void multiply(u32 *to, const u32 *x, const u32 *y, int edge) {
  multiply_into(to, x, y, edge);
}

// Blocks may be missing, appear on the way, or be the same.
PARALLEL_FLOW void sparse(u32 **block, int tiles, int edge) {
  for (int k = 0; k < tiles; k++) {
    prepare(block[k * tiles + k], edge);
    for (int i = k + 1; i < tiles; i++)
      for (int j = k + 1; j < tiles; j++) {
        if (!block[i * tiles + k] || !block[k * tiles + j])
          continue;
        if (!block[i * tiles + j])
          block[i * tiles + j] = calloc(edge * edge, sizeof(u32));
        multiply(block[i * tiles + j], block[i * tiles + k],
                 block[k * tiles + j], edge);
      }
  }
}

PARALLEL_FLOW void inlined(u32 **block, int tiles, int edge) {
  for (int k = 0; k < tiles; k++) {
    multiply_into(block[k * tiles + k], block[k], block[0], edge);
    for (int i = k + 1; i < tiles; i++)
      for (int j = k + 1; j <= i; j++)
        multiply_into(block[i * tiles + j], block[i * tiles + k],
                      block[j * tiles + k], edge);
  }
}

SHARED_BODY void sweep_tile(u32 *grid, int pitch, int top, int left, int edge) {
  for (int i = top; i < top + edge; i++)
    for (int j = left; j < left + edge; j++)
      grid[i * pitch + j] += (grid[(i - 1) * pitch + j] >> 1) ^
                             (grid[i * pitch + j - 1] * 3) ^
                             grid[(i - 1) * pitch + j - 1];
}

PARALLEL_FLOW void wavefront(u32 *grid, int pitch, int tiles, int edge) {
  for (int i = 0; i < tiles; i++)
    for (int j = 0; j < tiles; j++)
      sweep_tile(grid, pitch, 1 + i * edge, 1 + j * edge, edge);
}

// No sizes make these rows of tiles independent, so it must not become a loop.
PARALLEL_FLOW void packed_wavefront(u32 *grid, int tiles, int edge) {
  for (int i = 0; i < tiles; i++)
    for (int j = 0; j < tiles; j++)
      sweep_tile(grid, tiles * edge + 1, 1 + i * edge, 1 + j * edge, edge);
}

// Rows overlap, so each tile needs the one before it.
SERIAL_FLOW void short_pitch(u32 *grid, int pitch, int tiles, int edge) {
  for (int i = 0; i < tiles; i++)
    for (int j = 0; j < tiles; j++)
      sweep_tile(grid, pitch, 1 + i * edge, 1 + j * edge, edge);
}

static NOINLINE u32 mix(u32 *to, const u32 *from, int count) {
  u32 carry = 0;
  for (int i = 0; i < count; i++)
    carry = to[i] = churn(to[i] + from[i] + carry);
  return carry;
}

// Results are combined, stored and printed in order.
PARALLEL_FLOW u32 pairs(u32 **block, const u32 *picks, u32 *results, int n) {
  u32 total = 0;
  for (int i = 0; i < n; i++) {
    u32 last = mix(block[picks[2 * i] % 16], block[picks[2 * i + 1] % 16], 64);
    total = total * 31 + last;
    if (i % 50 == 0)
      printf("%d: %u\n", i, total);
    if (picks[i] % 1000 == 0)
      break;
  }
  results[0] = total;
  return total;
}

typedef struct {
  u32 *data;
  long count;
} Slice;

static NOINLINE void blend(Slice *to, const Slice *from) {
  for (long i = 0; i < to->count && i < from->count; i++)
    to->data[i] = churn(to->data[i] ^ from->data[i]);
}
static NOINLINE void retarget(Slice *own, const Slice *other) {
  u32 pick = 0;
  for (long i = 0; i < own->count; i++)
    pick += churn(own->data[i]);
  if (pick % 4 == 0)
    own->data = other->data;
}

// A task changes the pointer from which a later one's memory is found.
PARALLEL_FLOW void steered(Slice *slices, const u32 *picks, int n) {
  for (int i = 0; i < n; i++) {
    Slice *x = slices + picks[2 * i] % 16, *y = slices + picks[2 * i + 1] % 16;
    if (i % 8 == 0)
      retarget(x, y);
    else
      blend(x, y);
  }
}

// Each call needs the result of the last.
SERIAL_FLOW u32 chained(u32 **block, int n) {
  u32 pick = 0;
  for (int i = 0; i < n; i++)
    pick = mix(block[pick % 16], block[i % 16], 64);
  return pick;
}

HARNESS u32 **table(u32 *memory, const u32 *picks, int missing, int repeats) {
  static u32 *block[Tiles * Tiles];
  for (int i = 0; i < Tiles * Tiles; i++) {
    block[i] = memory + (repeats ? picks[i] % 9 * Cells / 2 : i * Cells);
    if (missing && picks[i] % 3 == 0 && i % (Tiles + 1) != 0)
      block[i] = NULL;
  }
  return block;
}

HARNESS Slice *slices_of(u32 *memory) {
  static Slice slices[16];
  for (int i = 0; i < 16; i++)
    slices[i] = (Slice){memory + 100 * i, 60 + i};
  return slices;
}

int main(void) {
  int edge = OPAQUE(Edge), tiles = OPAQUE(Tiles);
  for (int kind = 0; kind < 4; kind++)
    TRY({
      u32 **block = table(a, b, kind & 1, kind & 2);
      sparse(block, tiles, edge);
      show("corner", block[Tiles * Tiles - 1], Cells);
    });
  TRY(inlined(table(a, b, 0, 0), tiles, edge));
  TRY(inlined(table(a, b, 0, 1), tiles, edge));
  TRY(wavefront(a, OPAQUE(170), OPAQUE(10), OPAQUE(16)));
  TRY(wavefront(a, OPAQUE(100), OPAQUE(10), OPAQUE(16)));
  TRY(packed_wavefront(a, OPAQUE(10), OPAQUE(16)));
  TRY(short_pitch(a, OPAQUE(20), OPAQUE(2), OPAQUE(16)));
  TRY_VALUE(pairs(table(a, b, 0, 0), b, b + 5000, OPAQUE(700)));
  TRY(steered(slices_of(a), b, OPAQUE(500)));
  TRY_VALUE(chained(table(a, b, 0, 0), OPAQUE(200)));
}
