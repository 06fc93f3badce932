// Random numbers that are the same with every standard library.
#ifndef HEDDLE_SCHEDULE_RANDOM_H
#define HEDDLE_SCHEDULE_RANDOM_H

#include <cstdint>
#include <utility>
#include <vector>

namespace heddle {

/// SplitMix64. The distributions of <random> differ between implementations.
class Random {
public:
  explicit Random(uint64_t Seed, uint64_t Stream = 0) : State(Seed) {
    State = next() + Stream;
    State = next();
  }

  uint64_t next() {
    uint64_t Z = State += 0x9e3779b97f4a7c15;
    Z = (Z ^ Z >> 30) * 0xbf58476d1ce4e5b9;
    Z = (Z ^ Z >> 27) * 0x94d049bb133111eb;
    return Z ^ Z >> 31;
  }
  /// In [0, Count).
  uint32_t below(uint32_t Count) { return (next() >> 32) * Count >> 32; }
  /// In [Low, High].
  uint32_t between(uint32_t Low, uint32_t High) {
    return Low + below(High - Low + 1);
  }
  /// In [0, 1).
  double unit() { return double(static_cast<int64_t>(next() >> 11)) * 0x1p-53; }
  bool chance(double Probability) { return unit() < Probability; }

  template <typename Range> const auto &pick(const Range &Items) {
    return Items[below(Items.size())];
  }
  template <typename T> void shuffle(std::vector<T> &Items) {
    for (uint32_t I = Items.size(); I > 1; --I)
      std::swap(Items[I - 1], Items[below(I)]);
  }

private:
  uint64_t State;
};

} // namespace heddle

#endif
