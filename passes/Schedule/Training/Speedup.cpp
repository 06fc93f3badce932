#include "heddle/Schedule/Speedup.h"
#include "heddle/Schedule/Lowering.h"
#include <chrono>
#include <omp.h>

using namespace llvm;

namespace heddle {
namespace {

/// An iteration takes about a nanosecond, and moving a cache line between cores
/// as long as this many.
constexpr double MeanIterations = 2000, IterationsPerLine = 50;
constexpr double MaxLinesPerEdge = 4096;

class Program {
public:
  explicit Program(const TaskGraph &G);

  void runTask(TaskId T);
  double speedupOf(const Plan &P);

private:
  struct alignas(64) Line {
    uint64_t Value = 0;
  };

  MutableArrayRef<Line> linesOf(const Arc &A) {
    return {Lines.data() + FirstLine[A.EdgeIndex],
            Lines.data() + FirstLine[A.EdgeIndex + 1]};
  }

  const TaskGraph &G;
  double Scale;
  std::vector<size_t> FirstLine = {0};
  /// One for each task's result, after those of the edges.
  std::vector<Line> Lines;
  double Sequential = 0;
};

} // namespace

static double bestSeconds(function_ref<void()> Run) {
  using Clock = std::chrono::steady_clock;
  std::chrono::duration<double> Best = Clock::duration::max();
  for (unsigned Repeat = 0; Repeat < 3; ++Repeat) {
    Clock::time_point Begin = Clock::now();
    Run();
    Best = std::min<decltype(Best)>(Best, Clock::now() - Begin);
  }
  return std::max(Best.count(), 1e-9);
}

Program::Program(const TaskGraph &G)
    : G(G), Scale(MeanIterations * G.size() / G.work()) {
  for (const Edge &E : G.edges())
    FirstLine.push_back(
        FirstLine.back() +
        static_cast<size_t>(
            std::min(E.Cost * Scale / IterationsPerLine, MaxLinesPerEdge)));
  Lines.resize(FirstLine.back() + G.size());
  Sequential = bestSeconds([&] {
    for (TaskId T : G.topologicalOrder())
      runTask(T);
  });
}

void Program::runTask(TaskId T) {
  uint64_t Value = T;
  for (const Arc &A : G.predecessors(T))
    for (const Line &In : linesOf(A))
      Value += In.Value;
  for (auto Left = static_cast<uint64_t>(G.cost(T) * Scale); Left > 0; --Left)
    Value = (Value * Value) + Left;
  for (const Arc &A : G.successors(T))
    for (Line &Out : linesOf(A))
      Out.Value = Value;
  Lines[FirstLine.back() + T].Value = Value;
}

double Program::speedupOf(const Plan &P) {
  static constexpr heddle_node AlwaysHolds = {};
  alignas(64) static heddle_site Site = {};
  StepTables Tables = cantFail(lowerPlan(G, P));
  heddle_graph Graph = {};
  Graph.region.abi_version = HEDDLE_ABI_VERSION;
  Graph.region.flags = HEDDLE_REGION_FORCED;
  Graph.region.site = &Site;
  Graph.region.name = "heddle train";
  Graph.region.stack_bytes = 4096;
  Graph.region.nodes = &AlwaysHolds;
  Graph.region.node_count = 1;
  Graph.schedule = Tables.view();
  Graph.run = [](void *Self, uint32_t T) {
    static_cast<Program *>(Self)->runTask(T);
  };

  ++heddle_this_thread.holds;
  bool Ran = true;
  double Parallel = bestSeconds([&] {
    Ran &=
        heddle_run_graph(&Graph, this,
                         static_cast<int64_t>(MeanIterations * G.size())) != 0;
  });
  if (--heddle_this_thread.holds == 0 && heddle_this_thread.team_open)
    heddle_release_team();
  // Where the runtime declines, a compiled program runs its sequential code.
  return Ran ? Sequential / Parallel : 1;
}

unsigned measurableProcessors() {
  return std::min<unsigned>(omp_get_max_threads(), omp_get_num_procs());
}

SpeedupMeter makeSpeedupMeter(const TaskGraph &G, const Machine &M) {
  omp_set_num_threads(static_cast<int>(M.size()));
  return
      [Work = Program(G)](const Plan &P) mutable { return Work.speedupOf(P); };
}

} // namespace heddle
