// Plans the forward pass with a scheduler, and the backward pass as its mirror.
#include "heddle/MLIR/Stages.h"
#include "heddle/MLIR/Tasks.h"
#include "heddle/Schedule/Mirror.h"
#include "heddle/Schedule/Scheduler.h"
#include "mlir/IR/Builders.h"
#include <queue>

using namespace llvm;
using namespace mlir;

namespace heddle::tensors {

namespace {
/// A smaller part would not repay its wait.
constexpr int64_t LeastPartCycles = 3000;
constexpr uint64_t Effort = 100 * EffortPerMillisecond;

/// The tasks of one of the two passes, numbered from 0.
struct Pass {
  Pass(const Tasks &Whole, bool IsBackward);

  std::vector<TaskId> Members;
  DenseMap<TaskId, TaskId> Numbers;
  std::vector<Task> All;
  std::vector<Edge> Edges;

private:
  void delaySources();
};

Pass::Pass(const Tasks &Whole, bool IsBackward) {
  for (auto [Id, Part] : enumerate(Whole.Parts))
    if (Part.Of->isBackward() == IsBackward) {
      Numbers[Id] = Members.size();
      Members.push_back(Id);
      All.push_back(Whole.All[Id]);
    }
  for (const Edge &Each : Whole.Edges)
    if (Numbers.contains(Each.From) && Numbers.contains(Each.To))
      Edges.push_back({Numbers[Each.From], Numbers[Each.To], Each.Cost});
  delaySources();
}

/// A scheduler would put a task that waits for nothing, such as the filling of
/// a border, into any early gap, and its buffer would be in use from then on.
void Pass::delaySources() {
  constexpr TaskId None = UINT32_MAX;
  std::vector<TaskId> FirstUser(All.size(), None), LastInput(All.size(), None);
  std::vector<bool> Waits(All.size());
  for (const Edge &Each : Edges)
    Waits[Each.To] = true;
  for (const Edge &Each : Edges) {
    FirstUser[Each.From] = std::min(FirstUser[Each.From], Each.To);
    if (Waits[Each.From])
      LastInput[Each.To] = LastInput[Each.To] == None
                               ? Each.From
                               : std::max(LastInput[Each.To], Each.From);
  }
  for (auto [Source, User] : enumerate(FirstUser))
    if (!Waits[Source] && User != None && LastInput[User] != None)
      if (TaskId Before = LastInput[LastInput[User]]; Before != None)
        Edges.push_back({Before, TaskId(Source)});
}

class Planner {
public:
  Planner(Graph &G, const PlanOptions &Options,
          DenseMap<const Node *, Node *> Images)
      : G(G), Options(Options), Images(std::move(Images)), Whole(G),
        Cores(Machine::uniform(Options.Processors)) {}
  Error run();

private:
  /// The forward task that a backward one mirrors, in the forward numbering.
  [[nodiscard]] TaskId imageOf(TaskId Backward, const Pass &Forward) const;
  /// Returns the time at which all is done.
  double follow(const Pass &Backward, ArrayRef<Placement> Wanted, double From);
  void note(StringRef Name, double Value) {
    Report.set(Name, Builder(G.Context).getF64FloatAttr(Value));
  }
  Expected<Plan> scheduleAfresh(const TaskGraph &Own) const {
    return heddle::schedule(Own, Cores,
                            {.Scheduler = Options.Scheduler, .Effort = Effort});
  }

  Graph &G;
  const PlanOptions &Options;
  DenseMap<const Node *, Node *> Images;
  Tasks Whole;
  Machine Cores;
  DenseMap<const Node *, TaskId> FirstParts;
  NamedAttrList Report;
};

TaskId Planner::imageOf(TaskId Backward, const Pass &Forward) const {
  const Tasks::Part &Own = Whole.Parts[Backward];
  const Node *Image = Images.at(Own.Of);
  return Forward.Numbers.at(FirstParts.at(Image) + Own.Number *
                                                       Image->Slots.size() /
                                                       Own.Of->Slots.size());
}

/// Keeps each backward task's processor and its place in the order, and starts
/// it as soon as those and its inputs allow.
double Planner::follow(const Pass &Backward, ArrayRef<Placement> Wanted,
                       double From) {
  std::vector<double> Free(Cores.size());
  std::vector<unsigned> Missing(Whole.All.size());
  std::vector<SmallVector<const Edge *, 4>> Outgoing(Whole.All.size());
  for (const Edge &Each : Whole.Edges) {
    Outgoing[Each.From].push_back(&Each);
    ++Missing[Each.To];
  }
  using Entry = std::pair<double, TaskId>;
  std::priority_queue<Entry, std::vector<Entry>, std::greater<>> Next;
  auto Offer = [&](TaskId T) {
    auto Own = Backward.Numbers.find(T);
    if (Own != Backward.Numbers.end())
      Whole.Parts[T].slot().Processor = Wanted[Own->second].Processor;
    Next.emplace(Own == Backward.Numbers.end()
                     ? double(Whole.Parts[T].slot().Start)
                     : From + Wanted[Own->second].Start,
                 T);
  };
  for (TaskId T = 0; T < Whole.All.size(); ++T)
    if (!Missing[T])
      Offer(T);
  std::vector<SmallVector<const Edge *, 4>> Incoming(Whole.All.size());
  for (const Edge &Each : Whole.Edges)
    Incoming[Each.To].push_back(&Each);
  while (!Next.empty()) {
    TaskId T = Next.top().second;
    Next.pop();
    Slot &Own = Whole.Parts[T].slot();
    double Start = Free[Own.Processor];
    for (const Edge *Each : Incoming[T]) {
      bool IsNear = Whole.Parts[Each->From].slot().Processor == Own.Processor;
      Start = std::max(Start,
                       Whole.finishOf(Each->From) + (IsNear ? 0 : Each->Cost));
    }
    if (Backward.Numbers.contains(T))
      Own.Start = int64_t(Start);
    Free[Own.Processor] = Whole.finishOf(T);
    for (const Edge *Each : Outgoing[T])
      if (--Missing[Each->To] == 0)
        Offer(Each->To);
  }
  return *max_element(Free);
}

Error Planner::run() {
  for (auto [Id, Part] : enumerate(Whole.Parts))
    FirstParts.try_emplace(Part.Of, Id);
  Pass Forward(Whole, /*IsBackward=*/false),
      Backward(Whole, /*IsBackward=*/true);
  for (Task &Each : Forward.All)
    Each.BackwardCost = 0;
  for (TaskId T : Backward.Members)
    *Forward.All[imageOf(T, Forward)].BackwardCost += Whole.All[T].Cost;
  Expected<TaskGraph> Ahead = TaskGraph::create(Forward.All, Forward.Edges);
  Expected<Plan> Made = Ahead ? scheduleAfresh(*Ahead) : Ahead.takeError();
  if (!Made)
    return Made.takeError();
  for (auto [T, At] : zip(Forward.Members, Made->Tasks))
    Whole.Parts[T].slot() = {At.Processor, int64_t(At.Start)};
  double Length = makespan(*Ahead, Cores, *Made);
  note("processors", Cores.size());
  note("forward_work", Ahead->work());
  note("forward", Length);

  if (!Backward.All.empty()) {
    TaskGraph Reversed = cantFail(backwardGraph(*Ahead, std::nullopt));
    Expected<MirroredPlan> Mirror = mirrorPlan(*Ahead, Reversed, Cores, *Made);
    if (!Mirror)
      return Mirror.takeError();
    TaskGraph Back = cantFail(TaskGraph::create(Backward.All, Backward.Edges));
    Expected<Plan> Afresh = scheduleAfresh(Back);
    if (!Afresh)
      return Afresh.takeError();
    std::vector<Placement> Mirrored;
    for (TaskId T : Backward.Members) {
      const Tasks::Part &Own = Whole.Parts[T];
      Placement At = Mirror->Compacted.Tasks[imageOf(T, Forward)];
      // The parts of one kernel are to run side by side, even if their images
      // were too few, or took turns.
      ArrayRef<Placement> Siblings = ArrayRef(Mirrored).take_back(Own.Number);
      while (any_of(Siblings,
                    [&](Placement P) { return P.Processor == At.Processor; }))
        At.Processor = (At.Processor + 1) % Cores.size();
      Mirrored.push_back(At);
    }
    note("backward_work", Back.work());
    note("c0", Mirror->C0);
    note("bound", Mirror->IterationBound);
    // The one that is followed last stays.
    for (bool IsMirror : {!Options.Mirror, Options.Mirror})
      note(IsMirror ? "mirrored" : "afresh",
           follow(Backward, IsMirror ? Mirrored : Afresh->Tasks, Length));
  }
  G.Report = Report.getDictionary(G.Context);
  TaskGraph Both = cantFail(TaskGraph::create(Whole.All, Whole.Edges));
  return verifyPlan(Both, Cores, Whole.plan());
}
} // namespace

Error schedule(Graph &G, const PlanOptions &Options) {
  for (Node *N : G.Nodes) {
    if (N->isKernel() && !N->Block)
      return createStringError("run heddle-block first");
    N->Offset.reset();
    if (N->isKernel())
      N->Slots.assign(
          std::clamp<int64_t>(
              N->Block->Cycles / LeastPartCycles, 1,
              std::min<int64_t>(Options.Processors, G.usual(blocksOf(*N)))),
          {});
  }
  DenseMap<const Node *, Node *> Images =
      findImages(G, [](const Node &N) { return double(N.Block->Cycles); });
  // With no forward kernel, there is nothing to mirror.
  if (Images.empty())
    for (Node *N : G.Nodes)
      N->Mirrors = -1;
  return Planner(G, Options, std::move(Images)).run();
}

} // namespace heddle::tensors
