// Reads what heddle_cuda_calibrate writes.
#include "heddle/MLIR/Stages.h"
#include "heddle/Schedule/Text.h"
#include "heddle/cuda_model.h"
#include "llvm/Support/ConvertUTF.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/MemoryBuffer.h"

using namespace llvm;

namespace heddle::tensors {

/// The parser calls itself for each level.
constexpr size_t MaxBrackets = 100;

static Expected<GpuCosts> parseCosts(StringRef Text) {
  std::string Converted;
  if (ArrayRef Bytes(Text.data(), Text.size());
      hasUTF16ByteOrderMark(Bytes) &&
      convertUTF16ToUTF8String(Bytes, Converted))
    Text = Converted;
  Text.consume_front("\xEF\xBB\xBF");
  if (Text.count('[') + Text.count('{') > MaxBrackets)
    return createStringError("this is not a file of heddle calibrate");
  Expected<json::Value> File = json::parse(Text);
  if (!File)
    return createStringError("not valid JSON: " + toString(File.takeError()));
  json::Path::Root Root("costs");
  json::ObjectMapper Fields(*File, Root);
  int64_t Version = 0, Count = 0;
  GpuCosts Costs;
  std::map<std::string, double> Loads;
  if (Fields && Fields.map("version", Version) &&
      Version != HEDDLE_CUDA_COSTS_VERSION)
    return createStringError("format version " + Twine(Version) +
                             " is not supported; this Heddle reads version " +
                             Twine(HEDDLE_CUDA_COSTS_VERSION));
  if (!Version || !Fields.map("multiprocessors", Count) ||
      !Fields.map("least_time", Costs.On.LeastTime) ||
      !Fields.map("launch_time", Costs.On.LaunchTime) ||
      !Fields.map("wait_time", Costs.On.WaitTime) ||
      !Fields.map("loads", Loads))
    return Root.getError();
  Costs.On.Multiprocessors = std::clamp<int64_t>(Count, 0, UINT32_MAX);
  for (const auto &[Name, Load] : Loads)
    if (uint64_t Key = 0; StringRef(Name).getAsInteger(16, Key) || Key >> 63 ||
                          !(Load >= 0 && Load <= MaxCost))
      return createStringError("the load of " + quote(Name) + " is not valid");
    else
      Costs.Loads[Key] = Load;
  if (Error Failure = Costs.On.validate())
    return Failure;
  return Costs;
}

Expected<GpuCosts> readCosts(StringRef Path) {
  auto File = MemoryBuffer::getFile(Path);
  Expected<GpuCosts> Costs = File ? parseCosts((*File)->getBuffer())
                                  : errorCodeToError(File.getError());
  if (!Costs)
    return inFile(Path, Costs.takeError());
  return Costs;
}

} // namespace heddle::tensors
