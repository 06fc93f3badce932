#include "Document.h"
#include "heddle/Schedule/Plan.h"
#include "heddle/Schedule/Text.h"
#include "heddle/Schedule/Writers.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"
#include <charconv>
#include <cmath>

using namespace llvm;

namespace heddle {

std::string normalizeKey(StringRef Key) {
  std::string Result;
  for (char C : Key)
    if (C != ' ' && C != '_')
      Result += toLower(C);
  return Result;
}

Field fieldNamed(StringRef Key) {
  if (Key == "Weight" || Key == "weight") // Millions of times in a large file.
    return Field::Weight;
  return StringSwitch<Field>(normalizeKey(Key))
      .Case("id", Field::Id)
      .Cases({"from", "source"}, Field::From)
      .Cases({"to", "target"}, Field::To)
      .Case("weight", Field::Weight)
      .Case("backwardweight", Field::BackwardWeight)
      .Case("memory", Field::Memory)
      .Case("range", Field::Range)
      .Case("processor", Field::Processor)
      .Cases({"start", "starttime"}, Field::Start)
      .Case("iterations", Field::Iterations)
      .Case("shares", Field::Shares)
      .Case("speed", Field::Speed)
      .Default(Field::Unknown);
}

static StringRef nameOf(Field F) {
  static constexpr std::array Names = {
      "id",    "from",      "to",    "weight",     "backward weight", "memory",
      "range", "processor", "start", "iterations", "shares",          "speed"};
  return Names[static_cast<size_t>(F)];
}

Expected<double> parseAmount(StringRef Text, StringRef What) {
  StringRef Digits = Text.trim();
  Digits.consume_front("+");
  double Value = 0;
  auto [End, Code] = std::from_chars(Digits.begin(), Digits.end(), Value);
  auto Refuse = [&](StringRef Why) {
    return createStringError(What + " " + quote(Text) + " " + Why);
  };
  if (End != Digits.end() || Code == std::errc::invalid_argument)
    return Refuse("is not a number; write one as in 1234.5");
  if (!std::isfinite(Value))
    return Refuse("is not finite");
  if (Value < 0)
    return Refuse("is negative");
  if (Code != std::errc() || Value > MaxCost * MaxCost)
    return Refuse("is out of range");
  return std::abs(Value);
}

Document::Document(const Source &File, const TaskGraph *Planned)
    : File(File), Planned(Planned) {
  clear();
  if (Planned)
    for (auto [T, Id] : enumerate(taskIds(*Planned)))
      PlannedIds[Id] = T;
}

void Document::clear() {
  Name.clear();
  Attributes.clear();
  Tasks.clear();
  Edges.clear();
  Placements = {
      std::vector<Placement>(Planned ? Planned->size() : 0, {NoProcessor, 0})};
}

Error Document::fail(const Record &R, Field F, const Twine &Message) const {
  // A parser has looked ahead by the time it reports a record.
  StringRef Needle = R[F].value_or(R[Field::Id].value_or(""));
  size_t Found = File.text().take_front(R.Offset).rfind(Needle);
  std::string Owner;
  if (R[Field::From] && R[Field::To])
    Owner =
        "edge " + quote(*R[Field::From]) + " -> " + quote(*R[Field::To]) + ": ";
  else if (R[Field::Id])
    Owner = "task " + quote(*R[Field::Id]) + ": ";
  return File.errorAt(std::min(Found, R.Offset), Owner + Message);
}

Error Document::readNumber(const Record &R, Field F, bool Required,
                           std::optional<double> &Value) const {
  if (!R[F])
    return Required ? fail(R, F, "the " + nameOf(F) + " is missing")
                    : Error::success();
  if (Error Failure = parseAmount(*R[F], nameOf(F)).moveInto(Value))
    return fail(R, F, toString(std::move(Failure)));
  bool Counts = is_contained({Field::Range, Field::Iterations}, F);
  if (!Counts && F != Field::Processor)
    return Error::success();
  uint64_t Most = Counts ? MaxRange : MaxProcessors - 1;
  if (*Value != std::floor(*Value) || *Value < Counts || *Value > double(Most))
    return fail(R, F,
                nameOf(F) + " " + quote(*R[F]) +
                    " is not a whole number from " + Twine(int(Counts)) +
                    " to " + Twine(Most));
  return Error::success();
}

Error Document::addTask(const Record &R) {
  if (!R[Field::Id])
    return fail(R, Field::Id, "a task has no id");
  if (Planned)
    return place(R);
  std::optional<double> Weight, Memory, Range, Backward;
  for (auto [F, Value] : {std::pair(Field::Weight, &Weight),
                          {Field::Memory, &Memory},
                          {Field::Range, &Range},
                          {Field::BackwardWeight, &Backward}})
    if (Error Failure = readNumber(R, F, F == Field::Weight, *Value))
      return Failure;
  Tasks.push_back({R[Field::Id]->str(), *Weight, Memory.value_or(0),
                   static_cast<uint64_t>(Range.value_or(1)), Backward});
  return Error::success();
}

Error Document::addEdge(TaskId From, TaskId To, const Record &R) {
  std::optional<double> Weight, Backward;
  if (Error Failure = readNumber(R, Field::Weight, false, Weight))
    return Failure;
  if (Error Failure = readNumber(R, Field::BackwardWeight, false, Backward))
    return Failure;
  Edges.push_back({From, To, Weight.value_or(0), Backward});
  return Error::success();
}

Error Document::readPlacement(const Record &R, TaskId &T, Placement &At) const {
  auto Found = PlannedIds.find(R[Field::Id].value_or(""));
  if (Found == PlannedIds.end())
    return fail(R, Field::Id,
                "the plan does not match the graph, which has no such task");
  std::optional<double> Processor, Start;
  if (Error Failure = readNumber(R, Field::Processor, true, Processor))
    return Failure;
  if (Error Failure = readNumber(R, Field::Start, true, Start))
    return Failure;
  T = Found->second;
  At = {static_cast<ProcessorId>(*Processor), *Start};
  return Error::success();
}

Error Document::place(const Record &R) {
  TaskId T = 0;
  Placement At;
  std::optional<double> Weight;
  if (Error Failure = readPlacement(R, T, At))
    return Failure;
  if (Error Failure = readNumber(R, Field::Weight, false, Weight))
    return Failure;
  if (Weight && *Weight != Planned->cost(T))
    return fail(R, Field::Weight,
                "the plan does not match the graph, where the weight is " +
                    formatNumber(Planned->cost(T)) + ", not " +
                    formatNumber(*Weight));
  if (std::exchange(Placements.Tasks[T], At).Processor != NoProcessor)
    return fail(R, Field::Id, "duplicate id");
  return Error::success();
}

Error Document::addShare(const Record &R) {
  TaskId T = 0;
  Placement At;
  std::optional<double> Iterations;
  if (Error Failure = readPlacement(R, T, At))
    return Failure;
  if (Error Failure = readNumber(R, Field::Iterations, true, Iterations))
    return Failure;
  Placements.Shares.push_back(
      {T, At.Processor, At.Start, static_cast<uint64_t>(*Iterations)});
  return Error::success();
}

} // namespace heddle
