/* Astronomy: writes each star's brightness through a shuffled catalogue index,
 * and counts the stars of each magnitude. */
#include "../bench.h"
#include <math.h>

static NOINLINE void observe(const double *distance, const int *entry,
                             double *brightness, long *count, int n,
                             double haze) {
#pragma omp parallel for reduction(+ : count[ : 64])
  for (int i = 0; i < n; i++) {
    double flux = exp(-haze * distance[i]) * pow(distance[i], -1.9) *
                  (2 + sin(distance[i]) * cos(3 * distance[i]));
    brightness[entry[i]] = flux;
    count[(int)(-2.5 * log10(flux)) & 63]++;
  }
}

int main(int argc, char **argv) {
  int n = size_argument(argc, argv, 1, 200000);
  double *distance = malloc(n * sizeof *distance);
  double *brightness = malloc(n * sizeof *brightness);
  int *entry = malloc(n * sizeof *entry);
  long count[64] = {0};
  uint64_t state = 1;
  for (int i = 0; i < n; i++) {
    int other = random_bits(&state) % (i + 1);
    entry[i] = i;
    entry[i] = entry[other];
    entry[other] = i;
    distance[i] = 2 + 900 * random_unit(&state);
  }
  for (int night = 0; night < 24; night++)
    observe(distance, entry, brightness, count, n, 0.001 * night);
  print_checksum("brightness", brightness, n * sizeof *brightness);
  print_checksum("count", count, sizeof count);
}
