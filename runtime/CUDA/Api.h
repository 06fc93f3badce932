// NVIDIA's libraries, loaded on demand. A call that fails throws a Failure.
#ifndef HEDDLE_RUNTIME_CUDA_API_H
#define HEDDLE_RUNTIME_CUDA_API_H

#include "Calls.h"
#include <functional>
#include <memory>
#include <string>

namespace heddle::cuda {

struct Failure {
  int Status;
  std::string Text;
  /// Of cuBLAS or cuDNN, which Heddle's own kernel can stand in for.
  bool IsLibrarys = false;
};

struct Api;
enum class Vendor : uint8_t { Driver, Blas, Dnn };
[[noreturn]] void fail(const Api &Of, Vendor From, const char *Name, int Code);

template <typename... Parameters> struct Call {
  const Api &Of;
  Vendor From;
  const char *Name;
  /// Unchecked, for cleaning up.
  int (*Raw)(Parameters...) = nullptr;

  void operator()(Parameters... Arguments) const {
    if (int Code = Raw(Arguments...))
      fail(Of, From, Name, Code);
  }
};

/// Runs its function when it goes.
using Undo = std::unique_ptr<void, std::function<void(void *)>>;

/// What the call makes, which the other will destroy.
template <typename Making, typename... More>
Undo create(const Making &Make, const Call<Handle> &Destroy,
            More... Arguments) {
  Handle Made = nullptr;
  Make(&Made, Arguments...);
  return {Made, Destroy.Raw};
}

struct Api {
  /// Loads the driver, or the emulator in its place.
  explicit Api(bool IsEmulated);
  Api(const Api &) = delete;
  Api &operator=(const Api &) = delete;

  /// Whether cuBLAS, or cuDNN, is at hand.
  bool load(Vendor Which);

  // NOLINTBEGIN(readability-identifier-naming)
#define MEMBER(From, Name, ...) Call<__VA_ARGS__> Name{*this, From, #Name};
#define DRIVER(...) MEMBER(Vendor::Driver, __VA_ARGS__)
#define BLAS(...) MEMBER(Vendor::Blas, __VA_ARGS__)
#define DNN(...) MEMBER(Vendor::Dnn, __VA_ARGS__)
  HEDDLE_DRIVER_CALLS(DRIVER)
  HEDDLE_BLAS_CALLS(BLAS)
  HEDDLE_DNN_CALLS(DNN)
#undef DNN
#undef BLAS
#undef DRIVER
#undef MEMBER
  // NOLINTEND(readability-identifier-naming)

private:
  /// Returns why not, or nothing.
  std::string resolve(Vendor Which);

  bool IsEmulated;
};

} // namespace heddle::cuda

#endif
