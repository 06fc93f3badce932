#include "GraphOutlining.h"
#include "Outliner.h"
#include "llvm/IR/IntrinsicInst.h"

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
      if (BB != S.End)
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

void GraphEmitter::outline() {
  std::vector<std::unique_ptr<Outliner>> Copies;
  std::vector<Function *> Tasks;
  std::vector<BasicBlock *> Ends;
  DenseMap<const Value *, unsigned> Producer;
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
    Ends.push_back(Open);
    ReturnInst::Create(F.getContext(), Open);
    Copy.finish(R.Aliases, R.Place);
  }

  std::vector<BasicBlock *> Serial = blocksOf({Way.Serial, After});
  DenseSet<BasicBlock *> Inside(Serial.begin(), Serial.end());
  BasicBlock *Last = After->getSinglePredecessor();
  IRBuilder<> B(BranchInst::Create(After, Way.Done));
  for (BasicBlock *BB : Serial)
    for (Instruction &I : *BB) {
      auto IsLater = [&](Use &U) {
        return !Inside.contains(cast<Instruction>(U.getUser())->getParent());
      };
      if (none_of(I.uses(), IsLater))
        continue;
      PHINode *Either =
          PHINode::Create(I.getType(), 2, I.getName(), After->begin());
      I.replaceUsesWithIf(Either, IsLater);
      Either->addIncoming(&I, Last);
      Either->addIncoming(Context.fieldFor(&I).load(B, Way.Record), Way.Done);
    }
  for (auto &[V, Where] : Context.Passed) {
    auto From = Producer.find(V);
    bool IsInput = From == Producer.end();
    B.SetInsertPoint(IsInput ? Way.Call : Ends[From->second]->getTerminator());
    if (!IsInput)
      Where.store(B, Tasks[From->second]->getArg(0),
                  Copies[From->second]->get(V));
    else
      Where.store(B, Way.Record, V);
  }
  Context.eraseLifetimeMarkers();
  // Different threads write these, so each gets its own cache lines.
  for (Value *V : make_first_range(Context.Passed))
    if (auto *Local = dyn_cast<AllocaInst>(V))
      Local->setAlignment(std::max(Local->getAlign(), Align(64)));
  Tables.describe(Way, Tables.graph(R.Steps, *dispatcher(Tasks)));
}

} // namespace heddle
