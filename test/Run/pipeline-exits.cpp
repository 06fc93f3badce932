// A stage has its own copies of an iteration's variables. The code after an exit
// must not meet a pointer to those.
// RUN: %same-result %s %t
#include "run.h"
#include <string>

#define HIDDEN __attribute__((noinline, optnone))

PARALLEL_PIPELINE void leaves_a_string(int n) {
  for (int i = 0; i < n; i++) {
    u32 x = rand();
    std::string word;
    for (int j = 0; j < 8; j++)
      word += char('a' + churn(x + j) % 26);
    if (x % 256 == 1)
      break;
    puts(word.c_str());
  }
}

struct Link {
  Link *next;
  u32 value;
};
KERNEL int leaves_a_ring(int n) {
  for (int i = 0;; i++) {
    Link head{&head, 0};
    u32 x = rand();
    for (int j = 0; j < 20; j++) {
      auto *fresh = static_cast<Link *>(malloc(sizeof(Link)));
      *fresh = {head.next, churn(x + j)};
      head.next = fresh;
    }
    if (i == n) {
      int length = 0;
      for (Link *p = head.next; p != &head && length < 99; p = p->next)
        length++;
      return length;
    }
    for (Link *p = head.next, *next; p != &head; p = next) {
      next = p->next;
      free(p);
    }
  }
}

u32 *current;
HIDDEN u32 report() { return current[3]; }
HIDDEN u32 report(const u32 *words) { return words[3]; }

#define FILLS_WORDS(BEFORE, RESULT)                                            \
  for (int i = 0;; i++) {                                                      \
    u32 words[8], x = rand();                                                  \
    for (int j = 0; j < 8; j++)                                                \
      words[j] = churn(x + j);                                                 \
    BEFORE;                                                                    \
    if (i == n)                                                                \
      return RESULT;                                                           \
    if (words[x % 8] == 1)                                                     \
      puts("one");                                                             \
  }

PARALLEL_PIPELINE u32 passes_its_array(int n) { FILLS_WORDS(, report(words)); }
SERIAL_PIPELINE u32 publishes_its_array(int n) {
  FILLS_WORDS(current = words, report());
}

const char *characters;
HIDDEN void report_characters() { puts(characters); }
SERIAL_PIPELINE void publishes_its_string(int n) {
  for (int i = 0; i < n; i++) {
    std::string word(8, 'a' + churn(i) % 26);
    characters = word.c_str();
    printf("%u\n", churn(word[i % 8]));
    if (i == n - 100) {
      report_characters();
      break;
    }
  }
}

int main() {
  for (int round = 0; round < 3; round++) {
    leaves_a_string(OPAQUE(5000));
    publishes_its_string(OPAQUE(300));
    printf("%d\n", leaves_a_ring(OPAQUE(30)));
    printf("%u\n", passes_its_array(OPAQUE(300)));
    printf("%u\n", publishes_its_array(OPAQUE(300)));
  }
}
