#include "heddle/LLVM/Lifetimes.h"
#include "heddle/LLVM/Analysis/Scope.h"
#include "llvm/ADT/BitVector.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/ConstantRangeList.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace heddle {

namespace {
constexpr uint64_t MaxCells = 512, MaxAddedBytes = 256 << 10;
/// Steps in one function.
constexpr size_t MaxWork = 400000;

bool isStart(const Instruction *I) {
  const auto *Call = dyn_cast<IntrinsicInst>(I);
  return Call && Call->getIntrinsicID() == Intrinsic::lifetime_start;
}

/// Which parts of one variable may still be read at the start of each block.
class Liveness {
public:
  explicit Liveness(AllocaInst &Local)
      : Local(Local), Bytes(bytesOf(Local)),
        CellBytes(divideCeil(Bytes, MaxCells)),
        Written(divideCeil(Bytes, CellBytes)) {}

  bool collect() { return collect(Local, 0); }
  bool solve(size_t &Work) {
    return Escapes ? followMarkers(Work) : followReads(Work);
  }
  bool isLiveAt(const BasicBlock *BB) const {
    auto Known = LiveIn.find(BB);
    return Known != LiveIn.end() && Known->second.anyCommon(Written);
  }

  struct Touch {
    Use *Operand;
    BitVector Reads, Kills;
    bool Writes;
    Instruction *user() const { return cast<Instruction>(Operand->getUser()); }
  };
  std::vector<Touch> Touches;

private:
  using Offset = std::optional<int64_t>;
  bool collect(Value &Pointer, Offset At);
  bool addCall(Touch &T, CallBase &Call, Offset At);
  bool addAccess(Touch &T, Offset At);
  bool followReads(size_t &Work);
  bool followMarkers(size_t &Work);
  /// The cells that the bytes meet or, if Whole, cover.
  BitVector cells(Offset At, Offset Size, bool Whole) const;

  AllocaInst &Local;
  uint64_t Bytes, CellBytes;
  /// The rest is padding, which a copy may read but which holds nothing.
  BitVector Written;
  /// A call may keep its address.
  bool Escapes = false;
  DenseMap<const BasicBlock *, BitVector> LiveIn;
};

BitVector Liveness::cells(Offset At, Offset Size, bool Whole) const {
  if (!At || !Size || *At < 0 || *Size < 0 || uint64_t(*Size) > Bytes ||
      uint64_t(*At) > Bytes - *Size)
    return BitVector(Written.size(), !Whole);
  uint64_t End = *At + *Size;
  uint64_t First = Whole ? divideCeil(*At, CellBytes) : *At / CellBytes;
  uint64_t Last =
      Whole && End < Bytes ? End / CellBytes : divideCeil(End, CellBytes);
  return BitVector(Written.size()).set(std::min(First, Last), Last);
}

bool Liveness::addCall(Touch &T, CallBase &Call, Offset At) {
  unsigned Index = T.Operand->getOperandNo();
  if (Call.isLifetimeStartOrEnd()) {
    T.Kills.set();
    return true;
  }
  if (!Call.isArgOperand(T.Operand) || !Call.doesNotCapture(Index) ||
      Call.isVolatile())
    return false;
  Offset Size;
  auto *Block = dyn_cast<MemIntrinsic>(&Call);
  if (Block && isa<ConstantInt>(Block->getLength()))
    Size = cast<ConstantInt>(Block->getLength())->getSExtValue();
  T.Writes = !Call.onlyReadsMemory(Index);
  if (T.Writes)
    Written |= cells(At, Size, false);
  if (Block && T.Writes)
    T.Kills = cells(At, Size, true);
  // What a callee initializes, it writes before it reads, unless it throws.
  if (Attribute Set = Call.getParamAttr(Index, Attribute::Initializes);
      Set.isValid() && At && isa<CallInst>(Call))
    for (const ConstantRange &Range : Set.getInitializes())
      T.Kills |=
          cells(*At + Range.getLower().getSExtValue(),
                (Range.getUpper() - Range.getLower()).getSExtValue(), true);
  if (!Call.onlyWritesMemory(Index))
    T.Reads = cells(At, Size, false).reset(T.Kills);
  return true;
}

bool Liveness::addAccess(Touch &T, Offset At) {
  Instruction *I = T.user();
  T.Writes = isa<StoreInst>(I) && T.Operand->getOperandNo() == 1;
  if ((!T.Writes && !isa<LoadInst>(I)) || I->isVolatile() ||
      getLoadStoreType(I)->isScalableTy())
    return false;
  int64_t Size = I->getDataLayout().getTypeStoreSize(getLoadStoreType(I));
  (T.Writes ? T.Kills : T.Reads) = cells(At, Size, T.Writes);
  if (T.Writes)
    Written |= cells(At, Size, false);
  return true;
}

bool Liveness::collect(Value &Pointer, Offset At) {
  const DataLayout &Layout = Local.getDataLayout();
  for (Use &U : Pointer.uses()) {
    auto *I = cast<Instruction>(U.getUser());
    if (auto *Step = dyn_cast<GetElementPtrInst>(I)) {
      APInt By(64, 0);
      bool Fixed = At && Step->accumulateConstantOffset(Layout, By) &&
                   By.isSignedIntN(32);
      if (!Step->getType()->isPointerTy() ||
          !collect(*Step, Fixed ? Offset(*At + By.getSExtValue()) : Offset()))
        return false;
      continue;
    }
    Touch T{&U, BitVector(Written.size()), BitVector(Written.size()), false};
    auto *Call = dyn_cast<CallBase>(I);
    if (Call ? !addCall(T, *Call, At) : !addAccess(T, At)) {
      // The optimizer could reuse a mere computation on the address in a later
      // life of the variable.
      if (!Call || !Call->mayWriteToMemory() || Call->getType()->isPointerTy())
        return false;
      Escapes = T.Writes = true;
    }
    Touches.push_back(std::move(T));
  }
  return true;
}

/// All that is known is that it lives from a marker to the next. Its address
/// must not even be taken at other times.
bool Liveness::followMarkers(size_t &Work) {
  Written.set();
  SmallPtrSet<const Instruction *, 16> Unseen, Markers;
  SmallVector<const Instruction *, 8> Pending;
  for (const Touch &T : Touches) {
    (T.user()->isLifetimeStartOrEnd() ? Markers : Unseen).insert(T.user());
    if (isStart(T.user()))
      Pending.push_back(T.user()->getNextNode());
  }
  while (!Pending.empty()) {
    const Instruction *I = Pending.pop_back_val();
    const BasicBlock *BB = I->getParent();
    for (; I && !Markers.contains(I); I = I->getNextNode(), ++Work)
      Unseen.erase(I);
    if (Work > MaxWork)
      return false;
    for (const BasicBlock *Next : successors(BB))
      if (!I && LiveIn.try_emplace(Next, Written).second)
        Pending.push_back(&Next->front());
  }
  return Unseen.empty();
}

bool Liveness::followReads(size_t &Work) {
  DenseMap<const BasicBlock *, SmallVector<const Touch *, 4>> ByBlock;
  SetVector<const BasicBlock *> Pending;
  for (const Touch &T : Touches) {
    ByBlock[T.user()->getParent()].push_back(&T);
    Pending.insert(T.user()->getParent());
  }
  for (auto &[_, List] : ByBlock)
    sort(List, [](const Touch *A, const Touch *B) {
      return B->user()->comesBefore(A->user());
    });
  while (!Pending.empty()) {
    if (++Work > MaxWork)
      return false;
    const BasicBlock *BB = Pending.pop_back_val();
    BitVector Live(Written.size()), ReadHere(Written.size());
    for (const BasicBlock *Next : successors(BB))
      if (auto Known = LiveIn.find(Next); Known != LiveIn.end())
        Live |= Known->second;
    // One call may read through one argument what it overwrites through
    // another.
    const Instruction *Previous = nullptr;
    for (const Touch *T : ByBlock.lookup(BB)) {
      if (std::exchange(Previous, T->user()) != T->user())
        ReadHere.reset();
      ReadHere |= T->Reads;
      Live.reset(T->Kills) |= ReadHere;
    }
    if (Live.any() && Live != LiveIn[BB]) {
      LiveIn[BB] = std::move(Live);
      Pending.insert_range(predecessors(BB));
    }
  }
  return true;
}

/// The same offsets from another variable, computed just before At.
Value *rebase(Value *Pointer, AllocaInst &Fresh, Instruction &At) {
  auto *Step = dyn_cast<GetElementPtrInst>(Pointer);
  if (!Step)
    return &Fresh;
  Instruction *Copy = Step->clone();
  Copy->setOperand(0, rebase(Step->getPointerOperand(), Fresh, At));
  Copy->insertBefore(At.getIterator());
  return Copy;
}

void redeclare(AllocaInst &Local, const Loop &L,
               ArrayRef<Liveness::Touch> Inside) {
  auto *Fresh = cast<AllocaInst>(Local.clone());
  Fresh->insertBefore(Local.getIterator());
  // The old markers stay with the old variable, which code after the loop may
  // go on to write.
  for (const Liveness::Touch &T : Inside)
    if (!T.user()->isLifetimeStartOrEnd())
      T.Operand->set(rebase(T.Operand->get(), *Fresh, *T.user()));
  IRBuilder<>(L.getHeader(), L.getHeader()->getFirstInsertionPt())
      .CreateLifetimeStart(Fresh);
  IRBuilder<>(L.getLoopLatch()->getTerminator()).CreateLifetimeEnd(Fresh);
}

bool narrow(AllocaInst &Local, ArrayRef<const Loop *> InnerFirst,
            const LoopInfo &LI, size_t &Work, uint64_t &Added) {
  Liveness Facts(Local);
  if (!Facts.collect())
    return false;
  auto &Left = Facts.Touches;
  auto IsStart = [](auto &T) { return isStart(T.user()); };
  auto LoopOf = [&](const Liveness::Touch &T) {
    return LI.getLoopFor(T.user()->getParent());
  };
  if (none_of(Left, [&](auto &T) { return T.Writes && LoopOf(T); }) ||
      !Facts.solve(Work))
    return false;
  // The one loop that already declares it, if there is one.
  const Loop *Home =
      count_if(Left, IsStart) == 1 ? LoopOf(*find_if(Left, IsStart)) : nullptr;

  bool Changed = false;
  for (const Loop *L : InnerFirst) {
    auto IsOutside = [&](auto &T) { return !L->contains(T.user()); };
    if (!L->getLoopLatch() || Facts.isLiveAt(L->getHeader()) ||
        !isa<BranchInst>(L->getLoopLatch()->getTerminator()) ||
        L->getHeader()->isEHPad() || Added + bytesOf(Local) > MaxAddedBytes ||
        none_of(Left, [&](auto &T) { return T.Writes && !IsOutside(T); }))
      continue;
    if (Home && L->contains(Home) && none_of(Left, IsOutside))
      break;
    SmallVector<BasicBlock *, 4> Exits;
    L->getExitBlocks(Exits);
    if (any_of(Exits, [&](BasicBlock *BB) { return Facts.isLiveAt(BB); }))
      continue;
    auto Inside = partition(Left, IsOutside);
    redeclare(Local, *L, ArrayRef(Left).drop_front(Inside - Left.begin()));
    Left.erase(Inside, Left.end());
    Added += bytesOf(Local);
    Changed = true;
  }
  return Changed;
}
} // namespace

bool clearDeclaredLocals(const Loop &L) {
  constexpr uint64_t MaxBytes = 512;
  bool Changed = false;
  for (BasicBlock *BB : L.blocks())
    for (Instruction &I : *BB) {
      auto *Local =
          isStart(&I) ? dyn_cast<AllocaInst>(I.getOperand(0)) : nullptr;
      if (!Local || !bytesOf(*Local) || bytesOf(*Local) > MaxBytes ||
          (isa<MemSetInst>(I.getNextNode()) &&
           I.getNextNode()->getOperand(0) == Local))
        continue;
      IRBuilder<> B(I.getNextNode());
      B.CreateMemSet(Local, UndefValue::get(B.getInt8Ty()), bytesOf(*Local),
                     Local->getAlign());
      Changed = true;
    }
  return Changed;
}

bool narrowLifetimes(Function &F, const LoopInfo &LI) {
  SmallVector<AllocaInst *, 16> Locals;
  for (Instruction &I : F.getEntryBlock())
    if (auto *Local = dyn_cast<AllocaInst>(&I);
        Local && Local->isStaticAlloca() && bytesOf(*Local) > 0)
      Locals.push_back(Local);
  if (Locals.empty() || LI.empty())
    return false;
  SmallVector<const Loop *, 16> InnerFirst;
  append_range(InnerFirst, reverse(LI.getLoopsInPreorder()));
  size_t Work = 0;
  uint64_t Added = 0;
  bool Changed = false;
  for (AllocaInst *Local : Locals)
    Changed |= narrow(*Local, InnerFirst, LI, Work, Added);
  return Changed;
}

} // namespace heddle
