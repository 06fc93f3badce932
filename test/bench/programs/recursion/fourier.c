/* Signals: a recursive radix-2 Fourier transform over strided input. */
#include "../bench.h"
#include <math.h>

typedef struct {
  double re, im;
} Complex;

static void transform(Complex *out, const Complex *in, long n, long stride) {
  if (n == 1) {
    out[0] = in[0];
    return;
  }
  long half = n / 2;
#ifdef _OPENMP
  if (n > 4096) {
#pragma omp task
    transform(out, in, half, 2 * stride);
    transform(out + half, in + stride, half, 2 * stride);
#pragma omp taskwait
  } else
#endif
  {
    transform(out, in, half, 2 * stride);
    transform(out + half, in + stride, half, 2 * stride);
  }
  for (long k = 0; k < half; k++) {
    double c = cos(M_PI * k / half), s = -sin(M_PI * k / half);
    Complex even = out[k], odd = out[k + half];
    Complex turned = {c * odd.re - s * odd.im, c * odd.im + s * odd.re};
    out[k] = (Complex){even.re + turned.re, even.im + turned.im};
    out[k + half] = (Complex){even.re - turned.re, even.im - turned.im};
  }
}

int main(int argc, char **argv) {
  long n = 1L << size_argument(argc, argv, 1, 18);
  Complex *signal = malloc(n * sizeof *signal);
  Complex *spectrum = malloc(n * sizeof *signal);
  uint64_t state = 1;
  for (long i = 0; i < n; i++)
    signal[i] = (Complex){random_unit(&state), 0};
#pragma omp parallel
#pragma omp single
  for (int round = 0; round < 3; round++) {
    transform(spectrum, signal, n, 1);
    transform(signal, spectrum, n, 1);
  }
  print_checksum("signal", signal, n * sizeof *signal);
}
