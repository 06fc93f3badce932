// A driver is a copy of the original in which deferred items have become calls
// of the runtime, and late values are read from their slots.
#include "FlowDriver.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include <list>

using namespace llvm;

namespace heddle {

namespace {
SmallVector<Instruction *, 8> fixedLocals(const FlowBody &Body) {
  SmallVector<Instruction *, 8> Locals;
  for (Instruction &I : Body.F->getEntryBlock())
    if (auto *Local = dyn_cast<AllocaInst>(&I);
        Local && Local->isStaticAlloca() && !Body.TheLoop)
      Locals.push_back(Local);
  return Locals;
}

class DriverWriter {
public:
  DriverWriter(FlowOutput &Out, const FlowBody &Body, const DriverEntry &Driver,
               LoopLaunch *Launch)
      : Out(Out), Body(Body), Driver(Driver), Launch(Launch),
        Locals(fixedLocals(Body)), Code(*Driver.Code, *Driver.Context, Locals),
        B(Body.F->getContext()), Slots(Body.F->getDataLayout()),
        Frame(Driver.Code->getArg(1)),
        Record(Code.Entry.CreateAlloca(B.getInt8Ty(), nullptr, "record")),
        SlotMemory(Code.Entry.CreateAlloca(B.getInt8Ty(), nullptr, "late")) {}
  void run();

private:
  /// A call of the runtime, to be completed when all blocks are in place.
  struct Site {
    CallInst *Call;
    ItemWriter *Item;
  };

  Value *frameField(IRBuilderBase &At, size_t Offset) const {
    return At.CreateConstInBoundsGEP1_64(At.getInt8Ty(), Frame, Offset);
  }
  Value *valueOf(Value *V);
  void callWith(StringRef Name, ItemWriter *Item);
  void drain() { callWith("heddle_flow_drain", nullptr); }
  void defer(Deferred What);
  void flush();
  void offerValues(BasicBlock &From);
  void copyBlockPart(Instruction &I);
  void copyPhis(BasicBlock &BB);
  void runHere(const FlowItem &I);
  void skipOver(const FlowItem &I);
  void createBlocks();
  void writeFailures();
  void writeExits();
  void completePhis();
  void allowLeaving();
  void complete(const Site &S);

  FlowOutput &Out;
  const FlowBody &Body;
  const DriverEntry &Driver;
  LoopLaunch *Launch;
  SmallVector<Instruction *, 8> Locals;
  Outliner Code;
  IRBuilder<> B;
  LateSlots Slots;
  Value *Frame;
  AllocaInst *Record, *SlotMemory;
  /// The late code since the last call of the runtime.
  Deferred Waiting;
  std::list<ItemWriter> Items;
  std::vector<Site> Sites;
  /// Those of the driver's own blocks, and the copies of all others.
  std::vector<std::pair<PHINode *, PHINode *>> Phis;
  std::vector<PHINode *> InnerPhis;
  /// The failure paths and the loop's exits that the driver itself may take.
  SmallSetVector<BasicBlock *, 4> Failing, Exits;
};

/// A late value is right only while nothing is pending.
Value *DriverWriter::valueOf(Value *V) {
  if (!Body.isLate(V))
    return Code.get(V);
  Value *Loaded = Slots.of(V).load(B, SlotMemory);
  Code.map(Loaded, Loaded);
  return Loaded;
}

void DriverWriter::callWith(StringRef Name, ItemWriter *Item) {
  SmallVector<Value *, 3> Arguments{Frame};
  if (Item) {
    Item->fill(B, Record, SlotMemory, [&](Value *V) { return valueOf(V); });
    Arguments.append({PoisonValue::get(B.getPtrTy()), Record});
  }
  Sites.push_back({callRuntime(B, Name, B.getVoidTy(), Arguments), Item});
}

void DriverWriter::defer(Deferred What) {
  callWith("heddle_flow_defer",
           &Items.emplace_back(Out, Body, Slots, std::move(What)));
}

void DriverWriter::flush() {
  if (!Waiting.empty())
    defer(std::exchange(Waiting, {}));
}

/// Offers the late phis of the block's successors their values.
void DriverWriter::offerValues(BasicBlock &From) {
  for (BasicBlock *To : successors(&From))
    for (PHINode &Phi : To->phis())
      if (std::pair Edge(&Phi, &From);
          Body.LatePhis.contains(&Phi) && !is_contained(Waiting.Leaving, Edge))
        Waiting.Leaving.push_back(Edge);
  flush();
}

void DriverWriter::copyBlockPart(Instruction &I) {
  // A variable must last until the tasks that use it are done.
  if (I.isLifetimeStartOrEnd() || is_contained(Locals, &I))
    return;
  if (auto *Return = dyn_cast<ReturnInst>(&I)) {
    if (Value *Result = Return->getReturnValue())
      Driver.Result.store(B, Driver.Code->getArg(0), valueOf(Result));
    B.CreateRetVoid();
    return;
  }
  auto *Invoke = dyn_cast<InvokeInst>(&I);
  if (I.isTerminator() && !Invoke)
    offerValues(*I.getParent());
  SmallVector<Value *, 4> Operands(I.operands());
  for (Value *&Operand : Operands)
    if (!isa<PHINode>(I) && Body.isLate(Operand))
      Operand = valueOf(Operand);
  Instruction *Copy = copyWithoutPad(Code, I, *B.GetInsertBlock());
  for (auto [Old, New] : zip(I.operands(), Operands))
    Copy->replaceUsesOfWith(Old, New);
  if (auto *Phi = dyn_cast<PHINode>(Copy))
    InnerPhis.push_back(Phi);
  if (Invoke) {
    offerValues(*I.getParent());
    B.CreateBr(Code.copyOf(Invoke->getNormalDest()));
  }
}

void DriverWriter::runHere(const FlowItem &I) {
  if (I.Drains || !I.Spans.empty())
    flush();
  if (I.Drains)
    drain();
  else if (!I.Spans.empty())
    callWith("heddle_flow_touch", &Items.emplace_back(Out, Body, Slots, I));
  for (Instruction *Part : I.Code) {
    B.SetInsertPoint(Code.copyOf(Part->getParent()));
    copyBlockPart(*Part);
  }
}

void DriverWriter::skipOver(const FlowItem &I) {
  if (I.Runs == FlowItem::Late) {
    Waiting.Items.push_back(&I);
  } else {
    flush();
    if (I.Drains)
      drain();
    defer({.Entering = {}, .Items = {&I}, .Leaving = {}});
  }
  if (I.Join) {
    flush();
    B.CreateBr(Code.copyOf(I.Join));
  }
}

void DriverWriter::copyPhis(BasicBlock &BB) {
  B.SetInsertPoint(Code.copyOf(&BB));
  for (PHINode &Phi : BB.phis())
    if (Body.isLate(&Phi)) {
      Waiting.Entering.push_back(&Phi);
    } else {
      Phis.emplace_back(&Phi, B.CreatePHI(Phi.getType(), 2, Phi.getName()));
      Code.map(&Phi, Phis.back().second);
    }
}

void DriverWriter::createBlocks() {
  for (const FlowItem &I : Body.Items) {
    if (I.First->isTerminator())
      Code.newBlockFor(I.First->getParent());
    if (I.isDeferred())
      continue;
    for (BasicBlock *BB : I.Inside)
      Code.newBlockFor(BB);
    if (!Launch)
      Failing.insert_range(I.Failing);
    for (Instruction *Part : I.Code)
      if (Launch && Part->isTerminator())
        for (BasicBlock *To : successors(Part))
          if (!Body.TheLoop->contains(To) && !To->isEHPad())
            Exits.insert(To);
  }
  for (BasicBlock *BB : concat<BasicBlock *const>(Failing, Exits))
    Code.newBlockFor(BB);
  if (Launch)
    Launch->Exits.assign(Exits.begin(), Exits.end());
}

void DriverWriter::writeFailures() {
  for (BasicBlock *BB : Failing) {
    B.SetInsertPoint(Code.copyOf(BB));
    for (Instruction &I : *BB) {
      if (&I == &*BB->getFirstNonPHIIt()) {
        drain();
        if (Body.Held.contains(BB))
          callRuntime(B, AwaitTurn, B.getVoidTy(), {});
      }
      copyBlockPart(I);
    }
  }
}

void DriverWriter::writeExits() {
  for (auto [Index, Exit] : enumerate(Launch->exits())) {
    copyPhis(*Exit);
    flush();
    drain();
    Value *Context = Driver.Code->getArg(0);
    for (PHINode &Phi : Exit->phis())
      (Launch->Results[&Phi] = Driver.Context->add(Phi.getType()))
          .store(B, Context, valueOf(&Phi));
    if (Launch->exits().size() > 1)
      Launch->exitTaken().store(B, Context, B.getInt32(Index));
    B.CreateRetVoid();
  }
}

void DriverWriter::completePhis() {
  for (PHINode *Copy : InnerPhis)
    for (unsigned In = Copy->getNumIncomingValues(); In-- > 0;) {
      BasicBlock *From = Copy->getIncomingBlock(In);
      const FlowItem *Edge = Body.itemOf(From->getTerminator());
      if (!Code.copyOf(From) || (Edge && Edge->isDeferred())) {
        Copy->removeIncomingValue(In, /*DeletePHIIfEmpty=*/false);
      } else if (Body.isLate(Copy->getIncomingValue(In))) {
        B.SetInsertPoint(Code.copyOf(From)->getTerminator());
        Copy->setIncomingValueForBlock(From,
                                       valueOf(Copy->getIncomingValue(In)));
      }
    }
  for (auto [Phi, Copy] : Phis)
    for (auto [From, V] : zip(Phi->blocks(), Phi->incoming_values())) {
      const FlowItem *Edge = Body.itemOf(From->getTerminator());
      if (!Edge || !Edge->isDeferred()) {
        if (BasicBlock *Source = Code.copyOf(From))
          Copy->addIncoming(Code.get(V), Source);
      } else if (BasicBlock *Fork = Code.copyOf(Edge->First->getParent());
                 Edge->Join == Phi->getParent() &&
                 Copy->getBasicBlockIndex(Fork) < 0) {
        Copy->addIncoming(Code.get(V), Fork);
      }
    }
}

/// Lets the original loop take over at the start of any iteration.
void DriverWriter::allowLeaving() {
  BasicBlock *Header = Body.TheLoop->getHeader();
  B.SetInsertPoint(Code.copyOf(Header)->getFirstNonPHIIt());
  Value *Asked = B.CreateIsNotNull(B.CreateLoad(
      B.getInt32Ty(), frameField(B, offsetof(heddle_frame, leave))));
  Instruction *End = SplitBlockAndInsertIfThen(Asked, B.GetInsertPoint(), true);
  B.SetInsertPoint(End);
  drain();
  for (PHINode &Phi : Header->phis()) {
    Field Where = Driver.Context->add(Phi.getType());
    Where.store(B, Driver.Code->getArg(0),
                Body.isLate(&Phi) ? Slots.offerTo(&Phi).load(B, SlotMemory)
                                  : Code.get(&Phi));
    Launch->resume(Phi, Where);
  }
  B.CreateStore(B.getInt32(1), frameField(B, offsetof(heddle_frame, left)));
  B.CreateRetVoid();
  End->eraseFromParent();
}

/// Adds the inline test that keeps most calls from being made.
void DriverWriter::complete(const Site &S) {
  if (S.Item)
    S.Call->setArgOperand(1, S.Item->finish());
  B.SetInsertPoint(S.Call);
  Function *Run = S.Item ? S.Item->Run : nullptr;
  Value *Counter = frameField(B, Run ? offsetof(heddle_frame, direct)
                                     : offsetof(heddle_frame, pending));
  Value *Count = B.CreateLoad(B.getInt32Ty(), Counter);
  Value *Needed = B.CreateIsNotNull(Count);
  if (Run) {
    Count = B.CreateSub(Count, B.getInt32(1));
    B.CreateStore(Count, Counter);
    Needed = B.CreateIsNeg(Count);
  }
  Instruction *Then = nullptr, *Else = nullptr;
  SplitBlockAndInsertIfThenElse(Needed, S.Call->getIterator(), &Then, &Else);
  S.Call->moveBefore(Then->getIterator());
  B.SetInsertPoint(Else);
  for (Function *Part : {Run, S.Item ? S.Item->Retire : nullptr})
    if (Part)
      B.CreateCall(Part, Record);
  if (!Out.R.Failing.unwinds())
    return;
  B.SetInsertPoint(Else->getSuccessor(0)->begin());
  Value *Failed = B.CreateIsNotNull(B.CreateLoad(
      B.getInt32Ty(), frameField(B, offsetof(heddle_frame, failed))));
  ReplaceInstWithInst(
      SplitBlockAndInsertIfThen(Failed, B.GetInsertPoint(), true),
      ReturnInst::Create(B.getContext()));
}

void DriverWriter::run() {
  for (Argument &Formal : Body.F->args())
    if (Formal.hasByValAttr() && !Launch) {
      AllocaInst *Own = Code.Entry.CreateAlloca(Formal.getParamByValType());
      Own->setAlignment(
          std::max(Own->getAlign(), Formal.getParamAlign().valueOrOne()));
      Code.Entry.CreateMemCpy(Own, Align(1), Code.original(&Formal), Align(1),
                              bytesOf(*Own));
      Code.map(&Formal, Own);
    }
  createBlocks();
  B.SetInsertPoint(Code.Start);
  if (Launch) {
    Code.map(Body.TheLoop->getLoopPreheader(), Code.Start);
    offerValues(*Body.TheLoop->getLoopPreheader());
  }
  B.CreateBr(Code.copyOf(Body.Blocks.front().first));

  for (auto [BB, Range] : Body.Blocks) {
    copyPhis(*BB);
    for (unsigned Index = Range.first; Index < Range.second; ++Index) {
      const FlowItem &I = Body.Items[Index];
      I.isDeferred() ? skipOver(I) : runHere(I);
    }
  }
  Launch ? writeExits() : writeFailures();
  completePhis();
  Code.finish({}, Out.R.Place);
  if (Launch)
    allowLeaving();
  for (const Site &S : Sites)
    complete(S);

  for (Instruction &I : instructions(*Driver.Code))
    if (auto *Call = dyn_cast<CallBase>(&I))
      if (Function *To = Out.Callees.lookup(Call->getCalledFunction()))
        redirect(*Call, *To);
  shiftState(Out.R.State, *Driver.Code,
             [&](Instruction *I) { return Code.copyOf(I); });
  if (Out.R.Failing.unwinds())
    stopExceptions(*Driver.Code);
  for (auto [Memory, Bytes] : {std::pair(Record, Out.RecordBytes),
                               std::pair(SlotMemory, Slots.bytes())}) {
    Memory->setAllocatedType(ArrayType::get(B.getInt8Ty(), Bytes + 1));
    Memory->setAlignment(Align(Memory == Record ? 64 : 8));
  }
}
} // namespace

void writeDriver(FlowOutput &Out, const FlowBody &Body,
                 const DriverEntry &Driver, LoopLaunch *Launch) {
  DriverWriter(Out, Body, Driver, Launch).run();
}

} // namespace heddle
