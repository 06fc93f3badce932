/* Each sum in a variable, with unsigned indices. */
#include "product.h"

void multiply(int n, const double *a, const double *b, double *c) {
  size_t size = n;
  for (size_t i = 0; i < size; i++)
    for (size_t j = 0; j < size; j++) {
      double sum = 0;
      for (size_t k = 0; k < size; k++)
        sum += a[i * size + k] * b[k * size + j];
      c[i * size + j] += sum;
    }
}
