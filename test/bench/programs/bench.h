/* What the benchmark programs share. Each is valid with and without -fopenmp,
 * and prints the same bits either way. */
#ifndef HEDDLE_BENCH_H
#define HEDDLE_BENCH_H

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Stands for a function that is too large or too widely used to be inlined. */
#define NOINLINE __attribute__((noinline))

/* A size that the compiler cannot know: argument `index`, if there is one. */
static inline int size_argument(int argc, char **argv, int index, int usual) {
  return argc > index ? atoi(argv[index]) : usual;
}

static inline uint32_t random_bits(uint64_t *state) {
  *state = *state * 6364136223846793005u + 1442695040888963407u;
  return (uint32_t)(*state >> 32);
}

/* In [0, 1). */
static inline double random_unit(uint64_t *state) {
  return random_bits(state) / 4294967296.0;
}

/* Prints a hash that depends on every bit and on its position. */
static inline void print_checksum(const char *label, const void *data,
                                  size_t size) {
  const unsigned char *bytes = (const unsigned char *)data;
  uint64_t hash = size, word;
  for (; size >= 8; size -= 8, bytes += 8) {
    memcpy(&word, bytes, 8);
    hash = (((hash << 23) | (hash >> 41)) ^ word) * 0x9e3779b97f4a7c15u;
  }
  while (size--)
    hash = (hash ^ *bytes++) * 0x9e3779b97f4a7c15u;
  printf("%s %016llx\n", label, (unsigned long long)hash);
}

#endif
