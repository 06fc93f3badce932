/* Statistics: a correlation matrix. Triangular work that writes both halves of
 * a variable-length array. */
#include "../bench.h"
#include <math.h>

void standardize(int series, int length, double data[series][length]) {
#pragma omp parallel for
  for (int s = 0; s < series; s++) {
    double mean = 0, norm = 0;
    for (int t = 0; t < length; t++)
      mean += data[s][t] / length;
    for (int t = 0; t < length; t++) {
      data[s][t] -= mean;
      norm += data[s][t] * data[s][t];
    }
    for (int t = 0; t < length; t++)
      data[s][t] /= sqrt(norm);
  }
}

void correlate(int series, int length, double data[series][length],
               double result[series][series]) {
#pragma omp parallel for schedule(dynamic, 8)
  for (int a = 0; a < series; a++)
    for (int b = a; b < series; b++) {
      double sum = 0;
      for (int t = 0; t < length; t++)
        sum += data[a][t] * data[b][t];
      result[a][b] = result[b][a] = sum;
    }
}

int main(int argc, char **argv) {
  int series = size_argument(argc, argv, 1, 800);
  int length = size_argument(argc, argv, 2, 900);
  double (*data)[length] = malloc(series * sizeof *data);
  double (*result)[series] = malloc(series * sizeof *result);
  uint64_t seed = 9;
  for (int s = 0; s < series; s++)
    for (int t = 0; t < length; t++)
      data[s][t] = random_unit(&seed) + 1e-3 * (s % 7) * t;
  standardize(series, length, data);
  correlate(series, length, data, result);
  print_checksum("matrix", result, series * sizeof *result);
}
