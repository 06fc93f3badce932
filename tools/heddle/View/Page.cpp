#include "Page.h"
#include "Forecast.h"
#include "Page.inc"
#include "heddle/Schedule/Text.h"
#include "heddle/Schedule/Writers.h"
#include "llvm/Support/JSON.h"

using namespace llvm;

namespace heddle::view {
namespace {

class DataWriter {
public:
  DataWriter(raw_ostream &OS, const Inputs &All) : Out(OS), All(All) {}
  Error write(StringRef Title);

private:
  void text(StringRef Key, StringRef Value) {
    Out.attribute(Key, validText(Value));
  }
  void number(StringRef Key, double Value) {
    Out.attributeBegin(Key);
    Out.rawValue(formatNumber(Value));
    Out.attributeEnd();
  }
  /// Long tables go column by column, which is shorter.
  template <typename Rows, typename Getter = std::identity>
  void column(StringRef Key, const Rows &Table, Getter Cell = {}) {
    Out.attributeArray(Key, [&] {
      for (const auto &Row : Table)
        Out.rawValue(formatNumber(double(std::invoke(Cell, Row))));
    });
  }
  template <typename Rows>
  void objects(StringRef Key, const Rows &Table, auto Members) {
    Out.attributeArray(Key, [&] {
      for (const auto &Row : Table)
        Out.object([&] { Members(Row); });
    });
  }
  void writeTotals(const RegionTotals &R);
  void writeFinding(const Finding &F);
  void writeRun(const Trace &Run);
  void writePlan(const PlannedGraph &P);
  void writeGraph(const PlannedGraph &P, const Speedups &Curve);
  [[nodiscard]] std::optional<size_t> regionOf(const PlannedGraph &P) const;

  json::OStream Out;
  const Inputs &All;
};

void DataWriter::writeTotals(const RegionTotals &R) {
  text("name", R.Name);
  text("key", R.Key);
  text("kind", R.Kind);
  number("runs", R.Runs);
  number("elapsed", R.Elapsed);
  number("busy", R.Busy);
  number("parallel", R.Parallel);
  number("serial", R.Serial);
  number("guardFailed", R.GuardFailed);
  objects("failedTests", R.FailedTests, [&](const auto &Failed) {
    text("test", Failed.Test);
    number("count", Failed.Count);
  });
}

void DataWriter::writeFinding(const Finding &F) {
  text("key", F.Key);
  text("file", F.File);
  number("line", double(F.Line));
  text("function", F.Function);
  number("region", double(F.Region));
  text("kind", F.Kind);
  text("text", F.Text);
  text("advice", F.Advice);
  number("estimate", F.Cycles / CyclesPerNanosecond);
  if (!All.Run)
    return;
  if (const RegionTotals *Seen = All.Run->Totals.region(F.Key))
    Out.attributeObject("totals", [&] { writeTotals(*Seen); });
  if (const RegionTotals *Seen = All.Run->Totals.probe(F.Key))
    Out.attributeObject("probe", [&] { writeTotals(*Seen); });
}

void DataWriter::writeRun(const Trace &Run) {
  text("program", Run.Totals.Program);
  number("elapsed", Run.Totals.Elapsed);
  number("dropped", Run.Totals.Dropped);
  number("threads", Run.Threads);
  column("speedups", forecast(Run.Totals, All.Compiled));
  objects("regions", Run.Totals.Regions,
          [&](const RegionTotals &R) { writeTotals(R); });
  column("start", Run.Spans, &Span::Start);
  column("length", Run.Spans, &Span::Length);
  column("kind", Run.Spans, &Span::Is);
  column("thread", Run.Spans, &Span::Thread);
  column("region", Run.Spans, &Span::Region);
  column("task", Run.Spans, &Span::TaskNumber);
}

void DataWriter::writePlan(const PlannedGraph &P) {
  std::vector<Share> Pieces;
  for (auto [T, At] : enumerate(P.Placements.Tasks))
    Pieces.push_back(
        {TaskId(T), At.Processor, At.Start, P.Graph.task(T).Range});
  for (const Share &S : P.Placements.Shares) {
    Pieces[S.Task].Iterations -= S.Iterations;
    Pieces.push_back(S);
  }
  number("makespan", makespan(P.Graph, P.Processors, P.Placements));
  column("task", Pieces, &Share::Task);
  column("lane", Pieces, &Share::Processor);
  column("start", Pieces, &Share::Start);
  column("length", Pieces, [&](const Share &S) {
    const Task &Whole = P.Graph.task(S.Task);
    return P.Processors.duration(
        Whole.Cost * double(S.Iterations) / double(Whole.Range), S.Processor);
  });
}

/// A graph from a file has no key, so the one region with its tasks is taken.
std::optional<size_t> DataWriter::regionOf(const PlannedGraph &P) const {
  SmallVector<size_t, 1> Fitting;
  for (auto [Index, R] : enumerate(All.Run->Totals.Regions))
    if (R.TaskTimes.size() == P.Graph.size() &&
        (P.Key.empty() || P.Key == R.Key))
      Fitting.push_back(Index);
  if (Fitting.size() > 1 && P.Key.empty())
    erase_if(Fitting, [&](size_t Index) {
      return !StringRef(All.Run->Totals.Regions[Index].Name)
                  .ends_with(" " + P.Graph.name());
    });
  return Fitting.empty() ? std::nullopt : std::optional(Fitting.front());
}

void DataWriter::writeGraph(const PlannedGraph &P, const Speedups &Curve) {
  const TaskGraph &G = P.Graph;
  text("name", G.name());
  text("key", P.Key);
  Out.attribute("ids", taskIds(G));
  column("weight", G.tasks(), &Task::Cost);
  column("order", G.topologicalOrder());
  column("from", G.edges(), &Edge::From);
  column("to", G.edges(), &Edge::To);
  column("critical", criticalPath(G));
  column("speedups", Curve);
  Out.attributeObject("plan", [&] { writePlan(P); });
  if (std::optional<size_t> Region = All.Run ? regionOf(P) : std::nullopt)
    number("region", double(*Region));
}

Error DataWriter::write(StringRef Title) {
  std::vector<Speedups> Curves;
  for (const PlannedGraph &P : All.Graphs)
    if (Error Failure = forecast(P.Graph).moveInto(Curves.emplace_back()))
      return Failure;
  Out.object([&] {
    text("title", Title);
    column("cores", Cores);
    Out.attribute("counted", All.Compiled.Counted);
    column("speedups", forecast(All.Compiled));
    number("serialEstimate", All.Compiled.SerialCycles / CyclesPerNanosecond);
    objects("findings", All.Compiled.Findings,
            [&](const Finding &F) { writeFinding(F); });
    objects("sources", All.Sources, [&](const SourceFile &File) {
      text("path", File.Path);
      text("text", File.Text);
      text("problem", File.Problem);
    });
    objects("graphs", zip(All.Graphs, Curves), [&](const auto &Both) {
      writeGraph(std::get<0>(Both), std::get<1>(Both));
    });
    if (All.Run)
      Out.attributeObject("run", [&] { writeRun(*All.Run); });
  });
  return Error::success();
}

} // namespace

Expected<std::string> renderPage(const Inputs &All, StringRef Title) {
  std::string Data, Page;
  raw_string_ostream DataStream(Data), OS(Page);
  if (Error Failure = DataWriter(DataStream, All).write(Title))
    return Failure;
  auto [Head, Rest] = StringRef(Markup).split("</head>");
  auto [Body, Tail] = Rest.split("</body>");
  OS << Head << "<style>\n"
     << Style << "</style>\n</head>" << Body
     << R"(<script id="data" type="application/json">)";
  // Only a "<" could end the element, and JSON has it only in strings.
  for (char C : Data)
    C == '<' ? OS << "\\u003c" : OS << C;
  OS << "</script>\n<script>\n" << Script << "</script>\n</body>" << Tail;
  return Page;
}

} // namespace heddle::view
