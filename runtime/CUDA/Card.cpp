#include "Card.h"
#include <array>

namespace heddle::cuda {

Card::Card(const heddle_cuda_model &Model)
    : Model(Model), Cuda(*Model.image == 0) {
  int Count = 0;
  Cuda.cuInit(0);
  Cuda.cuDeviceGetCount(&Count);
  if (Count < 1)
    throw Failure{HEDDLE_CUDA_NO_DEVICE, "there is no CUDA device"};
  Cuda.cuDeviceGet(&Device, 0);
  Handle Own = nullptr;
  Cuda.cuDevicePrimaryCtxRetain(&Own, Device);
  Context = {Own,
             [this](Handle) { Cuda.cuDevicePrimaryCtxRelease_v2.Raw(Device); }};
}

Undo Card::enter() const {
  Cuda.cuCtxPushCurrent_v2(Context.get());
  return {Context.get(),
          [this](Handle Own) { Cuda.cuCtxPopCurrent_v2.Raw(&Own); }};
}

void Card::load() {
  std::array<char, 1024> Log{};
  std::array<int, 2> Options{JitErrorLog, JitErrorLogBytes};
  std::array<void *, 2> Values{Log.data(),
                               reinterpret_cast<void *>(Log.size() - 1)};
  try {
    Module = create(Cuda.cuModuleLoadDataEx, Cuda.cuModuleUnload, Model.image,
                    Options.size(), Options.data(), Values.data());
  } catch (Failure &Why) {
    Why.Text += Log[0] ? std::string("; ") + Log.data() : "";
    throw;
  }
  Kernels.resize(Model.kernel_count);
  for (size_t Number = 0; Number < Kernels.size(); ++Number)
    Cuda.cuModuleGetFunction(&Kernels[Number], Module.get(),
                             ("k" + std::to_string(Number)).c_str());
  if (!Model.weight_bytes)
    return;
  Weights = allocate(Model.weight_bytes);
  Cuda.cuMemcpyAsync(addressOf(Weights.get()), addressOf(Model.weights),
                     Model.weight_bytes, stream(0));
  Cuda.cuStreamSynchronize(stream(0));
}

void Card::unload() {
  Libraries.clear();
  Streams.clear();
  Weights.reset();
  Module.reset();
}

Undo Card::allocate(size_t Bytes) const {
  Address Start = 0;
  try {
    Cuda.cuMemAlloc_v2(&Start, Bytes);
  } catch (Failure &Why) {
    Why.Text += ", for " + std::to_string(Bytes) + " bytes";
    throw;
  }
  return {reinterpret_cast<void *>(Start),
          [this](void *Own) { Cuda.cuMemFree_v2.Raw(addressOf(Own)); }};
}

Handle Card::stream(uint32_t Number) {
  Undo &Own = Streams[Number];
  if (!Own)
    Own = create(Cuda.cuStreamCreate, Cuda.cuStreamDestroy_v2, NonBlocking);
  return Own.get();
}

/// cuBLAS repeats its bits only if streams share no handle and no workspace.
Handle Card::library(Vendor Which, uint32_t Stream) {
  auto [Own, IsNew] = Libraries.try_emplace({Which, Stream});
  if (IsNew && Cuda.load(Which)) {
    bool IsBlas = Which == Vendor::Blas;
    Undo Made = IsBlas ? create(Cuda.cublasCreate_v2, Cuda.cublasDestroy_v2)
                       : create(Cuda.cudnnCreate, Cuda.cudnnDestroy);
    (IsBlas ? Cuda.cublasSetStream_v2 : Cuda.cudnnSetStream)(Made.get(),
                                                             stream(Stream));
    Own->second = std::move(Made);
  }
  return Own->second.get();
}

} // namespace heddle::cuda
