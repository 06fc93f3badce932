// Two compiled graphs in one program, which needs neither LLVM nor Python.
// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: heddle compile %S/Inputs/chain.mlir -o libchain.so --grad
// RUN: heddle compile %S/Inputs/lookup.mlir -o libother.so --name lookup
// RUN: clang -Wall -Wextra -Werror -pthread %s -I. -L. -lchain -lother -Wl,-rpath,%t -o app
// RUN: clang++ -Wall -Wextra -Werror -fsyntax-only -xc++ chain.h lookup.h
// RUN: ldd ./app | not grep -E 'lib(LLVM|MLIR|python)'
// RUN: env HEDDLE_FORCE=1 HEDDLE_STATS=1 OMP_NUM_THREADS=2 ./app 2>&1 | FileCheck %s

#define _GNU_SOURCE
#include "chain.h"
#include "lookup.h"
#include <pthread.h>
#include <stdio.h>
#include <sys/mman.h>

static _Atomic long allocations;
#define COUNTED(name, parameters, arguments)                                   \
  void *__libc_##name parameters;                                              \
  void *name parameters {                                                      \
    allocations++;                                                             \
    return __libc_##name arguments;                                            \
  }
COUNTED(malloc, (size_t size), (size))
COUNTED(calloc, (size_t count, size_t size), (count, size))
COUNTED(realloc, (void *old, size_t size), (old, size))
COUNTED(memalign, (size_t alignment, size_t size), (alignment, size))
void *aligned_alloc(size_t alignment, size_t size) {
  return memalign(alignment, size);
}
void *mmap(void *at, size_t size, int rights, int flags, int file, off_t from) {
  allocations++;
  return mmap64(at, size, rights, flags, file, from);
}

enum { SIDE = 64 };

// With w twice the identity, the result is 16 times the sum of x.
static void *wrong_calls(void *value) {
  float x[SIDE * SIDE], w[SIDE * SIDE], dx[SIDE * SIDE], dw[SIDE * SIDE], sum;
  long wrong = 0;
  for (int i = 0; i < SIDE * SIDE; i++) {
    x[i] = (long)value;
    w[i] = i % (SIDE + 1) ? 0 : 2;
  }
  for (int call = 0; call < 50; call++)
    wrong += chain_run(x, w, &sum, dx, dw) || sum != 16 * SIDE * SIDE * x[0] ||
             dx[call] != 16 || dw[call] != 32 * SIDE * x[0];
  return (void *)wrong;
}

int main(void) {
  long wrong = (long)wrong_calls((void *)1), before = allocations;
  wrong += (long)wrong_calls((void *)2);
  long steady = allocations - before;
  chain_release();
  wrong += (long)wrong_calls((void *)3);
  // CHECK: 0 wrong; 0 allocations, and 1 after a release
  printf("%ld wrong; %ld allocations, and %ld after a release\n", wrong, steady,
         allocations - before);

  pthread_t threads[3];
  for (long t = 0; t < 3; t++)
    pthread_create(&threads[t], NULL, wrong_calls, (void *)t);
  for (int t = 0; t < 3; t++) {
    void *own;
    pthread_join(threads[t], &own);
    wrong += (long)own;
  }
  // CHECK-NEXT: 0 wrong in three threads
  printf("%ld wrong in three threads\n", wrong);

  float table[] = {0, 1, 2, 3, 4, 5}, scales[] = {1, 1, 1}, sum;
  int64_t rows[] = {1, 2, 3};
  // CHECK-NEXT: the batch size must be from 1
  // CHECK-NEXT: a tensor is a null pointer
  // CHECK-NEXT: lookup.mlir:5: an index is outside its tensor
  // CHECK-NEXT: no error
  // CHECK-NEXT: 54
  puts(lookup_error(lookup_run(table, rows, scales, &sum, 0)));
  puts(lookup_error(lookup_run(table, rows, NULL, &sum, 2)));
  puts(lookup_error(lookup_run(table, rows, scales, &sum, 3)));
  puts(lookup_error(lookup_run(table, rows, scales, &sum, 2)));
  printf("%g\n", sum);
  // CHECK: chain{{.*}} kind=graph parallel={{[1-9]}}
  fflush(stdout);
}
