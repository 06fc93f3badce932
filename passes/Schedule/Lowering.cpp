#include "heddle/Schedule/Lowering.h"
#include "heddle/Schedule/Fusion.h"
#include <algorithm>
#include <bitset>

using namespace llvm;

namespace heddle {
namespace {

constexpr uint32_t None = UINT32_MAX;

struct Group {
  std::vector<TaskId> Tasks;
  SmallVector<uint32_t, 2> Waits;
  uint32_t Lane = 0;
  bool OnCaller = false;
};

} // namespace

static bool isOnCaller(const LoweringOptions &Options, TaskId T) {
  return !Options.OnCaller.empty() && Options.OnCaller[T];
}

/// Lanes are numbered as they first appear, after the processor that holds the
/// first of the caller's tasks. The rest of those move to its lane.
static std::vector<uint32_t> assignLanes(const Plan &P, ArrayRef<TaskId> Order,
                                         const LoweringOptions &Options) {
  std::vector<uint32_t> LaneOf;
  uint32_t Count = 0;
  auto Number = [&](ProcessorId Q) {
    if (Q >= LaneOf.size())
      LaneOf.resize(Q + 1, None);
    if (LaneOf[Q] == None)
      LaneOf[Q] = Count++;
    return LaneOf[Q];
  };
  const auto *First =
      find_if(Order, [&](TaskId T) { return isOnCaller(Options, T); });
  if (First != Order.end())
    Number(P.Tasks[*First].Processor);
  std::vector<uint32_t> Lanes(Order.size());
  for (TaskId T : Order)
    Lanes[T] = isOnCaller(Options, T) ? 0 : Number(P.Tasks[T].Processor);
  return Lanes;
}

static std::vector<Group> formGroups(const TaskGraph &G, const Plan &P,
                                     const LoweringOptions &Options) {
  std::vector<TaskId> Order = executionOrder(G, P);
  std::vector<uint32_t> Lanes = assignLanes(P, Order, Options);
  TaskGroups Members;
  if (Options.Grain > 0)
    Members = fuseWithinLanes(G, Order, Lanes, Options.Grain);
  else
    for (TaskId T : Order)
      Members.push_back({T});

  std::vector<uint32_t> GroupOf(G.size());
  std::vector<Group> Groups(Members.size());
  for (auto [Index, Item] : enumerate(Groups)) {
    Item.Tasks = std::move(Members[Index]);
    Item.Lane = Lanes[Item.Tasks.front()];
    for (TaskId T : Item.Tasks) {
      GroupOf[T] = Index;
      Item.OnCaller |= isOnCaller(Options, T);
      for (const Arc &From : G.predecessors(T))
        if (GroupOf[From.Other] != Index)
          Item.Waits.push_back(GroupOf[From.Other]);
    }
    sort(Item.Waits);
    Item.Waits.erase(llvm::unique(Item.Waits), Item.Waits.end());
  }
  return Groups;
}

/// Transitive reduction, for one block of awaited groups at a time. A wait that
/// reaches back past the horizon stays, which keeps the cost linear.
static void dropImpliedWaits(std::vector<Group> &Groups) {
  constexpr size_t Block = 256, Horizon = 8192;
  std::vector<std::bitset<Block>> Reaches(std::min(Horizon, Groups.size()));
  for (size_t Base = 0; Base < Groups.size(); Base += Block) {
    for (size_t I = Base; I < std::min(Groups.size(), Base + Horizon); ++I) {
      auto &Waits = Groups[I].Waits;
      auto *First = lower_bound(Waits, Base);
      std::bitset<Block> &Row = Reaches[I - Base];
      Row.reset();
      for (uint32_t From : make_range(First, Waits.end()))
        Row |= Reaches[From - Base];
      Waits.erase(std::remove_if(First, Waits.end(),
                                 [&](uint32_t From) {
                                   if (From >= Base + Block)
                                     return false;
                                   bool Implied = Row[From - Base];
                                   Row.set(From - Base);
                                   return Implied;
                                 }),
                  Waits.end());
    }
  }
}

Expected<StepTables> lowerPlan(const TaskGraph &G, const Plan &P,
                               const LoweringOptions &Options) {
  if (P.Tasks.size() != G.size() ||
      (!Options.OnCaller.empty() && Options.OnCaller.size() != G.size()))
    return createStringError("the plan does not match the graph of " +
                             Twine(G.size()) + " tasks");
  std::vector<Group> Groups = formGroups(G, P, Options);
  dropImpliedWaits(Groups);

  StepTables Tables;
  for (const Group &Item : Groups) {
    heddle_step &Step = Tables.Steps.emplace_back();
    Step.first_task = Tables.Tasks.size();
    Step.task_count = Item.Tasks.size();
    Step.first_wait = Tables.Waits.size();
    Step.wait_count = Item.Waits.size();
    Step.lane = Item.Lane;
    Step.flags = Item.OnCaller ? HEDDLE_STEP_ON_CALLER : 0;
    append_range(Tables.Tasks, Item.Tasks);
    append_range(Tables.Waits, Item.Waits);
    Tables.LaneCount = std::max(Tables.LaneCount, Item.Lane + 1);
  }
  if (Error Failure = verifySteps(G, Tables, Options))
    return Failure;
  return Tables;
}

} // namespace heddle
