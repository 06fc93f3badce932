// Compares the schedulers' plans and their time, on one of four suites:
//
//   heddle-schedule-bench files GRAPH-OR-FOLDER...
//   heddle-schedule-bench idle-free | unseen | scale
#include "../Timing.h"
#include "heddle/Schedule/Generators.h"
#include "heddle/Schedule/Readers.h"
#include "heddle/Schedule/Scheduler.h"
#include "heddle/Schedule/Speedup.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/FormatVariadic.h"

#include <sys/resource.h>

using namespace llvm;
using namespace heddle;

namespace {

cl::opt<std::string> Suite(cl::Positional, cl::Required,
                           cl::desc("files|idle-free|unseen|scale"));
cl::list<std::string> Paths(cl::Positional, cl::desc("[GRAPH or FOLDER]..."));
cl::list<std::string> Contenders(
    "schedulers", cl::CommaSeparated,
    cl::desc("Names, dqn-dfs, or NAME=MODEL-FILE (default: all but exact)"));
cl::list<unsigned> Counts("processors", cl::CommaSeparated,
                          cl::desc("Machine sizes, where a file names none"));
cl::opt<double> Effort("effort", cl::desc("As in 'heddle plan'"));
cl::opt<unsigned> Tasks(
    "tasks",
    cl::desc("The size of graphs in 'unseen', or the largest in 'scale'"));
cl::opt<bool>
    Measure("measure",
            cl::desc("Also run the plans, and report their speed-up"));
ExitOnError Check("heddle-schedule-bench: ");

/// One contender's results, against each graph's reference length.
struct Tally {
  double Ratio = 0, WorstRatio = 0, Time = 0, WorstTime = 0;
  double Reached = 0, Proved = 0, Used = 0, Carrying = 0, Speedup = 0;
};

class Table {
public:
  /// Without a known optimum, the reference is HEFT.
  void add(const TaskGraph &G, const Machine &M,
           std::optional<double> Optimum = std::nullopt);
  void print(const Twine &Title) const;

private:
  std::vector<Tally> Rows = std::vector<Tally>(Contenders.size());
  unsigned Cases = 0, Known = 0;
};

} // namespace

static ScheduleOptions optionsFor(StringRef Contender) {
  auto [Name, ModelFile] = Contender.split('=');
  ScheduleOptions Options;
  if (Name.consume_back("-dfs"))
    Options.Order = VisitOrder::DepthFirst;
  Options.Scheduler = Name;
  Options.ModelFile = ModelFile;
  if (Effort.getNumOccurrences())
    Options.Effort = static_cast<uint64_t>(Effort * EffortPerMillisecond);
  return Options;
}

void Table::add(const TaskGraph &G, const Machine &M,
                std::optional<double> Optimum) {
  ++Cases;
  SpeedupMeter Meter =
      Measure && G.work() > 0 ? makeSpeedupMeter(G, M) : nullptr;
  Known += Optimum.has_value();
  double Reference =
      Optimum ? *Optimum : makespan(G, M, Check(schedule(G, M, {"heft"})));
  for (auto [Name, Row] : zip(Contenders, Rows)) {
    Plan P;
    ScheduleOptions Options = optionsFor(Name);
    double Time =
        1000 * bench::secondsFor([&] { P = Check(schedule(G, M, Options)); });
    double Ratio = Reference > 0 ? makespan(G, M, P) / Reference : 1;
    Row.Ratio += Ratio;
    Row.WorstRatio = std::max(Row.WorstRatio, Ratio);
    Row.Time += Time;
    Row.WorstTime = std::max(Row.WorstTime, Time);
    Row.Reached += Ratio <= 1 + 1e-12;
    Row.Proved += P.ProvedOptimal;
    Row.Speedup += Meter ? Meter(P) : 1;
    ProcessorUse Use = processorUse(M, P);
    Row.Used += Use.Used;
    Row.Carrying += Use.Carrying95;
  }
}

void Table::print(const Twine &Title) const {
  if (Cases == 0)
    return;
  outs() << Title << ": " << Cases << " cases, length over "
         << (Known ? "the optimum" : "HEFT's")
         << "\n    mean   worst  reached   proved   used  carry 95%   mean ms  "
            "worst ms"
         << (Measure ? "  speed-up\n" : "\n");
  for (auto [Name, Row] : zip(Contenders, Rows)) {
    outs() << formatv(
        "{0,8:f4}{1,8:f3}{2,9:p1}{3,9:p1}{4,7:f1}{5,11:f1}{6,10:f2}{7,10:f1}",
        Row.Ratio / Cases, Row.WorstRatio, Row.Reached / Cases,
        Row.Proved / Cases, Row.Used / Cases, Row.Carrying / Cases,
        Row.Time / Cases, Row.WorstTime);
    if (Measure)
      outs() << formatv("{0,10:f3}", Row.Speedup / Cases);
    outs() << "  " << Name << '\n';
  }
  (outs() << '\n').flush();
}

static std::vector<unsigned> countsOr(std::vector<unsigned> Default) {
  return Counts.empty() ? std::move(Default)
                        : std::vector(Counts.begin(), Counts.end());
}

static unsigned tasksOr(unsigned Default) {
  return Tasks ? std::min<unsigned>(Tasks, MaxTasks / 2) : Default;
}

static void runFiles() {
  std::vector<unsigned> Sizes = countsOr({2, 8, 16, 64});
  std::vector<Table> BySize(Sizes.size());
  Table Solved;
  for (const std::string &Path : Check(listGraphFiles(Paths))) {
    GraphFile File = Check(readGraphFile(Path));
    std::optional<Machine> M = Check(machineOf(File.Attributes));
    std::string Optimum = File.Attributes.lookup("totalschedulelength");
    if (M && !Optimum.empty())
      Solved.add(File.Graph, *M, Check(parseAmount(Optimum, Path)));
    else
      for (auto [Size, Results] : zip(Sizes, BySize))
        Results.add(File.Graph, Machine::uniform(Size));
  }
  Solved.print("files with a published optimum");
  for (auto [Size, Results] : zip(Sizes, BySize))
    Results.print("files on " + Twine(Size) + " processors");
}

static void runIdleFree() {
  Random Rng(2026);
  for (unsigned Size : {24, 50, 100, 200, 400}) {
    Table Results;
    for (unsigned Count : countsOr({2, 4, 8}))
      for (double Ratio : {0.1, 1.0, 10.0, 0.1, 1.0, 10.0}) {
        Machine M = Machine::uniform(Count);
        auto [G, Optimum] = generateAroundPlan(Size, Count, Ratio, Rng);
        Results.add(G, M, makespan(G, M, Optimum));
      }
    Results.print(Twine(Size) + " tasks around an idle-free plan");
  }
}

static void runUnseen() {
  Random Rng(2026);
  for (double Ratio : {0.1, 1.0, 10.0}) {
    Table Results;
    for (const GraphFamily &Family : graphFamilies())
      for (unsigned Count : countsOr({2, 4, 8, 16, 32}))
        for (unsigned I = 0; I < 4 && Family.HeldOut; ++I)
          Results.add(generateGraph(Family, tasksOr(400), Ratio, Rng),
                      Machine::uniform(Count));
    Results.print(formatv("held-out families, transfer ratio {0}", Ratio));
  }
}

static void runScale() {
  for (unsigned Size = 10'000; Size <= tasksOr(1'000'000); Size *= 10) {
    Random Rng(2026);
    Table Results;
    for (StringRef Name : {"layered", "circuit", "random"})
      for (unsigned Count : countsOr({16}))
        Results.add(generateGraph(Check(findFamily(Name)), Size, 1, Rng),
                    Machine::uniform(Count));
    rusage Usage = {};
    getrusage(RUSAGE_SELF, &Usage);
    Results.print(
        formatv("{0} tasks, peak {1} MiB", Size, Usage.ru_maxrss / 1024));
  }
}

int main(int Argc, char **Argv) {
  cl::ParseCommandLineOptions(Argc, Argv, "Compares Heddle's schedulers\n");
  if (Contenders.empty())
    for (StringRef Name : schedulerNames())
      if (Name != "exact")
        Contenders.push_back(Name.str());
  if (is_contained(Counts, 0))
    Check(createStringError("a machine needs a processor"));
  if (Suite == "files" && !Paths.empty())
    runFiles();
  else if (Suite == "idle-free")
    runIdleFree();
  else if (Suite == "unseen")
    runUnseen();
  else if (Suite == "scale")
    runScale();
  else
    Check(createStringError(
        "choose 'files PATH...', 'idle-free', 'unseen' or 'scale'"));
}
