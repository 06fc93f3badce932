#include <stdio.h>

void kernel(double *out, int n);

static double values[400000];

int main(void) {
  kernel(values, 400000);
  printf("result %.4f\n", values[399999]);
  return 0;
}
