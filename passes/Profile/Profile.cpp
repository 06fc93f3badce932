#include "heddle/Profile/Profile.h"
#include "Fields.h"

using namespace llvm;

namespace heddle {

static bool fromJSON(const json::Value &Value, RegionTotals::FailedTest &Into,
                     json::Path Where) {
  return bool(
      Fields(Value, Where)("test", Into.Test).amount("count", Into.Count));
}

constexpr std::pair<StringLiteral, double RegionTotals::*> Amounts[] = {
    {"runs", &RegionTotals::Runs},
    {"elapsed_ns", &RegionTotals::Elapsed},
    {"busy_ns", &RegionTotals::Busy},
    {"threads", &RegionTotals::Threads},
    {"pieces", &RegionTotals::Pieces},
    {"parallel", &RegionTotals::Parallel},
    {"serial", &RegionTotals::Serial},
    {"guard_failed", &RegionTotals::GuardFailed},
    {"work", &RegionTotals::Work},
    {"work_ns", &RegionTotals::WorkTime}};

static bool fromJSON(const json::Value &Value, RegionTotals &Into,
                     json::Path Where) {
  Fields Read(Value, Where);
  Read("name", Into.Name)("key", Into.Key)("kind", Into.Kind);
  Read("failed_tests", Into.FailedTests)("task_ns", Into.TaskTimes);
  for (auto [Key, Member] : Amounts)
    Read.amount(Key, Into.*Member);
  for (double &Time : Into.TaskTimes)
    Time = std::min(Time, MaxCost / CyclesPerNanosecond / 2);
  return bool(Read);
}

static bool fromJSON(const json::Value &Value, Profile &Into,
                     json::Path Where) {
  Fields Read(Value, Where);
  Read("program", Into.Program)("regions", Into.Regions);
  Read.amount("elapsed_ns", Into.Elapsed).amount("dropped", Into.Dropped);
  return bool(Read);
}

/// The file up to its events, if the totals are there; else all of it.
static Expected<json::Value> parseHead(StringRef Text) {
  if (size_t Events = Text.find("\"traceEvents\""); Events != StringRef::npos)
    if (std::optional<json::Value> Head = expectedToOptional(
            parseJsonTree((Text.take_front(Events) + "\"\":0}").str()));
        Head && Head->getAsObject()->get("metadata"))
      return std::move(*Head);
  return parseJsonTree(Text);
}

static void add(RegionTotals &Sum, const RegionTotals &More) {
  for (auto Member : make_second_range(Amounts))
    Sum.*Member += More.*Member;
  append_range(Sum.FailedTests, More.FailedTests);
  if (Sum.TaskTimes.empty())
    Sum.TaskTimes = More.TaskTimes;
}

Expected<Profile> Profile::parse(const Source &Trace) {
  Expected<json::Value> Head = parseHead(Trace.text());
  if (!Head)
    return Trace.error(toString(Head.takeError()));
  const json::Object *Whole = Head->getAsObject();
  const json::Object *Metadata = Whole ? Whole->getObject("metadata") : nullptr;
  Profile Result;
  if (Error Failure = readVersioned(
          Trace, Metadata ? Metadata->get("heddle") : nullptr, "trace", Result))
    return Failure;
  for (const RegionTotals &Each : Result.Regions) {
    Index &Into = Each.isProbe() ? Result.ProbeOfKey : Result.RegionOfKey;
    if (auto [Known, IsNew] = Into.try_emplace(Each.Key, Each); !IsNew)
      add(Known->second, Each);
  }
  return Result;
}

const RegionTotals *Profile::find(const Index &In, StringRef Key) {
  auto Found = In.find(Key);
  return Found == In.end() || Key.empty() ? nullptr : &Found->second;
}

} // namespace heddle
