// Taking a batch back restores its state, and runs the first stages again. They
// must not see the last stage's stores, nor leave any trace of the first run.
// RUN: %same-result %s %t
#include "run.h"
#include <errno.h>
#include <fenv.h>
#include <math.h>
#include <pthread.h>

#define RUNNING_SUM(TO)                                                        \
  u32 sum = 5;                                                                 \
  for (int i = 0; i < n; i++) {                                                \
    u32 x = from[i], r = churn(x + (sum += x));                                \
    (TO)[i] = x + r;                                                           \
    if (r % 64 == 1)                                                           \
      break;                                                                   \
  }                                                                            \
  return sum

PARALLEL_PIPELINE u32 sums_apart(u32 *to, u32 *from, int n) { RUNNING_SUM(to); }
SERIAL_PIPELINE u32 sums_in_place(u32 *from, int n) { RUNNING_SUM(from); }
KERNEL u32 sums_overlapping(u32 *to, u32 *from, int n) { RUNNING_SUM(to); }

PARALLEL_PIPELINE int maps_in_place(u32 *a, int n) {
  for (int i = 0; i < n; i++)
    if ((a[i] = churn(a[i])) % 64 == 1)
      return i;
  return -1;
}

KERNEL int clears_its_own_test(u32 *a) {
  int i = 0;
  for (; a[i]; i++) {
    u32 r = churn(a[i]);
    a[i] = r % 2;
    if (r % 64 == 1)
      break;
  }
  return i;
}

struct node {
  struct node *next;
  u32 value;
};

KERNEL u32 frees_up_to_a_hit(const u32 *a, int n) {
  struct node *p = NULL;
  for (int i = 0; i < n; i++) {
    struct node *fresh = malloc(sizeof *fresh);
    *fresh = (struct node){p, a[i]};
    p = fresh;
  }
  while (p) {
    struct node *next = p->next;
    u32 r = churn(p->value);
    free(p);
    p = next;
    if (r % 64 == 1)
      break;
  }
  return p ? p->value : 0;
}

/* The logarithm of what it stores would set errno. */
KERNEL int takes_logarithms(const u32 *a, int n) {
  double *x = malloc(n * sizeof *x);
  for (int i = 0; i < n; i++)
    x[i] = 1 / (a[i] % 9 + 2.0);
  errno = 0;
  feclearexcept(FE_ALL_EXCEPT);
  u32 total = 0;
  for (int i = 0; i < n && total < 5000; i++) {
    x[i] = log(x[i]);
    total += churn((int)(x[i] * 99)) % 100;
  }
  int traces = errno * 2 + !!fetestexcept(FE_INVALID);
  free(x);
  return traces;
}

/* In the next three, a long row fills the tape, and its batch is taken back. */
enum { ROWS = 40, LONG_ROW = 300000, N_MOST = 4000 };
static int length_of(int row) { return row == 30 ? LONG_ROW : 2; }

KERNEL u32 sums_rows(u32 *restrict a, const u32 *restrict lengths) {
  u32 sum = 1;
  double total = 0;
  for (int i = 0; i < ROWS; i++) {
    sum = sum * 3 + a[i];
    for (u32 j = 0; j < lengths[i]; j++)
      total += churn(sum + j);
    a[i] = (long)total;
  }
  return sum;
}

KERNEL struct node *builds_a_list(const u32 *restrict lengths, double *out) {
  struct node *first = NULL;
  double total = 0;
  for (int i = 0; i < ROWS; i++) {
    struct node *fresh = malloc(sizeof *fresh);
    u32 is_later = first != NULL;
    fresh->next = first;
    first = fresh;
    for (u32 j = 0; j < lengths[i]; j++)
      total += churn(i + j + is_later);
    fresh->value = churn(i) % 2 + lengths[i];
  }
  *out = total;
  return first;
}

KERNEL double consumes_a_list(struct node *p) {
  double total = 0;
  while (p) {
    struct node *next = p->next;
    for (u32 j = 0, length = p->value; j < length; j++)
      total += churn(length + j);
    free(p);
    p = next;
  }
  return total;
}

/* Past the exit, an iteration sets errno and then meets a null pointer. */
PARALLEL_PIPELINE int abandons(double **rows, const u32 *a, int n) {
  u32 total = 0;
  double sum = 0;
  for (int i = 0; i < n; i++) {
    total += churn(i) % 2 + 10;
    if (total > 3000)
      return i + sum;
    double root = sqrt(churn(a[i]) * (a[i] - 1.0));
    sum += churn(rows[i][root > 1e30]) % 2 * 1e-9;
  }
  return -1;
}

PARALLEL_PIPELINE int reads_past_the_end(FILE *file, int n, int reads) {
  int i = 0;
  while (i < n && churn(i < reads ? getc(file) : i) % 1024 != 1)
    i++;
  return i;
}

PARALLEL_PIPELINE int draws(int n) {
  int i = 0;
  while (i < n && churn(lrand48()) % 512 != 1)
    i++;
  return i;
}

struct block {
  _Alignas(16) u32 words[8];
};
KERNEL static u32 digest(struct block *b) {
  u32 r = 0;
  for (int j = 0; j < 8; j++)
    b->words[r % 8]++, r = churn(r + b->words[j]);
  return r;
}
PARALLEL_PIPELINE int copies_blocks(struct block **blocks, int n, u32 wanted) {
  for (int i = 0; i < n; i++) {
    struct block own = *blocks[i];
    if (digest(&own) == wanted)
      return i;
  }
  return -1;
}

/* Another thread counts in the field between the two that are taken back. */
struct fields {
  u32 first;
  _Atomic long theirs;
  u32 last;
};
static _Atomic int stops;
static void *count(void *shared) {
  long counted = 0;
  for (; !stops; counted++)
    ((struct fields *)shared)->theirs++;
  return (void *)counted;
}
PARALLEL_PIPELINE void steps_two_fields(struct fields *f, int n) {
  for (int i = 0; i < n; i++) {
    f->last += (f->first = f->first * 69069 + 1) >> 3;
    u32 r = churn(f->first ^ f->last);
    if (r % 512 == 1)
      break;
    if (r == 7)
      puts("seven");
  }
}

static void fills_tapes(u32 *a) {
  u32 lengths[ROWS];
  double total;
  for (int i = 0; i < ROWS; i++)
    lengths[i] = length_of(i);
  printf("%u\n", sums_rows(a, lengths));
  printf("%a\n", consumes_a_list(builds_a_list(lengths, &total)));
}

static void leaves_no_traces(u32 *a) {
  static double one = 1, *rows[N_MOST];
  for (int i = 0; i < N_MOST; i++)
    a[i] = 5, rows[i] = &one;
  int last = abandons(rows, a, OPAQUE(N_MOST));
  a[last] = 0, rows[last] = NULL;
  errno = 0;
  feclearexcept(FE_ALL_EXCEPT);
  last = abandons(rows, a, OPAQUE(N_MOST));
  int error = errno;
  printf("%d %d %d\n", last, error, fetestexcept(FE_INVALID));

  FILE *file = tmpfile();
  fputs("abc", file);
  rewind(file);
  last = reads_past_the_end(file, OPAQUE(99999), OPAQUE(5));
  printf("%d %d\n", last, feof(file));
  fclose(file);

  srand48(5);
  unsigned short *earlier = seed48((unsigned short[]){1, 2, 3});
  last = draws(OPAQUE(99999));
  printf("%d %u %ld\n", last, earlier[1], lrand48());

  static struct block blocks[N_MOST], *pointers[N_MOST];
  for (int i = 0; i < N_MOST; i++) {
    blocks[i].words[0] = i;
    uintptr_t word = i <= 300 ? (uintptr_t)&blocks[i] : (uintptr_t)blocks + 1;
    memcpy(&pointers[i], &word, sizeof word);
  }
  struct block hit = blocks[300];
  printf("%d\n", copies_blocks(pointers, OPAQUE(N_MOST), digest(&hit)));

  static struct fields shared;
  stops = shared.theirs = 0;
  pthread_t other;
  void *counted;
  pthread_create(&other, NULL, count, &shared);
  for (int round = 0; round < 20; round++)
    steps_two_fields(OPAQUE(&shared), OPAQUE(99999));
  stops = 1;
  pthread_join(other, &counted);
  printf("%u %ld\n", shared.last, (long)counted - shared.theirs);
}

int main(void) {
  for (int round = 0; round < 3; round++) {
    TRY_VALUE(sums_apart(a, b + round, N));
    TRY_VALUE(sums_in_place(a + round, N));
    TRY_VALUE(sums_overlapping(OPAQUE(a + round), a + round, N));
    TRY_VALUE(maps_in_place(a + round, N));
    TRY_VALUE(clears_its_own_test(a + round));
    TRY_VALUE(frees_up_to_a_hit(a + round, N));
    TRY_VALUE(takes_logarithms(a + round, N));
  }
  TRY(fills_tapes(a));
  TRY(leaves_no_traces(a));
}
