/* For programs that same_result.py checks. */
#ifndef HEDDLE_TEST_RUN_H
#define HEDDLE_TEST_RUN_H

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A function under test. Its mark, first on the line, says what must happen. */
#define KERNEL __attribute__((noinline)) /* only the result counts */
#define PARALLEL KERNEL                  /* a loop in it runs in parallel */
#define SERIAL KERNEL                    /* no loop in it ever does */
#define PARALLEL_CALLS KERNEL    /* a task graph in it runs in parallel */
#define SERIAL_CALLS KERNEL      /* no task graph in it ever does */
#define PARALLEL_PIPELINE KERNEL /* the same for a loop with a serial part */
#define SERIAL_PIPELINE KERNEL
#define PARALLEL_FLOW KERNEL /* and for tasks that are ordered at run time */
#define SERIAL_FLOW KERNEL
#define PARALLEL_NEST KERNEL /* and for the tiles of a loop nest */
#define SERIAL_NEST KERNEL

/* Code that several kernels share, so that safe and unsafe arguments to the
 * same loop are counted apart. */
#define SHARED_BODY static inline __attribute__((always_inline))
#define NOINLINE __attribute__((noinline))

/* The same value, but neither it nor its origin is known to the compiler. */
#define OPAQUE(value)                                                          \
  __extension__({                                                              \
    __typeof__((value) + 0) hidden = (value);                                  \
    __asm__ volatile("" : "+r"(hidden) : : "memory");                          \
    hidden;                                                                    \
  })

/* Not a multiple of any block size. */
#define N OPAQUE(8191)

typedef uint32_t u32;

/* A pure function that takes long enough for other threads to join a loop. */
static NOINLINE __attribute__((unused)) u32 churn(u32 x) {
  for (int round = 0; round < 48; round++)
    x = (x ^ x >> 15) * 0x2c1b3c6d + 1;
  return x;
}

#define HARNESS static __attribute__((noinline, optnone, unused))

/* New memory holding the next words of a fixed pseudo-random sequence. */
HARNESS u32 *fresh(long words) {
  static u32 state = 1;
  u32 *memory = (u32 *)malloc(words * sizeof *memory);
  for (long i = 0; i < words; i++) {
    state = state * 1664525 + 1013904223;
    memory[i] = state ^ state >> 16;
  }
  return OPAQUE(memory);
}

HARNESS void show(const char *label, const void *memory, long words) {
  uint64_t hash = 0;
  for (long i = 0; i < words; i++) {
    u32 word;
    memcpy(&word, (const char *)memory + 4 * i, 4);
    hash = ((hash << 23 | hash >> 41) ^ word) * 0x9e3779b97f4a7c15;
  }
  printf("%s: %016llx\n", label, (unsigned long long)hash);
}

/* Runs a statement on fresh arrays `a` and `b` of 4 N words, and shows both. */
#define TRY(...)                                                               \
  do {                                                                         \
    u32 *a = fresh(4 * N), *b = fresh(4 * N);                                  \
    __VA_ARGS__;                                                               \
    show(#__VA_ARGS__, a, 4 * N);                                              \
    show(#__VA_ARGS__, b, 4 * N);                                              \
    free(a);                                                                   \
    free(b);                                                                   \
  } while (0)

/* As TRY, and prints the integer that the expression returns. */
#define TRY_VALUE(...)                                                         \
  TRY(printf("%s = %lld\n", #__VA_ARGS__, (long long)(__VA_ARGS__)))

#endif
