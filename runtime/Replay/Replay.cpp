// Implements heddle/replay.h on the scheduling library and heddle_run_graph.
#pragma GCC visibility push(default)
#include "heddle/replay.h"
#include "heddle/runtime.h"
#pragma GCC visibility pop

#include "heddle/Schedule/Fusion.h"
#include "heddle/Schedule/Lowering.h"
#include "heddle/Schedule/Readers.h"
#include "heddle/Schedule/Scheduler.h"
#include "heddle/Schedule/Text.h"
#include "heddle/Schedule/Writers.h"
#include "llvm/Support/Threading.h"
#include "llvm/Support/raw_ostream.h"

#include <atomic>

using namespace heddle;
using namespace llvm;

// NOLINTBEGIN(readability-identifier-naming): the C interface names these.
struct heddle_dag {
  std::vector<Task> Tasks;
  std::vector<Edge> Edges;
  std::string Name;
};

struct heddle_plan {
  TaskGraph Graph;
  Machine Processors;
  Plan Placements;
  StepTables Tables;
  /// With its labels.
  std::string RegionName;
  alignas(64) heddle_site Site;
};
// NOLINTEND(readability-identifier-naming)

static thread_local std::string LastError;

static void report(Error Failure) { LastError = toString(std::move(Failure)); }

template <typename T> static T *newOrReport(Expected<T> Result) {
  if (Result)
    return new T(std::move(*Result));
  report(Result.takeError());
  return nullptr;
}

static int statusOf(Error Failure) {
  if (!Failure)
    return 0;
  report(std::move(Failure));
  return -1;
}

static Error checkTask(const heddle_dag &Dag, uint32_t Id) {
  if (Id < Dag.Tasks.size())
    return Error::success();
  return createStringError("there is no task " + Twine(Id) + " in a graph of " +
                           Twine(Dag.Tasks.size()));
}

static Error checkRoom(size_t Count, size_t Limit, StringRef What) {
  if (Count < Limit)
    return Error::success();
  return createStringError("a graph may have at most " + Twine(Limit) + " " +
                           What);
}

static Expected<heddle_dag> loadDag(StringRef Path) {
  Expected<TaskGraph> G = readGraph(Path);
  if (!G)
    return G.takeError();
  return heddle_dag{G->tasks().vec(), G->edges().vec(), G->name()};
}

static Expected<heddle_plan> prepare(TaskGraph G, Machine M, Plan P) {
  Expected<StepTables> Tables = lowerPlan(G, P, {.Grain = chooseGrain(G, P)});
  if (!Tables)
    return Tables.takeError();
  std::string Name = G.name().empty() ? "plan" : "plan " + printable(G.name());
  Name += '\0';
  for (const Task &T : G.tasks())
    Name += char(HEDDLE_LABEL_TASK) + printable(T.Name) + '\0';
  return heddle_plan{std::move(G),       std::move(M),    std::move(P),
                     std::move(*Tables), std::move(Name), {}};
}

static Expected<heddle_plan> makePlan(const heddle_dag &Dag,
                                      uint32_t Processors,
                                      const ScheduleOptions &Options) {
  Expected<TaskGraph> G = TaskGraph::create(Dag.Tasks, Dag.Edges, Dag.Name);
  if (!G)
    return G.takeError();
  Expected<Plan> P = scheduleInChains(*G, Processors, Options);
  if (!P)
    return P.takeError();
  return prepare(std::move(*G), Machine::uniform(Processors), std::move(*P));
}

/// The machine that the file describes, or else one as wide as its plan.
static Expected<Machine> machineFor(const PlanFile &File) {
  Expected<std::optional<Machine>> Stated = machineOf(File.Attributes);
  if (!Stated)
    return Stated.takeError();
  size_t Count = 1;
  for (const Placement &Place : File.Placements.Tasks)
    Count = std::max(Count, size_t{Place.Processor} + 1);
  return Stated->value_or(Machine::uniform(std::min(Count, MaxProcessors)));
}

static Expected<heddle_plan> loadPlan(const heddle_dag &Dag, StringRef Path) {
  Expected<TaskGraph> G = TaskGraph::create(Dag.Tasks, Dag.Edges, Dag.Name);
  if (!G)
    return G.takeError();
  Expected<PlanFile> File = readPlan(Path, *G);
  if (!File)
    return File.takeError();
  Expected<Machine> M = machineFor(*File);
  if (!M)
    return inFile(Path, M.takeError());
  if (Error Failure = verifyPlan(*G, *M, File->Placements))
    return inFile(Path, std::move(Failure));
  return prepare(std::move(*G), std::move(*M), std::move(File->Placements));
}

namespace {

struct Run {
  heddle_task_function Function;
  void *Context;
  /// The schedule's waits order a failure before all that depends on its task.
  std::atomic<int> Status{0};

  static void task(void *Self, uint32_t Id) {
    Run &Me = *static_cast<Run *>(Self);
    int None = 0;
    if (Me.Status.load(std::memory_order_relaxed) == None)
      if (int Result = Me.Function(Me.Context, Id))
        Me.Status.compare_exchange_strong(None, Result);
  }
};

} // namespace

const char *heddle_last_error(void) { return LastError.c_str(); }

heddle_dag *heddle_dag_create(void) { return new heddle_dag; }

heddle_dag *heddle_dag_load(const char *Path) {
  return newOrReport(loadDag(Path));
}

void heddle_dag_destroy(heddle_dag *Dag) { delete Dag; }

int64_t heddle_dag_add_task(heddle_dag *Dag, const char *Name, double Cost) {
  if (statusOf(checkRoom(Dag->Tasks.size(), MaxTasks, "tasks")) != 0)
    return -1;
  Dag->Tasks.push_back({Name ? Name : "", Cost});
  return static_cast<int64_t>(Dag->Tasks.size()) - 1;
}

int heddle_dag_add_edge(heddle_dag *Dag, uint32_t From, uint32_t To,
                        double Cost) {
  if (statusOf(checkTask(*Dag, std::max(From, To))) != 0 ||
      statusOf(checkRoom(Dag->Edges.size(), MaxEdges, "edges")) != 0)
    return -1;
  Dag->Edges.push_back({From, To, Cost});
  return 0;
}

uint32_t heddle_dag_size(const heddle_dag *Dag) { return Dag->Tasks.size(); }

const char *heddle_dag_task_name(const heddle_dag *Dag, uint32_t Id) {
  return statusOf(checkTask(*Dag, Id)) == 0 ? Dag->Tasks[Id].Name.c_str()
                                            : nullptr;
}

double heddle_dag_task_cost(const heddle_dag *Dag, uint32_t Id) {
  return statusOf(checkTask(*Dag, Id)) == 0 ? Dag->Tasks[Id].Cost : -1;
}

heddle_plan *heddle_plan_make(const heddle_dag *Dag, uint32_t Processors,
                              const char *Scheduler) {
  ScheduleOptions Options;
  Options.Divide = false;
  if (Scheduler)
    Options.Scheduler = Scheduler;
  if (Processors == 0)
    Processors = hardware_concurrency().compute_thread_count();
  return newOrReport(makePlan(*Dag, Processors, Options));
}

heddle_plan *heddle_plan_load(const heddle_dag *Dag, const char *Path) {
  return newOrReport(loadPlan(*Dag, Path));
}

int heddle_plan_save(const heddle_plan *Saved, const char *Path) {
  return statusOf(writeToOutput(Path, [&](raw_ostream &OS) {
    writeJson(OS, Saved->Graph, Saved->Processors, Saved->Placements);
    return Error::success();
  }));
}

void heddle_plan_destroy(heddle_plan *Made) { delete Made; }

int heddle_plan_run(heddle_plan *Made, heddle_task_function Function,
                    void *Context) {
  // Costs have no unit, so the work is a guess that the runtime will correct.
  constexpr int64_t GuessedTaskCycles = 1000;
  static constexpr heddle_node Always{};
  alignas(64) Run State{Function, Context};
  heddle_graph Graph{
      {.abi_version = HEDDLE_ABI_VERSION,
       .flags = HEDDLE_REGION_GUESSED_WORK | HEDDLE_REGION_LABELLED,
       .site = &Made->Site,
       .name = Made->RegionName.c_str(),
       .stack_bytes = HEDDLE_UNBOUNDED_STACK,
       .nodes = &Always,
       .extents = nullptr,
       .node_count = 1,
       .guard = 0},
      Made->Tables.view(),
      Run::task};
  if (!heddle_run_graph(&Graph, &State, GuessedTaskCycles * Made->Graph.size()))
    for (uint32_t Id : Made->Tables.Tasks)
      Run::task(&State, Id);
  return State.Status;
}
