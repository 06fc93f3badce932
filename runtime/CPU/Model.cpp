// heddle_model_run: gives a compiled tensor graph its workspace, and runs it.
#include "ABI.h"
#include "Support.h"

#pragma GCC visibility push(default)
#include "heddle/model.h"
#pragma GCC visibility pop

#include "../Statuses.h"
#include <sys/mman.h>

namespace heddle::rt {
namespace {

/// Lies at the start of its own pages.
struct alignas(CacheLine) Workspace {
  size_t Bytes;
};

void unmap(void *Old) {
  if (Old)
    munmap(Old, static_cast<Workspace *>(Old)->Bytes);
}

/// A workspace belongs to whoever takes it out, so no lock is needed.
void *exchange(void *&Place, void *New) {
  return std::atomic_ref(Place).exchange(New, std::memory_order_acq_rel);
}

Workspace *acquire(const heddle_model &Model, int64_t Batch) {
  __int128 Needed = 0;
  for (int Power = 2; Power >= 0; --Power)
    Needed = (Needed * Batch) + Model.workspace[Power];
  if (Needed > INT64_MAX / 2)
    return nullptr;
  size_t Bytes = size_t(Needed) + sizeof(Workspace);
  for (void *&Place : Model.state->workspaces) {
    auto *Old = static_cast<Workspace *>(exchange(Place, nullptr));
    if (Old && Old->Bytes >= Bytes)
      return Old;
    unmap(Old);
  }
  void *Pages = mmap(nullptr, Bytes, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (Pages == MAP_FAILED)
    return nullptr;
  madvise(Pages, Bytes, MADV_HUGEPAGE);
  auto *New = static_cast<Workspace *>(Pages);
  New->Bytes = Bytes;
  return New;
}

void keep(const heddle_model &Model, void *Used) {
  for (void *&Place : Model.state->workspaces)
    if (!(Used = exchange(Place, Used)))
      return;
  unmap(Used);
}

struct alignas(CacheLine) Observed {
  heddle_call Own;
  const heddle_model &Model;
  void (*Observer)(void *, uint32_t);
  void *Context;

  static void run(void *Given, uint32_t Task) {
    auto &Call = *static_cast<Observed *>(Given);
    Call.Model.run(&Call.Own, Task);
    if (Call.Observer)
      Call.Observer(Call.Context, Task);
  }
};

void runTasks(const heddle_model &Model, Observed &Call) {
  constexpr uint64_t KernelStack = 64 << 10;
  static constexpr heddle_node Always{};
  heddle_graph Graph{{.abi_version = HEDDLE_ABI_VERSION,
                      .flags = 0,
                      .site = &Model.state->site,
                      .name = Model.name,
                      .stack_bytes = KernelStack,
                      .nodes = &Always,
                      .extents = nullptr,
                      .node_count = 1,
                      .guard = 0},
                     Model.schedule,
                     Observed::run};
  if (heddle_run_graph(&Graph, &Call,
                       Model.work[0] + (Model.work[1] * Call.Own.batch)))
    return;
  for (uint32_t Step = 0; Step < Model.schedule.step_count; ++Step) {
    const heddle_step &Own = Model.schedule.steps[Step];
    for (uint32_t Task = 0; Task < Own.task_count; ++Task)
      Observed::run(&Call, Model.schedule.tasks[Own.first_task + Task]);
  }
}

} // namespace
} // namespace heddle::rt

int heddle_model_run(const heddle_model *Model, void *const *Tensors,
                     int64_t Batch) {
  return heddle_model_observe(Model, Tensors, Batch, nullptr, nullptr);
}

int heddle_model_observe(const heddle_model *Model, void *const *Tensors,
                         int64_t Batch, void (*Observer)(void *, uint32_t),
                         void *Context) {
  using namespace heddle::rt;
  if (int Status = admit(*Model, Tensors, Batch))
    return Status;
  KeepErrno Keep;
  Workspace *Memory = acquire(*Model, Batch);
  if (!Memory)
    return HEDDLE_MODEL_NO_MEMORY;
  Observed Call{{Tensors, reinterpret_cast<char *>(Memory + 1), Batch, 0},
                *Model,
                Observer,
                Context};
  runTasks(*Model, Call);
  keep(*Model, Memory);
  return Call.Own.status;
}

const char *heddle_model_error(const heddle_model *Model, int Status) {
  return heddle::rt::explain(Model->messages, Status);
}

void heddle_model_release(const heddle_model *Model) {
  for (void *&Place : Model->state->workspaces)
    heddle::rt::unmap(heddle::rt::exchange(Place, nullptr));
}
