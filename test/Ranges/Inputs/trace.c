/* Calls instrumented functions, and prints the bytes that they touch.
 *
 * Each line of input is a function's number, a seed, and its arguments; a
 * pointer is given as an offset from the arena's start, after a 'p'. Each line
 * of output lists "r|w OFFSET SIZE" for one call. */
#include <math.h>
#include <setjmp.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

enum { ArenaBytes = 1 << 16, Fuel = 3000, MaxArguments = 4 };

typedef void Function(intptr_t, intptr_t, intptr_t, intptr_t);
extern Function *const functions[];

static T arena[ArenaBytes / sizeof(T)];
static jmp_buf stop;
static int fuel;
static intptr_t stack_top;

/* A mutant may never end. What it has touched by then still counts. */
void trace_branch(void) {
  if (--fuel < 0)
    longjmp(stop, 1);
}

void trace_access(const char *address, int64_t size, int writes) {
  int64_t offset = (intptr_t)address - (intptr_t)arena;
  /* Local variables are in no footprint. */
  if ((intptr_t)address > (intptr_t)__builtin_frame_address(0) &&
      (intptr_t)address < stack_top)
    return;
  /* No object is that large, so the program is wrong from here on. */
  if (size < 0)
    longjmp(stop, 1);
  if (size > 0)
    printf("%c %lld %lld ", writes ? 'w' : 'r', (long long)offset,
           (long long)size);
  if (offset < 0 || size > ArenaBytes || offset > ArenaBytes - size)
    longjmp(stop, 1);
}

/* Ascending, descending or random; with many ties or few; with NaNs if any. */
static void fill(unsigned seed) {
  unsigned state = seed, spread = seed % 3 == 0 ? 3 : 1000;
  for (size_t i = 0; i < sizeof arena / sizeof(T); i++) {
    state = state * 1664525 + 1013904223;
    arena[i] = seed % 8 == 1 ? (T)i
               : seed % 8 == 2
                   ? (T)(ArenaBytes - i)
                   : (T)(state >> 16 & 1 ? (state >> 17) % spread : 1);
    if ((T)0.5 > 0 && seed % 4 == 3 && state >> 29 == 0)
      arena[i] = (T)nan("");
  }
}

int main(void) {
  unsigned which, seed;
  stack_top = (intptr_t)__builtin_frame_address(0);
  while (scanf("%u %u", &which, &seed) == 2) {
    intptr_t given[MaxArguments];
    for (int i = 0; i < MaxArguments; i++) {
      char kind;
      long long value;
      if (scanf(" %c%lld", &kind, &value) != 2)
        return 1;
      given[i] = value + (kind == 'p' ? (intptr_t)arena : 0);
    }
    fill(seed);
    fuel = Fuel;
    if (!setjmp(stop))
      functions[which](given[0], given[1], given[2], given[3]);
    putchar('\n');
  }
}
