// Heddle's declarations agree with NVIDIA's headers, and their libraries have every name.
// REQUIRES: cuda-toolkit
// RUN: clang++ -std=c++20 -w -I%cuda/include -I%source-dir/include -I%source-dir/runtime/CUDA %s \
// RUN:   -L%cuda/lib64 -L%cuda/lib64/stubs -lcuda -lcublas -lcudnn -o %t

#include "Calls.h"
#include <cublas_v2.h>
#include <cuda.h>
#include <cudnn.h>
#include <type_traits>

using namespace heddle::cuda;

// Handles, enumerations and addresses have other names there.
template <typename A, typename B> constexpr bool alike() {
  using P = std::remove_cv_t<std::remove_pointer_t<A>>;
  using Q = std::remove_cv_t<std::remove_pointer_t<B>>;
  if constexpr (std::is_pointer_v<A> != std::is_pointer_v<B>)
    return false;
  else if constexpr (std::is_pointer_v<A> && !std::is_void_v<P>)
    return alike<P, Q>();
  else
    return sizeof(A) == sizeof(B) &&
           std::is_floating_point_v<A> == std::is_floating_point_v<B>;
}
template <typename... Ours> struct Declared {
  template <typename Status, typename... Theirs>
  static bool as(Status (*Function)(Theirs...)) {
    static_assert(sizeof(Status) == sizeof(int) &&
                  (alike<Ours, Theirs>() && ...));
    return Function;
  }
};

static_assert(OutOfMemory == CUDA_ERROR_OUT_OF_MEMORY &&
              StubLibrary == CUDA_ERROR_STUB_LIBRARY &&
              NoDevice == CUDA_ERROR_NO_DEVICE &&
              MultiprocessorCount == CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT &&
              NonBlocking == CU_STREAM_NON_BLOCKING &&
              WithoutTiming == CU_EVENT_DISABLE_TIMING &&
              CaptureThreadLocal == CU_STREAM_CAPTURE_MODE_THREAD_LOCAL &&
              JitErrorLog == CU_JIT_ERROR_LOG_BUFFER &&
              JitErrorLogBytes == CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES);
static_assert(CUBLAS_OP_N == 0 && CUBLAS_OP_T == 1);
static_assert(DnnFloat == CUDNN_DATA_FLOAT && DnnDouble == CUDNN_DATA_DOUBLE &&
              DnnChannelsFirst == CUDNN_TENSOR_NCHW &&
              DnnCrossCorrelation == CUDNN_CROSS_CORRELATION &&
              DnnFmaMath == CUDNN_FMA_MATH &&
              DnnDeterministic == CUDNN_DETERMINISTIC &&
              DnnDefaultMath == CUDNN_DEFAULT_MATH);
static_assert(offsetof(Candidate, Bytes) ==
                  offsetof(cudnnConvolutionFwdAlgoPerf_t, memory) &&
              offsetof(Candidate, Determinism) ==
                  offsetof(cudnnConvolutionFwdAlgoPerf_t, determinism));

int main() {
#define COMPARE(Name, ...) &&Declared<__VA_ARGS__>::as(Name)
  return !(true HEDDLE_DRIVER_CALLS(COMPARE) HEDDLE_BLAS_CALLS(COMPARE)
               HEDDLE_DNN_CALLS(COMPARE));
}
