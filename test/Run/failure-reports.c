// Later iterations run on data that the plain build never gets to, and change
// what a failure would print. Each case ends the program.
// RUN: %same-result %s %t --no-tsan --run=0 --run=1 --run=2 --run=3 --run=4 --run=5 --run=6 --run=7 --run=8
#include "run.h"
#include <errno.h>
#include <signal.h>
#include <unistd.h>

#define DIE(...) (printf(__VA_ARGS__), fflush(stdout), abort())
enum { COUNT = 4000, BAD = 1900 };
u32 out[COUNT], table[256], scratch[16];
int keys[COUNT];
char name[16] = "first";

#define UP_TO_THE_MARK(VALUE)                                                  \
  for (int i = 0; i < n; i++) {                                                \
    if (keys[i] == 0)                                                          \
      exit(3);                                                                 \
    out[i] = churn(VALUE);                                                     \
  }

KERNEL void looks_up(int n) { UP_TO_THE_MARK(table[keys[i]]); }
KERNEL void divides(int n, const int *by) {
  UP_TO_THE_MARK(keys[i] / (by[i] | 1));
}
KERNEL void repeats(int n) {
  UP_TO_THE_MARK(({
    u32 x = i;
    for (u32 turn = 0; turn < (u32)keys[i]; turn++)
      x = churn(x);
    x;
  }));
}

KERNEL static char *spell(char *text, int i) {
  for (int j = 0; j < 15; j++)
    text[j] = 'a' + churn(i + j) % 26;
  text[15] = 0;
  return text + churn(i) % 4;
}
#define SPELLS(BYTES)                                                          \
  for (int i = 0; i < n; i++) {                                                \
    char text[BYTES], *word = spell(text, i);                                  \
    if (keys[i] == 0)                                                          \
      DIE("%s\n", word);                                                       \
    out[i] = *word;                                                            \
  }
KERNEL void prints_a_local(int n) { SPELLS(40); }
KERNEL void prints_a_large_local(int n) { SPELLS(40000); }

KERNEL void prints_its_scratch(int n) {
  for (int i = 0; i < n; i++) {
    u32 sum = 0;
    for (int j = 0; j < 16; j++)
      scratch[j] = churn(i + j);
    for (int j = 0; j < 16; j++)
      sum += churn(scratch[15 - j]);
    if (keys[i] == 0)
      DIE("%u\n", scratch[i % 16]);
    out[i] = sum;
  }
}

KERNEL void prints_its_line(void) {
  FILE *file = tmpfile();
  char line[80];
  for (int i = 0; i < COUNT; i++)
    fprintf(file, "%d\n", i);
  rewind(file);
  while (fgets(line, sizeof line, file)) {
    u32 hash = 1;
    for (char *each = line; *each; each++)
      hash = churn(hash + *each);
    if (hash % 1024 == 7)
      DIE("bad line: %s", line);
    printf("%u\n", hash);
  }
}

_Thread_local const char *context = "none";
KERNEL static u32 checked(int i) {
  if (keys[i] == 0)
    DIE("%d %s\n", errno, context);
  return churn(i);
}
KERNEL void prints_thread_state(int n) {
  for (int i = 0; i < n; i++)
    out[i] = checked(i);
}

KERNEL static u32 slow(u32 x, int n) {
  while (n--)
    x = churn(x);
  return x;
}
KERNEL static u32 names(int n) {
  u32 x = slow(1, n);
  if (x && keys[BAD] == 0)
    DIE("%s\n", name);
  return x;
}
KERNEL static u32 renames(int n) {
  strcpy(name, "second");
  return slow(2, n);
}
KERNEL void prints_a_name(int n) { out[0] = names(n) + renames(n); }

static void on_abort(int number) { _exit(number); }

int main(int argc, char **argv) {
  static int divisors[COUNT];
  int n = OPAQUE(COUNT), which = atoi(argv[1]);
  for (int i = 0; i < COUNT; i++) {
    keys[i] = i < BAD ? 1 + i % 9 : i == BAD ? 0 : INT32_MIN;
    divisors[i] = -1;
  }
  printf("case %d\n", which);
  signal(SIGABRT, on_abort);
  context = "main";
  errno = ENOENT;
  void (*volatile cases[])(int) = {looks_up,           repeats,
                                   prints_a_local,     prints_a_large_local,
                                   prints_its_scratch, prints_thread_state,
                                   prints_a_name};
  if (which < 7)
    cases[which](n);
  else if (which == 7)
    divides(n, divisors);
  else
    prints_its_line();
}
