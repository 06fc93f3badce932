// Number theory: four tables that each take a long serial computation, built by
// calls that return containers and so may throw.
#include "../bench.h"
#include <algorithm>
#include <set>
#include <vector>

NOINLINE std::vector<int> divisor_sums(int limit) {
  std::vector<int> sums(limit + 1);
  for (int divisor = 1; divisor <= limit; ++divisor)
    for (int multiple = divisor; multiple <= limit; multiple += divisor)
      sums[multiple] ^= sums[multiple - divisor] + divisor;
  return sums;
}

NOINLINE std::vector<uint32_t> partitions(int limit) {
  std::vector<uint32_t> ways{1};
  for (int n = 1; n <= limit; ++n) {
    uint32_t sum = 0;
    for (int k = 1, gap = 1; gap <= n; gap += 3 * k++ + 1) {
      uint32_t pair = ways[n - gap] + (gap + k <= n ? ways[n - gap - k] : 0);
      sum += k % 2 ? pair : -pair;
    }
    ways.push_back(sum);
  }
  return ways;
}

NOINLINE std::vector<long> recaman(int length) {
  std::set<long> seen{0};
  std::vector<long> terms{0};
  for (long step = 1; step < length; ++step) {
    long back = terms.back() - step;
    terms.push_back(back > 0 && !seen.count(back) ? back : back + 2 * step);
    seen.insert(terms.back());
  }
  return terms;
}

NOINLINE std::vector<uint32_t> residues(int count) {
  std::vector<uint32_t> powers{3};
  while (int(powers.size()) < count)
    powers.push_back(uint64_t{powers.back()} * 48271 % 2147483647);
  std::sort(powers.begin(), powers.end());
  return powers;
}

template <typename T> void show(const char *name, const std::vector<T> &table) {
  print_checksum(name, table.data(), table.size() * sizeof(T));
}

int main(int argc, char **argv) {
  int scale = size_argument(argc, argv, 1, 1000);
  std::vector<int> sums;
  std::vector<uint32_t> ways, powers;
  std::vector<long> terms;
#pragma omp parallel sections
  {
#pragma omp section
    sums = divisor_sums(2000 * scale);
#pragma omp section
    ways = partitions(250 * scale);
#pragma omp section
    terms = recaman(300 * scale);
#pragma omp section
    powers = residues(1000 * scale);
  }
  show("sums", sums);
  show("partitions", ways);
  show("recaman", terms);
  show("residues", powers);
}
