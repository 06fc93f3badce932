/* The twiddle factors and the window for one length, a power of two. */
typedef struct {
  int length;
  double *cosines, *sines, *window;
} Transform;

void prepare_transform(Transform *t, int length);
void fourier(const Transform *t, double *real, double *imaginary);
/* Writes length / 2 levels, in decibels. */
void power_spectrum(const Transform *t, const float *samples, float *levels);
