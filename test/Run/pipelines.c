// Loops with a serial part: walking, drawing, printing, appending and summing.
// RUN: %same-result %s %t
// RUN: %same-result %s %t --flags='-O3 -march=native' --no-tsan
#include "run.h"
#include <errno.h>
#include <fenv.h>
#include <math.h>

struct node {
  struct node *next;
  u32 value, length, *data;
};

// Of very different sizes, so that any other order shows.
static NOINLINE double term(u32 x) {
  return ldexp((int)churn(x), (int)(x % 60) - 40);
}

PARALLEL_PIPELINE double walks(const struct node *p) {
  double sum = 0;
  for (; p; p = p->next)
    sum += term(p->value);
  return sum;
}

SHARED_BODY void update_nodes(struct node *p, int most) {
  for (; p && most > 0; p = p->next, most--)
    p->value = churn(p->value);
}
PARALLEL_PIPELINE void updates(struct node *p) { update_nodes(p, N); }
// The same nodes come round again.
KERNEL void updates_a_ring(struct node *p) { update_nodes(p, N); }

KERNEL void reads_the_next_node(struct node *p) {
  for (; p->next; p = p->next)
    p->next->value = churn(p->value);
}

static NOINLINE void stir(u32 *data, long length) {
  for (long i = 0; i < length; i++)
    data[i] = churn(data[i]);
}
// Their arrays may overlap.
PARALLEL_PIPELINE void updates_arrays(struct node *p, long length) {
  for (; p; p = p->next)
    stir(p->data, length);
}

PARALLEL_PIPELINE u32 consumes(struct node *p) {
  u32 hash = 0;
  while (p) {
    struct node *next = p->next;
    hash = hash * 31 + churn(p->value);
    free(p);
    p = next;
  }
  return hash;
}

PARALLEL_PIPELINE struct node *builds(const u32 *a, int n) {
  struct node *head = NULL;
  for (int i = 0; i < n; i++) {
    struct node *p = calloc(1, sizeof *p);
    p->value = churn(a[i]);
    p->next = head;
    head = p;
  }
  return head;
}

// Each iteration's memory is the next one's input.
SERIAL_PIPELINE u32 hands_on_memory(int n) {
  u32 *before = calloc(4, sizeof *before);
  for (int i = 0; i < n; i++) {
    u32 *now = malloc(4 * sizeof *now);
    for (int j = 0; j < 4; j++)
      now[j] = churn(before[3 - j] + i);
    free(before);
    before = now;
  }
  return *before;
}

PARALLEL_PIPELINE double draws(int n) {
  double sum = 0;
  for (int i = 0; i < n; i++) {
    double x, y;
    do
      x = drand48(), y = (double)rand() / RAND_MAX;
    while (x * x + y * y > 1);
    sum += term(x * 1e9) * y;
  }
  return sum;
}

static NOINLINE u32 roll(void) { return rand() % 1000; }
PARALLEL_PIPELINE u32 draws_in_an_inner_loop(int n, int steps) {
  u32 hash = 0;
  for (int i = 0; i < n; i++) {
    u32 x = 0;
    for (int step = 0; step < steps; step++)
      x = churn(x + roll());
    hash = hash * 31 + x;
  }
  return hash;
}

// How many it draws depends on the work.
SERIAL_PIPELINE u32 draws_by_its_results(int n) {
  u32 hash = 0;
  for (int i = 0; i < n; i++)
    if (churn(rand()) % 2)
      hash += rand();
  return hash;
}

static NOINLINE u32 digest(const u32 *a, int n) {
  u32 hash = 0;
  for (int i = 0; i < n; i++)
    hash = churn(hash + a[i]);
  return hash;
}
// Each shuffle goes on from the one before.
PARALLEL_PIPELINE u32 shuffles(int n) {
  u32 deck[16] = {1, 2, 3, 4, 5, 6, 7}, hash = 0;
  for (int i = 0; i < n; i++) {
    u32 at = rand() % 16, card = deck[at];
    deck[at] = deck[i % 16];
    deck[i % 16] = card;
    hash = hash * 31 + digest(deck, 16);
  }
  return hash + deck[3];
}

PARALLEL_PIPELINE void prints(const u32 *a, int rows, int width) {
  for (int i = 0; i < rows; i++) {
    printf("%d:", i);
    for (int j = 0; j < width; j++)
      if (a[i * width + j] % 3)
        putchar('a' + churn(a[i * width + j]) % 26);
    char text[16];
    snprintf(text, sizeof text, " %x", churn(i));
    puts(text);
    if (i % 50 == 0)
      fprintf(stderr, "%d\n", i);
  }
}

PARALLEL_PIPELINE int appends(u32 *out, const u32 *a, int n) {
  int count = 0;
  for (int i = 0; i < n; i++)
    if (churn(a[i]) % 3 == 0)
      out[count++] = i;
  return count;
}
// What is appended is read later.
KERNEL int appends_to_its_input(u32 *a, int n) {
  int count = 8;
  for (int i = 0; i < count && count < n; i++)
    if (churn(a[i]) % 8 != 0)
      a[count++] = a[i] + 1, a[count++] = i;
  return count;
}

struct totals {
  double sum, lost, bins[8];
};
PARALLEL_PIPELINE void sums(struct totals *t, const u32 *a, int n, int width) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < width; j++) {
      double x = term(a[i] + j), y = x - t->lost, next = t->sum + y;
      t->lost = (next - t->sum) - y;
      t->sum = next;
      t->bins[a[j] % 8] += x;
    }
}

// Nothing says how many terms an iteration has.
PARALLEL_PIPELINE double sums_ragged(const u32 *a, int n, u32 longest) {
  double sum = 0;
  for (int i = 0; i < n; i++)
    for (u32 x = i == 99 ? longest : a[i] % 9; x % 1000003 != 0; x--)
      sum += term(x);
  return sum;
}

PARALLEL_PIPELINE double uses_scratch(u32 *scratch, int width, int n) {
  double sum = 0;
  for (int i = 0; i < n; i++) {
    for (int j = 0; j < width; j++)
      scratch[j] = churn(i * j);
    sum = sum / 2 + digest(scratch, width);
  }
  return sum;
}

// The stages take turns at errno.
SHARED_BODY double errs(double sum, int i, int range, int domain) {
  sum = sum / 2 + isnan(log(i == domain ? -1 : 1.0 + churn(i)));
  return sum + isinf(exp(i == range ? 1e9 + sum : 0));
}
PARALLEL_PIPELINE double sets_errno(int n, int range, int domain) {
  double sum = 1;
  for (int i = 0; i < n; i++)
    sum = errs(sum, i, range, domain);
  return sum;
}

// And within an inner loop, whose last error may be in either stage.
PARALLEL_PIPELINE double sets_errno_inside(int n, int range, int domain) {
  double sum = 1;
  for (int i = 0; i < n * n; i += n)
    for (int j = 0; j < n; j++)
      sum = errs(sum, i + j, range, domain);
  return sum;
}
KERNEL double sets_errno_deeper(int n, int range, int domain) {
  double sum = 1;
  for (int i = 0; i < n * n * n; i += n * n)
    for (int j = 0; j < n * n; j += n)
      for (int k = 0; k < n; k++)
        sum = errs(sum, i + j + k, range, domain);
  return sum;
}

HARNESS struct node *list(u32 *a, int n, int spacing) {
  struct node *head = NULL;
  for (int i = 0; i < n; i++) {
    struct node *p = malloc(sizeof *p);
    *p = (struct node){head, a[i], 0, a + i * spacing};
    head = p;
  }
  return head;
}

int main(void) {
  u32 *values = fresh(N);
  struct node *head = list(values, 3000, 1), *last = head;
  updates(head);
  printf("%a\n", walks(head));
  reads_the_next_node(head);
  for (int i = 0; i < 40; i++)
    last = last->next;
  struct node *rest = last->next;
  last->next = head;
  updates_a_ring(head);
  last->next = rest;
  printf("%u\n", consumes(head));
  for (int spacing = 6; spacing <= 8; spacing += 2)
    TRY(head = list(a, 2000, spacing); updates_arrays(head, OPAQUE(8));
        consumes(head));
  TRY_VALUE(consumes(builds(a, N)));
  printf("%u\n", hands_on_memory(OPAQUE(500)));
  printf("%a\n", draws(N));
  printf("%u\n", draws_in_an_inner_loop(OPAQUE(700), OPAQUE(9)));
  printf("%u\n", draws_by_its_results(N));
  printf("%u\n", shuffles(OPAQUE(900)));
  printf("%d %a\n", rand(), drand48());
  TRY(prints(a, OPAQUE(300), OPAQUE(20)));
  TRY_VALUE(appends(b, a, N));
  TRY_VALUE(appends(OPAQUE(a + 9), a, N));
  TRY_VALUE(appends_to_its_input(a, N));
  static struct totals t;
  TRY(sums(&t, a, OPAQUE(400), OPAQUE(30)));
  show("totals", &t, sizeof t / 4);
  TRY(printf("%a\n", sums_ragged(a, OPAQUE(900), OPAQUE(5))));
  TRY(printf("%a\n", sums_ragged(a, OPAQUE(900), OPAQUE(140000))));
  TRY(printf("%a\n", uses_scratch(a, OPAQUE(5), OPAQUE(900))));
  for (int range = 499; range <= 501; range++) {
    errno = 0;
    feclearexcept(FE_ALL_EXCEPT);
    double sum = sets_errno(OPAQUE(900), OPAQUE(range), OPAQUE(500));
    int error = errno, flags = fetestexcept(FE_ALL_EXCEPT);
    printf("%a %d %d\n", sum, error, flags);
    sum = sets_errno_inside(OPAQUE(70), OPAQUE(range), OPAQUE(500));
    printf("%a %d\n", sum, errno);
    sum = sets_errno_deeper(OPAQUE(17), OPAQUE(range), OPAQUE(500));
    printf("%a %d\n", sum, errno);
  }
}
