// The totals at the head of a trace. See docs/seeing.md.
#ifndef HEDDLE_PROFILE_PROFILE_H
#define HEDDLE_PROFILE_PROFILE_H

#include "heddle/Schedule/Source.h"
#include "heddle/runtime.h"
#include "llvm/ADT/StringMap.h"

namespace heddle {

constexpr double CyclesPerNanosecond = HEDDLE_CYCLES_PER_NANOSECOND;

/// Times are in nanoseconds.
struct RegionTotals {
  std::string Name, Key, Kind;
  /// Of the parallel runs that lay in no other region, each summed. For a
  /// probe, just the first two.
  double Runs = 0, Elapsed = 0, Busy = 0, Threads = 0, Pieces = 0;
  /// Visits.
  double Parallel = 0, Serial = 0, GuardFailed = 0;
  /// What the compiler estimated for the runtime's runs, and what they took.
  double Work = 0, WorkTime = 0;
  struct FailedTest {
    std::string Test;
    double Count = 0;
  };
  std::vector<FailedTest> FailedTests;
  /// Means, or negative for a task that was not recorded.
  std::vector<double> TaskTimes;

  [[nodiscard]] bool isProbe() const { return Kind == "serial"; }
};

class Profile {
public:
  /// Parses only the totals, where they come first.
  static llvm::Expected<Profile> parse(const Source &Trace);

  /// What the runtime saw of a region, or else null.
  [[nodiscard]] const RegionTotals *region(llvm::StringRef Key) const {
    return find(RegionOfKey, Key);
  }
  /// What a probe saw of the original code, or else null.
  [[nodiscard]] const RegionTotals *probe(llvm::StringRef Key) const {
    return find(ProbeOfKey, Key);
  }

  std::string Program;
  double Elapsed = 0, Dropped = 0;
  /// As the trace's events number them.
  std::vector<RegionTotals> Regions;

private:
  using Index = llvm::StringMap<RegionTotals>;
  static const RegionTotals *find(const Index &In, llvm::StringRef Key);

  /// Code that was copied has several entries above, which these add up.
  Index RegionOfKey, ProbeOfKey;
};

} // namespace heddle

#endif
