// RUN: %same-result %s %t
// Neighbouring elements that share a byte or a word.
#include "run.h"
#include <bitset>
#include <vector>

KERNEL void set_bits(u32 *words, int n) {
  for (int i = 0; i < n; i++)
    if (churn(i) & 1)
      words[i / 32] |= 1u << i % 32;
}

SERIAL void assign_bits(uint8_t *bytes, int n) {
  for (int i = 0; i < n; i++) {
    int bit = churn(bytes[i >> 3]) & 1;
    bytes[i >> 3] = (bytes[i >> 3] & ~(1 << (i & 7))) | bit << (i & 7);
  }
}

KERNEL void nibbles(uint8_t *bytes, int n) {
  for (int i = 0; i < n; i++) {
    int shift = i % 2 * 4;
    bytes[i / 2] = (bytes[i / 2] & ~(15 << shift)) | (churn(i) & 15) << shift;
  }
}

// Three bytes each, written with a four-byte store.
SERIAL void spilling_stores(uint8_t *bytes, int n) {
  for (int i = 0; i < n; i++) {
    u32 pixel = churn(i);
    memcpy(bytes + 3 * i, &pixel, 4);
  }
}

PARALLEL void exact_stores(uint8_t *bytes, int n) {
  for (int i = 0; i < n; i++) {
    u32 pixel = churn(i);
    memcpy(bytes + 3 * i, &pixel, 3);
  }
}

PARALLEL void whole_bytes(uint8_t *bytes, int n) {
  for (int i = 0; i < n; i++)
    bytes[i] = churn(bytes[i]);
}

PARALLEL void whole_words(u32 *words, int n) {
  for (int i = 0; i < n; i++)
    for (int bit = 0; bit < 32; bit++)
      words[i] ^= (churn(words[i]) & 1) << bit;
}

struct Packed {
  u32 low : 13, high : 19;
};

PARALLEL void own_fields(Packed *cells, int n) {
  for (int i = 0; i < n; i++)
    cells[i].low = churn(cells[i].high);
}

KERNEL void neighbours_field(Packed *cells, int n) {
  for (int i = 0; i < n; i++) {
    u32 value = churn(i);
    cells[i].low = value;
    cells[i + 1].high = value >> 13;
  }
}

static NOINLINE void update_low(Packed *cells, int n) {
  for (int i = 1; i < n; i++)
    cells[i].low = churn(cells[i - 1].low);
}

static NOINLINE void update_high(Packed *cells, int n) {
  for (int i = 1; i < n; i++)
    cells[i].high = churn(cells[i - 1].high);
}

SERIAL_CALLS void fields_of_one_word(Packed *cells, int n) {
  update_low(cells, n);
  update_high(cells, n);
}

PARALLEL_CALLS void fields_of_two_arrays(Packed *x, Packed *y, int n) {
  update_low(x, n);
  update_high(y, n);
}

SERIAL void vector_of_bool(std::vector<bool> &flags, int n) {
  for (int i = 0; i < n; i++)
    flags[i] = churn(i) & 1;
}

SERIAL void bit_set(std::bitset<8192> &flags, int n) {
  for (int i = 0; i < n; i++)
    flags[i] = churn(i) & 1;
}

int main() {
  TRY(set_bits(a, N));
  TRY(assign_bits((uint8_t *)a, N));
  TRY(nibbles((uint8_t *)a, N));
  TRY(spilling_stores((uint8_t *)a, N));
  TRY(exact_stores((uint8_t *)a, N));
  TRY(whole_bytes((uint8_t *)a + 1, N));
  TRY(whole_words(a, N / 32));
  TRY(own_fields((Packed *)a, N));
  TRY(neighbours_field((Packed *)a, N));
  TRY(fields_of_one_word((Packed *)a, N));
  TRY(fields_of_two_arrays((Packed *)a, (Packed *)b, N));

  std::vector<bool> flags(N);
  std::bitset<8192> set;
  vector_of_bool(flags, N);
  bit_set(set, N);
  TRY(for (size_t i = 0; i < flags.size(); i++) a[i] = 2 * flags[i] + set[i]);
}
