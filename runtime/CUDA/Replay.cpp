#include "Replay.h"
#include <algorithm>
#include <cmath>
#include <cstring>

namespace heddle::cuda {

Replay::Replay(Card &On, int64_t Batch)
    : On(On), Model(On.Model), Cuda(On.Cuda), Batch(Batch),
      Numbers(Model.number_count), Calls(Model.kernel_count) {
  Model.measure(Batch, Numbers.data());
  auto Bytes =
      size_t(Numbers[2 * size_t(Model.tensor_count)] - Model.weight_bytes);
  Memory = On.allocate(Bytes);
  prepareLibraries();
  Graph = capture({Model.launches, Model.launch_count}, Model.waits);
}

void *Replay::at(int64_t Place) const {
  bool IsWeight = Place < Model.weight_bytes;
  return reinterpret_cast<void *>(
      addressOf((IsWeight ? On.Weights : Memory).get()) + Place -
      (IsWeight ? 0 : Model.weight_bytes));
}

/// A library may allocate at its first call, which a capture forbids, and may
/// refuse only then. So each is made once beforehand, on whatever data.
void Replay::prepareLibraries() {
  std::span Launches(Model.launches, Model.launch_count);
  std::string Refusal;
  auto Attempt = [&](auto Step) {
    for (const heddle_cuda_launch &Each : Launches)
      try {
        if (Each.kernel != HEDDLE_CUDA_JOIN &&
            Model.kernels[Each.kernel].library)
          Step(Each, Calls[Each.kernel]);
      } catch (const Failure &Why) {
        if (!Why.IsLibrarys)
          throw;
        Refusal = Why.Text;
        Calls[Each.kernel] = {};
      }
  };
  std::map<uint32_t, size_t> Needed;
  Attempt([&](const heddle_cuda_launch &Each, LibraryCall &Own) {
    Own = libraryCallFor(*this, Each);
    Needed[Each.stream] = std::max(Needed[Each.stream], Own.WorkspaceBytes);
  });
  for (auto [Stream, Bytes] : Needed)
    if (Bytes)
      Workspaces[Stream] = On.allocate(Bytes);
  Attempt([&](const heddle_cuda_launch &Each, LibraryCall &Own) {
    if (Own.Issue) {
      issue(Each);
      Cuda.cuStreamSynchronize(On.stream(Each.stream));
    }
  });
  if (const char *Wanted = getenv("HEDDLE_STATS");
      Wanted && *Wanted && strcmp(Wanted, "0") != 0)
    fprintf(stderr, "heddle: batch=%lld library_calls=%td of %td%s%s\n",
            static_cast<long long>(Batch),
            std::ranges::count_if(Calls,
                                  [](auto &Each) { return bool(Each.Issue); }),
            std::count_if(Model.kernels, Model.kernels + Model.kernel_count,
                          [](auto &Each) { return Each.library; }),
            Refusal.empty() ? "" : "; ", Refusal.c_str());
}

void Replay::issue(const heddle_cuda_launch &Launch) {
  if (Launch.kernel == HEDDLE_CUDA_JOIN)
    return;
  if (usesLibrary(Launch.kernel) && Launch.from < Launch.to)
    return Calls[Launch.kernel].Issue(Workspaces[Launch.stream].get());
  const int64_t *Own = numbersOf(Launch.kernel);
  auto TileAt = [&](double Part) {
    return Part < 1 ? std::llround(Part * double(Own[0])) : Own[0];
  };
  std::vector<int64_t> Values{TileAt(Launch.from), TileAt(Launch.to), Batch,
                              int64_t(addressOf(Memory.get()))};
  for (int64_t Place :
       std::span(Own + 1, Model.kernels[Launch.kernel].place_count))
    Values.push_back(int64_t(addressOf(at(Place))));
  std::vector<void *> Parameters;
  Parameters.reserve(Values.size());
  for (int64_t &Each : Values)
    Parameters.push_back(&Each);
  int64_t Planned =
      std::clamp<int64_t>(Launch.blocks * Batch / Model.planned_batch,
                          Launch.blocks, Launch.most_blocks);
  auto Blocks =
      unsigned(std::clamp<int64_t>(Values[1] - Values[0], 1, Planned));
  Cuda.cuLaunchKernel(On.Kernels[Launch.kernel], Blocks, 1, 1,
                      HEDDLE_CUDA_THREADS, 1, 1, 0, On.stream(Launch.stream),
                      Parameters.data(), nullptr);
}

/// Each other stream enters the capture by its first wait, and must lead back
/// to stream 0. The plan's own waits serve for both where they can.
void Replay::issueAll(std::span<const heddle_cuda_launch> Launches,
                      const uint32_t *Waits, std::vector<Undo> &Events) {
  auto Record = [&](uint32_t Stream) {
    Events.push_back(
        create(Cuda.cuEventCreate, Cuda.cuEventDestroy_v2, WithoutTiming));
    Cuda.cuEventRecord(Events.back().get(), On.stream(Stream));
    return Events.back().get();
  };
  auto Wait = [&](uint32_t Stream, Handle Event) {
    Cuda.cuStreamWaitEvent(On.stream(Stream), Event, 0);
  };
  std::vector<bool> IsAwaited(Launches.size());
  std::map<uint32_t, size_t> Last;
  Handle Start = nullptr;
  for (const heddle_cuda_launch &Each : Launches) {
    for (uint32_t Earlier : std::span(Waits + Each.first_wait, Each.wait_count))
      IsAwaited[Earlier] = true;
    if (Last.insert_or_assign(Each.stream, &Each - Launches.data()).second &&
        Each.stream && !Each.wait_count)
      Wait(Each.stream, Start = Start ? Start : Record(0));
  }
  std::vector<Handle> Ends;
  for (const heddle_cuda_launch &Each : Launches) {
    for (uint32_t Earlier : std::span(Waits + Each.first_wait, Each.wait_count))
      Wait(Each.stream, Ends[Earlier]);
    issue(Each);
    Ends.push_back(IsAwaited[Ends.size()] ? Record(Each.stream) : nullptr);
  }
  for (auto [Stream, Number] : Last)
    if (Stream && !IsAwaited[Number])
      Wait(0, Record(Stream));
}

Undo Replay::capture(std::span<const heddle_cuda_launch> Launches,
                     const uint32_t *Waits) {
  for (const heddle_cuda_launch &Each : Launches)
    On.stream(Each.stream);
  std::vector<Undo> Events;
  Handle Made = nullptr;
  Cuda.cuStreamBeginCapture_v2(On.stream(0), CaptureThreadLocal);
  try {
    issueAll(Launches, Waits, Events);
  } catch (...) {
    if (!Cuda.cuStreamEndCapture.Raw(On.stream(0), &Made))
      Cuda.cuGraphDestroy.Raw(Made);
    throw;
  }
  Cuda.cuStreamEndCapture(On.stream(0), &Made);
  Undo Captured(Made, Cuda.cuGraphDestroy.Raw);
  return create(Cuda.cuGraphInstantiateWithFlags, Cuda.cuGraphExecDestroy, Made,
                0);
}

int32_t Replay::run(void *const *Tensors) {
  Handle Main = On.stream(0);
  auto Copy = [&](const void *To, const void *From, size_t Bytes) {
    Cuda.cuMemcpyAsync(addressOf(To), addressOf(From), Bytes, Main);
  };
  Cuda.cuMemsetD32Async(addressOf(Memory.get()), 0, 1, Main);
  for (size_t Each = 0; Each < Model.argument_count; ++Each)
    Copy(at(Numbers[2 * Each]), Tensors[Each], Numbers[2 * Each + 1]);
  Cuda.cuGraphLaunch(Graph.get(), Main);
  for (size_t Each = Model.argument_count; Each < Model.tensor_count; ++Each)
    Copy(Tensors[Each], at(Numbers[2 * Each]), Numbers[2 * Each + 1]);
  int32_t Status = 0;
  Copy(&Status, Memory.get(), sizeof Status);
  Cuda.cuStreamSynchronize(Main);
  return Status;
}

double Replay::time(int Replays, Handle Other) {
  Handle Main = On.stream(0), Which = Other ? Other : Graph.get();
  Undo Start = create(Cuda.cuEventCreate, Cuda.cuEventDestroy_v2, 0);
  Undo End = create(Cuda.cuEventCreate, Cuda.cuEventDestroy_v2, 0);
  Cuda.cuGraphLaunch(Which, Main);
  Cuda.cuEventRecord(Start.get(), Main);
  for (int Round = 0; Round < Replays; ++Round)
    Cuda.cuGraphLaunch(Which, Main);
  Cuda.cuEventRecord(End.get(), Main);
  Cuda.cuStreamSynchronize(Main);
  float Elapsed = 0;
  Cuda.cuEventElapsedTime(&Elapsed, Start.get(), End.get());
  return Elapsed / double(Replays);
}

} // namespace heddle::cuda
