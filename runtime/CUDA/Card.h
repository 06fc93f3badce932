// What a model keeps on the device at every batch size.
#ifndef HEDDLE_RUNTIME_CUDA_CARD_H
#define HEDDLE_RUNTIME_CUDA_CARD_H

#include "Api.h"
#include <map>
#include <span>
#include <vector>

namespace heddle::cuda {

inline Address addressOf(const void *Memory) {
  return reinterpret_cast<Address>(Memory);
}

/// All but its construction, and so its destruction too, must be within enter.
class Card {
public:
  /// Takes the first device's primary context, as cuBLAS and cuDNN do.
  explicit Card(const heddle_cuda_model &Model);
  Card(const Card &) = delete;
  Card &operator=(const Card &) = delete;

  /// Makes the context current for a while.
  [[nodiscard]] Undo enter() const;
  /// Compiles the kernels, and copies the weights.
  void load();
  /// Frees all but the context.
  void unload();

  [[nodiscard]] Undo allocate(size_t Bytes) const;
  Handle stream(uint32_t Number);
  /// The library's handle for that stream. Null if it is not at hand.
  Handle library(Vendor Which, uint32_t Stream);

  const heddle_cuda_model &Model;
  Api Cuda;
  int Device = 0;

private:
  Undo Context, Module;
  std::map<uint32_t, Undo> Streams;
  std::map<std::pair<Vendor, uint32_t>, Undo> Libraries;

public:
  std::vector<Handle> Kernels;
  Undo Weights;
};

} // namespace heddle::cuda

#endif
