#include "Runtime.h"
#include "heddle/LLVM/Analysis/CostModel.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;

namespace heddle {

namespace {
Value *threadField(IRBuilderBase &B, size_t Offset) {
  Module &M = *B.GetInsertBlock()->getModule();
  constexpr const char *Name = "heddle_this_thread";
  Type *Record = ArrayType::get(B.getInt8Ty(), sizeof(heddle_thread));
  GlobalVariable *Thread = M.getOrInsertGlobal(Name, Record, [&] {
    auto *New = new GlobalVariable(M, Record, false,
                                   GlobalValue::ExternalLinkage, nullptr, Name,
                                   nullptr, GlobalValue::InitialExecTLSModel);
    New->setAlignment(Align(alignof(heddle_thread)));
    return New;
  });
  return B.CreateConstInBoundsGEP1_64(
      B.getInt8Ty(), B.CreateThreadLocalAddress(Thread), Offset);
}

/// Adds to a counter of this thread's, and returns the new count.
Value *bump(IRBuilderBase &B, size_t Offset, int By) {
  Value *Counter = threadField(B, Offset);
  Value *Count = B.CreateAdd(B.CreateLoad(B.getInt32Ty(), Counter),
                             B.getInt32(uint32_t(By)));
  B.CreateStore(Count, Counter);
  return Count;
}

/// Rare enough to be laid out of line, but not so rare as to be called cold.
MDNode *seldom(LLVMContext &C) {
  return MDBuilder(C).createBranchWeights(1, 30);
}

/// Goes on only once the thread has had that much work.
void putOffFirstCall(IRBuilderBase &B, Value *Work, int32_t Least,
                     BasicBlock *Serial) {
  Value *Field = threadField(B, offsetof(heddle_thread, work_done));
  Value *Done = B.CreateAdd(
      Work, B.CreateZExt(B.CreateLoad(B.getInt32Ty(), Field), Work->getType()));
  BasicBlock *Early = BasicBlock::Create(B.getContext(), "heddle.early",
                                         Serial->getParent(), Serial);
  BasicBlock *Due = BasicBlock::Create(B.getContext(), "heddle.due",
                                       Serial->getParent(), Early);
  B.CreateCondBr(B.CreateICmpULT(Done, B.getInt64(Least)), Early, Due,
                 seldom(B.getContext()));
  B.SetInsertPoint(Early);
  B.CreateStore(B.CreateTrunc(Done, B.getInt32Ty()), Field);
  B.CreateBr(Serial);
  B.SetInsertPoint(Due);
}
} // namespace

CallInst *callRuntime(IRBuilderBase &B, StringRef Name, Type *Result,
                      ArrayRef<Value *> Arguments) {
  SmallVector<Type *, 3> Types;
  for (Value *Argument : Arguments)
    Types.push_back(Argument->getType());
  CallInst *Call =
      B.CreateCall(B.GetInsertBlock()->getModule()->getOrInsertFunction(
                       Name, FunctionType::get(Result, Types, false)),
                   Arguments);
  Call->setDoesNotThrow();
  return Call;
}

RegionTables::RegionTables(Function &F, const Region &R, const Options &Chosen,
                           RegionContext &Context)
    : F(F), M(*F.getParent()), R(R), Chosen(Chosen), Context(Context),
      Guard(Context.node(R.Guard)), Names(F, R.Place, R.Key) {
  Names.addTests(R.Guard, Context);
}

void RegionTables::addLoopNodes(Expr Iterations,
                                ArrayRef<PrivateBuffer> Private) {
  for (const PrivateBuffer &P : Private)
    Buffers.push_back({Context.node(P.Base),
                       Context.node(P.Range.Begin - P.Base),
                       Context.node(P.Range.End - P.Base), P.Alignment,
                       uint16_t(P.Kind), uint16_t(P.ElementBytes)});
  Count = Context.node(Iterations);
}

Launch RegionTables::insertLaunch(Instruction &Before, StringRef Entry,
                                  ValueMap Own) {
  LLVMContext &C = M.getContext();
  Function &Host = *Before.getFunction();
  Launch Way;
  BasicBlock *Head = Before.getParent();
  Way.Serial = Head->splitBasicBlock(&Before, "heddle.serial");
  Head->getTerminator()->eraseFromParent();
  BasicBlock *Fill = BasicBlock::Create(C, "heddle.launch", &Host, Way.Serial);
  Way.Done = BasicBlock::Create(C, "heddle.done", &Host, Way.Serial);

  IRBuilder<> B(&Host.getEntryBlock(), Host.getEntryBlock().begin());
  Way.Record = B.CreateAlloca(B.getInt64Ty(), nullptr, "heddle.context");
  Constant *Initial = ConstantStruct::getAnon(
      {B.getInt64(R.Work.Guessed && !R.FixedShape ? 0 : R.LeastWork),
       B.getInt64(R.Rate),
       Constant::getNullValue(ArrayType::get(
           B.getInt8Ty(), sizeof(heddle_site::state) - sizeof(int64_t)))});
  Way.Site =
      new GlobalVariable(M, Initial->getType(), false,
                         GlobalValue::InternalLinkage, Initial, "heddle.site");
  Way.Site->setAlignment(Align(64));

  B.SetInsertPoint(Head);
  B.SetCurrentDebugLocation(R.Place && &Host == &F ? R.Place
                                                   : Before.getDebugLoc());
  Value *Work = B.CreateFreeze(expand(B, R.Work.Cycles, Own));
  LoadInst *Threshold = B.CreateAlignedLoad(B.getInt64Ty(), Way.Site, Align(8));
  Threshold->setAtomic(AtomicOrdering::Unordered);
  Value *Ask = B.CreateICmpSGE(Work, Threshold);
  if (R.Work.Guessed && !R.FixedShape)
    Ask = B.CreateOr(
        Ask, B.CreateIsNeg(bump(B, offsetof(heddle_thread, countdown), -1)));
  B.CreateCondBr(Chosen.Force ? B.getTrue() : Ask, Fill, Way.Serial, seldom(C));

  B.SetInsertPoint(Fill);
  if (!R.Work.Guessed && !R.FixedShape && !Chosen.Force)
    putOffFirstCall(B, Work, R.FirstWork, Way.Serial);
  for (auto &[V, Where] : Context.Passed)
    Where.store(B, Way.Record, Own(V));
  for (auto &[Input, Where] : Context.GuardInputs) {
    // A pointer that goes in as a pointer can be shared with the outlined code.
    bool AsItIs = Input->getType()->isPointerTy();
    Where.store(B, Way.Record, AsItIs ? Own(Input) : asWord(B, Own(Input)));
  }
  Way.Call = callRuntime(B, Entry, B.getInt32Ty(),
                         {PoisonValue::get(B.getPtrTy()), Way.Record, Work});
  B.CreateCondBr(B.CreateIsNotNull(Way.Call), Way.Done, Way.Serial);
  return Way;
}

Constant *RegionTables::global(Constant *Contents, const Twine &Name) {
  auto *Global = new GlobalVariable(M, Contents->getType(), true,
                                    GlobalValue::PrivateLinkage, Contents,
                                    "heddle." + Name);
  Global->setAlignment(Align(8));
  Global->setUnnamedAddr(GlobalValue::UnnamedAddr::Global);
  return Global;
}

Constant *RegionTables::bytes(StringRef Contents, const Twine &Name) {
  if (Contents.empty())
    return ConstantPointerNull::get(PointerType::getUnqual(M.getContext()));
  return global(ConstantDataArray::getString(M.getContext(), Contents, false),
                Name);
}

Constant *RegionTables::header(const Launch &Way, uint32_t ExtraFlags) {
  IRBuilder<> B(M.getContext());
  uint32_t Flags = ExtraFlags | HEDDLE_REGION_LABELLED |
                   (R.Work.Guessed ? HEDDLE_REGION_GUESSED_WORK : 0) |
                   (R.FixedShape ? HEDDLE_REGION_FIXED_SHAPE : 0) |
                   (Chosen.OpenMPTasks ? HEDDLE_REGION_OPENMP_TASKS : 0) |
                   (Chosen.Force ? HEDDLE_REGION_FORCED_AT_FIRST : 0);
  return ConstantStruct::getAnon(
      {B.getInt32(HEDDLE_ABI_VERSION), B.getInt32(Flags), Way.Site,
       global(Names.contents(M.getContext()), "name"), B.getInt64(R.StackBytes),
       table(Context.Nodes, "guard"), table(Context.Extents, "extents"),
       B.getInt32(Context.Nodes.size()), B.getInt32(Guard)});
}

void RegionTables::describe(const Launch &Way, const Descriptor &Tail) {
  SmallVector<Constant *, 10> Fields{header(Way, Tail.Flags)};
  append_range(Fields, Tail.Fields);
  Way.Call->setArgOperand(0, global(ConstantStruct::getAnon(Fields), "region"));
  Way.Record->setAllocatedType(ArrayType::get(
      Type::getInt8Ty(M.getContext()), std::max<uint64_t>(Context.bytes(), 8)));
}

Descriptor RegionTables::loop(const LoopFunctions &Code, bool HasInner) {
  IRBuilder<> B(M.getContext());
  auto OrNull = [&](Constant *C) {
    return C ? C : ConstantPointerNull::get(B.getPtrTy());
  };
  return {HasInner ? HEDDLE_REGION_HAS_INNER : 0U,
          {OrNull(Code.Advance), Code.Body, OrNull(Code.Combine),
           table(Buffers, "buffers"), B.getInt32(Buffers.size()),
           B.getInt32(Code.SlotBytes), B.getInt32(Count),
           B.getInt32(Code.IterationBytes)}};
}

Descriptor RegionTables::graph(const GraphRegion &Planned, Function &Run) {
  for (const Task &Each : Planned.Graph->tasks())
    Names.add(HEDDLE_LABEL_TASK, Each.Name);
  const StepTables &Steps = Planned.Steps;
  IRBuilder<> B(M.getContext());
  return {0,
          {ConstantStruct::getAnon(
               {table(Steps.Steps, "steps"), table(Steps.Tasks, "tasks"),
                table(Steps.Waits, "waits"), B.getInt32(Steps.Steps.size()),
                B.getInt32(Steps.LaneCount)}),
           &Run}};
}

void forgetEffects(Function &F) {
  for (auto Kind : {Attribute::Memory, Attribute::NoSync, Attribute::NoFree,
                    Attribute::Speculatable})
    F.removeFnAttr(Kind);
}

void insertHold(Instruction &Before, ArrayRef<BasicBlock *> Exits) {
  IRBuilder<> B(&Before);
  bump(B, offsetof(heddle_thread, holds), 1);
  for (BasicBlock *Exit : Exits) {
    B.SetInsertPoint(Exit, Exit->getFirstInsertionPt());
    Value *Last = B.CreateIsNull(bump(B, offsetof(heddle_thread, holds), -1));
    Value *Open = B.CreateIsNotNull(B.CreateLoad(
        B.getInt32Ty(), threadField(B, offsetof(heddle_thread, team_open))));
    Value *Release = B.CreateAnd(Last, Open);
    B.SetInsertPoint(SplitBlockAndInsertIfThen(Release, B.GetInsertPoint(),
                                               false, seldom(B.getContext())));
    callRuntime(B, "heddle_release_team", B.getVoidTy(), {});
  }
}

} // namespace heddle
