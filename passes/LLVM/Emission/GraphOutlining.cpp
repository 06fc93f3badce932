#include "GraphOutlining.h"
#include "FailureExits.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Transforms/Utils/Local.h"
#include "llvm/Transforms/Utils/SSAUpdater.h"

using namespace llvm;

namespace heddle {

GraphEmitter::GraphEmitter(const GraphRegion &R, const Options &Chosen)
    : R(R), F(*R.Items[0].First->getFunction()), Context(F.getDataLayout()),
      Tables(F, R, Chosen, Context),
      Way(Tables.insertLaunch(*R.Items[0].First, "heddle_run_graph")) {
  for (const Item &I : R.Items) {
    Span &S = Spans.emplace_back();
    if (I.First->isLifetimeStartOrEnd())
      Context.Unmarked.insert(I.First->getOperand(0));
    Singles.push_back(I.Join || I.First->isLifetimeStartOrEnd() ? nullptr
                                                                : I.First);
    if (I.Join) {
      S.Begin = I.First->getParent()->splitBasicBlock(I.First);
      S.End = I.Join->splitBasicBlock(I.Join->getFirstNonPHIIt());
    }
  }
  const Item &Last = R.Items.back();
  Instruction *Next =
      Last.Join ? &Spans.back().End->front() : Last.First->getNextNode();
  After = Next->getParent()->splitBasicBlock(Next, "heddle.after");
  // An empty block, which no later region claims.
  After->splitBasicBlock(After->begin());
}

std::vector<BasicBlock *> GraphEmitter::blocksOf(Span S) const {
  SetVector<BasicBlock *> Blocks;
  Blocks.insert(S.Begin);
  for (size_t Next = 0; Next < Blocks.size(); ++Next)
    for (BasicBlock *BB : successors(Blocks[Next]))
      if (BB != S.End && !R.Failing.Targets.contains(BB))
        Blocks.insert(BB);
  return {Blocks.begin(), Blocks.end()};
}

Function *GraphEmitter::dispatcher(ArrayRef<Function *> Tasks) {
  IRBuilder<> B(F.getContext());
  Function *Run = createHelper(F, ".heddle." + Twine(R.Number),
                               {B.getPtrTy(), B.getInt32Ty()});
  B.SetInsertPoint(&Run->getEntryBlock());
  Constant *Table =
      ConstantArray::get(ArrayType::get(B.getPtrTy(), Tasks.size()),
                         SmallVector<Constant *, 8>(Tasks));
  auto *Global =
      new GlobalVariable(*F.getParent(), Table->getType(), true,
                         GlobalValue::PrivateLinkage, Table, "heddle.code");
  Value *Task = B.CreateLoad(
      B.getPtrTy(), B.CreateInBoundsGEP(B.getPtrTy(), Global, Run->getArg(1)));
  B.CreateCall(Tasks[0]->getFunctionType(), Task, Run->getArg(0))
      ->setTailCall();
  B.CreateRetVoid();
  return Run;
}

/// Gives the code after the window its values from the context, where it is
/// reached through one of the Ways.
void GraphEmitter::mergeResults(ArrayRef<BasicBlock *> Ways) {
  std::vector<BasicBlock *> Serial = blocksOf({Way.Serial, After});
  DenseSet<BasicBlock *> Inside(Serial.begin(), Serial.end());
  for (BasicBlock *BB : Serial)
    for (Instruction &I : *BB) {
      SmallVector<Use *, 4> Later;
      for (Use &U : I.uses()) {
        auto *Phi = dyn_cast<PHINode>(U.getUser());
        if (!Inside.contains(Phi ? Phi->getIncomingBlock(U)
                                 : cast<Instruction>(U.getUser())->getParent()))
          Later.push_back(&U);
      }
      if (Later.empty())
        continue;
      SSAUpdater Either;
      Either.Initialize(I.getType(), I.getName());
      Either.AddAvailableValue(BB, &I);
      SmallVector<Instruction *, 2> Loads;
      for (BasicBlock *From : Ways) {
        IRBuilder<> B(From->getTerminator());
        Value *Load = Context.fieldFor(&I).load(B, Way.Record);
        Either.AddAvailableValue(From, Load);
        Loads.push_back(cast<Instruction>(Load));
      }
      for (Use *U : Later)
        Either.RewriteUse(*U);
      for (Instruction *Load : Loads)
        RecursivelyDeleteTriviallyDeadInstructions(Load);
    }
}

void GraphEmitter::outline() {
  std::vector<std::unique_ptr<Outliner>> Copies;
  std::vector<Function *> Tasks;
  // Where each task returns, and where it fails.
  std::vector<SmallVector<Instruction *, 2>> Ends;
  DenseMap<const Value *, unsigned> Producer;
  std::optional<FailureExits> Failing;
  if (R.Failing)
    Failing.emplace(R.Failing, Context, F.getContext());
  for (auto [Number, Code] : enumerate(R.Tasks)) {
    Function *Task = Tasks.emplace_back(
        createHelper(F, ".heddle." + Twine(R.Number) + ".task" + Twine(Number),
                     PointerType::getUnqual(F.getContext())));
    Outliner &Copy = *Copies.emplace_back(
        std::make_unique<Outliner>(*Task, Context, Code.Locals));
    auto Take = [&, Number = Number](Instruction &I, BasicBlock &To) {
      Copy.copy(I, To);
      Producer[&I] = Number;
    };
    BasicBlock *Open = Copy.Start;
    for (unsigned Index : Code.Items) {
      if (!R.Items[Index].Join) {
        if (Instruction *I = Singles[Index])
          Take(*I, *Open);
        continue;
      }
      for (BasicBlock *BB : blocksOf(Spans[Index])) {
        BasicBlock *To = Copy.newBlockFor(BB);
        for (Instruction &I : *BB)
          Take(I, *To);
      }
      BranchInst::Create(Copy.copyOf(Spans[Index].Begin), Open);
      Open = Copy.newBlockFor(Spans[Index].End);
    }
    Instruction *Return = ReturnInst::Create(F.getContext(), Open);
    if (Failing)
      Failing->addStandIns(Copy);
    Copy.finish(R.Aliases, R.Place);
    Ends.push_back({Return});
    if (Failing)
      append_range(Ends.back(),
                   Failing->completePiece(Copy, *Task->getArg(0), Context));
  }

  SmallVector<BasicBlock *, 2> Ways;
  if (Failing)
    Ways = Failing->insertRoutes(Way);
  BranchInst::Create(After, Way.Done);
  Ways.push_back(Way.Done);
  mergeResults(Ways);
  std::vector<std::optional<DominatorTree>> Dominators(Tasks.size());
  for (auto &[V, Where] : Context.Passed) {
    auto From = Producer.find(V);
    if (From == Producer.end()) {
      IRBuilder<> B(Way.Call);
      Where.store(B, Way.Record, V);
      continue;
    }
    unsigned Task = From->second;
    Value *Own = Copies[Task]->get(V);
    if (Ends[Task].size() > 1 && !Dominators[Task])
      Dominators[Task].emplace(*Tasks[Task]);
    for (Instruction *End : Ends[Task])
      if (IRBuilder<> B(End);
          !Dominators[Task] || Dominators[Task]->dominates(Own, End))
        Where.store(B, Tasks[Task]->getArg(0), Own);
  }
  Context.eraseLifetimeMarkers();
  // Different threads write these, so each gets its own cache lines.
  for (Value *V : make_first_range(Context.Passed))
    if (auto *Local = dyn_cast<AllocaInst>(V))
      Local->setAlignment(std::max(Local->getAlign(), Align(64)));
  Descriptor Tail = Tables.graph(R, *dispatcher(Tasks));
  Tail.Flags |= Failing ? HEDDLE_REGION_MAY_FAIL : 0;
  Tables.describe(Way, Tail);
}

} // namespace heddle
