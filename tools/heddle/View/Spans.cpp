// A trace's events are read as a stream: as a tree they would take gigabytes.
#include "Inputs.h"
#include "llvm/ADT/DenseMap.h"
#include <rapidjson/error/en.h>
#include <rapidjson/reader.h>

using namespace llvm;

namespace heddle::view {
namespace {

constexpr size_t MaxSpans = 2'000'000, MaxThreads = 4096;
constexpr unsigned MaxDepth = 100;

/// Depth 1 is the file's object, 2 the list, 3 an event and 4 its arguments.
class SpanReader
    : public rapidjson::BaseReaderHandler<rapidjson::UTF8<>, SpanReader> {
public:
  explicit SpanReader(Trace &Into) : Into(Into) {}

  // NOLINTBEGIN(readability-identifier-naming,
  // bugprone-derived-method-shadowing-base-method): RapidJSON's names.
  bool Key(const char *Text, unsigned Size, bool) {
    Member.assign(Text, Size);
    if (Depth == 1)
      InEvents = Member == "traceEvents";
    return true;
  }
  bool String(const char *Text, unsigned Size, bool) {
    if (InEvents && Depth == 3 && Member == "cat")
      Own.Category.assign(Text, Size);
    return true;
  }
  bool Double(double Value) { return number(Value); }
  bool Int(int Value) { return number(Value); }
  bool Uint(unsigned Value) { return number(Value); }
  bool Int64(int64_t Value) { return number(double(Value)); }
  bool Uint64(uint64_t Value) { return number(double(Value)); }
  bool StartObject() { return open(); }
  bool StartArray() { return open(); }
  bool EndObject(unsigned) { return --Depth != 2 || !InEvents || add(); }
  bool EndArray(unsigned) { return --Depth, true; }
  // NOLINTEND(readability-identifier-naming,
  // bugprone-derived-method-shadowing-base-method)

  const char *Refusal = nullptr;

private:
  struct Event {
    std::string Category;
    double Start = -1, Length = -1, Process = 0, Thread = 0, Region = -1;
    double Task = 0;
  };

  bool refuse(const char *Why) {
    Refusal = Why;
    return false;
  }
  bool open() {
    if (++Depth == 3)
      Own = {};
    return Depth <= MaxDepth ||
           refuse("the JSON is nested more than 100 levels deep");
  }
  bool number(double Value);
  bool add();

  Trace &Into;
  unsigned Depth = 0;
  bool InEvents = false;
  std::string Member;
  Event Own;
  DenseMap<int64_t, uint32_t> Threads;
};

bool SpanReader::number(double Value) {
  static constexpr std::tuple<unsigned, StringLiteral, double Event::*>
      Known[] = {{3, "ts", &Event::Start},      {3, "dur", &Event::Length},
                 {3, "pid", &Event::Process},   {3, "tid", &Event::Thread},
                 {4, "region", &Event::Region}, {4, "task", &Event::Task}};
  for (auto [Level, Name, Field] : Known)
    if (Depth == Level && Member == Name)
      Own.*Field = Value;
  return true;
}

bool SpanReader::add() {
  static constexpr StringLiteral Categories[] = {
      "parallel", "serial", "guard_failed", "share", "task", "original"};
  const auto *Category = find(Categories, Own.Category);
  if (Category == std::end(Categories))
    return true;
  auto IsBelow = [](double Value, double Limit) {
    return Value >= 0 && Value < Limit;
  };
  if (!IsBelow(Own.Start, 1e15) || !IsBelow(Own.Length, 1e15))
    return refuse("an event's 'ts' or 'dur' is missing or out of range");
  if (!IsBelow(Own.Region, double(Into.Totals.Regions.size())) ||
      !IsBelow(Own.Task, MaxTasks) || !IsBelow(Own.Thread, 1e15))
    return refuse("an event's region, task or thread is missing or unknown");
  uint32_t Thread = 0;
  if (Own.Thread != Own.Process)
    Thread = Threads.try_emplace(int64_t(Own.Thread), Threads.size() + 1)
                 .first->second;
  if (Into.Spans.size() == MaxSpans || Thread == MaxThreads)
    return refuse("the limit is 2 million events on 4,096 threads");
  Into.Threads = std::max(Into.Threads, Thread + 1);
  Into.Spans.push_back({std::round(Own.Start * 1000),
                        std::round(Own.Length * 1000),
                        Span::Kind(Category - Categories), Thread,
                        uint32_t(Own.Region), uint32_t(Own.Task)});
  return true;
}

} // namespace

Expected<Trace> parseTrace(const Source &File) {
  Trace Result;
  if (Error Failure = Profile::parse(File).moveInto(Result.Totals))
    return Failure;
  rapidjson::StringStream Stream(File.terminatedText());
  SpanReader Handler(Result);
  if (auto Parsed = rapidjson::Reader().Parse(Stream, Handler);
      Parsed.IsError())
    return File.errorAt(
        Parsed.Offset(),
        Handler.Refusal
            ? std::string(Handler.Refusal)
            : "truncated or not valid JSON: " +
                  StringRef(GetParseError_En(Parsed.Code())).rtrim('.').str());
  llvm::sort(Result.Spans, [](const Span &A, const Span &B) {
    return std::tie(A.Start, B.Length, A.Is) <
           std::tie(B.Start, A.Length, B.Is);
  });
  return Result;
}

} // namespace heddle::view
