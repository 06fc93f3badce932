// The launches of a plan for a GPU. The file has passed the main reader, which
// limits its depth.
#include "Document.h"
#include "heddle/Schedule/Text.h"
#include "heddle/Schedule/Writers.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/JSON.h"

using namespace llvm;

namespace heddle {

Expected<Gpu> gpuOf(const FileAttributes &Attributes) {
  Gpu On;
  for (auto [Key, Count] : {std::pair("multiprocessors", &On.Multiprocessors),
                            std::pair("streams", &On.Streams)})
    if (auto Found = Attributes.find(Key);
        Found != Attributes.end() &&
        !to_integer(StringRef(Found->second).trim(), *Count, 10))
      return createStringError(quote(Found->second) +
                               " is not a whole number of " + Key);
  for (auto [Name, Time] : {std::pair("least time", &On.LeastTime),
                            std::pair("launch time", &On.LaunchTime),
                            std::pair("wait time", &On.WaitTime)})
    if (auto Found = Attributes.find(normalizeKey(Name));
        Found != Attributes.end())
      if (Error Failure = parseAmount(Found->second, Name).moveInto(*Time))
        return Failure;
  if (Error Failure = On.validate())
    return Failure;
  return On;
}

static bool readLaunch(const json::Value &Value, const StringMap<TaskId> &Ids,
                       StreamPlan &Into, json::Path Where) {
  Launch &Own = Into.Launches.emplace_back();
  std::optional<std::string> Id;
  std::optional<uint64_t> Group;
  uint64_t Stream = 0, Share = 0;
  std::vector<uint64_t> Waits;
  json::ObjectMapper Fields(Value, Where);
  if (!Fields || !Fields.map("id", Id) || !Fields.map("stream", Stream) ||
      !Fields.map("group", Group) || !Fields.mapOptional("from", Own.From) ||
      !Fields.mapOptional("to", Own.To) ||
      !Fields.mapOptional("waits", Waits) ||
      !Fields.mapOptional("multiprocessors", Share))
    return false;
  if (Id && !Ids.contains(*Id)) {
    Where.field("id").report("the graph has no such task");
    return false;
  }
  auto Narrow = [](uint64_t Number) {
    return std::min<uint64_t>(Number, UINT32_MAX);
  };
  Own.Task = Id ? Ids.at(*Id) : Launch::Join;
  Own.Stream = Narrow(Stream);
  Own.Multiprocessors = Narrow(Share);
  Own.Group = Narrow(Group.value_or(0));
  append_range(Own.Waits, map_range(Waits, Narrow));
  Into.Grouped |= Group.has_value();
  return true;
}

Expected<StreamPlan> parseLaunches(StringRef Text, const TaskGraph &G) {
  Expected<json::Value> File = json::parse(Text);
  if (!File)
    return createStringError("a plan for a GPU must be plain JSON: " +
                             toString(File.takeError()));
  const json::Array *List = File->getAsObject()->getArray("launches");
  if (!List)
    return createStringError("the list 'launches' is missing");
  for (const char *Key : {"version", "makespan", "bound", "streams",
                          "least_time", "launch_time", "wait_time"})
    if (const json::Value *Own = File->getAsObject()->get(Key);
        Own && !Own->getAsNumber())
      return createStringError(quote(Key) + " must be a number");
  StringMap<TaskId> Ids;
  for (auto [T, Id] : enumerate(taskIds(G)))
    Ids[Id] = T;
  StreamPlan P;
  json::Path::Root Root("launches");
  for (auto [Number, Each] : enumerate(*List))
    if (!readLaunch(Each, Ids, P, json::Path(Root).index(Number)))
      return Root.getError();
  return P;
}

} // namespace heddle
