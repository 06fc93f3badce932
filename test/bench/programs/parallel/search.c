/* Text: count each pattern's near matches in a corpus. C strings walked to
 * their end, and results written through a moving pointer. */
#include "../bench.h"

enum { PATTERN_BYTES = 16 };

static int nearly_starts_with(const char *text, const char *pattern) {
  int errors = 0;
  for (; *pattern; pattern++, text++)
    if (!*text || (*text != *pattern && ++errors > 2))
      return 0;
  return 1;
}

static NOINLINE unsigned occurrences(const char *text, const char *pattern) {
  unsigned found = 0;
  while (*text)
    found += nearly_starts_with(text++, pattern);
  return found;
}

void count_all(const char *text, const char *patterns, int count,
               unsigned *found) {
#pragma omp parallel for schedule(dynamic) linear(found : 1)                   \
    linear(patterns : PATTERN_BYTES)
  for (int i = 0; i < count; i++) {
    *found++ = occurrences(text, patterns);
    patterns += PATTERN_BYTES;
  }
}

int main(int argc, char **argv) {
  int length = size_argument(argc, argv, 1, 200000);
  int count = size_argument(argc, argv, 2, 160);
  char *text = calloc(length + 1, 1);
  char *patterns = calloc(count, PATTERN_BYTES);
  unsigned *found = malloc(count * sizeof *found);
  uint64_t seed = 14;
  for (int i = 0; i < length; i++)
    text[i] = "eeettaaoinshr  "[random_bits(&seed) % 15];
  for (int i = 0; i < count; i++)
    strncpy(patterns + i * PATTERN_BYTES, text + random_bits(&seed) % length,
            5 + i % 8);
  count_all(text, patterns, count, found);
  print_checksum("found", found, count * sizeof *found);
}
