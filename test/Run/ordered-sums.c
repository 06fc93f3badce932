// Floating-point sums are shared out with their order, and so their bits, kept.
// RUN: %same-result %s %t
// RUN: %same-result %s %t --flags='-O3 -march=native' --no-tsan
#include "run.h"
#include <math.h>

// Of very different sizes, so that any other order shows.
static NOINLINE double term(u32 x) {
  return ldexp((int)churn(x), (int)(x % 60) - 40);
}

PARALLEL double plain(long n) {
  double sum = 0.1;
  for (long i = 0; i < n; i++)
    sum += term(i);
  return sum;
}

PARALLEL double products_and_branches(const u32 *a, int n, float *other) {
  double sum = -0.0;
  float product = 1;
  for (int i = 0; i < n; i++) {
    double x = term(a[i]);
    if (a[i] & 1)
      sum += x * term(a[i] + 1);
    if (a[i] & 2)
      sum -= x;
    product *= 1 + (churn(a[i]) % 201 - 100.0f) / 5000;
  }
  *other = product;
  return sum;
}

double energy;
PARALLEL void into_global(const u32 *a, int n) {
  for (int i = 0; i < n; i++)
    if (a[i] % 3)
      energy += term(a[i]);
}

// Long enough for several waves, each of which uses the scratch array.
PARALLEL double with_scratch(u32 *scratch, int width, long n) {
  double sum = 0;
  for (long i = 0; i < n; i++) {
    for (int j = 0; j < width; j++)
      scratch[j] = i * j;
    u32 hash = 0;
    for (int j = 0; j < width; j++)
      hash = hash * 31 + scratch[width - 1 - j];
    sum += term(hash);
  }
  return sum;
}

SERIAL double feeds_back(const u32 *a, int n) {
  double sum = 1;
  for (int i = 0; i < n; i++)
    sum += term(a[i] + (sum > 0));
  return sum;
}

int main(void) {
  float product;
  for (long n = 1; n < 400000; n = n * 7 + 2)
    printf("%a\n", plain(n));
  TRY(printf("%a\n", products_and_branches(a, N, &product)));
  TRY(into_global(a, N));
  printf("%a %a\n", product, energy);
  TRY(printf("%a\n", with_scratch(a, OPAQUE(5), OPAQUE(150001))));
  TRY(printf("%a\n", feeds_back(a, N)));
}
