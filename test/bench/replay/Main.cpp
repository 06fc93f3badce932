// heddle-replay-bench GRAPH-OR-FOLDER...: replays each graph with Heddle and its
// peers, and prints their speed-ups over one thread.
#include "../Timing.h"
#include "Workload.h"

#include "heddle/Replay.hpp"
#include "heddle/Schedule/Readers.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Threading.h"

#include <random>

using namespace heddle;
using namespace heddle::bench;
using namespace llvm;

static cl::list<std::string> Paths(cl::Positional, cl::OneOrMore,
                                   cl::desc("<graph or folder>..."));
static cl::opt<double> MeanTime("task-ns", cl::init(250),
                                cl::desc("The mean time of a task"));
static cl::opt<double> Misestimate(
    "misestimate", cl::init(0),
    cl::desc("Plan with costs that are off by up to this fraction"));
static cl::opt<bool> Uniform("uniform",
                             cl::desc("Give all tasks the same weight"));
static cl::opt<unsigned> Repeats("repeats", cl::init(7));
static cl::opt<std::string> Scheduler("scheduler", cl::init("auto"));

__attribute__((noinline)) void Workload::run(uint32_t Task) {
  uint64_t Value = Seed + Task;
  for (uint32_t I = FirstEdge[Task]; I < FirstEdge[Task + 1]; ++I)
    Value += Results[Edges[I].first];
  Results[Task] = churn(Value, Rounds[Task]);
}

static double weightOf(const TaskGraph &G, TaskId T) {
  return Uniform ? G.work() / G.size() : G.cost(T);
}

static Workload makeWorkload(const TaskGraph &G) {
  Workload Tasks;
  double RoundsPerCost = roundsFor(MeanTime * 1e-9) * G.size() / G.work();
  for (TaskId T = 0; T < G.size(); ++T) {
    Tasks.FirstEdge.push_back(Tasks.Edges.size());
    for (const Arc &From : G.predecessors(T))
      Tasks.Edges.emplace_back(From.Other, T);
    Tasks.Rounds.push_back(std::lround(weightOf(G, T) * RoundsPerCost));
  }
  Tasks.FirstEdge.push_back(Tasks.Edges.size());
  Tasks.Results.resize(G.size());
  return Tasks;
}

static Runner prepareHeddle(const TaskGraph &G, Workload &Tasks,
                            unsigned Threads) {
  std::mt19937 Random(1);
  std::uniform_real_distribution<double> Factor(1 - Misestimate,
                                                1 + Misestimate);
  replay::Graph Graph;
  for (TaskId T = 0; T < G.size(); ++T)
    Graph.addTask(weightOf(G, T) * Factor(Random));
  for (auto [From, To] : Tasks.Edges)
    Graph.addEdge(From, To);
  auto Plan = std::make_shared<replay::Plan>(
      replay::Plan::make(Graph, Threads, Scheduler));
  return [Plan, &Tasks] { Plan->run([&](uint32_t T) { Tasks.run(T); }); };
}

static void compare(const TaskGraph &G, StringRef Name) {
  unsigned Threads = hardware_concurrency().compute_thread_count();
  Workload Tasks = makeWorkload(G);
  std::vector<Contender> Field{{"sequential",
                                [&] {
                                  for (TaskId T : G.topologicalOrder())
                                    Tasks.run(T);
                                }},
                               {"Heddle", prepareHeddle(G, Tasks, Threads)}};
#ifdef HAVE_TASKFLOW
  Field.push_back({"Taskflow", prepareTaskflow(Tasks, Threads)});
#endif
#ifdef HAVE_TBB
  Field.push_back({"oneTBB", prepareTbb(Tasks, Threads)});
#endif

  for (const Contender &Each : Field) {
    ++Tasks.Seed;
    Each.Run();
    std::vector<uint64_t> Results = Tasks.Results;
    Field.front().Run();
    if (Results != Tasks.Results)
      reportFatalUsageError(Twine(Each.Name) + " got wrong results");
  }
  race(Name.str(), Field, Repeats);
}

int main(int Argc, char **Argv) {
  cl::ParseCommandLineOptions(Argc, Argv, "Times the replay of task graphs\n");
  ExitOnError Check("heddle-replay-bench: ");
  for (const std::string &Path : Check(listGraphFiles(Paths)))
    compare(Check(readGraph(Path)), sys::path::stem(Path));
}
