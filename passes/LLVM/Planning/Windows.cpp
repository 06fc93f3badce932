#include "heddle/LLVM/Planning/Windows.h"
#include "heddle/LLVM/Analysis/Barriers.h"
#include "heddle/LLVM/Analysis/CostModel.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/PostDominators.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace heddle {

namespace {
constexpr size_t MaxHeavy = 96, MaxItems = 1500;
/// Instructions examined in one function, where nesting makes them many.
constexpr size_t MaxExamined = 200000;

class Finder {
public:
  Finder(Planner &Module, unsigned For, FunctionPlan &Plan)
      : Module(Module), For(For), Plan(Plan),
        View(Module.Callees.view(*Plan.F)) {}

  std::vector<Window> run() {
    for (BasicBlock *BB : View.Blocks) {
      if (Seen.contains(BB) || View.Failures.isCold(BB) || isInParallelLoop(BB))
        continue;
      std::vector<WindowItem> Chain = chainFrom(BB);
      if (count_if(Chain, [](const WindowItem &I) { return I.Heavy; }) > 1)
        cut(Chain);
    }
    return std::move(Windows);
  }

private:
  bool isInParallelLoop(const BasicBlock *BB) const {
    return any_of(Plan.Loops, [&](const LoopRegion &R) {
      return R.TheLoop->contains(BB) && R.Iterations.range().Hi > 3;
    });
  }
  bool mayBeHeavy(const Instruction *I) const {
    const auto *Call = dyn_cast<CallBase>(I);
    return Call && !Module.Chores.covers(*I) &&
           (isa<MemIntrinsic>(Call) || knownCallee(*Call) ||
            Call->getCalledOperand()->getName() == "qsort");
  }
  BasicBlock *joinOf(BasicBlock *BB) const {
    if (View.Failures.hasEdges())
      return const_cast<BasicBlock *>(View.Failures.joinOf(BB));
    const DomTreeNode *Node = View.PDT.getNode(BB)->getIDom();
    return Node ? Node->getBlock() : nullptr;
  }
  std::optional<WindowItem> branchItem(BasicBlock *Fork);
  std::vector<WindowItem> chainFrom(BasicBlock *BB);
  std::optional<Refusal> examine(WindowItem &I);
  void cut(std::vector<WindowItem> &Chain);
  void finish(Window &Open);

  Planner &Module;
  unsigned For;
  FunctionPlan &Plan;
  const FunctionView &View;
  SmallPtrSet<const BasicBlock *, 32> Seen;
  std::vector<Window> Windows;
  size_t Examined = 0;
};

std::optional<WindowItem> Finder::branchItem(BasicBlock *Fork) {
  const Loop *L = View.LI.getLoopFor(Fork);
  BasicBlock *Join = joinOf(Fork);
  while (Join && View.LI.getLoopFor(Join) != L)
    Join = joinOf(Join);
  if (!Join || !View.DT.properlyDominates(Fork, Join) || Join->isEHPad() ||
      !isa<BranchInst, SwitchInst, InvokeInst>(Fork->getTerminator()))
    return std::nullopt;

  SmallSetVector<BasicBlock *, 16> Inside;
  Inside.insert(Fork);
  for (size_t Next = 0; Next < Inside.size(); ++Next)
    for (BasicBlock *BB : successors(Inside[Next])) {
      if (View.Failures.isFailureEdge(Inside[Next], BB))
        continue;
      if (!View.DT.properlyDominates(Fork, BB) || (L && !L->contains(BB)) ||
          BB->hasAddressTaken() || ++Examined > MaxExamined)
        return std::nullopt;
      if (BB != Join)
        Inside.insert(BB);
    }
  // A handler may lead back to the join, or into the middle.
  auto IsEnteredOtherwise = [&](BasicBlock *BB) {
    return any_of(predecessors(BB), [&](BasicBlock *From) {
      return View.rank(From) && !Inside.contains(From);
    });
  };
  if (IsEnteredOtherwise(Join) ||
      any_of(drop_begin(Inside), IsEnteredOtherwise))
    return std::nullopt;
  SmallVector<BasicBlock *, 16> Blocks(drop_begin(Inside));
  sort(Blocks, [&](auto *A, auto *B) { return View.rank(A) < View.rank(B); });
  WindowItem Branch{
      {Fork->getTerminator(), Join}, {Fork->getTerminator()}, false, {}};
  for (BasicBlock *BB : Blocks) {
    append_range(Branch.Code, make_pointer_range(*BB));
    if (View.LI.isLoopHeader(BB) &&
        !Module.Chores.covers(*View.LI.getLoopFor(BB)) &&
        !std::exchange(Branch.Heavy, true))
      Branch.Place = View.LI.getLoopFor(BB)->getStartLoc();
  }
  append_range(Branch.Code, make_pointer_range(Join->phis()));
  if (auto Call = find_if(Branch.Code, [&](auto *I) { return mayBeHeavy(I); });
      Call != Branch.Code.end() && !std::exchange(Branch.Heavy, true))
    Branch.Place = (*Call)->getDebugLoc();
  return Branch;
}

std::vector<WindowItem> Finder::chainFrom(BasicBlock *BB) {
  std::vector<WindowItem> Chain;
  while (Seen.insert(BB).second) {
    for (Instruction &I : drop_end(*BB))
      if (!isa<PHINode>(I))
        Chain.push_back({{&I, nullptr}, {&I}, mayBeHeavy(&I), I.getDebugLoc()});
    std::optional<WindowItem> Branch = branchItem(BB);
    if (!Branch)
      break;
    BB = Branch->Join;
    Chain.push_back(std::move(*Branch));
  }
  return Chain;
}

/// Settles whether the item is heavy, and says if it cannot be a task.
std::optional<Refusal> Finder::examine(WindowItem &I) {
  Refusal Silent{"", ""};
  if ((Examined += I.Code.size()) > MaxExamined)
    return Silent;
  if (!I.Join && !isa<CallBase>(I.First))
    return changesFrame(I.First) ? Silent : ownEffects(*I.First).Barrier;
  Scope Where(View, I.Code);
  LoadSet None;
  Translator Values(Module.Callees.context(), Where, None);
  Footprint Print = footprintOf(I.Code, Where, Values, Module.Callees, None);
  I.Heavy &= Module.Chosen.Force || Print.Takes.Ceiling >= WorthwhileCycles;
  if (Print.Does.Barrier)
    return Print.Does.Barrier;
  if (any_of(I.Code,
             [&](auto *Part) { return Module.Callees.isRecursiveCall(*Part); }))
    return Refusal{"Recursion", "it calls the function that it is in"};
  I.Failing = findFailures(Where, Print.Does, Module, For);
  if (I.Failing.mustBeExact()) {
    Plan.AliasDoubts += I.Heavy && (I.Failing.Does.Fails & Unforeseen);
    return I.Failing.Does.failure();
  }
  return any_of(I.Code, changesFrame) ? std::optional(Silent) : std::nullopt;
}

void Finder::finish(Window &Open) {
  while (!Open.empty() && !Open.back().Heavy)
    Open.pop_back();
  if (Open.size() > 1)
    Windows.push_back(std::move(Open));
  Open.clear();
}

void Finder::cut(std::vector<WindowItem> &Chain) {
  Window Open;
  size_t Heavy = 0;
  // The first thing that cut a heavy item off from the next one.
  std::optional<Refusal> Between;
  bool AfterHeavy = false;
  for (WindowItem &I : Chain) {
    if (!AfterHeavy && !I.Heavy)
      continue;
    std::optional<Refusal> Barrier = examine(I);
    if (Barrier && !Between && (AfterHeavy || I.Heavy))
      Between = Barrier;
    if (I.Heavy && AfterHeavy && Between) {
      if (!Between->Kind.empty() && I.isCall())
        Plan.Refusals.push_back(
            {I.Place, I.First->getParent(), "call", *Between, I.First});
      Between = Barrier;
    }
    AfterHeavy |= I.Heavy;
    if (Barrier || Heavy == MaxHeavy || Open.size() == MaxItems) {
      finish(Open);
      Heavy = 0;
    }
    if (!Barrier && (I.Heavy || !Open.empty())) {
      Heavy += I.Heavy;
      Open.push_back(std::move(I));
    }
  }
  finish(Open);
}
} // namespace

std::vector<Window> findWindows(Planner &Module, unsigned For,
                                FunctionPlan &Plan) {
  return Finder(Module, For, Plan).run();
}

} // namespace heddle
