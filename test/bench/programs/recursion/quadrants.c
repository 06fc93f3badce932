/* Linear algebra: a cache-oblivious matrix product over interleaved blocks. */
#include "../bench.h"

static void multiply(float *c, const float *a, const float *b, int n, int ld) {
  if (n <= 64) {
    for (int i = 0; i < n; i++)
      for (int k = 0; k < n; k++)
        for (int j = 0; j < n; j++)
          c[i * ld + j] += a[i * ld + k] * b[k * ld + j];
    return;
  }
  int h = n / 2;
  for (int row = 0; row < 2; row++)
    for (int column = 0; column < 2; column++) {
#pragma omp task if (n > 128)
      for (int k = 0; k < 2; k++)
        multiply(c + (row * ld + column) * h, a + (row * ld + k) * h,
                 b + (k * ld + column) * h, h, ld);
    }
#pragma omp taskwait
}

int main(int argc, char **argv) {
  int n = 56 << size_argument(argc, argv, 1, 5);
  float *a = malloc(sizeof(float) * n * n), *b = malloc(sizeof(float) * n * n);
  float *c = calloc((size_t)n * n, sizeof(float));
  for (int i = 0; i < n * n; i++)
    a[i] = (i % 97) * 0.01f, b[i] = (i % 89) * 0.02f;
#pragma omp parallel
#pragma omp single
  multiply(c, a, b, n, n);
  print_checksum("product", c, sizeof(float) * n * n);
}
