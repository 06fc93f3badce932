/* Draws a Julia set, dithers it and prints two digests of the picture.
 * An ordinary sequential program: no pragmas, no restrict. */
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

struct image {
  int width, height;
  float *pixels;
};

static float shade(double x, double y) {
  for (int step = 0; step < 1000; step++) {
    double next = x * x - y * y - 0.8;
    y = 2 * x * y + 0.156;
    x = next;
    if (x * x + y * y > 16)
      return (float)log(2 + step - log2(log2(x * x + y * y)) / 2);
  }
  return 0;
}

/* Rows are independent, though some take far longer than others. */
void draw(struct image *image) {
  int width = image->width, height = image->height;
  for (int row = 0; row < height; row++)
    for (int column = 0; column < width; column++)
      image->pixels[row * width + column] =
          shade(3.2 * column / width - 1.6, 2.0 * row / height - 1.0);
}

/* Each pixel passes its rounding error to the next, so this stays serial. */
void dither(float *pixels, int count) {
  for (int i = 0; i + 1 < count; i++) {
    float rounded = floorf(pixels[i]);
    pixels[i + 1] += pixels[i] - rounded;
    pixels[i] = rounded;
  }
}

/* Serial inside, but two calls can run side by side. */
__attribute__((noinline)) uint64_t digest(const float *pixels, int count,
                                          uint64_t state) {
  for (int i = 0; i < count; i++) {
    state = (state ^ (uint64_t)(int)pixels[i]) * 0x9e3779b97f4a7c15;
    state ^= state >> 29;
  }
  return state;
}

int main(int argc, char **argv) {
  int size = argc > 1 ? atoi(argv[1]) : 1500;
  if (size < 1 || size > 20000) {
    fprintf(stderr, "usage: %s [SIZE from 1 to 20000]\n", argv[0]);
    return 1;
  }
  struct image image = {size, size, malloc(sizeof(float) * size * size)};
  if (!image.pixels)
    return 1;

  draw(&image);
  dither(image.pixels, size * size);
  unsigned long long first = digest(image.pixels, size * size, 1);
  unsigned long long second = digest(image.pixels, size * size, 2);

  printf("%d x %d pixels, digests %016llx %016llx\n", size, size, first,
         second);
  free(image.pixels);
  return 0;
}
