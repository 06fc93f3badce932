#include "heddle/Schedule/Text.h"
#include "heddle/Schedule/Writers.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/Support/JSON.h"

using namespace llvm;

namespace heddle {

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
    OS << (std::exchange(AtStart, false) ? "\n" : ",\n");
    return OS.indent(Indent) << '"' << Key << "\": ";
  }
  void writeSummary(const Machine &M, const Plan &P);
  void writeMachine(const Machine &M, bool EvenIfPlain);
  void writeTasks(const Plan *P, bool WithCosts);
  void writeShares(const Plan &P);
  void writeEdges();
  void writeMirror(const MirroredPlan &Mirror, const TaskGraph &Backward,
                   const Machine &M);
  /// \p Costs is the graph, or its backward graph.
  void writeStreams(const TaskGraph &Costs, const Gpu &On, const StreamPlan &P);
  void writeObject(StringRef Key, function_ref<void()> Members);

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
  unsigned Indent = 2;
  bool AtStart = false;
};

} // namespace

void JsonWriter::writeList(StringRef Key, size_t Count,
                           function_ref<void(size_t)> Item) {
  member(Key) << '[';
  for (size_t I = 0; I < Count; ++I) {
    (OS << (I ? ",\n" : "\n")).indent(Indent + 2) << '{';
    Item(I);
    OS << '}';
  }
  (OS << '\n').indent(Indent) << ']';
}

void JsonWriter::writeObject(StringRef Key, function_ref<void()> Members) {
  member(Key) << '{';
  AtStart = true;
  Indent += 2;
  Members();
  Indent -= 2;
  (OS << '\n').indent(Indent) << '}';
}

void JsonWriter::writeMirror(const MirroredPlan &Mirror,
                             const TaskGraph &Backward, const Machine &M) {
  auto WritePlan = [&](StringRef Key, const Plan &P) {
    writeObject(Key, [&] {
      member("makespan") << formatNumber(makespan(Backward, M, P));
      writeTasks(&P, /*WithCosts=*/false);
    });
  };
  writeObject("backward", [&] {
    member("c0") << formatNumber(Mirror.C0);
    member("unmatched") << formatNumber(Mirror.Unmatched);
    member("iteration_bound") << formatNumber(Mirror.IterationBound);
    WritePlan("mirrored", Mirror.Mirrored);
    WritePlan("compacted", Mirror.Compacted);
  });
}

void JsonWriter::writeSummary(const Machine &M, const Plan &P) {
  member("name") << json::Value(validText(G.name()));
  member("scheduler") << json::Value(validText(P.Scheduler));
  member("optimal") << (P.ProvedOptimal ? "true" : "false");
  ProcessorUse Use = processorUse(M, P);
  member("processors_used") << Use.Used;
  member("processors_carrying_95_percent") << Use.Carrying95;
}

void JsonWriter::writeMachine(const Machine &M, bool EvenIfPlain) {
  if (count(M.Processors, Processor()) == M.size()) {
    if (EvenIfPlain)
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

void JsonWriter::writeStreams(const TaskGraph &Costs, const Gpu &On,
                              const StreamPlan &P) {
  StreamTimes Times = simulate(Costs, On, P);
  member("makespan") << formatNumber(Times.Makespan);
  member("bound") << formatNumber(makespanBound(Costs, On, P));
  member("events") << P.events();
  Plan Firsts{std::vector<Placement>(G.size())};
  for (auto [Each, Start] : reverse(zip(P.Launches, Times.Starts)))
    if (!Each.isJoin())
      Firsts.Tasks[Each.Task] = {Each.Stream, Start};
  writeTasks(&Firsts, /*WithCosts=*/false);
  writeList("launches", P.Launches.size(), [&](size_t I) {
    const Launch &Each = P.Launches[I];
    OS << "\"stream\": " << Each.Stream;
    if (!Each.isJoin()) {
      OS << ", ";
      writeId("id", Each.Task);
      field("from", Each.From);
      field("to", Each.To);
      field("multiprocessors", Each.Multiprocessors);
    }
    if (P.Grouped)
      OS << ", \"group\": " << Each.Group;
    field("start", Times.Starts[I]);
    field("finish", Times.Finishes[I]);
    OS << ", \"waits\": [";
    interleaveComma(Each.Waits, OS);
    OS << ']';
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
               const Plan &P, const PlanContents &Contents) {
  JsonWriter W(OS, G);
  W.open();
  W.member("makespan") << formatNumber(makespan(G, M, P));
  W.member("lower_bound") << formatNumber(lowerBound(G, M, P));
  if (Contents.Details)
    W.writeSummary(M, P);
  W.writeMachine(M, Contents.Details);
  W.writeTasks(&P, Contents.Details);
  W.writeShares(P);
  if (Contents.Details)
    W.writeEdges();
  if (Contents.Mirror)
    W.writeMirror(*Contents.Mirror, *Contents.Backward, M);
  W.close();
}

void writeJson(raw_ostream &OS, const TaskGraph &G, const Gpu &On,
               const StreamPlan &P, const StreamContents &Contents) {
  JsonWriter W(OS, G);
  auto Numbers = [&](ArrayRef<std::pair<StringRef, double>> All) {
    for (auto [Key, Value] : All)
      W.member(Key) << formatNumber(Value);
  };
  const StreamBaselines &Others = Contents.Baselines;
  W.open();
  W.member("scheduler") << json::Value(P.Scheduler);
  Numbers({{"multiprocessors", On.Multiprocessors},
           {"streams", On.Streams},
           {"least_time", On.LeastTime},
           {"launch_time", On.LaunchTime},
           {"wait_time", On.WaitTime},
           {"lower_bound", Others.LowerBound}});
  W.writeObject("baselines", [&] {
    Numbers({{"one_stream", Others.OneStream},
             {"greedy", Others.Greedy},
             {"greedy_worst", Others.GreedyWorst},
             {"graham", Others.Graham}});
  });
  W.writeStreams(G, On, P);
  if (Contents.Mirror)
    W.writeObject("backward", [&] {
      W.writeStreams(*Contents.Backward, On, *Contents.Mirror);
    });
  W.close();
}

} // namespace heddle
