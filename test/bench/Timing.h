// What the benchmarks of the runtime and of replay share.
#ifndef HEDDLE_TEST_BENCH_TIMING_H
#define HEDDLE_TEST_BENCH_TIMING_H

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <functional>
#include <string>
#include <thread>
#include <vector>

namespace heddle::bench {

inline double secondsFor(const std::function<void()> &Action) {
  using Clock = std::chrono::steady_clock;
  Clock::time_point Start = Clock::now();
  Action();
  return std::chrono::duration<double>(Clock::now() - Start).count();
}

/// Computes for a time in proportion to `Rounds`.
inline uint64_t churn(uint64_t Value, uint64_t Rounds) {
  for (; Rounds != 0; --Rounds)
    Value = (Value ^ (Value >> 29)) * 0x9e3779b97f4a7c15;
  return Value;
}

inline double roundsFor(double Seconds) {
  constexpr uint64_t Rounds = 1 << 20;
  static const double RoundTime = [] {
    volatile uint64_t Value = 1;
    double Best = INFINITY;
    for (int Try = 0; Try < 10; ++Try)
      Best = std::min(Best, secondsFor([&] { Value = churn(Value, Rounds); }));
    return Best / Rounds;
  }();
  return Seconds / RoundTime;
}

struct Contender {
  const char *Name;
  std::function<void()> Run;
};

/// Times the contenders in turn, each in batches of about 20 ms, and prints the
/// speed-up of each one's best batch over the first one's.
inline void race(const std::string &Title, const std::vector<Contender> &Field,
                 unsigned Repeats) {
  constexpr double BatchSeconds = 0.02;
  Field.front().Run();
  auto Batch = std::lround(std::ceil(BatchSeconds / secondsFor(Field[0].Run)));
  std::vector<double> Best(Field.size(), INFINITY);
  for (unsigned Repeat = 0; Repeat < Repeats; ++Repeat)
    for (size_t I = 0; I < Field.size(); ++I) {
      // The last one's threads must have stopped spinning.
      std::this_thread::sleep_for(std::chrono::milliseconds(3));
      Best[I] = std::min(Best[I], secondsFor([&] {
                           for (long Call = 0; Call < Batch; ++Call)
                             Field[I].Run();
                         }));
    }
  printf("%-28s %s %10.2f us", Title.c_str(), Field[0].Name,
         Best[0] / Batch * 1e6);
  for (size_t I = 1; I < Field.size(); ++I)
    printf("  %s %.2fx", Field[I].Name, Best[0] / Best[I]);
  printf("\n");
  fflush(stdout);
}

} // namespace heddle::bench

#endif
