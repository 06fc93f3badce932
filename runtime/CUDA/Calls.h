// The part of NVIDIA's interfaces that Heddle uses, so that it builds without
// their headers. test/MLIR/cuda-headers.cpp compares the two.
#ifndef HEDDLE_RUNTIME_CUDA_CALLS_H
#define HEDDLE_RUNTIME_CUDA_CALLS_H

#include <cstddef>
#include <cstdint>

#pragma GCC visibility push(default)
#include "heddle/cuda_model.h"
#pragma GCC visibility pop

namespace heddle::cuda {

using Handle = void *;
using Address = uint64_t;
using In = const void *;

enum : int {
  OutOfMemory = 2,
  StubLibrary = 34,
  NoDevice = 100,
  MultiprocessorCount = 16,
  NonBlocking = 1,
  WithoutTiming = 2,
  CaptureThreadLocal = 1,
  JitErrorLog = 5,
  JitErrorLogBytes = 6,

  DnnFloat = 0,
  DnnDouble = 1,
  DnnChannelsFirst = 0,
  DnnCrossCorrelation = 1,
  /// Keeps cuDNN from rounding f32 to TF32.
  DnnFmaMath = 3,
  DnnDefaultMath = 0,
  DnnDeterministic = 1
};

/// What cuDNN says of one of its algorithms.
struct Candidate {
  int Algorithm, Status;
  float Time;
  size_t Bytes;
  int Determinism, Math, Reserved[3];
};

} // namespace heddle::cuda

// Each has its parameters' types, and returns 0 or an error's number.
// clang-format off
#define HEDDLE_DRIVER_CALLS(X)                                                 \
  X(cuInit, unsigned)                                                          \
  X(cuGetErrorString, int, const char **)                                      \
  X(cuDeviceGet, int *, int)                                                   \
  X(cuDeviceGetCount, int *)                                                   \
  X(cuDeviceGetAttribute, int *, int, int)                                     \
  X(cuDeviceGetName, char *, int, int)                                         \
  X(cuDevicePrimaryCtxRetain, Handle *, int)                                   \
  X(cuDevicePrimaryCtxRelease_v2, int)                                         \
  X(cuCtxPushCurrent_v2, Handle)                                               \
  X(cuCtxPopCurrent_v2, Handle *)                                              \
  X(cuModuleLoadDataEx, Handle *, In, unsigned, int *, void **)                \
  X(cuModuleGetFunction, Handle *, Handle, const char *)                       \
  X(cuModuleUnload, Handle)                                                    \
  X(cuMemAlloc_v2, Address *, size_t)                                          \
  X(cuMemFree_v2, Address)                                                     \
  X(cuMemcpyAsync, Address, Address, size_t, Handle)                           \
  X(cuMemsetD32Async, Address, unsigned, size_t, Handle)                       \
  X(cuStreamCreate, Handle *, unsigned)                                        \
  X(cuStreamDestroy_v2, Handle)                                                \
  X(cuStreamSynchronize, Handle)                                               \
  X(cuStreamWaitEvent, Handle, Handle, unsigned)                               \
  X(cuStreamBeginCapture_v2, Handle, int)                                      \
  X(cuStreamEndCapture, Handle, Handle *)                                      \
  X(cuEventCreate, Handle *, unsigned)                                         \
  X(cuEventDestroy_v2, Handle)                                                 \
  X(cuEventRecord, Handle, Handle)                                             \
  X(cuEventElapsedTime, float *, Handle, Handle)                               \
  X(cuGraphInstantiateWithFlags, Handle *, Handle, unsigned long long)         \
  X(cuGraphDestroy, Handle)                                                    \
  X(cuGraphExecDestroy, Handle)                                                \
  X(cuGraphLaunch, Handle, Handle)                                             \
  X(cuLaunchKernel, Handle, unsigned, unsigned, unsigned, unsigned, unsigned,  \
    unsigned, unsigned, Handle, void **, void **)

#define HEDDLE_GEMM(X, Name, T)                                                \
  X(Name, Handle, int, int, int, int, int, const T *, const T *, int,          \
    long long, const T *, int, long long, const T *, T *, int, long long, int)

#define HEDDLE_BLAS_CALLS(X)                                                   \
  X(cublasCreate_v2, Handle *)                                                 \
  X(cublasDestroy_v2, Handle)                                                  \
  X(cublasSetStream_v2, Handle, Handle)                                        \
  X(cublasSetWorkspace_v2, Handle, void *, size_t)                             \
  HEDDLE_GEMM(X, cublasSgemmStridedBatched, float)                             \
  HEDDLE_GEMM(X, cublasDgemmStridedBatched, double)

// Each takes its two inputs, the convolution, and its result.
#define HEDDLE_CONVOLUTION(X, Way)                                             \
  X(cudnnGetConvolution##Way##Algorithm_v7, Handle, Handle, Handle, Handle,    \
    Handle, int, int *, Candidate *)                                           \
  X(cudnnGetConvolution##Way##WorkspaceSize, Handle, Handle, Handle, Handle,   \
    Handle, int, size_t *)                                                     \
  X(cudnnConvolution##Way, Handle, In, Handle, In, Handle, In, Handle, int,    \
    void *, size_t, In, Handle, void *)

#define HEDDLE_DNN_CALLS(X)                                                    \
  X(cudnnCreate, Handle *)                                                     \
  X(cudnnDestroy, Handle)                                                      \
  X(cudnnSetStream, Handle, Handle)                                            \
  X(cudnnCreateTensorDescriptor, Handle *)                                     \
  X(cudnnDestroyTensorDescriptor, Handle)                                      \
  X(cudnnSetTensor4dDescriptorEx, Handle, int, int, int, int, int, int, int,   \
    int, int)                                                                  \
  X(cudnnCreateFilterDescriptor, Handle *)                                     \
  X(cudnnDestroyFilterDescriptor, Handle)                                      \
  X(cudnnSetFilter4dDescriptor, Handle, int, int, int, int, int, int)          \
  X(cudnnCreateConvolutionDescriptor, Handle *)                                \
  X(cudnnDestroyConvolutionDescriptor, Handle)                                 \
  X(cudnnSetConvolution2dDescriptor, Handle, int, int, int, int, int, int,     \
    int, int)                                                                  \
  X(cudnnSetConvolutionGroupCount, Handle, int)                                \
  X(cudnnSetConvolutionMathType, Handle, int)                                  \
  HEDDLE_CONVOLUTION(X, Forward)                                               \
  HEDDLE_CONVOLUTION(X, BackwardData)                                          \
  HEDDLE_CONVOLUTION(X, BackwardFilter)
// clang-format on

#endif
