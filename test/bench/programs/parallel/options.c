/* Finance: implied volatilities by bisection. An array of structs updated in
 * place, and math calls that may set errno. */
#include "../bench.h"
#include <math.h>

typedef struct {
  double spot, strike, years, quote;
  double volatility;
} Option;

static double normal_cdf(double x) { return 0.5 * erfc(-x / sqrt(2.0)); }

double call_price(const Option *o, double rate, double volatility) {
  double spread = volatility * sqrt(o->years);
  double d = (log(o->spot / o->strike) + rate * o->years) / spread + spread / 2;
  return o->spot * normal_cdf(d) -
         o->strike * exp(-rate * o->years) * normal_cdf(d - spread);
}

NOINLINE void solve(Option *o, double rate) {
  double low = 0.01, high = 3;
  while (high - low > 1e-9) {
    double middle = (low + high) / 2;
    if (call_price(o, rate, middle) > o->quote)
      high = middle;
    else
      low = middle;
  }
  o->volatility = low;
}

int main(int argc, char **argv) {
  int count = size_argument(argc, argv, 1, 200000);
  Option *book = calloc(count, sizeof *book);
  uint64_t seed = 4;
  for (int i = 0; i < count; i++) {
    book[i].spot = 80 + 40 * random_unit(&seed);
    book[i].strike = 80 + 40 * random_unit(&seed);
    book[i].years = 0.1 + 2 * random_unit(&seed);
    book[i].quote = 5 + 35 * random_unit(&seed);
  }
#pragma omp parallel for schedule(dynamic, 256)
  for (Option *o = book; o != book + count; o++)
    solve(o, 0.03);
  print_checksum("book", book, count * sizeof *book);
}
