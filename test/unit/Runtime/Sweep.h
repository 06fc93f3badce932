// Runs a test at each thread count, on the executor and as OpenMP tasks.
#ifndef HEDDLE_TEST_UNIT_RUNTIME_SWEEP_H
#define HEDDLE_TEST_UNIT_RUNTIME_SWEEP_H

#include "Regions.h"

#include <gtest/gtest.h>
#include <omp.h>

namespace heddle::test {

class Sweep : public testing::TestWithParam<std::tuple<int, bool>> {
protected:
  Sweep() { omp_set_num_threads(threads()); }

  static int threads() { return std::get<0>(GetParam()); }
  static bool usesTasks() { return std::get<1>(GetParam()); }
  static uint32_t emission() {
    return usesTasks() ? HEDDLE_REGION_OPENMP_TASKS : 0;
  }
  /// One thread declines every region but a fixed shape.
  static uint32_t forced() {
    return HEDDLE_REGION_FORCED | emission() |
           (threads() == 1 ? HEDDLE_REGION_FIXED_SHAPE : 0);
  }
  /// A fixed shape needs this much to be run at all.
  static constexpr int64_t LittleWork = InitialThreshold;
};

inline auto everySetting() {
  return testing::Combine(testing::Values(1, 2, 7), testing::Bool());
}

} // namespace heddle::test

#endif
