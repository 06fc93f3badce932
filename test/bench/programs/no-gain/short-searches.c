/* A parallel loop whose work the compiler has to guess, and which is tiny. */
#include "../bench.h"

NOINLINE int total_digits(const unsigned *values, int count, int *digits) {
  int total = 0;
  for (int i = 0; i < count; i++) {
    int length = 1;
    for (unsigned rest = values[i]; rest >= 10; rest /= 10)
      length++;
    total += digits[i] = length;
  }
  return total;
}

int main(int argc, char **argv) {
  int fields = size_argument(argc, argv, 1, 6);
  int records = size_argument(argc, argv, 2, 16000000);
  unsigned *record = calloc(fields, sizeof *record);
  int *digits = calloc(fields, sizeof *digits);
  long bytes = 0;
  for (int r = 0; r < records; r++) {
    bytes += total_digits(record, fields, digits);
    record[r % fields] = bytes % 1000 + 1000;
  }
  printf("bytes %ld\n", bytes);
}
