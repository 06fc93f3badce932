// Reading ahead must not show, whatever the stream.
// RUN: %same-result %s %t
#define _GNU_SOURCE
#include "run.h"
#include <pthread.h>
#include <unistd.h>

enum { LINES = 600 };

static NOINLINE u32 digest(const char *text, size_t length) {
  u32 hash = 0;
  for (size_t i = 0; i < length; i++)
    hash = churn(hash + text[i]);
  return hash;
}

PARALLEL_PIPELINE void answers_lines(FILE *in, FILE *out) {
  char line[64];
  while (fgets(line, sizeof line, in)) {
    char *comma = strchr(line, ',');
    if (!comma)
      continue;
    *comma++ = 0;
    u32 hash = digest(line, strlen(line)) + digest(comma, strlen(comma));
    fprintf(out, "%s %u\n", line, hash);
    fflush(out);
  }
}

PARALLEL_PIPELINE void answers_numbers(FILE *in, FILE *out) {
  u32 x, y;
  while (fscanf(in, "%u,%u", &x, &y) == 2) {
    fprintf(out, "%u\n", churn(x) + churn(y));
    fflush(out);
  }
}

PARALLEL_PIPELINE void answers_long_lines(FILE *in, FILE *out) {
  char *line = NULL;
  size_t room = 0;
  for (ssize_t length; (length = getline(&line, &room, in)) > 0;) {
    line[length - 1] = 0;
    fprintf(out, "%.4s %u\n", line, digest(line, length));
    fflush(out);
  }
  free(line);
}

// A short line leaves the end of a longer one behind.
PARALLEL_PIPELINE u32 sees_stale_bytes(FILE *in) {
  char line[24] = "";
  u32 hash = 0;
  while (fgets(line, sizeof line, in))
    hash = hash * 31 + digest(line, sizeof line);
  return hash + line[0];
}

static NOINLINE u32 scramble(char *text, size_t length) {
  for (size_t i = 0; i < length; i++)
    text[i] = churn(text[i] + text[length - 1]);
  return text[0];
}
// And what it leaves is the work's result.
SERIAL_PIPELINE u32 rewrites_stale_bytes(FILE *in) {
  char line[24] = "";
  u32 hash = 0;
  while (fgets(line, sizeof line, in))
    hash = hash * 31 + scramble(line, sizeof line);
  return hash;
}

PARALLEL_PIPELINE u32 splits_lines(FILE *in) {
  char line[64];
  u32 hash = 0;
  while (fgets(line, sizeof line, in)) {
    char *first = strtok(line, ",\n"), *second = strtok(NULL, ",\n");
    if (first && second)
      hash = hash * 31 + digest(second, strlen(second)) + churn(atoi(first));
  }
  return hash;
}

static NOINLINE char *token(char *text) { return strtok(text, ",\n"); }

SERIAL_PIPELINE u32 splits_another_line(FILE *in) {
  char line[64], other[64];
  u32 hash = 0;
  while (fgets(line, sizeof line, in) && fgets(other, sizeof other, in)) {
    strtok(line, ",");
    token(other);
    char *second = strtok(NULL, "\n");
    hash = hash * 31 + digest(second, strlen(second));
  }
  return hash;
}

SERIAL_PIPELINE u32 splits_in_a_helper(FILE *in) {
  char line[64];
  u32 hash = 0;
  while (fgets(line, sizeof line, in)) {
    token(line);
    char *second = token(NULL);
    hash = hash * 31 + digest(second, strlen(second));
  }
  return hash;
}

KERNEL u32 splits_by_a_helper_once(FILE *in) {
  char line[64];
  u32 hash = 0;
  while (fgets(line, sizeof line, in)) {
    char *first = token(line);
    hash = hash * 31 + digest(first, strlen(first));
  }
  return hash;
}

SERIAL_PIPELINE u32 splits_what_may_be_null(FILE *in, char *text) {
  char line[64];
  u32 hash = 0;
  while (fgets(line, sizeof line, in)) {
    strtok(line, ",");
    char *second = strtok(text, "\n");
    hash = hash * 31 + digest(second, strlen(second));
  }
  return hash;
}

KERNEL u32 splits_in_a_loop(FILE *in) {
  char line[64];
  u32 hash = 0;
  while (fgets(line, sizeof line, in)) {
    u32 sum = 0;
    for (char *rest = line, *word; (word = strtok(rest, ",\n")); rest = NULL)
      sum += word[0];
    hash = hash * 31 + churn(sum);
  }
  return hash;
}

PARALLEL_PIPELINE u32 reads_blocks(FILE *in) {
  char block[50];
  u32 hash = 0;
  for (size_t got; (got = fread(block, 1, sizeof block, in)) > 0;)
    hash = hash * 31 + digest(block, got);
  return hash;
}

struct record {
  u32 x, y;
};
static NOINLINE int read_record(FILE *in, struct record *r) {
  return fscanf(in, "%u,%u", &r->x, &r->y) == 2;
}
PARALLEL_PIPELINE void answers_records(FILE *in, FILE *out) {
  for (struct record r; read_record(in, &r);) {
    fprintf(out, "%u\n", churn(r.x) ^ churn(r.y));
    fflush(out);
  }
}

PARALLEL_PIPELINE int reads_up_to_a_hit(FILE *in) {
  char line[64];
  int count = 0;
  while (fgets(line, sizeof line, in) && digest(line, strlen(line)) % 150 != 0)
    count++;
  return count;
}

// Here the work decides what is read, so there is nothing to put back.
PARALLEL_PIPELINE u32 reads_after_the_work(FILE *in) {
  u32 hash = 0;
  for (u32 i = 1; churn(i) % 300 != 0; i++)
    if (churn(i + LINES) % 2)
      hash = hash * 31 + getc(in);
  return hash;
}

// What it writes is its own later input.
SERIAL_PIPELINE void feeds_itself(FILE *in, FILE *out) {
  u32 x;
  for (int count = 0; count < LINES && fscanf(in, "%u", &x) == 1; count++) {
    fprintf(out, "%u\n", churn(x));
    fflush(out);
  }
}

HARNESS void write_line(FILE *to, int number) {
  fprintf(to, "%d,%u\n", number, churn(number) >> number % 32);
}

HARNESS FILE *from_file(void) {
  FILE *file = tmpfile();
  for (int number = 0; number < LINES; number++)
    write_line(file, number);
  rewind(file);
  return file;
}

struct talk {
  FILE *questions, *answers;
  int burst;
  u32 hash;
};

/* Asks some questions and half of the next, and waits for the answers. */
HARNESS void *ask(void *data) {
  struct talk *t = data;
  char answer[64];
  for (int number = 0; number < LINES; number += t->burst) {
    for (int i = 0; i < t->burst; i++)
      write_line(t->questions, number + i);
    fputc('7', t->questions);
    fflush(t->questions);
    for (int i = 0; i < t->burst && fgets(answer, sizeof answer, t->answers);
         i++)
      t->hash = t->hash * 31 + digest(answer, strlen(answer));
  }
  write_line(t->questions, 0);
  fclose(t->questions);
  return NULL;
}

HARNESS void talk_to(void (*answer)(FILE *, FILE *), int burst) {
  int there[2], back[2];
  if (pipe(there) || pipe(back))
    abort();
  struct talk t = {fdopen(there[1], "w"), fdopen(back[0], "r"), burst, 0};
  FILE *in = fdopen(there[0], "r"), *out = fdopen(back[1], "w");
  pthread_t asker;
  pthread_create(&asker, NULL, ask, &t);
  answer(in, out);
  pthread_join(asker, NULL);
  printf("%u\n", t.hash);
}

int main(void) {
  void (*answers[])(FILE *, FILE *) = {answers_lines, answers_numbers,
                                       answers_long_lines, answers_records};
  for (int i = 0; i < 4; i++) {
    answers[i](from_file(), stdout);
    talk_to(answers[i], 3);
    talk_to(answers[i], 100);
  }
  FILE *file = from_file();
  fseek(file, 0, SEEK_END);
  fprintf(file, "%20000d\n1,2\n", 5);
  rewind(file);
  answers_long_lines(file, stdout);
  printf("%u\n", sees_stale_bytes(from_file()));
  printf("%u\n", rewrites_stale_bytes(from_file()));
  printf("%u\n", splits_lines(from_file()));
  printf("%u\n", splits_another_line(from_file()));
  printf("%u\n", splits_in_a_helper(from_file()));
  printf("%u\n", splits_by_a_helper_once(from_file()));
  printf("%u\n", splits_what_may_be_null(from_file(), OPAQUE((char *)NULL)));
  printf("%u\n", splits_in_a_loop(from_file()));
  printf("%u\n", reads_blocks(from_file()));

  for (file = from_file(); !feof(file);) {
    int count = reads_up_to_a_hit(file);
    printf("%d %ld %d\n", count, ftell(file), ungetc('x', file) + !count);
    if (count == 0 || getc(file) == EOF || ungetc(getc(file), file) == EOF)
      break;
  }

  u32 hash = reads_after_the_work(file = from_file());
  printf("%u %ld\n", hash, ftell(file));

  char name[64];
  file = tmpfile();
  fputs("1\n2\n3\n4\n5\n", file);
  fflush(file);
  snprintf(name, sizeof name, "/proc/self/fd/%d", fileno(file));
  feeds_itself(fopen(name, "r"), file);
  printf("%ld\n", ftell(file));
}
