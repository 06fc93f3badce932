// Statistics: a confidence interval for the median, by resampling. Each
// replicate has its own generator and sample, and uses standard algorithms.
#include "../bench.h"
#include <algorithm>
#include <numeric>
#include <random>
#include <vector>

struct Estimate {
  double median, trimmed_mean;
};

static Estimate replicate(const std::vector<double> &data, unsigned seed) {
  std::mt19937 generator(seed);
  std::uniform_int_distribution<size_t> pick(0, data.size() - 1);
  std::normal_distribution<double> noise(0, 0.01);
  std::vector<double> sample;
  std::generate_n(std::back_inserter(sample), data.size(),
                  [&] { return data.at(pick(generator)) + noise(generator); });
  std::sort(sample.begin(), sample.end());
  size_t cut = sample.size() / 10;
  double sum = std::accumulate(sample.begin() + cut, sample.end() - cut, 0.0);
  return {sample[sample.size() / 2], sum / double(sample.size() - 2 * cut)};
}

int main(int argc, char **argv) {
  uint64_t state = 3;
  std::vector<double> data(2000);
  for (double &value : data)
    value = -std::log(1 - random_unit(&state));
  std::vector<Estimate> estimates(size_argument(argc, argv, 1, 2000));
#pragma omp parallel for
  for (size_t i = 0; i < estimates.size(); ++i)
    estimates[i] = replicate(data, unsigned(i));
  print_checksum("estimates", estimates.data(),
                 estimates.size() * sizeof(Estimate));
}
