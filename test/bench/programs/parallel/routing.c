/* Logistics: a tour improved by the best 2-opt move. A triangular search whose
 * result is an arg-min with two indices. */
#include "../bench.h"
#include <math.h>

typedef struct {
  float x, y;
} Stop;

typedef struct {
  float change;
  int from, to;
} Move;
#pragma omp declare reduction(                                                 \
        shorter:Move : omp_out =                                               \
            omp_in.change < omp_out.change ||                                  \
                        (omp_in.change == omp_out.change &&                    \
                             omp_in.from < omp_out.from)                       \
                    ? omp_in                                                   \
                    : omp_out) initializer(omp_priv = omp_orig)

static float leg(const Stop *stops, int a, int b) {
  float dx = stops[a].x - stops[b].x, dy = stops[a].y - stops[b].y;
  return sqrtf(dx * dx + dy * dy);
}

Move best_move(const Stop *stops, const int *tour, int count) {
  Move best = {0, -1, -1};
#pragma omp parallel for schedule(monotonic : dynamic, 8)                      \
    reduction(shorter : best)
  for (int i = 1; i < count - 2; i++)
    for (int j = i + 1; j < count - 1; j++) {
      float change =
          leg(stops, tour[i - 1], tour[j]) + leg(stops, tour[i], tour[j + 1]) -
          leg(stops, tour[i - 1], tour[i]) - leg(stops, tour[j], tour[j + 1]);
      if (change < best.change)
        best = (Move){change, i, j};
    }
  return best;
}

int main(int argc, char **argv) {
  int count = size_argument(argc, argv, 1, 540);
  Stop *stops = malloc(count * sizeof *stops);
  int *tour = malloc(count * sizeof *tour);
  uint64_t seed = 15;
  for (int i = 0; i < count; i++) {
    stops[i].x = random_bits(&seed) % 1000;
    stops[i].y = random_bits(&seed) % 1000;
    tour[i] = i;
  }
  for (Move m; (m = best_move(stops, tour, count)).change < -0.01f;)
    for (int i = m.from, j = m.to; i < j; i++, j--) {
      int stop = tour[i];
      tour[i] = tour[j];
      tour[j] = stop;
    }
  print_checksum("tour", tour, count * sizeof *tour);
}
