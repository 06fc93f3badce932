// With -fprofile-use, tasks are weighed by what their loops really did.
//
// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: clang -O2 -fprofile-generate %s -o counting && env LLVM_PROFILE_FILE=app.profraw ./counting > expected
// RUN: llvm-profdata merge app.profraw -o app.profdata
// RUN: heddle-cc -O2 %s -mllvm -heddle-dump=guessed -o app
// RUN: %python %S/Inputs/weights.py guessed | grep 'ratio 1$'
// RUN: heddle-cc -O2 -fprofile-use=app.profdata %s -mllvm -heddle-dump=counted -o app && ./app | diff - expected
// RUN: %python %S/Inputs/weights.py counted | grep 'ratio 8$'
#include <stdio.h>

#define CHAIN(name, factor)                                                    \
  static __attribute__((noinline)) unsigned long name(long rounds) {           \
    unsigned long x = 1;                                                       \
    for (long i = 0; i < rounds; i++)                                          \
      x = (x ^ x >> 29) * factor + 1;                                          \
    return x;                                                                  \
  }
CHAIN(first, 12345)
CHAIN(second, 23457)
CHAIN(third, 34567)

__attribute__((noinline)) unsigned long three(long a, long b, long c) {
  return first(a) ^ second(b) ^ third(c);
}

int main(void) {
  static volatile long few = 100000, many = 800000;
  printf("%lu\n", three(few, few, many));
}
