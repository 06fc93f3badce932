/* What the random kernels and their harness agree on. */
#ifndef HEDDLE_TEST_FUZZ_KERNEL_H
#define HEDDLE_TEST_FUZZ_KERNEL_H

#include <stddef.h>
#include <stdint.h>

typedef uint32_t u32;
typedef uint64_t u64;

/* This many elements are valid on both sides of a, b, c, d, e, t, u and each
 * row. indices.py keeps every access within them. */
#define MARGIN 4800
#define ROWS 128

/* It lies in the memory of t and u, where every value is in [0, 63]. */
struct shape {
  int n, m, pitch;
};

/* n is in [0, 63], m in [0, 15], p in [-20, 20] and k in [-3, 3]. */
#define PARAMETERS                                                             \
  u32 *a, u32 *b, u32 *c, double *d, double *e, int *t, int *u,                \
      struct shape *s, u32 **rows, int n, int m, int p, int k

typedef u64 kernel(PARAMETERS);

/* Ends with a null. */
extern kernel *const kernels[];

/* Which NaN an operation gives is the compiler's choice, so all count as one.
 */
static inline u64 bits(double value) {
  u64 word = 1;
  if (value == value)
    __builtin_memcpy(&word, &value, sizeof word);
  return word;
}

u64 checksum(const u32 *words, int count);

#endif
