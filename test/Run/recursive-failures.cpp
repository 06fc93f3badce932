// Recursions and kernels that allocate, check their indices, assert and exit.
// RUN: %same-result %s %t --run=none --run=range --run=assert --run=exit
#include "run.h"
#include <cassert>
#include <csignal>
#include <stdexcept>
#include <string>
#include <vector>

using Words = std::vector<u32>;

extern "C" {
// Each call reads vectors that its caller has made and then destroys.
PARALLEL_FLOW u32 halves(const Words &all) {
  size_t n = all.size();
  if (n == 1)
    return churn(all[0]);
  Words even(n / 2), odd(n / 2);
  for (size_t i = 0; i < n / 2; i++)
    even[i] = all[2 * i], odd[i] = all[2 * i + 1] + 1;
  u32 first = halves(even);
  return churn(first) * 5 + halves(odd);
}

// Many calls throw. The first of them is the one that is caught.
PARALLEL_FLOW u32 look_up(const Words &table, u32 key, int depth) {
  if (depth == 0)
    return table.at(churn(key) % 1000);
  u32 sum = 0;
  for (u32 i = 0; i < 3; i++)
    sum = sum * 7 + look_up(table, key * 3 + i, depth - 1);
  return sum;
}

static NOINLINE void complain(u32 key) { fprintf(stderr, "at %u\n", key); }

PARALLEL_FLOW u32 checked(u32 key, int depth, u32 limit) {
  if (churn(key) % 1000 >= limit) {
    complain(key);
    abort();
  }
  if (depth == 0)
    return key;
  return checked(2 * key, depth - 1, limit) * 3 +
         checked(2 * key + 1, depth - 1, limit);
}

static NOINLINE void stir(u32 *to, const u32 *from, int count) {
  assert(to != nullptr);
  for (int i = 0; i < count; i++)
    to[i] = churn(to[i] + from[i] + to[i / 2]);
}

// It exits only once the kernels before are done, and before any other starts.
PARALLEL_FLOW void kernels(u32 **block, const u32 *picks, int n, int last) {
  for (int i = 0; i < n; i++) {
    stir(block[picks[2 * i] % 16], block[picks[2 * i + 1] % 16], 64);
    if (i == last) {
      show("so far", block[0], 16 * 64);
      exit(3);
    }
  }
}
}

int main(int, char **argv) {
  std::string mode = argv[1];
  setvbuf(stdout, nullptr, _IONBF, 0);
  signal(SIGABRT, [](int) { _Exit(6); });
  u32 *words = fresh(4096), *block[16];
  Words all(words, words + 2048);
  printf("%u\n", OPAQUE(halves(*OPAQUE(&all))));
  try {
    Words table(words, words + (mode == "range" ? 995 : 1000));
    printf("%u\n", look_up(table, 1, OPAQUE(7)));
  } catch (const std::out_of_range &error) {
    puts(error.what());
  }
  printf("%u\n", checked(1, OPAQUE(11), mode == "assert" ? 996 : 1000));
  for (int i = 0; i < 16; i++)
    block[i] = words + 64 * i;
  kernels(OPAQUE(block), words + 2048, OPAQUE(400), mode == "exit" ? 300 : -1);
  show("blocks", words, 1024);
}
