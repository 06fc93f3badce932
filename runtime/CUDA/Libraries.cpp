// Products on cuBLAS, and convolutions on cuDNN.
#include "Replay.h"
#include <algorithm>
#include <array>
#include <climits>

namespace heddle::cuda {

namespace {
/// The first is what NVIDIA recommends for the largest cards.
constexpr size_t BlasWorkspace = 32 << 20, MostDnnWorkspace = 256 << 20;

/// The libraries count in int. The record's three places are no counts.
template <typename Record> bool fitsInts(const int64_t *Numbers) {
  return std::all_of(Numbers + 3, Numbers + sizeof(Record) / sizeof(int64_t),
                     [](int64_t Each) { return Each <= INT_MAX; });
}

template <typename T, typename Gemm>
LibraryCall product(Replay &Own, Handle Blas, const Gemm &Multiply,
                    const heddle_cuda_product &P) {
  return {BlasWorkspace, [&Own, &Multiply, Blas, P](void *Workspace) {
            const T One = 1, Zero = 0;
            Own.Cuda.cublasSetWorkspace_v2(Blas, Workspace, BlasWorkspace);
            Multiply(Blas, P.transpose_a, P.transpose_b, P.m, P.n, P.k, &One,
                     static_cast<T *>(Own.at(P.a)), P.lda, P.stride_a,
                     static_cast<T *>(Own.at(P.b)), P.ldb, P.stride_b, &Zero,
                     static_cast<T *>(Own.at(P.c)), P.ldc, P.stride_c, P.count);
          }};
}

struct Descriptors {
  Descriptors(const Api &Cuda, const heddle_cuda_convolution &C, int Type) {
    auto Describe = [&](const int64_t *Sizes, const int64_t *Strides) {
      Undo Made = create(Cuda.cudnnCreateTensorDescriptor,
                         Cuda.cudnnDestroyTensorDescriptor);
      Cuda.cudnnSetTensor4dDescriptorEx(Made.get(), Type, Sizes[0], Sizes[1],
                                        Sizes[2], Sizes[3], Strides[0],
                                        Strides[1], Strides[2], Strides[3]);
      return Made;
    };
    Tensors[0] = Describe(C.image_sizes, C.image_strides);
    Tensors[1] = create(Cuda.cudnnCreateFilterDescriptor,
                        Cuda.cudnnDestroyFilterDescriptor);
    Cuda.cudnnSetFilter4dDescriptor(
        Tensors[1].get(), Type, DnnChannelsFirst, C.output_sizes[1],
        C.image_sizes[1] / C.groups, C.window[0], C.window[1]);
    Tensors[2] = Describe(C.output_sizes, C.output_strides);
    Window = create(Cuda.cudnnCreateConvolutionDescriptor,
                    Cuda.cudnnDestroyConvolutionDescriptor);
    Cuda.cudnnSetConvolution2dDescriptor(
        Window.get(), C.padding[0], C.padding[1], C.stride[0], C.stride[1],
        C.dilation[0], C.dilation[1], DnnCrossCorrelation, Type);
    Cuda.cudnnSetConvolutionGroupCount(Window.get(), C.groups);
    Cuda.cudnnSetConvolutionMathType(Window.get(), DnnFmaMath);
  }

  /// The image, the filter and the output.
  std::array<Undo, 3> Tensors;
  Undo Window;
};

template <typename T>
LibraryCall convolution(Replay &Own, Handle Dnn, uint32_t Kind,
                        const heddle_cuda_convolution &C) {
  const Api &Cuda = Own.Cuda;
  struct Way {
    const decltype(Api::cudnnGetConvolutionForwardAlgorithm_v7) &Suggest;
    const decltype(Api::cudnnGetConvolutionForwardWorkspaceSize) &Measure;
    const decltype(Api::cudnnConvolutionForward) &Run;
    /// Which tensors are its inputs and its result.
    int First, Second, Result;
  };
  Way By = std::array{Way{Cuda.cudnnGetConvolutionForwardAlgorithm_v7,
                          Cuda.cudnnGetConvolutionForwardWorkspaceSize,
                          Cuda.cudnnConvolutionForward, 0, 1, 2},
                      Way{Cuda.cudnnGetConvolutionBackwardDataAlgorithm_v7,
                          Cuda.cudnnGetConvolutionBackwardDataWorkspaceSize,
                          Cuda.cudnnConvolutionBackwardData, 1, 2, 0},
                      Way{Cuda.cudnnGetConvolutionBackwardFilterAlgorithm_v7,
                          Cuda.cudnnGetConvolutionBackwardFilterWorkspaceSize,
                          Cuda.cudnnConvolutionBackwardFilter, 0, 2,
                          1}}[Kind - HEDDLE_CUDA_FORWARD];
  auto Kept = std::make_shared<Descriptors>(
      Cuda, C, sizeof(T) == 4 ? DnnFloat : DnnDouble);
  Handle A = Kept->Tensors[By.First].get(), B = Kept->Tensors[By.Second].get();
  Handle Result = Kept->Tensors[By.Result].get(), Window = Kept->Window.get();
  std::array Data{Own.at(C.image), Own.at(C.filter), Own.at(C.output)};
  // By cuDNN's rules of thumb: a choice by timing could differ from run to run.
  std::array<Candidate, 16> Ranked{};
  int Count = 0;
  By.Suggest(Dnn, A, B, Window, Result, Ranked.size(), &Count, Ranked.data());
  for (const Candidate &Each : std::span(Ranked).first(Count)) {
    size_t Bytes = 0;
    if (Each.Status || Each.Determinism != DnnDeterministic ||
        (Each.Math != DnnFmaMath && Each.Math != DnnDefaultMath) ||
        By.Measure.Raw(Dnn, A, B, Window, Result, Each.Algorithm, &Bytes) ||
        Bytes > MostDnnWorkspace)
      continue;
    return {Bytes, [=, Algorithm = Each.Algorithm](void *Workspace) {
              const T One = 1, Zero = 0;
              By.Run(Dnn, &One, A, Data[By.First], B, Data[By.Second],
                     Kept->Window.get(), Algorithm, Workspace, Bytes, &Zero,
                     Result, Data[By.Result]);
            }};
  }
  return {};
}
} // namespace

LibraryCall libraryCallFor(Replay &Own, const heddle_cuda_launch &Launch) {
  const heddle_cuda_kernel &Kernel = Own.Model.kernels[Launch.kernel];
  const int64_t *Record = Own.numbersOf(Launch.kernel) + 1 + Kernel.place_count;
  bool IsProduct = Kernel.library == HEDDLE_CUDA_PRODUCT,
       IsSingle = Kernel.element_bytes == 4;
  Handle Library =
      Own.On.library(IsProduct ? Vendor::Blas : Vendor::Dnn, Launch.stream);
  if (!Library || Launch.from > 0 || Launch.to < 1 ||
      !(IsProduct ? fitsInts<heddle_cuda_product>
                  : fitsInts<heddle_cuda_convolution>)(Record))
    return {};
  if (!IsProduct)
    return (IsSingle
                ? convolution<float>
                : convolution<double>)(Own, Library, Kernel.library,
                                       *reinterpret_cast<
                                           const heddle_cuda_convolution *>(
                                           Record));
  const auto &P = *reinterpret_cast<const heddle_cuda_product *>(Record);
  return IsSingle ? product<float>(Own, Library,
                                   Own.Cuda.cublasSgemmStridedBatched, P)
                  : product<double>(Own, Library,
                                    Own.Cuda.cublasDgemmStridedBatched, P);
}

} // namespace heddle::cuda
