#include "Command.h"
#include "PlanTable.h"
#include "heddle/Schedule/Scheduler.h"
#include "heddle/Schedule/Text.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Process.h"

using namespace llvm;
using namespace heddle;

static Error run();

namespace {

enum class Format : uint8_t { Table, Json, Dot };

Command This("plan", "Schedule a task graph", run);
cl::opt<std::string> GraphPath(cl::Positional, cl::Required, cl::sub(This),
                               cl::desc("GRAPH"));
MachineOptions Target(This);
GpuOptions Card(This);
cl::opt<std::string> Scheduler(
    "scheduler", cl::sub(This), cl::init("auto"), cl::value_desc("name"),
    cl::desc(
        "auto (default), heft, etf, cluster, exact, gnn or dqn; for a GPU, "
        "balanced (default), throughput, greedy or one-stream"));
cl::opt<std::string> ModelPath(
    "model", cl::sub(This), cl::value_desc("file"),
    cl::desc("Weights from 'heddle train', instead of the built-in ones"));
cl::opt<std::string> Effort(
    "effort", cl::sub(This), cl::value_desc("amount"),
    cl::desc("Work that auto and exact may do; 1 takes about a millisecond"));
cl::opt<VisitOrder>
    Order("order", cl::sub(This), cl::desc("How dqn visits tasks"),
          cl::values(clEnumValN(VisitOrder::BreadthFirst, "bfs",
                                "Breadth first (default)"),
                     clEnumValN(VisitOrder::DepthFirst, "dfs", "Depth first")));
cl::opt<bool> Backward("backward", cl::sub(This),
                       cl::desc("Also mirror the plan for a backward pass"));
cl::opt<std::string>
    BackwardRatio("backward-ratio", cl::sub(This), cl::value_desc("ratio"),
                  cl::desc("Backward over forward cost where the graph gives "
                           "none; implies --backward"));
cl::opt<Format> OutputFormat(
    "format", cl::sub(This), cl::desc("What to print"),
    cl::values(
        clEnumValN(Format::Table, "table", "A table (default)"),
        clEnumValN(Format::Json, "json", "JSON"),
        clEnumValN(Format::Dot, "dot",
                   "DOT; with --backward, of the compacted backward plan")));
cl::opt<bool> Details(
    "details", cl::sub(This),
    cl::desc(
        "List every task in a table; add the graph and a summary to JSON"));
cl::opt<std::string>
    OutputPath("o", cl::sub(This), cl::init("-"), cl::value_desc("file"),
               cl::desc("Write here instead of to standard output"));

} // namespace

static Expected<ScheduleOptions> scheduleOptions() {
  ScheduleOptions Options{Scheduler, ModelPath};
  Options.Order = Order;
  if (Effort.getNumOccurrences()) {
    Expected<double> Amount = parseAmount(Effort, "--effort");
    if (!Amount)
      return Amount.takeError();
    Options.Effort =
        static_cast<uint64_t>(std::min(*Amount, 1e12) * EffortPerMillisecond);
  }
  return Options;
}

static Expected<std::optional<TaskGraph>> backwardGraphOf(const TaskGraph &G) {
  std::optional<double> Ratio;
  if (BackwardRatio.getNumOccurrences())
    if (Error Failure =
            parseAmount(BackwardRatio, "--backward-ratio").moveInto(Ratio))
      return Failure;
  if (!Backward && !Ratio)
    return std::nullopt;
  Expected<TaskGraph> Reversed = backwardGraph(G, Ratio);
  if (!Reversed)
    return inFile(GraphPath, Reversed.takeError());
  return std::move(*Reversed);
}

static Error print(const TaskGraph &G, const Machine &M, const Plan &P,
                   const PlanContents &Contents) {
  return writeOutput(OutputPath, [&](raw_ostream &OS) {
    if (OutputFormat == Format::Table)
      printPlanTable(OS, G, M, P, Contents);
    else if (OutputFormat == Format::Json)
      writeJson(OS, G, M, P, Contents);
    else if (Contents.Mirror)
      writeDot(OS, *Contents.Backward, M, Contents.Mirror->Compacted);
    else
      writeDot(OS, G, M, P);
  });
}

static void announce(const TaskGraph &G, const Machine &M,
                     const ScheduleOptions &Options) {
  bool Long = G.size() > 100'000 ||
              Options.Effort.value_or(0) > 2000 * EffortPerMillisecond;
  if (Long && sys::Process::StandardErrIsDisplayed())
    errs() << "planning " << G.size() << " tasks on " << M.size()
           << " processors...\n";
}

/// The processors, if those are given instead, are the multiprocessors.
static Error planStreams(const TaskGraph &G, const std::optional<Machine> &M,
                         const std::optional<TaskGraph> &Reversed) {
  FileAttributes Given = Card.given();
  if (!M && !Given.contains("multiprocessors"))
    return createStringError(
        "say how many multiprocessors there are, with --multiprocessors");
  if (OutputFormat == Format::Dot)
    return createStringError("a plan for a GPU is a table or JSON, not DOT");
  if (M)
    Given.try_emplace("multiprocessors", std::to_string(M->size()));
  Expected<Gpu> On = gpuOf(Given);
  Expected<StreamPlan> P =
      On ? scheduleStreams(
               G, *On, Scheduler == "auto" ? StringRef("balanced") : Scheduler)
         : On.takeError();
  if (!P)
    return P.takeError();
  StreamContents Contents{streamBaselines(G, *On)};
  StreamPlan Mirror;
  if (Reversed) {
    if (Error Failure = mirrorStreams(*Reversed, *On, *P).moveInto(Mirror))
      return Failure;
    Contents.Mirror = &Mirror;
    Contents.Backward = &*Reversed;
  }
  return writeOutput(OutputPath, [&](raw_ostream &OS) {
    if (OutputFormat == Format::Json)
      writeJson(OS, G, *On, *P, Contents);
    else
      printStreamTable(OS, G, *On, *P, Contents, Details);
  });
}

static Error run() {
  if (sys::fs::equivalent(GraphPath, OutputPath))
    return inFile(OutputPath,
                  createStringError("this would overwrite the graph"));
  Expected<ScheduleOptions> Options = scheduleOptions();
  if (!Options)
    return Options.takeError();
  Expected<GraphFile> File = readGraphFile(GraphPath);
  if (!File)
    return File.takeError();
  const TaskGraph &G = File->Graph;
  std::optional<Machine> M;
  if (Error Failure = Target.resolve(GraphPath, File->Attributes).moveInto(M))
    return Failure;
  std::optional<TaskGraph> Reversed;
  if (Error Failure = backwardGraphOf(G).moveInto(Reversed))
    return Failure;
  if (!Card.given().empty() || is_contained(streamSchedulerNames(), Scheduler))
    return planStreams(G, M, Reversed);
  if (!M)
    return createStringError(
        "say how many processors there are, with --processors");

  Options->Divide = !Reversed;
  announce(G, *M, *Options);
  Expected<Plan> P = schedule(G, *M, *Options);
  if (!P)
    return P.takeError();
  if (!Reversed)
    return print(G, *M, *P, {Details});
  Expected<MirroredPlan> Mirror = mirrorPlan(G, *Reversed, *M, *P);
  if (!Mirror)
    return inFile(GraphPath, Mirror.takeError());
  return print(G, *M, *P, {Details, &*Mirror, &*Reversed});
}
