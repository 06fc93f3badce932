/* Genomics: read sequences line by line, score each against a gene, and print a
 * line for it. */
#include "../bench.h"

enum { LINE = 256, GENE = 160 };

static NOINLINE int best_match(const char *read, const char *gene) {
  int row[GENE + 1] = {0}, best = 0;
  for (; *read; read++)
    for (int j = 1, diagonal = 0; j <= GENE; j++) {
      int score = diagonal + (*read == gene[j - 1] ? 2 : -1);
      diagonal = row[j];
      score = diagonal - 2 > score ? diagonal - 2 : score;
      score = row[j - 1] - 2 > score ? row[j - 1] - 2 : score;
      row[j] = score > 0 ? score : 0;
      best = row[j] > best ? row[j] : best;
    }
  return best;
}

void score_all(FILE *input, const char *gene) {
#ifdef _OPENMP
  enum { CHUNK = 512 };
  static char lines[CHUNK][LINE];
  for (int count = CHUNK, number = 0, scores[CHUNK]; count == CHUNK;) {
    for (count = 0; count < CHUNK && fgets(lines[count], LINE, input); count++)
      lines[count][strcspn(lines[count], "\n")] = 0;
#pragma omp parallel for schedule(dynamic, 4)
    for (int i = 0; i < count; i++)
      scores[i] = best_match(lines[i], gene);
    for (int i = 0; i < count; i++)
      printf("%d %.8s %d\n", ++number, lines[i], scores[i]);
  }
#else
  char line[LINE];
  int number = 0;
  while (fgets(line, sizeof line, input)) {
    line[strcspn(line, "\n")] = 0;
    int score = best_match(line, gene);
    printf("%d %.8s %d\n", ++number, line, score);
  }
#endif
}

int main(int argc, char **argv) {
  int count = size_argument(argc, argv, 1, 12000);
  char gene[GENE], read[LINE];
  uint64_t seed = 8;
  for (int i = 0; i < GENE; i++)
    gene[i] = "ACGT"[random_bits(&seed) % 4];
  FILE *input = tmpfile();
  for (int i = 0; i < count; i++) {
    int length = 60 + random_bits(&seed) % 100;
    for (int j = 0; j < length; j++)
      read[j] = "ACGT"[random_bits(&seed) % 4];
    fprintf(input, "%.*s\n", length, read);
  }
  rewind(input);
  score_all(input, gene);
}
