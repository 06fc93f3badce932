// A model at one batch size: its memory, and its launches as a CUDA graph.
#ifndef HEDDLE_RUNTIME_CUDA_REPLAY_H
#define HEDDLE_RUNTIME_CUDA_REPLAY_H

#include "Card.h"

namespace heddle::cuda {

struct LibraryCall {
  size_t WorkspaceBytes = 0;
  /// Puts it on its stream. Empty if the kernel must run instead.
  std::function<void(void *Workspace)> Issue = {};
};

class Replay {
public:
  Replay(Card &On, int64_t Batch);

  /// Copies in, replays and copies out. Returns the status.
  int32_t run(void *const *Tensors);
  /// The mean milliseconds of a replay: of the model's graph, or of another.
  double time(int Replays, Handle Other = nullptr);
  /// The launches' waits are among those.
  Undo capture(std::span<const heddle_cuda_launch> Launches,
               const uint32_t *Waits);

  [[nodiscard]] const int64_t *numbersOf(uint32_t Kernel) const {
    return &Numbers[Model.kernels[Kernel].first_number];
  }
  [[nodiscard]] bool usesLibrary(uint32_t Kernel) const {
    return bool(Calls[Kernel].Issue);
  }
  [[nodiscard]] void *at(int64_t Place) const;

  Card &On;
  const heddle_cuda_model &Model;
  const Api &Cuda;
  const int64_t Batch;

private:
  void prepareLibraries();
  void issue(const heddle_cuda_launch &Launch);
  void issueAll(std::span<const heddle_cuda_launch> Launches,
                const uint32_t *Waits, std::vector<Undo> &Events);

  std::vector<int64_t> Numbers;
  Undo Memory;
  std::vector<LibraryCall> Calls;
  std::map<uint32_t, Undo> Workspaces;
  Undo Graph;
};

/// In Libraries.cpp.
LibraryCall libraryCallFor(Replay &Own, const heddle_cuda_launch &Launch);
/// In Calibrate.cpp. Returns a file of costs.
std::string calibrate(Replay &Own);

} // namespace heddle::cuda

#endif
