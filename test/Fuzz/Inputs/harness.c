/* Runs each kernel on separate and on overlapping arguments, and prints a hash
 * of all that it could have changed. The plain compiler builds this file. */
#include "kernel.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { Trials = 10, Span = 2 * MARGIN + 4096 };

struct memory {
  u32 words[3 * Span];
  int small[2 * Span];
  double reals[2 * Span];
};

/* disorder.c replaces this. */
__attribute__((weak)) void startTrial(void) {}

static u64 State;

static int between(int Least, int Most) {
  State = State * 6364136223846793005U + 1442695040888963407U;
  return Least + (int)((State >> 33) % (u64)(Most - Least + 1));
}

#define ONE_OF(...)                                                            \
  ((int[]){__VA_ARGS__}[between(0, sizeof(int[]){__VA_ARGS__} / 4 - 1)])

u64 checksum(const u32 *Words, int Count) {
  u64 Hash = 0;
  for (int I = 0; I < Count; I++)
    Hash = (Hash << 7 | Hash >> 57) * 5 + Words[I];
  return Hash;
}

/* Few distinct keys, so that there are ties. */
static void fill(struct memory *Memory) {
  for (int I = 0; I < 3 * Span; I++)
    Memory->words[I] = between(0, 3) ? (u32)between(-8, 8) : (u32)(State >> 20);
  for (int I = 0; I < 2 * Span; I++) {
    Memory->small[I] = between(0, 63);
    Memory->reals[I] = between(-4, 4) * (between(0, 1) ? 0.3 : -0.3);
    if (between(0, 50) == 0)
      Memory->reals[I] = NAN;
  }
}

/* A permutation or ascending offsets, now and then with one flaw. */
static void makeTable(int *Table) {
  int Step = ONE_OF(1, 5, 63), Ascends = between(0, 1);
  for (int I = 0, Offset = 0; I <= 64; I++, Offset += between(0, 3))
    Table[I] = !Ascends ? I * Step % 64 : Offset < 63 ? Offset : 63;
  if (between(0, 3) == 0)
    Table[between(8, 20)] = Table[between(0, 4)];
}

static u64 runTrial(kernel *Kernel, struct memory *Memory, int Overlaps) {
  int N = between(0, 9) ? between(9, 40) : between(0, 3);
  int M = between(0, 9) ? between(2, 15) : between(0, 1);
  int P =
      Overlaps ? ONE_OF(M - 1, M, -M, 1 - M, 0, 1, M + 1) : M + ONE_OF(0, 5);
  int K = Overlaps ? between(-3, 3) : between(0, 1);
#define SECOND(Far)                                                            \
  (Overlaps && between(0, 2)                                                   \
       ? ONE_OF(0, 0, 1, -1, N, N - 1, -N, 1 - N, M, N * M, N * M - 1)         \
       : (Far))
  u32 *A = Memory->words + (Span / 2);
  u32 *B = A + SECOND(Span);
  u32 *C = A + SECOND(2 * Span);
  double *D = Memory->reals + (Span / 2), *E = D + SECOND(Span);
  int *T = Memory->small + (Span / 2), *U = T + SECOND(Span);
  makeTable(U);
  makeTable(T);
  struct shape *Shape = (struct shape *)(T + SECOND(-2000));
  *Shape = (struct shape){N, M, abs(P)};

  u32 *Rows[ROWS];
  u32 *First = Overlaps && between(0, 1) ? A : A + (2 * Span) - 2000;
  for (int I = 0; I < ROWS; I++)
    Rows[I] = First + (I * 37 % ROWS * (M + 1));
  if (Overlaps && between(0, 1))
    Rows[between(5, 9)] = Rows[0] + ONE_OF(0, M - 1, M);

  startTrial();
  u64 Hash = Kernel(A, B, C, D, E, T, U, Shape, Rows, N, M, P, K);
  Hash = Hash * 31 + checksum(Memory->words, 3 * Span);
  Hash = Hash * 31 + checksum((u32 *)Memory->small, 2 * Span);
  for (int I = 0; I < 2 * Span; I++)
    Hash = (Hash << 7 | Hash >> 57) * 5 + bits(Memory->reals[I]);
  return Hash;
}

int main(void) {
  struct memory *Start = malloc(sizeof *Start), *Work = malloc(sizeof *Work);
  if (!Start || !Work)
    abort();
  fill(Start);
  for (int Number = 0; kernels[Number]; Number++) {
    for (int Trial = 0; Trial < Trials; Trial++) {
      memcpy(Work, Start, sizeof *Work);
      u64 Hash = runTrial(kernels[Number], Work, Trial >= 2);
      printf("kernel%d %d %llx\n", Number, Trial, (unsigned long long)Hash);
    }
    fflush(stdout);
  }
  free(Start);
  free(Work);
}
