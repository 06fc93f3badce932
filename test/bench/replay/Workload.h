// The tasks that every contender in the replay benchmark runs.
#ifndef HEDDLE_TEST_BENCH_REPLAY_WORKLOAD_H
#define HEDDLE_TEST_BENCH_REPLAY_WORKLOAD_H

#include <cstdint>
#include <functional>
#include <utility>
#include <vector>

namespace heddle::bench {

/// Each task reads its predecessors' results from one array, computes for its
/// own number of rounds, and writes its result there. A missed dependence
/// changes the results.
struct Workload {
  std::vector<std::pair<uint32_t, uint32_t>> Edges; // Sorted by target.
  std::vector<uint32_t> FirstEdge;
  std::vector<uint32_t> Rounds;
  std::vector<uint64_t> Results;
  uint64_t Seed = 0;

  uint32_t size() const { return Rounds.size(); }
  void run(uint32_t Task);
};

/// Builds a contender's graph, and returns a function that runs it once.
using Runner = std::function<void()>;
Runner prepareTaskflow(Workload &Tasks, unsigned Threads);
Runner prepareTbb(Workload &Tasks, unsigned Threads);

} // namespace heddle::bench

#endif
