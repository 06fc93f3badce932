// Loops with a serial part, as C++ writes them.
// RUN: %same-result %s %t
#include "run.h"
#include <algorithm>
#include <iomanip>
#include <iostream>
#include <map>
#include <random>
#include <sstream>
#include <stdexcept>
#include <vector>

static NOINLINE u32 digest(const std::string &text) {
  u32 hash = 0;
  for (char c : text)
    hash = churn(hash + c);
  return hash;
}

PARALLEL_PIPELINE void answers_lines(std::istream &in, std::ostream &out) {
  std::string line;
  while (std::getline(in, line))
    out << std::setw(12) << digest(line) << ' ' << line << std::endl;
}

PARALLEL_PIPELINE void answers_numbers(std::istream &in) {
  for (long x; in >> x;)
    std::cout << x << ": " << churn(x) << '\n';
}

PARALLEL_PIPELINE std::vector<u32> filters(const std::map<u32, u32> &table) {
  std::vector<u32> kept;
  for (const auto &[key, value] : table)
    if (churn(key + value) % 3 == 0)
      kept.push_back(key);
  return kept;
}

PARALLEL_PIPELINE void updates(std::map<u32, u32> &table) {
  for (auto &[key, value] : table)
    value = churn(key + value);
}

PARALLEL_PIPELINE double draws(std::mt19937 &generator, int n) {
  std::normal_distribution<double> normal;
  double sum = 0;
  for (int i = 0; i < n; i++)
    sum += churn(u32(1e6 * std::abs(normal(generator))));
  return sum;
}

PARALLEL_PIPELINE int draws_up_to_a_hit(std::mt19937 &generator) {
  int tries = 0;
  while (churn(generator()) % 3000 != 0)
    tries++;
  return tries;
}

KERNEL long finds(const std::vector<std::string> &words, u32 wanted) {
  auto is_wanted = [&](const std::string &w) { return digest(w) == wanted; };
  return std::find_if(words.begin(), words.end(), is_wanted) - words.begin();
}

// The library throws in the middle stage: the output ends where it did.
static NOINLINE u32 look_up(const std::vector<u32> &table, size_t i) {
  return churn(table.at(i));
}
PARALLEL_PIPELINE void runs_off(const std::vector<u32> &table, size_t n) {
  std::vector<u32> seen;
  try {
    for (size_t i = 0; i < n; i++) {
      std::cout << i << '=';
      seen.push_back(look_up(table, i));
      std::cout << seen.back() << '\n';
    }
  } catch (const std::out_of_range &) {
    std::cout << seen.size() << ' ' << std::uncaught_exceptions() << '\n';
  }
}

// And in the first: earlier answers are printed all the same.
PARALLEL_PIPELINE void reads_until_it_throws(std::istream &in) {
  in.exceptions(std::ios::failbit);
  for (int count = 0; count < 1000000; count++) {
    u32 x;
    in >> x;
    std::cout << churn(x) << '\n';
  }
}

static NOINLINE u32 checked(u32 x) {
  if (churn(x) % 700 == 0)
    throw x;
  return churn(x + 1);
}
// Its own exception is exact, and so is the state of the generator.
PARALLEL_PIPELINE void throws_its_own(std::vector<u32> &out, int n) {
  for (int i = 0; i < n; i++)
    out.push_back(checked(rand()));
}

// A class of the program's may do anything with what it is given.
struct Feedback : std::streambuf {
  u32 seen = 0;
  int overflow(int c) override { return seen = seen * 3 + c, c; }
};
KERNEL void prints_into(Feedback &sink, std::ostream &out, int n) {
  for (int i = 0; i < n; i++)
    out << churn(i + sink.seen);
}

HARNESS std::stringstream numbers(int n, const char *end) {
  std::stringstream text;
  for (int i = 0; i < n; i++)
    text << std::setw(i % 40) << churn(i) << '\n';
  text << end;
  return text;
}

int main() {
  std::stringstream text = numbers(500, "");
  answers_lines(text, std::cout);
  answers_numbers(text = numbers(500, "x 1"));
  try {
    reads_until_it_throws(text = numbers(500, "x 1"));
  } catch (const std::exception &) {
    std::cout << "failed " << text.rdstate() << '\n';
  }

  std::map<u32, u32> table;
  std::vector<std::string> words;
  for (u32 i = 0; i < 900; i++) {
    table[i * 2654435761U] = i;
    words.push_back(std::string(i % 30, 'x') + std::to_string(i));
  }
  updates(table);
  std::vector<u32> kept = filters(table);
  show("kept", kept.data(), kept.size());
  std::cout << finds(words, digest(words[700])) << ' ' << finds(words, 1)
            << '\n';
  runs_off(kept, N);

  std::mt19937 generator;
  printf("%a\n", draws(generator, N));
  for (int round = 0; round < 3; round++) {
    std::cout << draws_up_to_a_hit(generator) << ' ' << generator() << '\n';
    try {
      throws_its_own(kept, N);
    } catch (u32 x) {
      std::cout << x << ' ' << kept.size() << ' ' << rand() << '\n';
    }
  }

  Feedback sink;
  std::ostream into(&sink);
  prints_into(sink, into, OPAQUE(500));
  std::cout << sink.seen << '\n';
}
