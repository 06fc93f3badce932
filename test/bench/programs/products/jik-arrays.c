/* The loops in the order j, i, k, over variable-length arrays. */
#include "product.h"

void multiply(int n, const double *a, const double *b, double *c) {
  const double (*A)[n] = (const void *)a, (*B)[n] = (const void *)b;
  double (*C)[n] = (void *)c;
  for (int j = 0; j < n; j++)
    for (int i = 0; i < n; i++)
      for (int k = 0; k < n; k++)
        C[i][j] += A[i][k] * B[k][j];
}
