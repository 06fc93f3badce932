// Cuts the phases of a nest into tasks, and runs them on any number of threads.
#ifndef HEDDLE_RUNTIME_CPU_TILEJOB_H
#define HEDDLE_RUNTIME_CPU_TILEJOB_H

#include "Scratch.h"
#include "TileWalk.h"

namespace heddle::rt {

/// Each thread goes through the phases in order, and leaves one when all its
/// tasks have been claimed, though some may still be running. A task waits only
/// for tasks of earlier phases and, in a wavefront, for the one claimed before
/// it. So whatever it waits for has a thread.
class TileJob : Pinned {
public:
  TileJob(const BoundNest &Nest, unsigned Width) : Nest(Nest), Width(Width) {}

  /// False if there is not enough memory.
  bool prepare();
  /// Returns when no task is left to claim. Ranks are below the width.
  void work(unsigned Rank, void *const *Arrays);

private:
  struct alignas(CacheLine) Counter {
    std::atomic<int64_t> Value;
  };
  struct Grid {
    Stretch All[HEDDLE_MAX_AXES];
    int64_t Size[HEDDLE_MAX_AXES], Count[HEDDLE_MAX_AXES];
    int64_t Tasks;
    /// For each task, the last position that it has finished on the second axis
    /// of a wavefront; or Finished.
    std::atomic<int64_t> *Progress;
    size_t Spacing;
    Counter *Claimed; ///< From each rank's share.
    Counter Done;

    [[nodiscard]] std::atomic<int64_t> &progress(int64_t Task) const {
      return Progress[Task * Spacing];
    }
    void resize(unsigned Axis, int64_t NewSize);
  };

  void cut(const heddle_phase &Phase, Grid &Tasks) const;
  void cutWavefront(const heddle_phase &Phase, Grid &Tasks,
                    heddle_box Box) const;
  void cutIndependent(const heddle_phase &Phase, Grid &Tasks) const;
  void awaitPhase(const heddle_phase_wait &Wait, const heddle_box &Box) const;
  void awaitTasks(const heddle_phase_wait &Wait, const heddle_box &Box,
                  unsigned Axis, int64_t Task) const;
  void runTask(uint32_t Phase, int64_t Task, TileWalk &Walk) const;
  void runWave(uint32_t Phase, int64_t Task, TileWalk &Walk) const;

  const BoundNest &Nest;
  unsigned Width;
  Grid *Grids = nullptr;
  Scratch<4 * sizeof(Grid)> GridMemory;
  Scratch<32 * CacheLine> StateMemory;
};

} // namespace heddle::rt

#endif
