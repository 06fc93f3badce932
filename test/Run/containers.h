// For the tests of C++ containers.
#ifndef HEDDLE_TEST_CONTAINERS_H
#define HEDDLE_TEST_CONTAINERS_H

#include "run.h"
#include <string>
#include <vector>

using Row = std::vector<u32>;
using Table = std::vector<Row>;
using Words = std::vector<std::string>;

constexpr int Rows = 301;

HARNESS Row some_row(int length = Rows) {
  u32 *words = fresh(length);
  Row row(words, words + length);
  free(words);
  return row;
}

HARNESS Table some_table() {
  Table table;
  for (u32 length : some_row())
    table.push_back(some_row(1 + length % 12));
  return table;
}

// Some fit in their headers, and some do not.
HARNESS Words some_words() {
  Words words;
  for (u32 bits : some_row())
    words.push_back(std::string(bits % 24, 'a' + bits % 7) + "xyz"[bits % 3]);
  return words;
}

HARNESS uint64_t digest(u32 value) { return value; }
template <typename Range>
HARNESS auto digest(const Range &range) -> decltype(range.size(), uint64_t{}) {
  uint64_t hash = range.size();
  for (const auto &element : range)
    hash = (hash ^ hash >> 29 ^ digest(element)) * 0x9e3779b97f4a7c15;
  return hash;
}

// Runs a statement on fresh containers, and shows them all.
#define TRY_ON(...)                                                            \
  [&]() __attribute__((noinline, optnone)) {                                   \
    Row a = some_row(), b = some_row();                                        \
    Table s = some_table(), t = some_table();                                  \
    Words v = some_words(), w = some_words();                                  \
    __VA_ARGS__;                                                               \
    printf("%s: %lx %lx %lx %lx %lx %lx\n", #__VA_ARGS__, digest(a),           \
           digest(b), digest(s), digest(t), digest(v), digest(w));             \
  }()

#endif
