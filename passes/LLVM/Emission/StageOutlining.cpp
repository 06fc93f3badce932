// Each stage is a copy of the loop with only its own slice in it:
//
//   for (i = begin; i < end; ++i)
//     at a value from an earlier stage:    read it from the tape
//     at a value that a later one needs:   write it to the tape
//     past a place where another may exit: stop, if it did so in iteration i
#include "StageOutlining.h"
#include "FailureExits.h"
#include "StageAreas.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Local.h"
#include "llvm/Transforms/Utils/PromoteMemToReg.h"

using namespace llvm;

namespace heddle {

namespace {
Function &createStage(const PipelineRegion &R, std::optional<StageName> Stage) {
  constexpr const char *Names[] = {".ahead", ".middle", ".finish"};
  Function &Parent = *R.TheLoop->getHeader()->getParent();
  IRBuilder<> B(Parent.getContext());
  return *createHelper(
      Parent, ".heddle." + Twine(R.Number) + (Stage ? Names[*Stage] : ".whole"),
      {B.getPtrTy(), B.getPtrTy(), B.getInt64Ty(), B.getInt64Ty()});
}

class StageOutliner {
public:
  StageOutliner(const PipelineRegion &R, std::optional<StageName> Stage,
                RegionContext &Context, const PipelineFields &Fields)
      : R(R), Plan(*R.Stages), Flow(Plan.Flow), L(*R.TheLoop), Stage(Stage),
        Fields(Fields), Target(createStage(R, Stage)), Record(Target.getArg(0)),
        Batch(Target.getArg(1)),
        Copy(Target, Context, Stage ? Plan.Slices[*Stage].Locals : Plan.Locals),
        B(Target.getContext()) {}
  Function *run();

private:
  bool runs(const Instruction &I) const {
    return Stage ? Plan.Slices[*Stage].Runs[Flow.positionOf(&I)]
                 : !I.isLifetimeStartOrEnd() &&
                       (!I.isTerminator() || isa<InvokeInst>(I));
  }
  bool receives(StageName Which, const Instruction &I) const {
    return Stage && Plan.Slices[Which].Receives[Flow.positionOf(&I)];
  }
  bool owns(const Value *I) const { return !Stage || Plan.ownerOf(I) == Stage; }
  bool is(heddle_pipeline_flag Flag) const {
    return Stage && (Plan.Flags & Flag);
  }
  BasicBlock *newBlock(const Twine &Name) {
    return BasicBlock::Create(Target.getContext(), Name, &Target);
  }
  Field word(size_t Offset) { return {Offset, B.getInt64Ty()}; }
  /// Goes on only if the condition holds.
  void require(Value *Condition, BasicBlock *Otherwise);

  void openTapes();
  void send(Instruction &I, StageName To);
  Value *receive(Instruction &I);

  BasicBlock *ending(heddle_stage_result Result, Value *Reached);
  BasicBlock *pausing(Value *Reached, function_ref<Value *(PHINode *)> Next);
  BasicBlock *leaving(const ExitTest &Test);
  void takeExitValues();
  void forEachExitValue(const ExitTest &Test,
                        function_ref<void(Value *, Field, Field)> Visit);
  SmallVector<const ExitTest *, 2> testsAt(const Instruction &I) const;
  void stopBefore(unsigned Position, const BasicBlock &BB);

  void beginIteration();
  Value *inductionValue(PHINode &Phi);
  Instruction *copy(Instruction &I);
  void awaitInput(CallBase &Call);
  void countTurns(const Loop &Nest);
  void noteErrno(Instruction &I);
  void emitOperation(Instruction &I);
  void emitTerminator(BasicBlock &BB);
  void emitBlock(BasicBlock &BB);
  void tidy();

  const PipelineRegion &R;
  const StagePlan &Plan;
  const IterationFlow &Flow;
  const Loop &L;
  std::optional<StageName> Stage;
  const PipelineFields &Fields;
  Function &Target;
  Value *Record, *Batch;
  Outliner Copy;
  IRBuilder<> B;
  std::optional<StageAreas> Areas;

  DenseMap<const BasicBlock *, BasicBlock *> Heads;
  BasicBlock *Latch = nullptr, *Return = nullptr;
  BasicBlock *Stopped = nullptr, *Abandoned = nullptr;
  PHINode *Iteration = nullptr;
  /// The position at which this iteration ends for all stages.
  Value *Stop = nullptr;
  /// No stop lies at or before this position, on the way to the code in hand.
  int64_t Cleared = -1;
  DenseMap<const BasicBlock *, int64_t> ClearedAfter;
  AllocaInst *Cursors[HEDDLE_TAPE_COUNT] = {};
  Value *Errno = nullptr;
  /// Of the inner loops that may set errno, within this iteration.
  SmallMapVector<const Loop *, AllocaInst *, 2> Turns;
  /// The program's own instructions.
  SmallSetVector<Instruction *, 32> Copies;
  /// Calls, and where they unwind to. That is nowhere for an invoke.
  SmallVector<std::pair<CallBase *, BasicBlock *>, 4> Unwinding;
};

void StageOutliner::require(Value *Condition, BasicBlock *Otherwise) {
  BasicBlock *Next = newBlock("");
  B.CreateCondBr(Condition, Next, Otherwise,
                 MDBuilder(B.getContext()).createLikelyBranchWeights());
  B.SetInsertPoint(Next);
}

void StageOutliner::openTapes() {
  B.SetInsertPoint(Return);
  for (StageName Other : AllStages) {
    if (Other == Stage)
      continue;
    bool Writes = Other > *Stage;
    heddle_tape Tape =
        tapeBetween(std::min(Other, *Stage), std::max(Other, *Stage));
    Field Cursor{(Writes ? offsetof(heddle_batch, written)
                         : offsetof(heddle_batch, read)) +
                     sizeof(char *) * Tape,
                 B.getPtrTy()};
    Cursors[Tape] = Copy.Entry.CreateAlloca(B.getPtrTy());
    Copy.Entry.CreateStore(Cursor.load(Copy.Entry, Batch), Cursors[Tape]);
    Cursor.store(B, Batch, B.CreateLoad(B.getPtrTy(), Cursors[Tape]));
  }
}

void StageOutliner::send(Instruction &I, StageName To) {
  heddle_tape Tape = tapeBetween(*Stage, To);
  Value *At = B.CreateLoad(B.getPtrTy(), Cursors[Tape]);
  Value *Next = B.CreateConstInBoundsGEP1_64(
      B.getInt8Ty(), At, I.getDataLayout().getTypeStoreSize(I.getType()));
  if (!Plan.TapeBytes[Tape]) {
    cast<Instruction>(Next)->dropPoisonGeneratingFlags();
    Field Limit{offsetof(heddle_batch, limits) + sizeof(char *) * Tape,
                B.getPtrTy()};
    require(B.CreateICmpULE(Next, Limit.load(Copy.Entry, Batch)), Abandoned);
  }
  B.CreateAlignedStore(Copy.get(&I), At, Align(1));
  B.CreateStore(Next, Cursors[Tape]);
}

Value *StageOutliner::receive(Instruction &I) {
  AllocaInst *Cursor = Cursors[tapeBetween(Plan.ownerOf(&I), *Stage)];
  Value *At = B.CreateLoad(B.getPtrTy(), Cursor);
  B.CreateStore(
      B.CreateConstInBoundsGEP1_64(
          B.getInt8Ty(), At, I.getDataLayout().getTypeStoreSize(I.getType())),
      Cursor);
  Value *V = B.CreateAlignedLoad(I.getType(), At, Align(1), I.getName());
  auto Area = Plan.Rebased.find(&I);
  return Area == Plan.Rebased.end() ? V : Areas->rebase(B, V, Area->second);
}

/// A new block, in which more can go ahead of the terminator.
BasicBlock *StageOutliner::ending(heddle_stage_result Result, Value *Reached) {
  IRBuilder<> End(newBlock("end"));
  word(offsetof(heddle_batch, reached)).store(End, Batch, Reached);
  word(offsetof(heddle_batch, result)).store(End, Batch, B.getInt64(Result));
  if (Result == HEDDLE_STAGE_ABANDONED)
    End.CreateRetVoid();
  else
    End.CreateBr(Return);
  return End.GetInsertBlock();
}

/// Ends between two iterations.
BasicBlock *StageOutliner::pausing(Value *Reached,
                                   function_ref<Value *(PHINode *)> Next) {
  IRBuilder<> End(ending(HEDDLE_STAGE_GOES_ON, Reached)->getTerminator());
  for (auto [Phi, Where] : Fields.State)
    if (owns(Phi))
      Where.store(End, Record, Next(Phi));
  return End.GetInsertBlock();
}

/// With its fields in the context and among a batch's exit values. The
/// exception comes as null.
void StageOutliner::forEachExitValue(
    const ExitTest &Test, function_ref<void(Value *, Field, Field)> Visit) {
  const LoopExit &Exit = Plan.Exits[Test.Index];
  RecordLayout InBatch(Target.getDataLayout());
  auto Add = [&](Value *V, Field InContext) {
    Visit(V, InContext,
          {offsetof(heddle_batch, exit_values) +
               InBatch.add(InContext.Type).Offset,
           InContext.Type});
  };
  if (isa<CallBase>(Exit.At))
    Add(nullptr, Fields.Exception);
  if (Exit.To)
    for (PHINode &Phi : Exit.To->phis())
      if (Value *V = Phi.getIncomingValueForBlock(Exit.At->getParent());
          Fields.Results.contains(V) &&
          (!Stage || Plan.ownerOf(V) <= Test.Stage))
        Add(V, Fields.Results.at(V));
}

BasicBlock *StageOutliner::leaving(const ExitTest &Test) {
  if (Stage && Test.Abandons)
    return Abandoned;
  IRBuilder<> Leave(newBlock("leave"));
  Value *Exception = nullptr;
  if (isa<CallBase>(Plan.Exits[Test.Index].At)) {
    addLandingPad(*Leave.GetInsertBlock());
    Exception = Leave.CreateExtractValue(&Leave.GetInsertBlock()->front(), 0);
    countInFlight(Leave, -1);
  }
  // Several batches may leave at once, but only one gets to the last stage.
  forEachExitValue(Test, [&](Value *V, Field InContext, Field InBatch) {
    (Stage == Middle ? InBatch : InContext)
        .store(Leave, Stage == Middle ? Batch : Record,
               V ? Copy.get(V) : Exception);
  });
  word(offsetof(heddle_batch, last)).store(Leave, Batch, Iteration);
  word(offsetof(heddle_batch, stop))
      .store(Leave, Batch, B.getInt64(Test.Position));
  word(offsetof(heddle_batch, exit))
      .store(Leave, Batch, B.getInt64(Test.Index + 1));
  Leave.CreateBr(ending(HEDDLE_STAGE_LEFT, Iteration));
  return Leave.GetInsertBlock();
}

void StageOutliner::takeExitValues() {
  for (const ExitTest &Test : Plan.Tests) {
    if (Test.Stage != Middle || Test.Abandons)
      continue;
    BasicBlock *Next = newBlock("");
    require(B.CreateICmpEQ(word(offsetof(heddle_batch, exit)).load(B, Batch),
                           B.getInt64(Test.Index + 1)),
            Next);
    forEachExitValue(Test, [&](Value *, Field InContext, Field InBatch) {
      InContext.store(B, Record, InBatch.load(B, Batch));
    });
    B.CreateBr(Next);
    B.SetInsertPoint(Next);
  }
}

SmallVector<const ExitTest *, 2>
StageOutliner::testsAt(const Instruction &I) const {
  SmallVector<const ExitTest *, 2> Found;
  for (const ExitTest &Test : Plan.Tests)
    if (Plan.Exits[Test.Index].At == &I &&
        (Stage ? Test.Stage == Stage : !Test.Part))
      Found.push_back(&Test);
  return Found;
}

/// A later stage's exit matters when the batch is run again up to it.
void StageOutliner::stopBefore(unsigned Position, const BasicBlock &BB) {
  if (!Stage || Flow.nestOf(&BB) ||
      none_of(Plan.Tests, [&](const ExitTest &Test) {
        return !Test.Abandons && Test.Stage != Stage &&
               (Test.Stage < Stage || is(HEDDLE_PIPELINE_UNDOABLE)) &&
               Cleared < Test.Position && Test.Position <= Position;
      }))
    return;
  require(B.CreateICmpSGT(Stop, B.getInt64(Position)), Stopped);
  Cleared = Position;
}

void StageOutliner::beginIteration() {
  Iteration = B.CreatePHI(B.getInt64Ty(), 2, "iteration");
  Iteration->addIncoming(Target.getArg(2), Copy.Start);
  if (!Stage)
    return;
  Stopped = ending(HEDDLE_STAGE_GOES_ON, Iteration);
  Abandoned = ending(HEDDLE_STAGE_ABANDONED, Iteration);
  auto Given = [&](size_t Offset) {
    return word(Offset).load(Copy.Entry, Batch);
  };
  Value *IsLast =
      B.CreateICmpEQ(Iteration, Given(offsetof(heddle_batch, last)));
  Stop = B.CreateSelect(IsLast, Given(offsetof(heddle_batch, stop)),
                        B.getInt64(INT64_MAX));
  Areas->beginIteration(B, Iteration);
  if (Stage != Ahead || Plan.Claims.empty())
    return;
  for (auto [Input, Where] : zip(Plan.ClaimInputs, Fields.ClaimInputs))
    Where.store(B, Record,
                Input.second ? asWord(B, Copy.get(Input.second))
                             : B.CreateAdd(Given(offsetof(heddle_batch, first)),
                                           Iteration));
  require(B.CreateIsNotNull(
              callRuntime(B, "heddle_pipeline_claim", B.getInt32Ty(), Batch)),
          pausing(Iteration, [&](PHINode *Phi) { return Copy.get(Phi); }));
}

Value *StageOutliner::inductionValue(PHINode &Phi) {
  Value *First = Copy.get(Phi.getIncomingValueForBlock(L.getLoopPreheader()));
  Value *Before = word(offsetof(heddle_batch, first)).load(Copy.Entry, Batch);
  Value *Distance = B.CreateMul(B.CreateAdd(Before, Iteration),
                                B.getInt64(Plan.Inductions.at(&Phi)));
  return Phi.getType()->isPointerTy()
             ? B.CreatePtrAdd(First, Distance)
             : B.CreateAdd(First, B.CreateTrunc(Distance, Phi.getType()));
}

Instruction *StageOutliner::copy(Instruction &I) {
  Instruction *Own = Copy.copy(I, *B.GetInsertBlock());
  Copies.insert(Own);
  // A scope that an iteration declares says nothing of a slice's iterations.
  if (Stage && Plan.DeclaresScopes)
    for (auto Kind : {LLVMContext::MD_alias_scope, LLVMContext::MD_noalias})
      Own->setMetadata(Kind, nullptr);
  // Otherwise the result would depend on where batches end.
  if (R.FixedShape && isa<FPMathOperator>(Own) && !Flow.nestOf(I.getParent()))
    Own->setHasAllowReassoc(false);
  if (I.getParent() == L.getLoopLatch())
    Own->setMetadata(LLVMContext::MD_loop, nullptr);
  return Own;
}

void StageOutliner::awaitInput(CallBase &Call) {
  // Of a callee's reads nothing is known, so they may always wait.
  SerialCall Model =
      serialCall(Call).value_or(SerialCall{.Kind = HEDDLE_STREAM_DESCRIPTOR});
  Value *Handle = Model.Stream
                      ? asWord(B, Copy.get(Call.getArgOperand(*Model.Stream)))
                      : B.getInt64(Model.Kind == HEDDLE_STREAM_FILE ? 0 : -1);
  Value *Amount = B.getInt64(Model.Amount);
  for (unsigned Factor : Model.Factors)
    Amount =
        B.CreateMul(Amount, B.CreateZExt(Copy.get(Call.getArgOperand(Factor)),
                                         B.getInt64Ty()));
  Value *Ready = B.CreateAdd(Iteration, B.getInt64(Plan.Reads.at(&Call)));
  require(B.CreateIsNotNull(
              callRuntime(B, "heddle_pipeline_await", B.getInt32Ty(),
                          {Batch, Ready, Handle, B.getInt32(Model.Kind),
                           B.getInt32(Model.Looks), Amount})),
          Abandoned);
}

void StageOutliner::countTurns(const Loop &Nest) {
  if (none_of(Plan.SetsErrno.set_bits(), [&](unsigned Position) {
        return Nest.contains(Plan.Code[Position]);
      }))
    return;
  AllocaInst *Count = Turns[&Nest] = Copy.Entry.CreateAlloca(B.getInt64Ty());
  IRBuilder<>(Iteration->getParent(),
              Iteration->getParent()->getFirstInsertionPt())
      .CreateStore(B.getInt64(0), Count);
  B.CreateStore(B.CreateAdd(B.CreateLoad(B.getInt64Ty(), Count),
                            B.getInt64(Plan.Code.size())),
                Count);
}

void StageOutliner::noteErrno(Instruction &I) {
  if (!Errno)
    Errno = callRuntime(Copy.Entry, "__errno_location", B.getPtrTy(), {});
  BasicBlock *Next = newBlock("");
  IRBuilder<> Note(newBlock("errno"));
  B.CreateCondBr(
      B.CreateICmpEQ(B.CreateLoad(B.getInt32Ty(), Errno, /*isVolatile=*/true),
                     B.getInt32(uint32_t(HEDDLE_UNTOUCHED_ERRNO))),
      Next, Note.GetInsertBlock(),
      MDBuilder(B.getContext()).createLikelyBranchWeights());
  const Loop *Nest = Flow.nestOf(I.getParent());
  Value *Step = B.getInt64(Flow.positionOf(&I));
  if (Nest)
    Step = Note.CreateAdd(Note.CreateLoad(B.getInt64Ty(), Turns[Nest]), Step);
  callRuntime(
      Note, "heddle_pipeline_errno", B.getVoidTy(),
      {Batch, Iteration,
       B.getInt32(Flow.positionOf(Nest ? &Nest->getHeader()->front() : &I)),
       Step});
  Note.CreateBr(Next);
  B.SetInsertPoint(Next);
}

/// For anything but a phi or a branch.
void StageOutliner::emitOperation(Instruction &I) {
  if (Stage && Plan.Reads.contains(&I) && !is(HEDDLE_PIPELINE_FILES_ONLY))
    awaitInput(cast<CallBase>(I));
  auto *Call = dyn_cast<CallBase>(copy(I));
  SmallVector<const ExitTest *, 2> Tests = testsAt(I);
  bool Catches = !Tests.empty() && !(Stage && Tests[0]->Abandons);
  if (auto *Invoke = dyn_cast_if_present<InvokeInst>(Call)) {
    Invoke->setNormalDest(newBlock(""));
    Invoke->setUnwindDest(Catches ? leaving(*Tests[0]) : Return);
    B.SetInsertPoint(Invoke->getNormalDest());
    if (!Catches)
      Unwinding.emplace_back(Call, nullptr);
  } else if (Catches) {
    Unwinding.emplace_back(Call, leaving(*Tests[0]));
  }
  if (Stage && Plan.SetsErrno[Flow.positionOf(&I)] &&
      !Call->doesNotAccessMemory())
    noteErrno(I);
}

void StageOutliner::emitTerminator(BasicBlock &BB) {
  Instruction &Branch = *BB.getTerminator();
  unsigned Position = Flow.positionOf(&Branch);
  SmallVector<const ExitTest *, 2> Tests;
  if (!isa<InvokeInst>(Branch))
    Tests = testsAt(Branch);
  ArrayRef<BasicBlock *> Inside = Flow.successorsOf(&BB);
  bool Chooses =
      Stage ? Plan.Slices[*Stage].Branches.contains(&BB) : Inside.size() > 1;
  if (Chooses || !Tests.empty())
    stopBefore(Position, BB);
  for (const ExitTest *Test : Tests)
    if (Test->Part) {
      Value *Holds = B.CreateFreeze(Copy.get(Test->Part));
      bool LeavesIf = Branch.getSuccessor(0) == Plan.Exits[Test->Index].To;
      require(LeavesIf ? B.CreateNot(Holds) : Holds, leaving(*Test));
    }
  erase_if(Tests, [](const ExitTest *Test) { return Test->Part; });
  if (const Loop *Nest = Inside.size() == 1 ? Flow.nestOf(Inside[0]) : nullptr;
      Nest && Stage && Plan.Slices[*Stage].Nests.contains(Nest))
    stopBefore(Flow.positionOf(&Nest->getHeader()->front()), BB);

  if (!Chooses && Tests.empty()) {
    B.CreateBr(Inside.empty() ? Latch : Heads.at(Flow.joinOf(&BB)));
    return;
  }
  Instruction *Own = copy(Branch);
  for (unsigned Index = 0; Index < Own->getNumSuccessors(); ++Index) {
    BasicBlock *To = Branch.getSuccessor(Index);
    const auto *Test = find_if(Tests, [&](const ExitTest *T) {
      return Plan.Exits[T->Index].To == To;
    });
    Own->setSuccessor(Index, To == L.getHeader()   ? Latch
                             : L.contains(To)      ? Heads.at(To)
                             : Test != Tests.end() ? leaving(**Test)
                                                   : Stopped);
  }
}

void StageOutliner::emitBlock(BasicBlock &BB) {
  bool IsHeader = &BB == L.getHeader();
  B.SetInsertPoint(Heads.at(&BB));
  Cleared = IsHeader ? -1 : INT64_MAX;
  for (BasicBlock *From : predecessors(&BB))
    if (auto Known = ClearedAfter.find(From); Known != ClearedAfter.end())
      Cleared = std::min(Cleared, Known->second);
  for (PHINode &Phi : BB.phis()) {
    if (!runs(Phi) || (IsHeader && !owns(&Phi)))
      continue;
    auto *Own = cast<PHINode>(copy(Phi));
    if (IsHeader) {
      Value *First = Fields.State.lookup(&Phi).load(Copy.Entry, Record);
      Copy.map(First, First);
      Own->setIncomingValueForBlock(L.getLoopPreheader(), First);
    }
  }
  if (IsHeader)
    beginIteration();
  if (const Loop *Nest = Flow.nestOf(&BB);
      Stage && Nest && Nest->getHeader() == &BB)
    countTurns(*Nest);

  for (Instruction &I : BB) {
    unsigned Position = Flow.positionOf(&I);
    for (auto [Index, Area] : enumerate(Plan.Areas))
      if (Stage == Ahead && Area.CopiedBefore == &I) {
        stopBefore(Position, BB);
        Areas->takeSnapshot(B, Index);
      }
    if (!runs(I) && !(Stage && receives(*Stage, I)))
      continue;
    stopBefore(Position, BB);
    if (!runs(I))
      Copy.map(&I, receive(I));
    else if (!isa<PHINode>(I))
      emitOperation(I);
    else if (IsHeader && !owns(&I))
      Copy.map(&I, inductionValue(cast<PHINode>(I)));
    for (StageName Later : {Middle, Finish})
      if (receives(Later, I) && owns(&I))
        send(I, Later);
    if (Stage == Finish && Plan.Noted.contains(&I))
      Fields.Results.at(&I).store(B, Record, Copy.get(&I));
  }
  emitTerminator(BB);
  ClearedAfter[&BB] = Cleared;
  Copy.map(&BB, &BB == L.getLoopLatch() ? Latch : B.GetInsertBlock());
}

void StageOutliner::tidy() {
  for (Instruction *I : Copies)
    if (auto *Phi = dyn_cast<PHINode>(I)) {
      // A switch that is not followed has become a single edge.
      SmallDenseMap<BasicBlock *, int> Edges;
      for (BasicBlock *From : predecessors(Phi->getParent()))
        ++Edges[From];
      for (unsigned In = Phi->getNumIncomingValues(); In-- > 0;)
        if (Edges[Phi->getIncomingBlock(In)]-- <= 0)
          Phi->removeIncomingValue(In, /*DeletePHIIfEmpty=*/false);
    }

  // Tapes and the context lie apart from all of the program's memory.
  LLVMContext &C = Target.getContext();
  MDBuilder Metadata(C);
  MDNode *Own = MDNode::get(C, Metadata.createAnonymousAliasScope(
                                   Metadata.createAnonymousAliasScopeDomain()));
  for (Instruction &I : instructions(Target)) {
    if (!Copies.contains(&I))
      markTrusted(I);
    if (Copies.contains(&I) && I.mayReadOrWriteMemory())
      I.setMetadata(
          LLVMContext::MD_noalias,
          MDNode::concatenate(I.getMetadata(LLVMContext::MD_noalias), Own));
    else if (isa<StoreInst>(I) && getLoadStoreAlignment(&I) == 1)
      I.setMetadata(LLVMContext::MD_alias_scope, Own);
  }
  for (auto [Call, Pad] : Unwinding)
    if (Pad)
      changeToInvokeAndSplitBasicBlock(cast<CallInst>(Call), Pad);
    else
      changeToCall(cast<InvokeInst>(Call));
  SmallVector<AllocaInst *, 2> Variables(
      make_filter_range(Cursors, [](AllocaInst *Cursor) { return Cursor; }));
  append_range(Variables, make_second_range(Turns));
  DominatorTree Dominators(Target);
  PromoteMemToReg(Variables, Dominators);
}

Function *StageOutliner::run() {
  for (BasicBlock *BB : Flow.blocks())
    Heads[BB] = newBlock(BB->getName());
  Latch = newBlock("latch");
  B.SetInsertPoint(Return = newBlock("return"));
  if (Stage) {
    Areas.emplace(Plan, *Stage, Copy, Batch);
    openTapes();
  }
  if (Stage == Finish)
    takeExitValues();
  B.CreateRetVoid();
  Copy.map(L.getLoopPreheader(), Copy.Start);
  BranchInst::Create(Heads.at(L.getHeader()), Copy.Start);
  for (BasicBlock *BB : Flow.blocks())
    emitBlock(*BB);

  B.SetInsertPoint(Latch);
  Value *Next = B.CreateAdd(Iteration, B.getInt64(1), "", true, true);
  Iteration->addIncoming(Next, Latch);
  B.CreateCondBr(B.CreateICmpEQ(Next, Target.getArg(3)),
                 pausing(Next,
                         [&](PHINode *Phi) {
                           return Copy.get(
                               Phi->getIncomingValueForBlock(L.getLoopLatch()));
                         }),
                 Iteration->getParent());
  Copy.finish(R.Aliases, R.Place);
  if (Areas)
    Areas->finish();
  tidy();
  if (is(HEDDLE_PIPELINE_SPECULATIVE) && Stage != Finish)
    harden(Target,
           {Batch, Iteration->getParent(), Stage == Ahead, Areas->writable(),
            [&] { return ending(HEDDLE_STAGE_ABANDONED, Iteration); }});
  EliminateUnreachableBlocks(Target, nullptr, /*KeepOneInputPHIs=*/true);
  clearTrust(Target);
  return &Target;
}
} // namespace

Function *outlineStage(const PipelineRegion &R, std::optional<StageName> Stage,
                       RegionContext &Context, const PipelineFields &Fields) {
  return StageOutliner(R, Stage, Context, Fields).run();
}

} // namespace heddle
