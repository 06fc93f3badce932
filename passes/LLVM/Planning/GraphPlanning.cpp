// Coarsens each window's dependences into tasks, and schedules them.
#include "heddle/LLVM/Analysis/Barriers.h"
#include "heddle/LLVM/Analysis/CostModel.h"
#include "heddle/LLVM/Planning/WindowGraph.h"
#include "heddle/Profile/Profile.h"
#include "heddle/Schedule/Scheduler.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace heddle {

namespace {
/// To tell another core that a task is done, and fetch a few of its lines.
constexpr double HandOverCycles = 500;
/// The part of a window's time that overlapping must be able to save.
constexpr double LeastGain = 0.04;

class GraphPlanner {
public:
  GraphPlanner(Planner &Module, FunctionPlan &Plan, const Window &Items,
               WindowGraph &Found)
      : Module(Module), Plan(Plan), Items(Items), Nodes(Found.Nodes),
        Found(Found), View(Module.Callees.view(*Plan.F)) {}
  void run();

private:
  bool overlap(unsigned A, unsigned B) const {
    return A != B && !Nodes[A].Ancestors[B] && !Nodes[B].Ancestors[A];
  }
  bool isCounted() const {
    return View.F.hasProfileData() && !neverRan(View.F);
  }
  double usualCycles(unsigned Index) const;
  bool isWorthwhile() const;
  void explainOrder();
  void formTasks();
  Error schedule();
  void estimateWork();
  std::string nameOf(const GraphRegion::TaskCode &Code) const;

  Planner &Module;
  FunctionPlan &Plan;
  const Window &Items;
  const std::vector<WindowGraph::Node> &Nodes;
  WindowGraph &Found;
  const FunctionView &View;
  SmallVector<unsigned, 8> Heavy;
  /// Each item's cycles.
  std::vector<double> Usual;
  BitVector Divisible;
  std::vector<unsigned> TaskOf;
  GraphRegion Result;
};

double GraphPlanner::usualCycles(unsigned Index) const {
  double Runs = isCounted() ? Module.Times.runs(*Items[Index].First) : 0;
  return Runs > 0 ? Module.Times.cycles(Items[Index].Code) / Runs
                  : Nodes[Index].Print.Takes.typical();
}

/// Parallel loops fill the machine one at a time. A graph is for the rest.
bool GraphPlanner::isWorthwhile() const {
  double Total = 0, Gain = 0;
  bool Guessed = false;
  for (unsigned A : Heavy) {
    const Cost &Own = Nodes[A].Print.Takes;
    Total += Usual[A];
    double Beside = 0;
    for (unsigned B : Heavy)
      if ((!Divisible[A] || Module.Chosen.Force) && overlap(A, B)) {
        Beside += Usual[B];
        Guessed |= !Divisible[B] && Own.Guessed && Nodes[B].Print.Takes.Guessed;
      }
    Gain += std::min(Usual[A], Beside);
  }
  Guessed &= !isCounted();
  return Module.Chosen.Force ? Gain > 0 : Guessed || Gain > LeastGain * Total;
}

void GraphPlanner::explainOrder() {
  for (auto [Before, Index] : zip(Heavy, drop_begin(Heavy))) {
    if (overlap(Before, Index) || Divisible[Index] || !Items[Index].isCall())
      continue;
    const std::optional<Refusal> &Conflict = Nodes[Index].Conflict;
    Plan.AliasDoubts += Conflict && Conflict->Kind == "Alias";
    Plan.Refusals.push_back(
        {Items[Index].Place, Items[Index].First->getParent(), "call",
         Conflict.value_or(Refusal{
             "Dependence", "it needs what the code before it computes"}),
         Items[Index].First});
  }
}

/// Heavy items are tasks, as are those whose order shows. The code between them
/// is grouped by which of those it waits for, which orders nothing anew.
void GraphPlanner::formTasks() {
  BitVector Anchors(Items.size());
  SmallVector<std::pair<BitVector, unsigned>, 8> Groups;
  for (auto [Index, N] : enumerate(Nodes)) {
    unsigned Task = Result.Tasks.size();
    // Where something may fail, the tasks' own order must be one to run them
    // in, and each must lie on one side of each failure.
    if (Items[Index].Failing)
      Groups.clear();
    if (Result.Failing)
      erase_if(Groups, [&](auto &G) {
        return any_of(N.Predecessors,
                      [&](unsigned From) { return TaskOf[From] > G.second; });
      });
    if (Items[Index].Heavy || Items[Index].Failing || N.Print.Does.SetsErrno ||
        N.Print.Does.Prints) {
      Anchors.set(Index);
    } else {
      BitVector Waits = N.Ancestors;
      Waits &= Anchors;
      auto *Same = find_if(Groups, [&](auto &G) { return G.first == Waits; });
      if (Same == Groups.end())
        Groups.emplace_back(std::move(Waits), Task);
      else
        Task = Same->second;
    }
    if (Task == Result.Tasks.size())
      Result.Tasks.emplace_back();
    Result.Tasks[Task].Items.push_back(Index);
    TaskOf.push_back(Task);
    if (Items[Index].Join)
      append_range(Result.Tasks[Task].Locals,
                   Scope(View, Items[Index].Code).confinedLocals(Scope::Small));
  }
}

std::string GraphPlanner::nameOf(const GraphRegion::TaskCode &Code) const {
  const WindowItem &First = Items[Code.Items[0]];
  const auto *Call = dyn_cast<CallBase>(First.First);
  std::string Name = First.Heavy ? "loop" : "code";
  if (isa<MemIntrinsic>(First.First) && First.Heavy)
    Name = isa<MemSetInst>(Call) ? "fill" : "copy";
  else if (Call && Call->getCalledFunction() && Code.Items.size() == 1 &&
           (First.Heavy || Nodes[Code.Items[0]].Print.Does.Prints ||
            !Call->getCalledFunction()->getName().starts_with("_Z")) &&
           !isa<IntrinsicInst>(Call))
    Name = sourceName(*Call->getCalledFunction());
  return First.Place ? Name + ":" + std::to_string(First.Place.getLine())
                     : Name;
}

Error GraphPlanner::schedule() {
  std::vector<Task> Tasks;
  std::vector<Edge> Edges;
  LoweringOptions Lowering{Module.Chosen.Force ? 0.0 : WorthwhileCycles / 4.0};
  // The time of a task with parallel loops depends on who helped it.
  const RegionTotals *Measured = Module.measured(*Items[0].First, Result.Kind);
  for (auto [Number, Code] : enumerate(Result.Tasks)) {
    Task &T = Tasks.emplace_back(Task{nameOf(Code)});
    Lowering.OnCaller.push_back(Nodes[Code.Items[0]].Print.Does.Prints);
    for (unsigned Index : Code.Items) {
      // The graph only runs when its heavy tasks turn out to be long.
      T.Cost +=
          std::max<double>(Usual[Index], Items[Index].Heavy * WorthwhileCycles);
      for (unsigned From : Nodes[Index].Predecessors)
        if (TaskOf[From] != Number)
          Edges.push_back({TaskOf[From], TaskId(Number), HandOverCycles});
    }
    if (Measured && Measured->TaskTimes.size() == Result.Tasks.size() &&
        Measured->TaskTimes[Number] >= 0 && !Divisible[Code.Items[0]])
      T.Cost = Measured->TaskTimes[Number] * CyclesPerNanosecond;
    if (Divisible[Code.Items[0]])
      T.Range = uint64_t(std::clamp(T.Cost / WorthwhileCycles, 1.0, 1e6));
  }
  const Options &Chosen = Module.Chosen;
  Result.Processors = Machine::uniform(
      Divisible.any() ? Chosen.Processors
                      : std::min<size_t>(Chosen.Processors, Heavy.size()));
  if (Error Failure = TaskGraph::create(std::move(Tasks), std::move(Edges),
                                        sourceName(View.F))
                          .moveInto(Result.Graph))
    return Failure;
  if (Error Failure = heddle::schedule(*Result.Graph, Result.Processors,
                                       {.Scheduler = Chosen.Scheduler,
                                        .ModelFile = Chosen.ModelFile,
                                        .Effort = EffortPerMillisecond})
                          .moveInto(Result.Schedule))
    return Failure;
  return lowerPlan(*Result.Graph, Result.Schedule, Lowering)
      .moveInto(Result.Steps);
}

/// What is off the typical critical path, as far as that path can hide it.
void GraphPlanner::estimateWork() {
  std::vector<double> Finish(Items.size());
  std::vector<unsigned> Before(Items.size());
  for (unsigned To : Heavy) {
    Before[To] = To;
    for (unsigned From : Heavy)
      if (Nodes[To].Ancestors[From] && Finish[From] >= Finish[To]) {
        Finish[To] = Finish[From];
        Before[To] = From;
      }
    Finish[To] += Usual[To];
  }
  BitVector Critical(Items.size());
  for (unsigned At = max_element(Finish) - Finish.begin(); !Critical[At];
       At = Before[At])
    Critical.set(At);
  Expr On = Found.Guard.context().constant(0), Off = On;
  for (unsigned Index : Heavy) {
    const Cost &Takes = Nodes[Index].Print.Takes;
    Expr &Sum = Critical[Index] ? On : Off;
    Sum = Sum + Takes.Cycles;
    Result.Work.Guessed |= Takes.Guessed;
  }
  Result.Work.Cycles = minOf(Off, On * int64_t(Heavy.size() - 1));
  if (!Result.Work.Cycles)
    Result.Work = {Found.Guard.context().constant(WorthwhileCycles), true};
}

void GraphPlanner::run() {
  Divisible.resize(Items.size());
  for (auto [Index, I] : enumerate(Items)) {
    const Footprint &Print = Nodes[Index].Print;
    if (I.Heavy) {
      Heavy.push_back(Index);
      Divisible[Index] =
          Module.divisibleCycles(I.Code, Plan) > Print.Takes.typical() / 16;
    }
    Usual.push_back(usualCycles(Index));
    Result.Items.push_back(I);
    append_range(Result.Code, I.Code);
    Result.Failing.add(I.Failing);
    Result.StackBytes = std::max(Result.StackBytes, Print.Does.StackBytes);
    Result.FixedShape |=
        any_of(I.Code, [](auto *Part) { return hasLooseRounding(*Part); });
  }
  if (!isWorthwhile())
    return explainOrder();
  Result.Place = Items.front().Place;
  formTasks();
  if (Error Failure = schedule()) {
    Plan.Refusals.push_back({Result.Place,
                             Items.front().First->getParent(),
                             "call",
                             {"Schedule", toString(std::move(Failure))},
                             Items.front().First});
    return;
  }
  estimateWork();
  Result.Guard = Found.Guard;
  Result.Aliases = std::move(Found.Aliases);
  for (const GraphRegion::TaskCode &Code : Result.Tasks)
    Result.StackBytes =
        SaturatingAdd(Result.StackBytes, frameBytes(Code.Locals));
  Result.HeavyTasks = Heavy.size();
  Plan.Graphs.push_back(std::move(Result));
}

/// Keeps the team open around the outermost loop that allows it.
void holdAround(const GraphRegion &Graph, Planner &Module, FunctionPlan &Plan) {
  const FunctionView &View = Module.Callees.view(*Plan.F);
  Loop *Best = nullptr;
  for (Loop *L = View.LI.getLoopFor(Graph.Items[0].First->getParent()); L;
       L = L->getParentLoop()) {
    Scope Where(View, *L);
    LoadSet None;
    Translator Values(Module.Callees.context(), Where, None);
    if (!L->isLoopSimplifyForm() ||
        footprintOf(Where.code(), Where, Values, Module.Callees, None)
            .Does.DisturbsTeam)
      break;
    Best = L;
  }
  if (Best && !is_contained(Plan.Holds, Best))
    Plan.Holds.push_back(Best);
}
} // namespace

void planGraphs(Planner &Module, unsigned For, FunctionPlan &Plan) {
  for (const Window &Items : findWindows(Module, For, Plan))
    if (std::optional<WindowGraph> Found =
            findDependences(Items, Module, Module.Callees.view(*Plan.F), For))
      GraphPlanner(Module, Plan, Items, *Found).run();
  for (const GraphRegion &Graph : Plan.Graphs)
    holdAround(Graph, Module, Plan);
  // A hold that begins in a task cannot end on the caller's failure path.
  for (const GraphRegion &Graph : Plan.Graphs)
    erase_if(Plan.Holds, [&](const Loop *L) {
      SmallVector<BasicBlock *, 4> Exits;
      L->getExitBlocks(Exits);
      return !L->contains(Graph.Items[0].First) &&
             any_of(Exits, [&](BasicBlock *Exit) {
               return Graph.Failing.Targets.contains(Exit);
             });
    });
}

} // namespace heddle
