// Statistics: the Gram matrix of some samples, in vectors of vectors.
#include "../bench.h"
#include <vector>

using Matrix = std::vector<std::vector<float>>;

NOINLINE void gram(const Matrix &samples, Matrix &result) {
  const size_t count = samples.size(), features = samples[0].size();
  for (size_t a = 0; a < count; a++)
    for (size_t b = 0; b <= a; b++) {
      float dot = 0;
      for (size_t f = 0; f < features; f++)
        dot += samples[a][f] * samples[b][f];
      result[a][b] = result[b][a] = dot / features;
    }
}

int main(int argc, char **argv) {
  int count = size_argument(argc, argv, 1, 900);
  int features = size_argument(argc, argv, 2, 700);
  Matrix samples(count, std::vector<float>(features));
  Matrix result(count, std::vector<float>(count));
  uint64_t seed = 3;
  for (auto &sample : samples)
    for (float &x : sample)
      x = random_unit(&seed) - 0.5;
  gram(samples, result);
  std::vector<float> all;
  for (auto &row : result)
    all.insert(all.end(), row.begin(), row.end());
  print_checksum("gram", all.data(), sizeof(float) * all.size());
}
