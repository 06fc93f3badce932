#include "Hardening.h"
#include "Runtime.h"
#include "heddle/LLVM/Analysis/Speculation.h"
#include "heddle/runtime.h"
#include "llvm/Analysis/AssumptionCache.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/AttributeMask.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/Local.h"
#include "llvm/Transforms/Utils/PromoteMemToReg.h"
#include "llvm/Transforms/Utils/ScalarEvolutionExpander.h"

using namespace llvm;

namespace heddle {

namespace {
constexpr const char *Trusted = "heddle.trusted";
/// Trips of inner loops between two polls.
constexpr int64_t FullTank = 8192;
/// A loop with a known count goes unpolled: if short, always; up to long, after
/// a look at its count.
constexpr uint64_t ShortLoop = 64, LongLoop = 1 << 28;
constexpr uint64_t LargestRange = uint64_t(1) << 46;

bool isTrusted(const Instruction &I) { return I.getMetadata(Trusted); }

/// 0 unless it is a variable of a fixed size.
uint64_t sizeOfVariable(const Value *Object) {
  if (const auto *Local = dyn_cast<AllocaInst>(Object))
    return bytesOf(*Local);
  const auto *Global = dyn_cast<GlobalVariable>(Object);
  return Global && Global->hasDefinitiveInitializer()
             ? Global->getDataLayout().getTypeAllocSize(Global->getValueType())
             : 0;
}

class Hardener {
public:
  Hardener(Function &F, const SpeculativeStage &Stage)
      : F(F), Stage(Stage), B(F.getContext()) {}
  void run();

private:
  /// The bytes from a pointer on, which lead into Object if that is known.
  struct Span {
    Instruction *Before;
    Value *Begin, *Bytes, *Object;
    bool Writes;
  };
  struct Poll {
    Instruction *Before;
    Value *Trips;
  };

  void inlineCallees();
  void findChecks();
  Span spanOf(Instruction &Access);
  bool liesInVariable(const Span &S, ScalarEvolution &SE) const;
  bool hoist(Span &S, const Loop &L, Value *Last, ScalarEvolution &SE,
             SCEVExpander &Expander);
  void forgetPromises(Instruction &I);

  void require(Value *Condition, Instruction *Before);
  void askUnless(Value *Condition, Instruction *Before, StringRef Name,
                 ArrayRef<Value *> Arguments);
  Value *isWithin(const Span &S, WritableRange Range);
  void check(const Span &S);
  void checkCall(CallBase &Call);
  void checkDivision(Instruction &I);
  void poll(const Poll &P, AllocaInst *Fuel);

  Function &F;
  const SpeculativeStage &Stage;
  IRBuilder<> B;
  BasicBlock *Abandoned = nullptr;
  std::vector<Span> Spans;
  std::vector<Poll> Polls;
  std::vector<Instruction *> Others;
};

/// Any call that is left is either checked or never made, so none throws.
void Hardener::inlineCallees() {
  SmallVector<CallBase *, 16> Pending;
  for (Instruction &I : instructions(F))
    if (auto *Call = dyn_cast<CallBase>(&I); Call && !isTrusted(I))
      Pending.push_back(Call);
  size_t Budget = 2 * MaxSpeculatedInstructions;
  for (size_t Next = 0; Next < Pending.size(); ++Next) {
    CallBase *Call = Pending[Next];
    if (auto *Invoke = dyn_cast<InvokeInst>(Call))
      Call = changeToCall(Invoke);
    Function *Callee = inlinableCallee(*Call);
    if (!Callee || Callee->getInstructionCount() > Budget ||
        isa<UnreachableInst>(Call->getParent()->getTerminator()) ||
        Call->doesNotReturn())
      continue;
    Budget -= Callee->getInstructionCount();
    InlineFunctionInfo Info;
    if (InlineFunction(*Call, Info, /*MergeAttributes=*/true).isSuccess())
      append_range(Pending, Info.InlinedCallSites);
  }
  EliminateUnreachableBlocks(F, nullptr, /*KeepOneInputPHIs=*/true);
}

Hardener::Span Hardener::spanOf(Instruction &Access) {
  Value *Pointer = getLoadStorePointerOperand(&Access);
  SmallVector<const Value *, 2> Objects;
  getUnderlyingObjects(Pointer, Objects);
  return {
      &Access, Pointer,
      B.getInt64(F.getDataLayout().getTypeStoreSize(getLoadStoreType(&Access))),
      Objects.size() == 1 ? const_cast<Value *>(Objects[0]) : nullptr,
      isa<StoreInst>(Access)};
}

bool Hardener::liesInVariable(const Span &S, ScalarEvolution &SE) const {
  uint64_t Size = S.Object ? sizeOfVariable(S.Object) : 0;
  uint64_t Bytes = cast<ConstantInt>(S.Bytes)->getZExtValue();
  if (Size < Bytes || (S.Writes && !isa<AllocaInst>(S.Object)))
    return false;
  const SCEV *Offset =
      SE.getMinusSCEV(SE.getSCEV(S.Begin), SE.getSCEV(S.Object));
  return !isa<SCEVCouldNotCompute>(Offset) &&
         SE.getUnsignedRangeMax(Offset).ule(Size - Bytes);
}

/// One check for all trips leaves the loop free to be vectorized.
bool Hardener::hoist(Span &S, const Loop &L, Value *Last, ScalarEvolution &SE,
                     SCEVExpander &Expander) {
  const SCEV *First = SE.getSCEV(S.Begin);
  int64_t Step = 0;
  if (const auto *Moving = dyn_cast<SCEVAddRecExpr>(First);
      Moving && Moving->getLoop() == &L) {
    const auto *Stride = dyn_cast<SCEVConstant>(Moving->getStepRecurrence(SE));
    if (!Stride || Stride->getAPInt().abs().ugt(HEDDLE_PAGE_BYTES))
      return false;
    Step = Stride->getAPInt().getSExtValue();
    First = Moving->getStart();
  }
  Instruction *Before = L.getLoopPreheader()->getTerminator();
  if (!SE.isLoopInvariant(First, &L) ||
      !Expander.isSafeToExpandAt(First, Before))
    return false;
  S.Before = Before;
  S.Begin = Expander.expandCodeFor(First, S.Begin->getType(), Before);
  B.SetInsertPoint(Before);
  if (Step < 0)
    S.Begin = B.CreatePtrAdd(S.Begin, B.CreateMul(Last, B.getInt64(Step)));
  if (Step != 0)
    S.Bytes =
        B.CreateAdd(B.CreateMul(Last, B.getInt64(std::abs(Step))), S.Bytes);
  return true;
}

/// What holds for the program's data need not hold for what lies past an exit.
void Hardener::forgetPromises(Instruction &I) {
  for (auto Kind :
       {LLVMContext::MD_range, LLVMContext::MD_nonnull, LLVMContext::MD_noundef,
        LLVMContext::MD_align, LLVMContext::MD_dereferenceable,
        LLVMContext::MD_dereferenceable_or_null})
    I.setMetadata(Kind, nullptr);
  if (isa<LoadInst, StoreInst>(I) && getLoadStoreAlignment(&I) > 8)
    setLoadStoreAlignment(&I, Align(8));
}

void Hardener::findChecks() {
  DominatorTree DT(F);
  LoopInfo LI(DT);
  TargetLibraryInfoImpl Library(F.getParent()->getTargetTriple());
  TargetLibraryInfo TLI(Library);
  AssumptionCache AC(F);
  ScalarEvolution SE(F, TLI, AC, DT, LI);
  SCEVExpander Expander(SE, "check", /*PreserveLCSSA=*/false);
  std::vector<Instruction *> Code;
  for (Instruction &I : instructions(F))
    if (!isTrusted(I))
      Code.push_back(&I);

  DenseMap<const Loop *, Value *> LastTrips;
  for (Loop *L : LI.getLoopsInPreorder()) {
    if (L->getHeader() == Stage.Header)
      continue;
    const SCEV *Last = SE.getBackedgeTakenCount(L);
    BasicBlock *Preheader = L->getLoopPreheader();
    unsigned Most = SE.getSmallConstantMaxTripCount(L);
    bool IsShort = Most != 0 && Most <= ShortLoop && L->isInnermost();
    if (L->isInnermost() && Preheader && L->getLoopLatch() &&
        L->getExitingBlock() == L->getLoopLatch() &&
        !isa<SCEVCouldNotCompute>(Last) &&
        SE.getTypeSizeInBits(Last->getType()) <= 64 &&
        Expander.isSafeToExpandAt(Last, Preheader->getTerminator())) {
      LastTrips[L] =
          Expander.expandCodeFor(SE.getNoopOrZeroExtend(Last, B.getInt64Ty()),
                                 B.getInt64Ty(), Preheader->getTerminator());
      if (!IsShort)
        Polls.push_back({Preheader->getTerminator(), LastTrips[L]});
    } else if (!IsShort) {
      Polls.push_back({&*L->getHeader()->getFirstInsertionPt(), B.getInt64(1)});
    }
  }

  SmallPtrSet<const Loop *, 8> CheckedWithin;
  for (Instruction *I : Code) {
    const Loop *L = LI.getLoopFor(I->getParent());
    if (isa<CallBase, UnreachableInst, VAArgInst>(I) || I->isIntDivRem() ||
        I->isAtomic() || I->isVolatile())
      Others.push_back(I);
    if (!isa<LoadInst, StoreInst>(I))
      continue;
    Span S = spanOf(*I);
    if (liesInVariable(S, SE))
      continue;
    if (!LastTrips.contains(L) ||
        !DT.dominates(I->getParent(), L->getLoopLatch()) ||
        !hoist(S, *L, LastTrips[L], SE, Expander))
      CheckedWithin.insert(L);
    Spans.push_back(S);
  }
  // The optimizer must not reason a check away.
  for (Instruction *I : Code) {
    const Loop *L = LI.getLoopFor(I->getParent());
    if (!LastTrips.contains(L) || CheckedWithin.contains(L))
      I->dropPoisonGeneratingFlags();
    forgetPromises(*I);
  }
}

void Hardener::require(Value *Condition, Instruction *Before) {
  BasicBlock *Head = Before->getParent();
  BasicBlock *Rest = Head->splitBasicBlock(Before);
  Head->getTerminator()->eraseFromParent();
  IRBuilder<>(Head).CreateCondBr(
      Condition, Rest, Abandoned,
      MDBuilder(F.getContext()).createLikelyBranchWeights());
  B.SetInsertPoint(Before);
}

/// Leaves the builder where the runtime has just agreed.
void Hardener::askUnless(Value *Condition, Instruction *Before, StringRef Name,
                         ArrayRef<Value *> Arguments) {
  Instruction *Slow = SplitBlockAndInsertIfElse(
      Condition, Before, false,
      MDBuilder(F.getContext()).createLikelyBranchWeights());
  B.SetInsertPoint(Slow);
  CallInst *Answer = callRuntime(B, Name, B.getInt32Ty(), Arguments);
  Answer->addFnAttr(Attribute::Cold);
  require(B.CreateIsNotNull(Answer), Slow);
}

Value *Hardener::isWithin(const Span &S, WritableRange Range) {
  Value *Offset =
      B.CreateFreeze(B.CreateSub(asWord(B, S.Begin), asWord(B, Range.Begin)));
  return B.CreateAnd(
      B.CreateICmpULE(S.Bytes, Range.Bytes),
      B.CreateICmpULE(Offset, B.CreateSub(Range.Bytes, S.Bytes)));
}

void Hardener::check(const Span &S) {
  B.SetInsertPoint(S.Before);
  uint64_t Size = S.Object ? sizeOfVariable(S.Object) : 0;
  if (Size != 0 && (!S.Writes || isa<AllocaInst>(S.Object)))
    return require(isWithin(S, {S.Object, B.getInt64(Size)}), S.Before);
  if (S.Writes) {
    Value *Allowed = B.CreateIsNull(S.Bytes);
    for (WritableRange Range : Stage.Writable)
      Allowed = B.CreateOr(isWithin(S, Range), Allowed);
    for (Instruction &I : F.getEntryBlock())
      if (auto *Local = dyn_cast<AllocaInst>(&I); Local && !isTrusted(I))
        if (!S.Object || isa<LoadInst, CallBase>(S.Object))
          Allowed = B.CreateOr(
              isWithin(S, {Local, B.getInt64(bytesOf(*Local))}), Allowed);
    return require(Allowed, S.Before);
  }
  // The entry for the first byte has to name the page of the last.
  IRBuilder<> Entry(F.getEntryBlock().getTerminator());
  Value *Table = Field{offsetof(heddle_batch, pages), B.getPtrTy()}.load(
      Entry, Stage.Batch);
  Value *Address = B.CreateFreeze(asWord(B, S.Begin));
  Value *Index = B.CreateAnd(B.CreateLShr(Address, Log2_32(HEDDLE_PAGE_BYTES)),
                             HEDDLE_PAGE_ENTRIES - 1);
  LoadInst *Known = B.CreateAlignedLoad(
      B.getInt64Ty(), B.CreateInBoundsGEP(B.getInt64Ty(), Table, Index),
      Align(8));
  Known->setAtomic(AtomicOrdering::Unordered);
  Value *Reach = B.CreateSub(S.Bytes, B.getInt64(1));
  Value *Page = B.CreateAnd(B.CreateAdd(Address, Reach),
                            ~uint64_t(HEDDLE_PAGE_BYTES - 1));
  askUnless(B.CreateAnd(B.CreateICmpEQ(Known, Page),
                        B.CreateICmpULT(Reach, B.getInt64(HEDDLE_PAGE_BYTES))),
            S.Before, "heddle_pipeline_readable",
            {Stage.Batch, S.Begin, S.Bytes});
}

void Hardener::checkCall(CallBase &Call) {
  if (isa<AssumeInst>(Call))
    return void(Call.eraseFromParent());
  std::optional<LibraryModel> Model = checkedModel(Call, Stage.MayDraw);
  if (!Model)
    return require(B.getFalse(), &Call);
  for (unsigned Argument = 0; Argument < Call.arg_size(); ++Argument) {
    Call.removeParamAttrs(Argument, AttributeFuncs::getUBImplyingAttributes());
    Call.removeParamAttr(Argument, Attribute::Alignment);
  }
  if (Model->Links)
    return;
  auto Limited = [&](Value *Bytes) {
    return isa<Constant>(Bytes)
               ? Bytes
               : B.CreateBinaryIntrinsic(Intrinsic::umin, Bytes,
                                         B.getInt64(LargestRange));
  };
  for (const LibraryModel::Touch &T : Model->Touches) {
    B.SetInsertPoint(&Call);
    Value *Pointer = Call.getArgOperand(T.Argument),
          *Bytes = B.getInt64(T.Bytes);
    for (unsigned Count : T.Counts)
      Bytes = B.CreateMul(
          Bytes, B.CreateZExt(Call.getArgOperand(Count), B.getInt64Ty()));
    Value *Object = getUnderlyingObject(Pointer);
    if (T.Bytes != 0)
      check({&Call, Pointer, Limited(Bytes),
             T.Writes && !isa<PHINode, SelectInst>(Object) ? Object : nullptr,
             T.Writes});
    else if (StringRef Text; !getConstantStringInfo(Pointer, Text))
      require(B.CreateIsNotNull(
                  callRuntime(B, "heddle_pipeline_readable", B.getInt32Ty(),
                              {Stage.Batch, Pointer, B.getInt64(-1)})),
              &Call);
  }
  for (const LibraryModel::String &Text : Model->Strings) {
    B.SetInsertPoint(&Call);
    Value *Header = Call.getArgOperand(Text.Argument);
    Value *Characters = Field{0, B.getPtrTy()}.load(B, Header);
    check({&Call, Characters, Limited(Field{8, B.getInt64Ty()}.load(B, Header)),
           nullptr, false});
  }
}

void Hardener::checkDivision(Instruction &I) {
  if (isSafeToSpeculativelyExecute(&I))
    return;
  B.SetInsertPoint(&I);
  Type *T = I.getType();
  for (Use &Operand : I.operands())
    Operand = B.CreateFreeze(Operand);
  Value *Traps = B.CreateIsNull(I.getOperand(1));
  if (I.getOpcode() == Instruction::SDiv ||
      I.getOpcode() == Instruction::SRem) {
    Value *Least =
        ConstantInt::get(T, APInt::getSignedMinValue(T->getScalarSizeInBits()));
    Value *IsLeast = B.CreateICmpEQ(I.getOperand(0), Least);
    Traps = B.CreateOr(
        Traps,
        B.CreateAnd(IsLeast, B.CreateICmpEQ(I.getOperand(1),
                                            Constant::getAllOnesValue(T))));
  }
  require(B.CreateNot(T->isVectorTy() ? B.CreateOrReduce(Traps) : Traps), &I);
}

void Hardener::poll(const Poll &P, AllocaInst *Fuel) {
  B.SetInsertPoint(P.Before);
  if (Value *IsFinite = B.CreateICmpULE(P.Trips, B.getInt64(LongLoop));
      IsFinite != B.getTrue())
    require(IsFinite, P.Before);
  Value *Left = B.CreateSub(B.CreateLoad(B.getInt64Ty(), Fuel), P.Trips);
  B.CreateStore(Left, Fuel);
  askUnless(B.CreateIsNotNeg(Left), P.Before, "heddle_pipeline_poll",
            Stage.Batch);
  B.CreateStore(B.getInt64(FullTank), Fuel);
}

void Hardener::run() {
  // The stage's own variables are the program's, and so may be written.
  for (Instruction &I : F.getEntryBlock())
    if (isa<AllocaInst>(I))
      I.setMetadata(Trusted, nullptr);
  inlineCallees();
  findChecks();
  Abandoned = Stage.Abandon();
  B.SetInsertPoint(F.getEntryBlock().getTerminator());
  AllocaInst *Fuel = B.CreateAlloca(B.getInt64Ty());
  markTrusted(*Fuel);
  B.CreateStore(B.getInt64(FullTank), Fuel);
  // A loop's count is checked before the ranges that are computed from it.
  for (const Poll &P : Polls)
    poll(P, Fuel);
  for (const Span &S : Spans)
    check(S);
  for (Instruction *I : Others) {
    if (auto *Call = dyn_cast<CallBase>(I))
      checkCall(*Call);
    else if (I->isIntDivRem())
      checkDivision(*I);
    else if (isa<UnreachableInst>(I))
      ReplaceInstWithInst(I, BranchInst::Create(Abandoned));
    else
      require(B.getFalse(), I);
  }
  DominatorTree Dominators(F);
  PromoteMemToReg(Fuel, Dominators);
}
} // namespace

void harden(Function &F, const SpeculativeStage &Stage) {
  Hardener(F, Stage).run();
}

void markTrusted(Instruction &I) {
  I.setMetadata(Trusted, MDNode::get(I.getContext(), {}));
}

void clearTrust(Function &F) {
  unsigned Kind = F.getContext().getMDKindID(Trusted);
  for (Instruction &I : instructions(F))
    I.setMetadata(Kind, nullptr);
}

} // namespace heddle
