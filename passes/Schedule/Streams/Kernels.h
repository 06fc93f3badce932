// What the parts of the stream scheduler share.
#ifndef HEDDLE_PASSES_SCHEDULE_STREAMS_KERNELS_H
#define HEDDLE_PASSES_SCHEDULE_STREAMS_KERNELS_H

#include "heddle/Schedule/StreamScheduler.h"

namespace heddle {

struct Kernels {
  Kernels(const TaskGraph &G, const Gpu &On,
          llvm::ArrayRef<KernelTraits> Given);

  /// The most multiprocessors that so much of the task can use.
  [[nodiscard]] unsigned widest(TaskId T, double Part = 1) const;
  [[nodiscard]] double fastest(TaskId T, double Part = 1) const {
    return On.timeOf(G.cost(T) * Part, widest(T, Part));
  }

  const TaskGraph &G;
  const Gpu &On;
  std::vector<KernelTraits> Traits;
  /// The longest path from each task's start, with every task at its widest.
  std::vector<double> Urgency;
};

/// Which of the ready kernels set a group's length. The others take the spare
/// multiprocessors.
enum class Core : uint8_t {
  /// Those that lead to the earliest join.
  SameJoin,
  /// Those with the longest row of kernels to follow.
  Deepest,
  All,
  MostUrgent,
  /// The most urgent ones that can fill the GPU.
  Filling
};

/// In Groups.cpp. The launches have no streams yet.
std::vector<Launch> formGroups(const Kernels &All, Core Rule, bool MaySplit);

// In Waits.cpp.

/// Gives the members of each group different streams.
void spreadGroups(const Kernels &All, std::vector<Launch> &Launches);
/// Makes each group wait for the one before it.
StreamPlan withBarriers(llvm::ArrayRef<Launch> Launches);
/// These three take whole tasks, in a topological order. This gives each a
/// stream to itself, however many that takes.
StreamPlan onOwnStreams(const TaskGraph &G, std::vector<Launch> Launches);
/// Streams that need the fewest waits.
void chainStreams(const Kernels &All, std::vector<Launch> &Launches);
/// Adds the waits that the edges need and no others imply.
StreamPlan withWaits(const TaskGraph &G, std::vector<Launch> Launches);

} // namespace heddle

#endif
