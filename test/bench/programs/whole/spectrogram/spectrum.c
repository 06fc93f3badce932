#include "spectrum.h"
#include <math.h>
#include <stdlib.h>

void power_spectrum(const Transform *t, const float *samples, float *levels) {
  double *real = malloc(t->length * sizeof(double));
  double *imaginary = calloc(t->length, sizeof(double));
  for (int i = 0; i < t->length; i++)
    real[i] = samples[i] * t->window[i];
  fourier(t, real, imaginary);
  for (int i = 0; i < t->length / 2; i++)
    levels[i] =
        (float)(10 * log10(real[i] * real[i] + imaginary[i] * imaginary[i]));
  free(real);
  free(imaginary);
}
