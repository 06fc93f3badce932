/* What the `openblas` contender runs in the place of each program here. */
#include "product.h"
#include <cblas.h>

void multiply(int n, const double *a, const double *b, double *c) {
  cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, n, n, n, 1, a, n, b, n,
              1, c, n);
}
