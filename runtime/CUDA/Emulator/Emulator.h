// A GPU on the host: the calls of Calls.h, with their rules checked.
//
// It runs the kernels of `--target cuda-emulated`. Under the names of NVIDIA's
// libraries it also stands in for them: it then checks that a launch's kernel
// is in the PTX, and runs nothing. docs/cuda.md has its settings.
#ifndef HEDDLE_RUNTIME_CUDA_EMULATOR_EMULATOR_H
#define HEDDLE_RUNTIME_CUDA_EMULATOR_EMULATOR_H

#include "../Calls.h"
#include "heddle/Schedule/Random.h"
#include <functional>
#include <optional>
#include <string>

namespace heddle::cuda {

// Declaring them from the runtime's own lists keeps the two in step.
#define DECLARE(Name, ...)                                                     \
  extern "C" __attribute__((visibility("default"))) int Name(__VA_ARGS__);
HEDDLE_DRIVER_CALLS(DECLARE)
HEDDLE_BLAS_CALLS(DECLARE)
HEDDLE_DNN_CALLS(DECLARE)
#undef DECLARE

/// Records the call, and returns what it must return without doing anything:
/// an injected fault, or the error of a missing context.
std::optional<int> intercept(const char *Name, const std::string &Details = {});
#define ENTER(...)                                                             \
  if (std::optional<int> Code =                                                \
          intercept(__func__ __VA_OPT__(, ) __VA_ARGS__))                      \
  return *Code

std::string nameOf(Handle Stream);
bool isCapturing(Handle Stream);
/// Whether those bytes lie within one allocation.
bool isOnDevice(const void *Start, size_t Bytes);
/// Runs the blocks now, or adds them to the stream's capture.
void enqueue(Handle Stream, unsigned Blocks,
             std::function<void(unsigned, Random &)> Block);

/// In Blocks.cpp. The threads take turns in a random order, from one barrier to
/// the next.
void runBlock(const heddle_cuda_host_kernel &Kernel, void **Parameters,
              unsigned Block, unsigned Blocks, Random &Rng);

} // namespace heddle::cuda

#endif
