// Times launches in small graphs of their own, in microseconds.
#include "Replay.h"
#include <algorithm>
#include <array>
#include <cmath>
#include <sstream>
#include <utility>

namespace heddle::cuda {

namespace {
constexpr uint32_t InARow = 16;
constexpr int Trials = 3;

double timeOf(Replay &Own, std::span<const heddle_cuda_launch> Launches,
              const uint32_t *Waits) {
  Undo Graph = Own.capture(Launches, Waits);
  double Least = INFINITY;
  for (int Trial = 0; Trial < Trials; ++Trial)
    Least = std::min(Least, 1000 * Own.time(2, Graph.get()) / InARow);
  return Least;
}

double timeOf(Replay &Own, const heddle_cuda_launch &Each) {
  return timeOf(Own, std::vector(InARow, Each), nullptr);
}

/// Pairs of empty launches, each of which waits for the whole pair before it.
double timeOfPairs(Replay &Own, heddle_cuda_launch Empty) {
  std::vector<heddle_cuda_launch> Launches;
  std::vector<uint32_t> Waits;
  for (uint32_t Number = 0; Number < 2 * InARow; ++Number) {
    Empty.stream = Number % 2;
    Empty.first_wait = Number;
    Empty.wait_count = Number > 1;
    Launches.push_back(Empty);
    Waits.push_back((Number - 2) ^ 1);
  }
  return timeOf(Own, Launches, Waits.data());
}
} // namespace

std::string calibrate(Replay &Own) {
  int Count = 0;
  std::array<char, 256> Device{};
  Own.Cuda.cuDeviceGetAttribute(&Count, MultiprocessorCount, Own.On.Device);
  Own.Cuda.cuDeviceGetName(Device.data(), Device.size() - 1, Own.On.Device);
  std::ranges::replace_if(
      Device,
      [](char C) { return C && (C < ' ' || C > '~' || C == '"' || C == '\\'); },
      '?');
  heddle_cuda_launch Empty{0, 0, 0, 0, 1, 1, 0, 0};
  double Launch = timeOf(Own, Empty), Least = INFINITY;
  std::map<uint64_t, double> Loads;
  for (const heddle_cuda_launch &Each :
       std::span(Own.Model.launches, Own.Model.launch_count)) {
    if (Each.kernel == HEDDLE_CUDA_JOIN ||
        Loads.contains(Own.Model.kernels[Each.kernel].key))
      continue;
    auto On = [&](int64_t Blocks) {
      return std::max(0.0,
                      timeOf(Own, {0, 1, Each.kernel, Each.stream,
                                   uint32_t(Blocks), uint32_t(Blocks), 0, 0}) -
                          Launch);
    };
    // On a few multiprocessors, the work outweighs the latency.
    int64_t Few = std::max<int64_t>(
        std::min<int64_t>(*Own.numbersOf(Each.kernel), Count) / 4, 1);
    double Widest = On(Count);
    Least = std::min(Least, Widest);
    Loads[Own.Model.kernels[Each.kernel].key] =
        Own.usesLibrary(Each.kernel) ? Widest * Count : On(Few) * double(Few);
  }
  std::ostringstream Text;
  Text.imbue(std::locale::classic());
  Text << "{\n  \"version\": " << HEDDLE_CUDA_COSTS_VERSION
       << ",\n  \"device\": \"" << Device.data()
       << "\",\n  \"multiprocessors\": " << Count
       << ",\n  \"least_time\": " << Least << ",\n  \"launch_time\": " << Launch
       << ",\n  \"wait_time\": "
       << std::max(0.0, timeOfPairs(Own, Empty) - Launch)
       << ",\n  \"loads\": {";
  const char *Separator = "\n";
  for (auto [Key, Load] : Loads)
    Text << std::exchange(Separator, ",\n") << "    \"" << std::hex << Key
         << "\": " << Load;
  Text << "\n  }\n}\n";
  return Text.str();
}

} // namespace heddle::cuda
