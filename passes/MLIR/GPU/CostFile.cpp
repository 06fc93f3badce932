// Reads what heddle_cuda_calibrate writes.
#include "heddle/MLIR/Stages.h"
#include "heddle/Schedule/Source.h"
#include "heddle/Schedule/Text.h"
#include "heddle/cuda_model.h"
#include "llvm/Support/JSON.h"

using namespace llvm;

namespace heddle::tensors {

static Expected<GpuCosts> parseCosts(StringRef Text) {
  Expected<json::Value> File = parseJsonTree(Text);
  if (!File)
    return File.takeError();
  json::Path::Root Root("costs");
  json::ObjectMapper Fields(*File, Root);
  int64_t Version = 0, Count = 0;
  GpuCosts Costs;
  std::map<std::string, double> Loads;
  if (Fields && Fields.map("version", Version) &&
      Version != HEDDLE_CUDA_COSTS_VERSION)
    return createStringError(
        unsupportedVersion(Twine(Version), HEDDLE_CUDA_COSTS_VERSION));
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
  Expected<Source> File = Source::open(Path);
  if (!File)
    return File.takeError();
  Expected<GpuCosts> Costs = parseCosts(File->text());
  if (!Costs)
    return inFile(Path, Costs.takeError());
  return Costs;
}

} // namespace heddle::tensors
