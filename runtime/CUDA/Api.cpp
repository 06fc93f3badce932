#include "Api.h"
#include <cstdlib>
#include <dlfcn.h>
#include <vector>

namespace heddle::cuda {

void fail(const Api &Of, Vendor From, const char *Name, int Code) {
  std::string Text =
      std::string(Name) + " failed with error " + std::to_string(Code);
  const char *Meaning = nullptr;
  if (From == Vendor::Driver && !Of.cuGetErrorString.Raw(Code, &Meaning) &&
      Meaning)
    Text = Text + ": " + Meaning;
  if (From == Vendor::Driver && Code == StubLibrary)
    throw Failure{HEDDLE_CUDA_NO_DRIVER,
                  "there is no CUDA driver, only the toolkit's stub; " + Text};
  if (From == Vendor::Driver && Code == NoDevice)
    throw Failure{HEDDLE_CUDA_NO_DEVICE, "there is no CUDA device; " + Text};
  if (From == Vendor::Driver && Code == OutOfMemory)
    throw Failure{HEDDLE_CUDA_NO_MEMORY,
                  "there is not enough memory on the GPU; " + Text};
  throw Failure{HEDDLE_CUDA_FAILED, Text, From != Vendor::Driver};
}

static std::vector<std::string> filesOf(Vendor Which, bool IsEmulated) {
  if (Dl_info Own{};
      IsEmulated && dladdr(reinterpret_cast<void *>(&fail), &Own)) {
    std::string Path = Own.dli_fname;
    return {Path.substr(0, Path.rfind('/') + 1) + "libHeddleCudaEmulator.so"};
  }
  if (Which == Vendor::Blas)
    return {"libcublas.so.13", "libcublas.so.12"};
  return {Which == Vendor::Dnn ? "libcudnn.so.9" : "libcuda.so.1"};
}

/// The libraries are never closed: they keep threads and handlers of their own.
std::string Api::resolve(Vendor Which) {
  void *Library = nullptr;
  for (const std::string &File : filesOf(Which, IsEmulated))
    Library = Library ? Library : dlopen(File.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (!Library)
    return dlerror();
  std::string Missing;
  auto Find = [&](auto &Each) {
    if (Each.From == Which && !(Each.Raw = reinterpret_cast<decltype(Each.Raw)>(
                                    dlsym(Library, Each.Name))))
      Missing = std::string("it is too old to have ") + Each.Name;
  };
#define FIND(Name, ...) Find(Name);
  HEDDLE_DRIVER_CALLS(FIND)
  HEDDLE_BLAS_CALLS(FIND)
  HEDDLE_DNN_CALLS(FIND)
#undef FIND
  return Missing;
}

Api::Api(bool IsEmulated) : IsEmulated(IsEmulated) {
  if (std::string Why = resolve(Vendor::Driver); !Why.empty())
    throw Failure{HEDDLE_CUDA_NO_DRIVER,
                  "there is no CUDA driver to use: " + Why};
}

bool Api::load(Vendor Which) {
  const char *Wanted = getenv("HEDDLE_CUDA_LIBRARIES");
  return (!Wanted || *Wanted != '0') && resolve(Which).empty();
}

} // namespace heddle::cuda
