// Graphs and machines for the scheduling tests.
#ifndef HEDDLE_TEST_UNIT_SCHEDULE_INSTANCES_H
#define HEDDLE_TEST_UNIT_SCHEDULE_INSTANCES_H

#include "heddle/Schedule/Generators.h"
#include "heddle/Schedule/Scheduler.h"
#include <gtest/gtest.h>

namespace heddle::test {

/// The value, or the end of the test program with the error's message.
template <typename T> T must(llvm::Expected<T> Value) {
  return llvm::ExitOnError("unexpected error: ")(std::move(Value));
}

/// Whether \p Failure is an error whose message holds \p Words.
testing::AssertionResult failsWith(llvm::Error Failure, llvm::StringRef Words);
template <typename T>
testing::AssertionResult failsWith(llvm::Expected<T> Value,
                                   llvm::StringRef Words) {
  return failsWith(Value.takeError(), Words);
}
testing::AssertionResult succeeds(llvm::Error Failure);

/// Tasks named a, b, c and so on.
TaskGraph graphOf(llvm::ArrayRef<double> Costs, std::vector<Edge> Edges = {});

/// What an awkward instance may contain.
struct Quirks {
  bool Zeros = true, Fractions = true, Speeds = true, Memory = true;
  bool Ranges = false;
};

struct Instance {
  TaskGraph G;
  Machine M;
};

/// Always feasible, though memory may leave only one way to place the tasks.
Instance awkwardInstance(Random &Rng, unsigned MaxTasks, unsigned MaxProcessors,
                         Quirks Allowed = {});

Plan planWith(llvm::StringRef Scheduler, const TaskGraph &G, const Machine &M,
              std::optional<uint64_t> Effort = EffortPerMillisecond);
double lengthWith(llvm::StringRef Scheduler, const TaskGraph &G,
                  const Machine &M,
                  std::optional<uint64_t> Effort = EffortPerMillisecond);

} // namespace heddle::test

#endif
