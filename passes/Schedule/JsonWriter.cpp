#include "heddle/Schedule/Text.h"
#include "heddle/Schedule/Writers.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/Support/JSON.h"

using namespace llvm;

namespace heddle {

static std::string validText(StringRef Text) {
  return json::isUTF8(Text) ? Text.str() : json::fixUTF8(Text);
}

std::vector<std::string> taskIds(const TaskGraph &G) {
  std::vector<std::string> Ids(G.size());
  // For each id in use, the last suffix tried after it.
  DenseMap<StringRef, unsigned> Taken(G.size());
  std::vector<TaskId> Clashes;
  for (TaskId T = 0; T < G.size(); ++T) {
    Ids[T] = validText(G.task(T).Name);
    if (Ids[T].empty() || !Taken.try_emplace(Ids[T], 1).second)
      Clashes.push_back(T);
  }
  for (TaskId T : Clashes) {
    std::string Id = Ids[T].empty() ? "#" + std::to_string(T) : Ids[T];
    if (auto Stem = Taken.find(Id); Stem != Taken.end())
      while (Taken.contains(Id))
        Id = Stem->first.str() + "#" + std::to_string(++Stem->second);
    Ids[T] = std::move(Id);
    Taken.try_emplace(Ids[T], 1);
  }
  return Ids;
}

namespace {

/// Writes the members of one object, with each element of a list on one line.
class JsonWriter {
public:
  JsonWriter(raw_ostream &OS, const TaskGraph &G)
      : OS(OS), G(G), Ids(taskIds(G)) {}

  void open() { OS << "{\n  \"version\": " << FileFormatVersion; }
  void close() { OS << "\n}\n"; }
  raw_ostream &member(StringRef Key) {
    return OS << ",\n  \"" << Key << "\": ";
  }
  void writeSummary(const Machine &M, const Plan &P);
  void writeTasks(const Plan *P, bool WithCosts);
  void writeShares(const Plan &P);
  void writeEdges();

private:
  void writeList(StringRef Key, size_t Count, function_ref<void(size_t)> Item);
  void field(StringRef Key, double Value) {
    OS << ", \"" << Key << "\": " << formatNumber(Value);
  }
  void writeId(StringRef Key, TaskId T) {
    OS << '"' << Key << "\": " << json::Value(StringRef(Ids[T]));
  }

  raw_ostream &OS;
  const TaskGraph &G;
  std::vector<std::string> Ids;
};

} // namespace

void JsonWriter::writeList(StringRef Key, size_t Count,
                           function_ref<void(size_t)> Item) {
  member(Key) << '[';
  for (size_t I = 0; I < Count; ++I) {
    OS << (I ? ",\n    {" : "\n    {");
    Item(I);
    OS << '}';
  }
  OS << (Count ? "\n  ]" : "]");
}

void JsonWriter::writeSummary(const Machine &M, const Plan &P) {
  double Length = makespan(G, M, P);
  member("makespan") << formatNumber(Length);
  member("lower_bound") << formatNumber(std::min(Length, lowerBound(G, M)));
  member("optimal") << (P.ProvedOptimal ? "true" : "false");
  member("scheduler") << json::Value(validText(P.Scheduler));
  ProcessorUse Use = processorUse(M, P);
  member("processors_used") << Use.Used;
  member("processors_carrying_95_percent") << Use.Carrying95;
  if (count(M.Processors, Processor()) == M.size()) {
    member("processors") << M.size();
    return;
  }
  writeList("processors", M.size(), [&](size_t I) {
    OS << "\"speed\": " << formatNumber(M.Processors[I].Speed);
    if (M.Processors[I].Memory != Unlimited)
      field("memory", M.Processors[I].Memory);
  });
}

void JsonWriter::writeTasks(const Plan *P, bool WithCosts) {
  writeList("tasks", G.size(), [&](size_t T) {
    writeId("id", T);
    if (P) {
      field("processor", P->Tasks[T].Processor);
      field("start", P->Tasks[T].Start);
    }
    if (!WithCosts)
      return;
    const Task &Info = G.task(T);
    field("weight", Info.Cost);
    if (Info.Memory > 0)
      field("memory", Info.Memory);
    if (Info.Range > 1)
      field("range", double(Info.Range));
    if (Info.BackwardCost)
      field("backward_weight", *Info.BackwardCost);
  });
}

void JsonWriter::writeShares(const Plan &P) {
  if (P.Shares.empty())
    return;
  writeList("shares", P.Shares.size(), [&](size_t I) {
    const Share &S = P.Shares[I];
    writeId("id", S.Task);
    field("processor", S.Processor);
    field("start", S.Start);
    field("iterations", double(S.Iterations));
  });
}

void JsonWriter::writeEdges() {
  writeList("edges", G.edges().size(), [&](size_t I) {
    const Edge &E = G.edges()[I];
    writeId("from", E.From);
    OS << ", ";
    writeId("to", E.To);
    field("weight", E.Cost);
    if (E.BackwardCost)
      field("backward_weight", *E.BackwardCost);
  });
}

void writeJson(raw_ostream &OS, const TaskGraph &G) {
  JsonWriter W(OS, G);
  W.open();
  W.member("name") << json::Value(validText(G.name()));
  W.writeTasks(nullptr, /*WithCosts=*/true);
  W.writeEdges();
  W.close();
}

void writeJson(raw_ostream &OS, const TaskGraph &G, const Machine &M,
               const Plan &P) {
  JsonWriter W(OS, G);
  W.open();
  W.member("name") << json::Value(validText(G.name()));
  W.writeSummary(M, P);
  W.writeTasks(&P, /*WithCosts=*/true);
  W.writeShares(P);
  W.writeEdges();
  W.close();
}

} // namespace heddle
