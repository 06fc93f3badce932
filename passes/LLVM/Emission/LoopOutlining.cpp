#include "LoopOutlining.h"
#include "OrderedSums.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/PromoteMemToReg.h"

using namespace llvm;

namespace heddle {

namespace {
/// A value in a block's slot, and its running counterpart in the context.
struct Carrier {
  Field Slot, Running;
};

/// The bits of the flag that goes along with a selection.
enum : uint8_t { Assigned = 1, SawNaN = 2 };

/// With `x = x > y ? x : y` a NaN is always taken and then always replaced. So
/// a block starts from NaN, and one that meets a NaN owes nothing to the past.
bool restartsAtNaN(const Selection &S) {
  return S.Takes && CmpInst::isUnordered(*S.Takes);
}

/// Under a strict order, a block that takes nothing ends on its starting key,
/// which cannot win.
bool needsFlag(const Selection &S) {
  return !S.Takes || !CmpInst::isStrictPredicate(*S.Takes) || restartsAtNaN(S);
}

/// (context, begin, end, pointers...)
Function *blockFunction(Function &Parent, const Twine &Suffix,
                        unsigned Pointers) {
  IRBuilder<> B(Parent.getContext());
  SmallVector<Type *, 5> Parameters{B.getPtrTy(), B.getInt64Ty(),
                                    B.getInt64Ty()};
  Parameters.append(Pointers, B.getPtrTy());
  return createHelper(Parent, Suffix, Parameters);
}

class LoopOutliner {
public:
  LoopOutliner(const LoopRegion &R, LoopLaunch &Launch)
      : R(R), L(*R.TheLoop), F(*L.getHeader()->getParent()), Launch(Launch),
        Context(Launch.Context), Slot(F.getDataLayout()),
        Combine(F.getContext()), Prefix(".heddle." + std::to_string(R.Number)) {
  }
  LoopFunctions run(function_ref<void(Outliner &)> Finish);

private:
  Carrier carry(PHINode *Phi);
  void outlineAdvance();
  void addReduction(BlockLoop &Body, const Reduction &Sum);
  void addSelection(BlockLoop &Body, const Selection &S);
  Value *addFlag(BlockLoop &Body, const Selection &S);
  void addSunkStores(BlockLoop &Body, const SunkStores &Sunk);
  void addResults(BlockLoop &Body);
  void keepInSlot(BlockLoop &Body);
  Value *fromContext(Value *V);
  Value *keyOf(const Selection &S, Value *First);
  void redirectAccumulators(BlockLoop &Body, const PrivateBuffer &Buffer,
                            Value *Base);
  /// Passes V from the end of a block to the combining function.
  Value *handOver(BlockLoop &Body, Value *V, Field InSlot);

  const LoopRegion &R;
  const Loop &L;
  Function &F;
  LoopLaunch &Launch;
  RegionContext &Context;
  RecordLayout Slot;
  IRBuilder<> Combine;
  std::string Prefix;
  /// By the value at the latch.
  DenseMap<Value *, Field> Final;
  SmallVector<std::pair<PHINode *, Field>, 2> Replayed;
  LoopFunctions Result;
};

Carrier LoopOutliner::carry(PHINode *Phi) {
  Carrier New{Slot.add(Phi->getType()), Context.add(Phi->getType())};
  Launch.Initial.emplace_back(
      New.Running, Phi->getIncomingValueForBlock(L.getLoopPreheader()));
  return New;
}

Value *LoopOutliner::handOver(BlockLoop &Body, Value *V, Field InSlot) {
  Function *&Combiner = Result.Combine;
  if (!Combiner) {
    Combiner = createHelper(F, Prefix + ".combine",
                            {Combine.getPtrTy(), Combine.getPtrTy()});
    Combine.SetInsertPoint(
        ReturnInst::Create(F.getContext(), &Combiner->getEntryBlock()));
  }
  InSlot.store(Body.Exit, Result.Body->getArg(3), V);
  return Combine.CreateFreeze(InSlot.load(Combine, Combiner->getArg(1)));
}

void LoopOutliner::outlineAdvance() {
  const Replay &Ahead = R.Carried.Replayed;
  Function &Advance =
      *(Result.Advance = blockFunction(F, Prefix + ".advance", 1));
  BlockLoop Copy(Advance, Context, R);
  Value *Begin = Advance.getArg(1);
  if (Ahead.Memory)
    Begin = Copy.Entry.CreateBinaryIntrinsic(
        Intrinsic::smax, Begin,
        Copy.Entry.CreateSub(Advance.getArg(2),
                             Copy.Entry.getInt64(Ahead.Memory)));
  DenseSet<Instruction *> Slice(Ahead.Slice.begin(), Ahead.Slice.end());
  Copy.copyLoop([&](Instruction &I) { return Slice.contains(&I); }, Begin,
                Ahead.Shortcuts);
  for (PHINode *Phi : Ahead.Phis) {
    Carrier State = carry(Phi);
    Value *Now = State.Running.load(Copy.Entry, Advance.getArg(0));
    State.Slot.store(Copy.Entry, Advance.getArg(3), Now);
    Copy.startAt(Phi, Now);
    State.Running.store(Copy.Exit, Advance.getArg(0), Copy.endOf(Phi));
    Replayed.emplace_back(Phi, State.Slot);
  }
  EliminateUnreachableBlocks(Advance);
}

void LoopOutliner::addReduction(BlockLoop &Body, const Reduction &Sum) {
  bool IsExtreme = Sum.Opcode == Instruction::Call;
  for (Instruction *Member : Sum.Members) {
    Instruction *Copy = Body.copyOf(Member);
    // A partial result may overflow where the running total never does.
    if (!isa<FPMathOperator>(Copy))
      Copy->dropPoisonGeneratingAnnotations();
    else if (!IsExtreme)
      Copy->setHasAllowReassoc(true);
  }
  // Taking the first value into every minimum or maximum changes nothing.
  if (!IsExtreme)
    Body.startAt(Sum.Phi, ConstantExpr::getBinOpIdentity(Sum.Opcode,
                                                         Sum.Phi->getType()));
  Carrier Total = carry(Sum.Phi);
  Value *Part = handOver(Body, Body.endOf(Sum.Phi), Total.Slot);
  Value *Record = Result.Combine->getArg(0),
        *SoFar = Total.Running.load(Combine, Record);
  if (IsExtreme &&
      !Sum.Members.contains(dyn_cast<Instruction>(Sum.Sample->getOperand(0))))
    std::swap(SoFar, Part);
  Total.Running.store(
      Combine, Record,
      IsExtreme
          ? Combine.CreateBinaryIntrinsic(
                cast<IntrinsicInst>(Sum.Sample)->getIntrinsicID(), SoFar, Part)
          : Combine.CreateBinOp(Instruction::BinaryOps(Sum.Opcode), SoFar,
                                Part));
  Final[Sum.Phi->getIncomingValueForBlock(L.getLoopLatch())] = Total.Running;
}

/// Mirrors the selection's choices with a flag, and returns its last value.
Value *LoopOutliner::addFlag(BlockLoop &Body, const Selection &S) {
  const Web &Members = restartsAtNaN(S) ? S.Members.front() : S.Members.back();
  IRBuilder<> B(F.getContext());
  DenseMap<Value *, Instruction *> Flags;
  for (Instruction *Member : Members) {
    Instruction *Copy = Body.copyOf(Member),
                *Flag = Flags[Copy] = Copy->clone();
    Flag->clearSubclassOptionalData();
    Flag->mutateType(B.getInt8Ty());
    Flag->insertAfter(Copy);
  }
  for (Instruction *Member : Members) {
    Instruction *Copy = Body.copyOf(Member), *Flag = Flags[Copy];
    auto *Phi = dyn_cast<PHINode>(Copy);
    for (unsigned In = Phi ? 0 : 1; In < Copy->getNumOperands(); ++In) {
      Value *Source = Copy->getOperand(In), *Mirror = Flags.lookup(Source);
      if (Member == Members[0] && Phi->getIncomingBlock(In) == Body.Start) {
        Mirror = B.getInt8(0);
      } else if (!Mirror && !restartsAtNaN(S)) {
        Mirror = B.getInt8(Assigned);
      } else if (!Mirror) {
        BasicBlock *Detour = Phi ? Phi->getIncomingBlock(In) : nullptr;
        B.SetInsertPoint(Phi ? Detour->getTerminator() : Flag);
        Value *Old =
            Phi ? Phi->getIncomingValueForBlock(Detour->getSinglePredecessor())
                : Copy->getOperand(3 - In);
        Mirror = B.CreateOr(Flags[Old],
                            B.CreateSelect(B.CreateFCmpUNO(Source, Source),
                                           B.getInt8(Assigned | SawNaN),
                                           B.getInt8(Assigned)));
      }
      Flag->setOperand(In, Mirror);
    }
  }
  return Flags[Body.endOf(cast<PHINode>(Members[0]))];
}

/// A value from outside the loop, in the combining function.
Value *LoopOutliner::fromContext(Value *V) {
  return isa<Constant>(V)
             ? V
             : Context.fieldFor(V).load(Combine, Result.Combine->getArg(0));
}

/// The selection's key when its first phi has the given value.
Value *LoopOutliner::keyOf(const Selection &S, Value *First) {
  DenseMap<Value *, Value *> Copies{{S.Phis[0], First}};
  for (Instruction *I : S.KeyCode) {
    Instruction *Copy = I->clone();
    for (Use &Operand : Copy->operands())
      Operand =
          Copies.contains(Operand) ? Copies[Operand] : fromContext(Operand);
    Copy->dropUnknownNonDebugMetadata();
    Copy->setDebugLoc({});
    Copies[I] = Combine.Insert(Copy);
  }
  return S.Key ? Copies[S.Key] : First;
}

void LoopOutliner::addSunkStores(BlockLoop &Body, const SunkStores &Sunk) {
  Type *Stored = getLoadStoreType(Sunk.Stores[0]);
  AllocaInst *Last = Body.Entry.CreateAlloca(Stored);
  AllocaInst *Any = Body.Entry.CreateAlloca(Combine.getInt1Ty());
  Body.Entry.CreateStore(Constant::getNullValue(Stored), Last);
  Body.Entry.CreateStore(Combine.getFalse(), Any);
  for (StoreInst *Original : Sunk.Stores) {
    StoreInst *Store = Body.copyOf(Original);
    IRBuilder<> B(Store);
    B.CreateStore(Store->getValueOperand(), Last);
    B.CreateStore(B.getTrue(), Any);
    Store->eraseFromParent();
  }
  Value *Happened =
      handOver(Body, Body.Exit.CreateLoad(Combine.getInt1Ty(), Any),
               Slot.add(Combine.getInt1Ty()));
  // What a block stores of a reduction is only its own part.
  auto Total =
      Sunk.Mirrors
          ? Final.find(Sunk.Mirrors->getIncomingValueForBlock(L.getLoopLatch()))
          : Final.end();
  Value *V = Total != Final.end()
                 ? Total->second.load(Combine, Result.Combine->getArg(0))
                 : handOver(Body, Body.Exit.CreateLoad(Stored, Last),
                            Slot.add(Stored));
  Value *Address = fromContext(Sunk.Stores[0]->getPointerOperand());
  Instruction *Return = &*Combine.GetInsertPoint();
  IRBuilder<>(SplitBlockAndInsertIfThen(Happened, Return, false))
      .CreateAlignedStore(V, Address, Align(1));
  Combine.SetInsertPoint(Return);
  DominatorTree Dominators(*Result.Body);
  PromoteMemToReg({Last, Any}, Dominators);
}

void LoopOutliner::addSelection(BlockLoop &Body, const Selection &S) {
  SmallVector<std::pair<Carrier, Value *>, 2> Parts;
  for (PHINode *Phi : S.Phis) {
    Carrier Best = carry(Phi);
    Parts.emplace_back(Best, handOver(Body, Body.endOf(Phi), Best.Slot));
    Final[Phi->getIncomingValueForBlock(L.getLoopLatch())] = Best.Running;
  }
  Value *Record = Result.Combine->getArg(0), *Wins = Combine.getTrue();
  if (S.Takes) {
    Value *Own = keyOf(S, Parts[0].second);
    Wins = Combine.CreateCmp(
        *S.Takes, Own, keyOf(S, Parts[0].first.Running.load(Combine, Record)));
  }
  if (restartsAtNaN(S))
    Body.startAt(S.Phis[0], ConstantFP::getNaN(S.Phis[0]->getType()));
  if (needsFlag(S)) {
    Value *Flag =
        handOver(Body, addFlag(Body, S), Slot.add(Combine.getInt8Ty()));
    Value *Restarted = Combine.CreateICmpUGT(Flag, Combine.getInt8(Assigned));
    Wins = Combine.CreateLogicalAnd(Combine.CreateIsNotNull(Flag),
                                    Combine.CreateLogicalOr(Restarted, Wins));
  }
  for (auto &[Best, Part] : Parts)
    Best.Running.store(
        Combine, Record,
        Combine.CreateSelect(Wins, Part, Best.Running.load(Combine, Record)));
}

/// Any other value that is used after the loop is the last block's.
void LoopOutliner::addResults(BlockLoop &Body) {
  for (PHINode &Phi : Launch.Exits[0]->phis()) {
    Value *V = Phi.getIncomingValueForBlock(L.getLoopLatch());
    if (!Final.contains(V)) {
      Value *Last = handOver(Body, Body.get(V), Slot.add(V->getType()));
      (Final[V] = Context.add(V->getType()))
          .store(Combine, Result.Combine->getArg(0), Last);
    }
    Launch.Results[&Phi] = Final[V];
  }
}

void LoopOutliner::redirectAccumulators(BlockLoop &Body,
                                        const PrivateBuffer &Buffer,
                                        Value *Base) {
  Value *Shift = Body.Entry.CreatePtrToInt(Base, Body.Entry.getInt64Ty());
  for (Instruction *Update : Buffer.Updates) {
    Instruction *Copy = Body.copyOf(Update);
    auto *Store = dyn_cast<StoreInst>(Copy);
    Use &Address = Copy->getOperandUse(Store ? 1 : 0);
    // Moving the object rather than the address keeps the work out of the loop.
    std::function<Value *(Value *)> Move = [&](Value *Pointer) -> Value * {
      auto *Step = dyn_cast<GetElementPtrInst>(Pointer);
      auto *Local = dyn_cast<Instruction>(Pointer);
      bool InLoop = Local && Local->getParent() != Body.Entry.GetInsertBlock();
      IRBuilder<> B(InLoop ? Copy : &*Body.Entry.GetInsertPoint());
      if (!Step || !InLoop)
        return B.CreateIntToPtr(B.CreateAdd(asWord(B, Pointer), Shift),
                                Pointer->getType());
      Value *Moved = Move(Step->getPointerOperand());
      return B.CreateGEP(Step->getSourceElementType(), Moved,
                         SmallVector<Value *, 4>(Step->indices()));
    };
    Address = Move(Address);
    Copy->dropPoisonGeneratingAnnotations();
    Copy->setMetadata(LLVMContext::MD_noundef, nullptr);
    if (auto *Sum =
            Store ? dyn_cast<Instruction>(Store->getValueOperand()) : nullptr)
      Sum->dropPoisonGeneratingAnnotations();
  }
}

/// Each variable gets cache lines of its own, away from the next block's.
void LoopOutliner::keepInSlot(BlockLoop &Body) {
  IRBuilder<> &B = Body.Entry;
  for (Instruction *Variable : R.Failing.Kept) {
    const auto &Local = cast<AllocaInst>(*Variable);
    uint64_t Unit = std::max<uint64_t>(Local.getAlign().value(), 64);
    Field Room = Slot.add(
        ArrayType::get(B.getInt8Ty(), alignTo(bytesOf(Local), Unit) + Unit));
    Value *End = B.CreatePtrAdd(Result.Body->getArg(3),
                                B.getInt64(Room.Offset + Unit - 1));
    Body.map(Variable, B.CreateIntrinsic(B.getPtrTy(), Intrinsic::ptrmask,
                                         {End, B.getInt64(-Unit)}));
  }
}

LoopFunctions LoopOutliner::run(function_ref<void(Outliner &)> Finish) {
  if (!R.Carried.Replayed.Phis.empty())
    outlineAdvance();
  Function &Code = *(Result.Body = blockFunction(F, Prefix, 2));
  BlockLoop Body(Code, Context, R);
  SmallVector<Value *, 2> Bases;
  for (const PrivateBuffer &Buffer : R.Buffers) {
    Bases.push_back(Field{8 * Bases.size(), Combine.getPtrTy()}.load(
        Body.Entry, Code.getArg(4)));
    if (Buffer.Object)
      Body.map(Buffer.Object, Bases.back());
  }
  std::shared_ptr<FailureExits> Failing;
  if (R.Failing) {
    Failing =
        std::make_shared<FailureExits>(R.Failing, Context, F.getContext());
    Body.Failing = Failing.get();
    erase_if(Launch.Exits,
             [&](auto *BB) { return R.Failing.Targets.contains(BB); });
    keepInSlot(Body);
  }
  Body.copyLoop([](Instruction &) { return true; }, Code.getArg(1));
  for (auto [Buffer, Base] : zip(R.Buffers, Bases))
    if (!Buffer.Object)
      redirectAccumulators(Body, Buffer, Base);
  for (auto [Phi, InSlot] : Replayed)
    Body.startAt(Phi, InSlot.load(Body.Entry, Code.getArg(3)));
  SmallVector<OrderedSum, 2> Ordered;
  for (const Reduction &Sum : R.Carried.Reductions) {
    if (Sum.Ordered.empty())
      addReduction(Body, Sum);
    else
      Ordered.push_back(
          {Sum, Final[Sum.Phi->getIncomingValueForBlock(L.getLoopLatch())] =
                    carry(Sum.Phi).Running});
  }
  Value *Length =
      Ordered.empty()
          ? nullptr
          : handOver(Body, Body.Exit.CreateSub(Code.getArg(2), Code.getArg(1)),
                     Slot.add(Combine.getInt64Ty()));
  for (const Selection &S : R.Carried.Selections)
    addSelection(Body, S);
  for (const SunkStores &Sunk : R.Sunk)
    addSunkStores(Body, Sunk);
  addResults(Body);
  if (Failing) {
    Failing->completePiece(Body, *Code.getArg(3), Slot);
    Launch.Merged = [Failing](const heddle::Launch &Way) {
      Failing->insertRoutes(Way);
    };
  }
  Result.SlotBytes = Slot.bytes();
  if (Length)
    Result.IterationBytes = emitOrderedSums(
        Body, Ordered, *cast<Instruction>(Length), Slot.bytes());
  Finish(Body);
  return Result;
}
} // namespace

LoopFunctions outlineBulk(const BulkRegion &R, RegionContext &Context) {
  Function &Body =
      *blockFunction(*R.Call->getFunction(), ".heddle." + Twine(R.Number), 2);
  Outliner Copy(Body, Context, {});
  auto *Call = cast<MemIntrinsic>(Copy.copy(*R.Call, *Copy.Start));
  ReturnInst::Create(Body.getContext(), Copy.Start);
  Copy.finish({}, R.Place);
  // What is known of the whole, such as its size, is not so for a piece.
  Call->setAttributes({});
  Call->dropUnknownNonDebugMetadata();
  IRBuilder<> B(Call);
  Value *Piece = B.getInt64(BulkRegion::PieceBytes);
  Value *Begin = B.CreateMul(Body.getArg(1), Piece);
  Value *End = B.CreateBinaryIntrinsic(
      Intrinsic::umin, B.CreateMul(Body.getArg(2), Piece), Call->getLength());
  Call->setLength(B.CreateSub(End, Begin));
  for (Use &Pointer : Call->args())
    if (Pointer->getType()->isPointerTy())
      Pointer = B.CreatePtrAdd(Pointer, Begin);
  return {.Body = &Body};
}

void outlineLoop(const LoopRegion &R, LoopLaunch &Launch,
                 function_ref<void(Outliner &)> Finish) {
  LoopFunctions Code = LoopOutliner(R, Launch).run(Finish);
  Launch.Tables.addLoopNodes(R.Iterations, R.Buffers);
  Launch.Entry = "heddle_run_loop";
  Launch.Tail = Launch.Tables.loop(Code, R.HasInner);
  if (!R.Failing)
    return;
  std::vector<heddle_span> Spans;
  for (auto [Begin, End, Writes] : R.Failing.Spans)
    Spans.push_back(
        {Launch.Context.node(Begin), Launch.Context.node(End), Writes});
  IRBuilder<> B(Code.Body->getContext());
  Launch.Tail.Flags |= HEDDLE_REGION_MAY_FAIL;
  Launch.Tail.Fields.append({Launch.Tables.table(Spans, "spans"),
                             B.getInt32(Spans.size()),
                             B.getInt32(R.Failing.Undo)});
}

} // namespace heddle
