#include <math.h>

/* Heavy enough to run in parallel without being forced. */
void kernel(double *out, int n) {
  for (int i = 0; i < n; i++)
    out[i] = sin(i) * cos(i);
}
