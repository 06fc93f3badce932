// cuBLAS and cuDNN as their manuals define them, in plain loops.
#include "Emulator.h"
#include <algorithm>
#include <array>
#include <cstring>

namespace heddle::cuda {

namespace {
enum : int {
  BlasInvalidValue = 7,
  DnnBadParameter = 2000,
  DnnInconsistent = 2001
};
/// Only this one is deterministic, and it needs a workspace.
constexpr int GoodAlgorithm = 1;
constexpr size_t Workspace = 1024;

/// It serves for each kind of handle and descriptor.
struct Object {
  Handle Stream = nullptr;
  void *Workspace = nullptr;
  int Type = 0, Groups = 1, Math = 0;
  std::array<int64_t, 4> Sizes{}, Strides{};
  std::array<int, 2> Padding{}, Stride{}, Dilation{};

  [[nodiscard]] int64_t at(int64_t N, int64_t C, int64_t Y, int64_t X) const {
    return N * Strides[0] + C * Strides[1] + Y * Strides[2] + X * Strides[3];
  }
  [[nodiscard]] size_t span() const {
    return at(Sizes[0] - 1, Sizes[1] - 1, Sizes[2] - 1, Sizes[3] - 1) + 1;
  }
};

Object &of(Handle Own) { return *static_cast<Object *>(Own); }

int create(const char *Name, Handle *Into) {
  std::optional<int> Code = intercept(Name);
  *Into = Code ? nullptr : new Object;
  return Code.value_or(0);
}

int destroy(const char *Name, Handle Own) {
  delete &of(Own);
  return intercept(Name).value_or(0);
}

/// Calls it with each point of the box, the last coordinate fastest.
template <size_t Rank, typename F>
void forEach(const std::array<int64_t, Rank> &Box, F Visit) {
  for (std::array<int64_t, Rank> At{};;) {
    Visit(At);
    size_t Each = Rank;
    while (Each > 0 && ++At[Each - 1] == Box[Each - 1])
      At[--Each] = 0;
    if (!Each)
      return;
  }
}

template <typename T>
int gemm(const char *Name, Handle Blas, int TurnsA, int TurnsB, int M, int N,
         int K, const T *Alpha, const T *A, int LeadA, long long NextA,
         const T *B, int LeadB, long long NextB, const T *Beta, T *C, int LeadC,
         long long NextC, int Count) {
  if (std::optional<int> Code = intercept(Name, nameOf(of(Blas).Stream)))
    return *Code;
  auto Matrix = [&](bool Turned, int Rows, int Columns, int Lead,
                    int64_t Next) {
    return Object{.Sizes = {Count, 1, Rows, Columns},
                  .Strides = {Next, 0, Turned ? Lead : 1, Turned ? 1 : Lead}};
  };
  Object X = Matrix(TurnsA, M, K, LeadA, NextA),
         Y = Matrix(TurnsB, K, N, LeadB, NextB),
         Z = Matrix(false, M, N, LeadC, NextC);
  if (LeadA < (TurnsA ? K : M) || LeadB < (TurnsB ? N : K) || LeadC < M ||
      *Beta != 0 || !of(Blas).Workspace ||
      !isOnDevice(A, X.span() * sizeof(T)) ||
      !isOnDevice(B, Y.span() * sizeof(T)) ||
      !isOnDevice(C, Z.span() * sizeof(T)))
    return BlasInvalidValue;
  enqueue(of(Blas).Stream, Count, [=, Factor = *Alpha](unsigned Own, Random &) {
    forEach<2>({M, N}, [&](auto At) {
      double Sum = 0;
      for (int Step = 0; Step < K; ++Step)
        Sum +=
            double(A[X.at(Own, 0, At[0], Step)]) * B[Y.at(Own, 0, Step, At[1])];
      C[Z.at(Own, 0, At[0], At[1])] = T(Factor * Sum);
    });
  });
  return 0;
}

/// The tensors are the image, the filter and the output. One is the result.
template <typename T>
void convolve(const std::array<Object, 3> &Of,
              const std::array<void *, 3> &Data, const Object &Window,
              int Result) {
  const auto &[Image, Filter, Output] = Of;
  std::vector<double> Sums(Of[Result].span());
  const T *A = static_cast<T *>(Data[(Result + 1) % 3]),
          *B = static_cast<T *>(Data[(Result + 2) % 3]);
  forEach(Filter.Sizes, [&](auto Tap) {
    int64_t Channel =
        Tap[0] / (Filter.Sizes[0] / Window.Groups) * Filter.Sizes[1] + Tap[1];
    forEach<3>(
        {Output.Sizes[0], Output.Sizes[2], Output.Sizes[3]}, [&](auto To) {
          int64_t Y = To[1] * Window.Stride[0] + Tap[2] * Window.Dilation[0] -
                      Window.Padding[0];
          int64_t X = To[2] * Window.Stride[1] + Tap[3] * Window.Dilation[1] -
                      Window.Padding[1];
          std::array At{Image.at(To[0], Channel, Y, X),
                        Filter.at(Tap[0], Tap[1], Tap[2], Tap[3]),
                        Output.at(To[0], Tap[0], To[1], To[2])};
          if (Y >= 0 && Y < Image.Sizes[2] && X >= 0 && X < Image.Sizes[3])
            Sums[At[Result]] +=
                double(A[At[(Result + 1) % 3]]) * B[At[(Result + 2) % 3]];
        });
  });
  forEach(Of[Result].Sizes, [&](auto To) {
    int64_t At = Of[Result].at(To[0], To[1], To[2], To[3]);
    static_cast<T *>(Data[Result])[At] = T(Sums[At]);
  });
}

int convolution(const char *Name, Handle Dnn, std::array<Handle, 3> Tensors,
                std::array<In, 3> Given, const Object &Window, int Result,
                int Algorithm, void *Room, size_t Bytes) {
  if (std::optional<int> Code = intercept(Name, nameOf(of(Dnn).Stream)))
    return *Code;
  std::array Of{of(Tensors[0]), of(Tensors[1]), of(Tensors[2])};
  std::array<void *, 3> Data{};
  const auto &[Image, Filter, Output] = Of;
  bool Fits = Algorithm == GoodAlgorithm && Window.Math == DnnFmaMath &&
              Bytes >= Workspace && isOnDevice(Room, Bytes) &&
              Image.Sizes[0] == Output.Sizes[0] &&
              Image.Sizes[1] == Filter.Sizes[1] * Window.Groups &&
              Output.Sizes[1] == Filter.Sizes[0];
  for (int Each : {0, 1})
    Fits &= Output.Sizes[2 + Each] ==
            1 + (Image.Sizes[2 + Each] + 2 * Window.Padding[Each] -
                 (Filter.Sizes[2 + Each] - 1) * Window.Dilation[Each] - 1) /
                    Window.Stride[Each];
  for (int Each : {0, 1, 2}) {
    Data[Each] = const_cast<void *>(Given[Each]);
    Fits &= Of[Each].Type == Window.Type &&
            isOnDevice(Data[Each],
                       Of[Each].span() * (Window.Type == DnnFloat ? 4 : 8));
  }
  if (Fits)
    enqueue(of(Dnn).Stream, 1, [=](unsigned, Random &) {
      (Window.Type == DnnFloat ? convolve<float>
                               : convolve<double>)(Of, Data, Window, Result);
    });
  return Fits ? 0 : DnnInconsistent;
}

int suggest(const char *Name, int *Count, Candidate *Ranked) {
  *Count = 2;
  Ranked[0] = {0, 0, 0, 0, 0, DnnFmaMath, {}};
  Ranked[1] = {GoodAlgorithm,    0,          0, Workspace,
               DnnDeterministic, DnnFmaMath, {}};
  return intercept(Name).value_or(0);
}
} // namespace

// NOLINTBEGIN(readability-identifier-naming, bugprone-macro-parentheses)
#define LIFE(Create, Destroy)                                                  \
  int Create(Handle *Into) { return create(__func__, Into); }                  \
  int Destroy(Handle Own) { return destroy(__func__, Own); }
LIFE(cublasCreate_v2, cublasDestroy_v2)
LIFE(cudnnCreate, cudnnDestroy)
LIFE(cudnnCreateTensorDescriptor, cudnnDestroyTensorDescriptor)
LIFE(cudnnCreateFilterDescriptor, cudnnDestroyFilterDescriptor)
LIFE(cudnnCreateConvolutionDescriptor, cudnnDestroyConvolutionDescriptor)

#define SETTER(Name, Type, Member)                                             \
  int Name(Handle Own, Type Value) {                                           \
    of(Own).Member = Value;                                                    \
    return intercept(__func__).value_or(0);                                    \
  }
SETTER(cudnnSetStream, Handle, Stream)
SETTER(cudnnSetConvolutionGroupCount, int, Groups)
SETTER(cudnnSetConvolutionMathType, int, Math)

int cublasSetStream_v2(Handle Own, Handle Stream) {
  of(Own) = {Stream};
  return intercept(__func__).value_or(0);
}
int cublasSetWorkspace_v2(Handle Own, void *Room, size_t Bytes) {
  ENTER();
  of(Own).Workspace = Room;
  return isOnDevice(Room, Bytes) ? 0 : BlasInvalidValue;
}

#define GEMM(Name, T)                                                          \
  int Name(Handle Blas, int TurnsA, int TurnsB, int M, int N, int K,           \
           const T *Alpha, const T *A, int LeadA, long long NextA, const T *B, \
           int LeadB, long long NextB, const T *Beta, T *C, int LeadC,         \
           long long NextC, int Count) {                                       \
    return gemm(__func__, Blas, TurnsA, TurnsB, M, N, K, Alpha, A, LeadA,      \
                NextA, B, LeadB, NextB, Beta, C, LeadC, NextC, Count);         \
  }
GEMM(cublasSgemmStridedBatched, float)
GEMM(cublasDgemmStridedBatched, double)

int cudnnSetTensor4dDescriptorEx(Handle Own, int Type, int N, int C, int H,
                                 int W, int NextN, int NextC, int NextH,
                                 int NextW) {
  ENTER();
  of(Own) = {.Type = Type,
             .Sizes = {N, C, H, W},
             .Strides = {NextN, NextC, NextH, NextW}};
  return std::min({N, C, H, W, NextN, NextC, NextH, NextW}) > 0
             ? 0
             : DnnBadParameter;
}
int cudnnSetFilter4dDescriptor(Handle Own, int Type, int Order, int K, int C,
                               int H, int W) {
  ENTER();
  of(Own) = {
      .Type = Type, .Sizes = {K, C, H, W}, .Strides = {C * H * W, H * W, W, 1}};
  return Order == DnnChannelsFirst && std::min({K, C, H, W}) > 0
             ? 0
             : DnnBadParameter;
}
int cudnnSetConvolution2dDescriptor(Handle Own, int PadH, int PadW, int U,
                                    int V, int GapH, int GapW, int Mode,
                                    int Type) {
  ENTER();
  of(Own) = {.Type = Type,
             .Padding = {PadH, PadW},
             .Stride = {U, V},
             .Dilation = {GapH, GapW}};
  return Mode == DnnCrossCorrelation &&
                 std::min({PadH + 1, PadW + 1, U, V, GapH, GapW}) > 0
             ? 0
             : DnnBadParameter;
}

// Its first input is A, its second B, and its result C.
#define CONVOLUTION(Way, Image, Filter, Output, Result)                        \
  int cudnnGetConvolution##Way##Algorithm_v7(Handle, Handle, Handle, Handle,   \
                                             Handle, int, int *Count,          \
                                             Candidate *Ranked) {              \
    return suggest(__func__, Count, Ranked);                                   \
  }                                                                            \
  int cudnnGetConvolution##Way##WorkspaceSize(Handle, Handle, Handle, Handle,  \
                                              Handle, int, size_t *Bytes) {    \
    *Bytes = Workspace;                                                        \
    return intercept(__func__).value_or(0);                                    \
  }                                                                            \
  int cudnnConvolution##Way(Handle Dnn, In, Handle OfA, In A, Handle OfB,      \
                            In B, Handle Window, int Algorithm, void *Room,    \
                            size_t Bytes, In, Handle OfC, void *C) {           \
    return convolution(__func__, Dnn, {Of##Image, Of##Filter, Of##Output},     \
                       {Image, Filter, Output}, of(Window), Result, Algorithm, \
                       Room, Bytes);                                           \
  }
CONVOLUTION(Forward, A, B, C, 2)
CONVOLUTION(BackwardData, C, A, B, 0)
CONVOLUTION(BackwardFilter, A, C, B, 1)
// NOLINTEND(readability-identifier-naming, bugprone-macro-parentheses)

} // namespace heddle::cuda
