/* Audio: a stereo effects rack, block by block. Two chains of filters that
 * keep state, joined by a mix. */
#include "../bench.h"
#include <math.h>

typedef struct {
  float b0, b1, b2, a1, a2;
  float z1, z2;
} Biquad;

typedef struct {
  float phase, pitch, envelope;
  Biquad bass, treble;
} Channel;

NOINLINE void synthesize(Channel *c, float *out, int frames) {
  float phase = c->phase;
  for (int i = 0; i < frames; i++) {
    phase += c->pitch;
    if (phase > 1)
      phase -= 2;
    out[i] = phase;
  }
  c->phase = phase;
}

NOINLINE void filter(Biquad *f, float *samples, int frames) {
  Biquad q = *f;
  for (int i = 0; i < frames; i++) {
    float in = samples[i], out = q.b0 * in + q.z1;
    q.z1 = q.b1 * in - q.a1 * out + q.z2;
    q.z2 = q.b2 * in - q.a2 * out;
    samples[i] = out;
  }
  *f = q;
}

NOINLINE float compress(float envelope, float *samples, int frames) {
  for (int i = 0; i < frames; i++) {
    envelope += 0.01f * (fabsf(samples[i]) - envelope);
    samples[i] = tanhf(samples[i] / (0.3f + envelope));
  }
  return envelope;
}

int main(int argc, char **argv) {
  int frames = size_argument(argc, argv, 1, 4096);
  int blocks = size_argument(argc, argv, 2, 1500);
  Biquad bass = {0.02f, 0.04f, 0.02f, -1.56f, 0.64f, 0, 0};
  Biquad treble = {0.9f, -1.8f, 0.9f, -1.78f, 0.81f, 0, 0};
  Channel l = {0, 0.0100f, 0, bass, treble}, r = {0, 0.0151f, 0, bass, treble};
  float *left = malloc(frames * sizeof *left);
  float *right = malloc(frames * sizeof *right);
  float *mix = calloc(frames, sizeof *mix);

  for (int block = 0; block < blocks; block++) {
#pragma omp parallel sections firstprivate(left, right, frames)
    {
      {
        synthesize(&l, left, frames);
        filter(&l.bass, left, frames);
        filter(&l.treble, left, frames);
        l.envelope = compress(l.envelope, left, frames);
      }
#pragma omp section
      {
        synthesize(&r, right, frames);
        filter(&r.bass, right, frames);
        filter(&r.treble, right, frames);
        r.envelope = compress(r.envelope, right, frames);
      }
    }
    for (int i = 0; i < frames; i++)
      mix[i] += left[i] - 0.5f * right[i];
  }
  print_checksum("mix", mix, frames * sizeof *mix);
}
