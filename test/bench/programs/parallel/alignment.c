/* Biology: local alignment of one query against a database. A global scratch
 * row, sequences of different lengths, and an arg-max with ties. */
#include "../bench.h"

#define QUERY_LENGTH 200
#define MAX(a, b) ((a) > (b) ? (a) : (b))

static char query[QUERY_LENGTH];
static int row[QUERY_LENGTH + 1];
#pragma omp threadprivate(row)

static int score(const char *sequence, int length) {
  int best = 0;
  memset(row, 0, sizeof row);
  for (int i = 0; i < length; i++) {
    int diagonal = 0;
    for (int j = 1; j <= QUERY_LENGTH; j++) {
      int cell = diagonal + (sequence[i] == query[j - 1] ? 3 : -2);
      cell = MAX(cell, MAX(row[j], row[j - 1]) - 3);
      diagonal = row[j];
      row[j] = MAX(cell, 0);
      best = MAX(best, cell);
    }
  }
  return best;
}

typedef struct {
  int score, index;
} Hit;
#pragma omp declare reduction(                                                 \
        better:Hit : omp_out =                                                 \
            omp_in.score > omp_out.score || (omp_in.score == omp_out.score &&  \
                                                 omp_in.index < omp_out.index) \
                    ? omp_in                                                   \
                    : omp_out) initializer(omp_priv = omp_orig)

int main(int argc, char **argv) {
  int count = size_argument(argc, argv, 1, 1100);
  int *start = calloc(count + 1, sizeof *start);
  int *scores = malloc(count * sizeof *scores);
  uint64_t seed = 7;
  for (int s = 0; s < count; s++)
    start[s + 1] = start[s] + 50 + random_bits(&seed) % 400;
  char *bases = malloc(start[count]);
  for (int i = 0; i < start[count]; i++)
    bases[i] = "ACGT"[random_bits(&seed) % 4];
  for (int i = 0; i < QUERY_LENGTH; i++)
    query[i] = "ACGT"[random_bits(&seed) % 4];

  Hit top = {-1, -1};
#pragma omp parallel for schedule(monotonic : dynamic, 8)                      \
    reduction(better : top)
  for (int s = 0; s < count; s++) {
    scores[s] = score(bases + start[s], start[s + 1] - start[s]);
    if (scores[s] > top.score)
      top = (Hit){scores[s], s};
  }
  printf("best %d at %d\n", top.score, top.index);
  print_checksum("scores", scores, count * sizeof *scores);
}
