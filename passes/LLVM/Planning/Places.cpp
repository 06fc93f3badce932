#include "heddle/LLVM/Planning/Places.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/xxhash.h"

using namespace llvm;

namespace heddle {

std::string keyOf(const Instruction &First, StringRef Kind) {
  const Function &F = *First.getFunction();
  std::string Text = F.getName().split(".llvm.").first.str();
  if (F.hasLocalLinkage())
    Text += sys::path::filename(F.getParent()->getSourceFileName());
  // The mix of instructions stands for the function as it is now.
  std::array<unsigned, Instruction::OtherOpsEnd> Opcodes{};
  unsigned Position = 0, Count = 0;
  for (const Instruction &I : instructions(F)) {
    Position = &I == &First ? Count : Position;
    ++Opcodes[I.getOpcode()];
    ++Count;
  }
  Text += formatv(" {0} {1} {2}", Kind, Position, iterator_range(Opcodes));
  return utohexstr(xxh3_64bits(Text), /*LowerCase=*/true, /*Width=*/16);
}

std::string keyOfRefusal(const Instruction &First, StringRef What) {
  return keyOf(First, "refused " + What.str());
}

std::vector<Instruction *> codeOf(const Loop &L) {
  std::vector<Instruction *> Code;
  for (BasicBlock *BB : L.blocks())
    append_range(Code, make_pointer_range(*BB));
  return Code;
}

const Instruction &startOf(const Loop &L) { return L.getHeader()->front(); }
const Instruction &startOf(const BulkRegion &R) { return *R.Call; }
const Instruction &startOf(const FlowRegion &R) {
  return R.Bodies[0].Blocks.front().first->front();
}

namespace {
class Lister {
public:
  Lister(const FunctionPlan &Plan, Planner &Module)
      : F(*Plan.F), LI(Module.FAM.getResult<LoopAnalysis>(F)),
        Callees(Module.Callees) {}

  void add(const Region &R, Place Extent) {
    Extent.Parallel = &R;
    Extent.Key = R.Key;
    Extent.At = R.Place;
    All.push_back(std::move(Extent));
  }
  void add(const Declined &D);

  Place of(const GraphRegion &R) { return {.Code = R.Code}; }
  Place of(const LoopRegion &R) { return of(*R.TheLoop); }
  Place of(const PipelineRegion &R) { return of(*R.TheLoop); }
  Place of(const BulkRegion &R) { return {.Code = {R.Call}}; }
  Place of(const FlowRegion &R) {
    return R.isRecursive() ? whole() : of(*R.Bodies[0].TheLoop);
  }
  Place of(const NestRegion &R);

  std::vector<Place> All;

private:
  Place of(const Loop &L);
  Place of(CallBase &Call);
  Place whole();
  bool mustStayLast(Instruction &I) const;

  Function &F;
  const LoopInfo &LI;
  const Summaries &Callees;
};

/// Regions may erase the markers of lifetimes.
Instruction *lasting(Instruction *I) {
  while (I->isLifetimeStartOrEnd())
    I = I->getNextNode();
  return I;
}

/// A chain of such calls runs in constant stack only if nothing follows them.
bool Lister::mustStayLast(Instruction &I) const {
  const auto *Call = dyn_cast<CallInst>(&I);
  if (!Call || !Call->isTailCall() || isa<IntrinsicInst>(Call))
    return false;
  const Instruction *Next = lasting(I.getNextNode());
  if (BasicBlock *After = I.getParent()->getSingleSuccessor();
      After && Next->isTerminator())
    Next = lasting(&*After->getFirstNonPHIIt());
  const Function *Callee = Call->getCalledFunction();
  return isa<ReturnInst>(Next) &&
         (Call->isMustTailCall() || !Callee || Callee->isDeclaration() ||
          Callees.isRecursiveCall(I));
}

Place Lister::of(const Loop &L) {
  Place Result{.Code = codeOf(L)};
  if (!L.getLoopPreheader())
    return Result;
  Result.In = L.getLoopPreheader()->getTerminator();
  SmallVector<BasicBlock *, 4> Exits;
  L.getUniqueExitBlocks(Exits);
  for (BasicBlock *Exit : Exits)
    if (auto First = Exit->getFirstInsertionPt(); First != Exit->end())
      Result.Outs.push_back(lasting(&*First));
  return Result;
}

Place Lister::of(CallBase &Call) {
  if (Call.isMustTailCall() || mustStayLast(Call) || isa<CallBrInst>(Call))
    return {.Code = {&Call}};
  auto *Invoke = dyn_cast<InvokeInst>(&Call);
  return {
      .Code = {&Call},
      .In = &Call,
      .Outs = {lasting(Invoke ? &*Invoke->getNormalDest()->getFirstInsertionPt()
                              : Call.getNextNode())}};
}

Place Lister::whole() {
  Place Result;
  append_range(Result.Code, make_pointer_range(instructions(F)));
  if (any_of(Result.Code, [&](Instruction *I) { return mustStayLast(*I); }))
    return Result;
  Result.In = lasting(&*F.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
  for (BasicBlock &BB : F)
    if (isa<ReturnInst>(BB.getTerminator()) && !BB.getTerminatingMustTailCall())
      Result.Outs.push_back(BB.getTerminator());
  return Result;
}

Place Lister::of(const NestRegion &R) {
  Place Result;
  for (BasicBlock &BB : F)
    if (R.contains(&BB))
      append_range(Result.Code, make_pointer_range(BB));
  return Result;
}

void Lister::add(const Declined &D) {
  const Loop *L = D.What == "loop" ? LI.getLoopFor(D.Block) : nullptr;
  auto *Call = dyn_cast_if_present<CallBase>(D.Call);
  if (D.Call && !Call)
    return;
  Place Extent = L ? of(*L) : Call ? of(*Call) : whole();
  Extent.Refused = &D;
  Extent.Key = keyOfRefusal(*Extent.Code.front(), D.What);
  Extent.At = D.Place;
  All.push_back(std::move(Extent));
}
} // namespace

void identifyRegions(FunctionPlan &Plan) {
  FunctionPlan::forEachList(Plan, [](auto &Regions) {
    for (auto &R : Regions)
      R.Key = keyOf(startOf(R), R.Kind);
  });
}

std::vector<Place> placesOf(const FunctionPlan &Plan, Planner &Module) {
  if (!Plan.hasRegions() && Plan.Refusals.empty())
    return {};
  Lister List(Plan, Module);
  FunctionPlan::forEachList(Plan, [&](const auto &Regions) {
    for (const auto &R : Regions)
      List.add(R, List.of(R));
  });
  for (const Declined &D : Plan.Refusals)
    List.add(D);
  return std::move(List.All);
}

} // namespace heddle
