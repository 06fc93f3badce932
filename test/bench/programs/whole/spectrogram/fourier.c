#include "spectrum.h"
#include <math.h>
#include <stdlib.h>

void prepare_transform(Transform *t, int length) {
  t->length = length;
  t->cosines = malloc(length * sizeof(double));
  t->sines = malloc(length * sizeof(double));
  t->window = malloc(length * sizeof(double));
  for (int i = 0; i < length; i++) {
    t->cosines[i] = cos(2 * M_PI * i / length);
    t->sines[i] = -sin(2 * M_PI * i / length);
    t->window[i] = 0.5 - 0.5 * t->cosines[i];
  }
}

void fourier(const Transform *t, double *real, double *imaginary) {
  int n = t->length;
  for (int i = 1, j = 0; i < n; i++) {
    int bit = n >> 1;
    for (; j & bit; bit >>= 1)
      j ^= bit;
    j ^= bit;
    if (i < j) {
      double r = real[i], m = imaginary[i];
      real[i] = real[j], imaginary[i] = imaginary[j];
      real[j] = r, imaginary[j] = m;
    }
  }
  for (int half = 1; half < n; half *= 2)
    for (int start = 0; start < n; start += 2 * half)
      for (int k = 0; k < half; k++) {
        int a = start + k, b = a + half, w = k * (n / (2 * half));
        double r = real[b] * t->cosines[w] - imaginary[b] * t->sines[w];
        double m = real[b] * t->sines[w] + imaginary[b] * t->cosines[w];
        real[b] = real[a] - r, imaginary[b] = imaginary[a] - m;
        real[a] += r, imaginary[a] += m;
      }
}
