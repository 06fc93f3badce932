/* Epidemics: random pairs of towns mix their populations, in a given order. */
#include "../bench.h"
#include <math.h>

static NOINLINE void meet(float *a, float *b, int people) {
  for (int i = 0; i < people; i++) {
    float risk = 1 - expf(-a[i] * b[people - 1 - i]);
    a[i] += risk * (1 - a[i]) * 0.01f;
    b[people - 1 - i] *= 1 - risk * 0.01f;
  }
}

int main(int argc, char **argv) {
  int meetings = size_argument(argc, argv, 1, 12000);
  int people = size_argument(argc, argv, 2, 5000), towns = 64;
  float **town = malloc(towns * sizeof *town);
  for (int t = 0; t < towns; t++) {
    town[t] = malloc(people * sizeof **town);
    for (int i = 0; i < people; i++)
      town[t][i] = (t + i) % 100 * 0.01f;
  }
  uint64_t state = 1;
#pragma omp parallel
#pragma omp single
  for (int m = 0; m < meetings; m++) {
    int first = random_bits(&state) % towns;
    float *a = town[first];
    float *b = town[(first + 1 + random_bits(&state) % (towns - 1)) % towns];
#pragma omp task depend(inout : *a, *b)
    meet(a, b, people);
  }
  for (int t = 0; t < towns; t += 16)
    print_checksum("town", town[t], people * sizeof **town);
}
