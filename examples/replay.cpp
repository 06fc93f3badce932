// A timing analyser in miniature. The circuit stays the same while the delays
// of its gates change, so the graph is planned once and run for each set of
// delays.
//
//   c++ -std=c++17 -O2 replay.cpp -lHeddleReplay
#include "heddle/Replay.hpp"

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <vector>

constexpr uint32_t Width = 256, Depth = 100, Gates = Width * Depth;

static uint32_t firstInput(uint32_t Gate) { return Gate - Width; }
static uint32_t secondInput(uint32_t Gate) {
  return (Gate - Width) ^ (1U << (Gate / Width % 8));
}

static double delay(uint32_t Gate, double Volts) {
  if (Volts <= 0.3)
    throw std::domain_error("the gates do not switch");
  return (1 + (Gate % 7)) * Volts / std::pow(Volts - 0.3, 1.3);
}

int main() {
  heddle::replay::Graph Circuit;
  for (uint32_t Gate = 0; Gate < Gates; ++Gate) {
    Circuit.addTask(/*Cost=*/1);
    if (Gate >= Width) {
      Circuit.addEdge(firstInput(Gate), Gate);
      Circuit.addEdge(secondInput(Gate), Gate);
    }
  }
  auto Plan = heddle::replay::Plan::make(Circuit);

  std::vector<double> Arrival(Gates);
  for (double Volts : {1.2, 0.9, 0.6, 0.3}) {
    try {
      Plan.run([&](uint32_t Gate) {
        double Ready = Gate < Width ? 0
                                    : std::max(Arrival[firstInput(Gate)],
                                               Arrival[secondInput(Gate)]);
        Arrival[Gate] = Ready + delay(Gate, Volts);
      });
      std::printf("%.1f V: the longest path takes %.1f ps\n", Volts,
                  *std::max_element(Arrival.begin(), Arrival.end()));
    } catch (const std::domain_error &Problem) {
      std::printf("%.1f V: %s\n", Volts, Problem.what());
    }
  }
}
