// The plan of a task graph on a GPU: launches, their streams and their waits.
// A task is a kernel, and its cost is its time on one multiprocessor.
#ifndef HEDDLE_SCHEDULE_STREAMPLAN_H
#define HEDDLE_SCHEDULE_STREAMPLAN_H

#include "heddle/Schedule/TaskGraph.h"
#include "llvm/ADT/SmallVector.h"
#include <cmath>

namespace heddle {

constexpr unsigned MaxMultiprocessors = 4096, MaxStreams = 128;
constexpr size_t MaxStreamTasks = 1'000'000;

struct Gpu {
  unsigned Multiprocessors = 1;
  unsigned Streams = MaxStreams;
  /// No launch is shorter, however many multiprocessors it has.
  double LeastTime = 1;
  /// From the moment that a launch may start until it does.
  double LaunchTime = 0;
  /// What a wait for another stream adds to that.
  double WaitTime = 0;

  [[nodiscard]] llvm::Error validate() const;
  [[nodiscard]] double timeOf(double Load, unsigned Share) const {
    return std::max(LeastTime, Load / Share);
  }
};

struct Launch {
  /// In place of a task: it runs nothing, and only gathers waits.
  static constexpr TaskId Join = UINT32_MAX;

  TaskId Task = Join;
  /// Its segment of the task's range.
  double From = 0, To = 1;
  /// It has so many blocks of equal length, and each takes a multiprocessor.
  unsigned Multiprocessors = 0;
  unsigned Stream = 0;
  unsigned Group = 0;
  /// Earlier launches on other streams. Each of those records an event.
  llvm::SmallVector<uint32_t, 2> Waits = {};

  [[nodiscard]] bool isJoin() const { return Task == Join; }
  /// Of each block.
  [[nodiscard]] double time(const TaskGraph &G, const Gpu &On) const {
    return isJoin() ? 0
                    : On.timeOf(G.cost(Task) * (To - From), Multiprocessors);
  }
};

struct StreamPlan {
  /// In the order in which they are issued.
  std::vector<Launch> Launches;
  /// Whether each group waits for the whole of the one before it.
  bool Grouped = false;
  std::string Scheduler = {};

  [[nodiscard]] unsigned streams() const;
  [[nodiscard]] size_t events() const;
};

/// What the streams and the waits guarantee.
class StreamOrder {
public:
  explicit StreamOrder(unsigned Streams) : Last(Streams) {}
  explicit StreamOrder(const StreamPlan &P);

  void add(const Launch &Next);
  /// Whether the first always ends before the second starts.
  [[nodiscard]] bool precedes(uint32_t A, uint32_t B) const {
    return A < Clocks[size_t(B) * Last.size() + Streams[A]];
  }

private:
  /// Launches count from 1 here. For each launch and stream: the latest that
  /// has ended.
  std::vector<uint32_t> Clocks, Last, Streams;
};

/// A plan is legal when each task's segments cover its range once and follow
/// all of its predecessors', and groups, if any, fit the GPU and keep their
/// order. The error names the first violation.
llvm::Error verifyStreamPlan(const TaskGraph &G, const Gpu &On,
                             const StreamPlan &P);

/// No order of blocks makes the plan longer, if no multiprocessor idles while a
/// block is ready. It is the sum of the groups' times, or else Graham's bound.
double makespanBound(const TaskGraph &G, const Gpu &On, const StreamPlan &P);

/// How the simulated GPU chooses among ready blocks.
struct BlockOrder {
  enum Kind : uint8_t { Issued, Random, LeastUrgent } First = Issued;
  /// Each launch's last block goes only when no other is ready.
  bool Straggles = false;
  /// Blocks and delays may be shorter than their costs, at random.
  bool Varies = false;
  uint64_t Seed = 0;
};

struct StreamTimes {
  std::vector<double> Starts, Finishes;
  double Makespan = 0;
};

/// Runs it block by block. It knows nothing of groups, or of the bound.
StreamTimes simulate(const TaskGraph &G, const Gpu &On, const StreamPlan &P,
                     const BlockOrder &Order = {});
/// The longest of so many runs in hostile orders.
double worstSimulated(const TaskGraph &G, const Gpu &On, const StreamPlan &P,
                      unsigned Runs);

} // namespace heddle

#endif
