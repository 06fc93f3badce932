// The functions of heddle/cuda_model.h. No exception leaves them.
#include "../Statuses.h"
#include "Replay.h"
#include <atomic>
#include <list>
#include <mutex>
#include <optional>

namespace heddle::cuda {
namespace {

/// An epoch's last batch, and the tests between epochs, have other sizes.
constexpr size_t KeptSizes = 4;

thread_local Failure LastFailure{0, {}};

/// It lasts until the process ends, when the driver may be gone already.
struct State {
  std::mutex Turn;
  std::optional<Card> On;
  /// The latest first.
  std::list<Replay> Replays;

  Replay &replayFor(int64_t Batch);
  void clear();
};

Replay &State::replayFor(int64_t Batch) {
  auto Known = std::ranges::find(Replays, Batch, &Replay::Batch);
  if (Known != Replays.end()) {
    Replays.splice(Replays.begin(), Replays, Known);
    return *Known;
  }
  if (Replays.size() == KeptSizes)
    Replays.pop_back();
  try {
    return Replays.emplace_front(*On, Batch);
  } catch (const Failure &Why) {
    if (Why.Status != HEDDLE_CUDA_NO_MEMORY || Replays.empty())
      throw;
  }
  Replays.clear();
  return Replays.emplace_front(*On, Batch);
}

void State::clear() {
  Undo Current;
  try {
    Current = On ? On->enter() : nullptr;
  } catch (const Failure &) { // NOLINT(bugprone-empty-catch): the frees then
                              // fail harmlessly.
  }
  Replays.clear();
  if (On)
    On->unload();
  Current.reset();
  On.reset();
}

State &stateOf(const heddle_cuda_model &Model) {
  std::atomic_ref Place(*Model.state);
  if (void *None = nullptr; !Place.load())
    if (auto *New = new State; !Place.compare_exchange_strong(None, New))
      delete New;
  return *static_cast<State *>(Place.load());
}

/// After a failure, the next call starts afresh.
template <typename F>
int withReplay(const heddle_cuda_model &Model, int64_t Batch, F Use) try {
  State &Own = stateOf(Model);
  std::scoped_lock Lock(Own.Turn);
  try {
    bool IsNew = !Own.On;
    if (IsNew)
      Own.On.emplace(Model);
    Undo Current = Own.On->enter();
    if (IsNew)
      Own.On->load();
    return Use(Own.replayFor(Batch));
  } catch (...) {
    Own.clear();
    throw;
  }
} catch (const Failure &Why) {
  LastFailure = Why;
  return Why.Status;
} catch (const std::bad_alloc &) {
  return HEDDLE_MODEL_NO_MEMORY;
}

} // namespace
} // namespace heddle::cuda

using namespace heddle::cuda;
using heddle::rt::admit, heddle::rt::explain;

int heddle_cuda_run(const heddle_cuda_model *Model, void *const *Tensors,
                    int64_t Batch) {
  if (int Status = admit(*Model, Tensors, Batch))
    return Status;
  return withReplay(*Model, Batch,
                    [&](Replay &Own) { return Own.run(Tensors); });
}

int heddle_cuda_time(const heddle_cuda_model *Model, int64_t Batch, int Replays,
                     double *Milliseconds) {
  if (int Status = admit(*Model, nullptr, Batch))
    return Status;
  return withReplay(*Model, Batch, [&](Replay &Own) {
    *Milliseconds = Own.time(std::max(Replays, 1));
    return 0;
  });
}

int heddle_cuda_calibrate(const heddle_cuda_model *Model, int64_t Batch,
                          const char **Costs) {
  if (int Status = admit(*Model, nullptr, Batch))
    return Status;
  return withReplay(*Model, Batch, [&](Replay &Own) {
    thread_local std::string Text;
    *Costs = (Text = calibrate(Own)).c_str();
    return 0;
  });
}

const char *heddle_cuda_error(const heddle_cuda_model *Model, int Status) {
  if (Status && Status == LastFailure.Status)
    return LastFailure.Text.c_str();
  return Status <= HEDDLE_CUDA_NO_DRIVER && Status >= HEDDLE_CUDA_FAILED
             ? "the GPU could not be used"
             : explain(Model->messages, Status);
}

void heddle_cuda_release(const heddle_cuda_model *Model) {
  if (auto *Own = static_cast<State *>(std::atomic_ref(*Model->state).load())) {
    std::scoped_lock Lock(Own->Turn);
    Own->clear();
  }
}
