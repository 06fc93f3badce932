// A variable that a loop of calls reuses would order them all:
//
//   for (...) { Board next = board; play(&next, m); search(&next, &score); ...
//   }
//
// So each task gets its own copy, of `next` on the way in and of `score` on the
// way out.
#include "heddle/LLVM/Planning/Flows.h"
#include "llvm/IR/ConstantRangeList.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace heddle {

namespace {
constexpr uint64_t MaxRenamedBytes = 32 << 10;

struct Touch {
  bool Reads = false, Writes = false;
  /// Nothing that the variable held before is read or kept.
  bool Replaces = false;
};

/// What the user does through this pointer into the variable. Nothing if it may
/// keep the pointer, or look at the address.
std::optional<Touch> touchOf(const Use &U, const RenamedLocal &Copy) {
  auto IsWhole = [&](uint64_t Bytes) {
    return U.get() == Copy.Local && Bytes >= Copy.Bytes;
  };
  const auto *I = cast<Instruction>(U.getUser());
  if (isa<LoadInst>(I))
    return Touch{.Reads = true};
  if (isa<StoreInst>(I) && U.getOperandNo() == 1)
    return Touch{false, true,
                 IsWhole(I->getDataLayout()
                             .getTypeStoreSize(getLoadStoreType(I))
                             .getKnownMinValue())};
  if (I->isLifetimeStartOrEnd())
    return Touch{.Replaces = true};
  const auto *Call = dyn_cast<CallBase>(I);
  if (!Call || !Call->isArgOperand(&U))
    return std::nullopt;
  unsigned Index = Call->getArgOperandNo(&U);
  if (Call->isByValArgument(Index))
    return Touch{.Reads = true};
  if (!Call->doesNotCapture(Index))
    return std::nullopt;
  if (const auto *Block = dyn_cast<MemIntrinsic>(Call); Block && Index == 0) {
    const auto *Length = dyn_cast<ConstantInt>(Block->getLength());
    return Touch{false, true, Length && IsWhole(Length->getZExtValue())};
  }
  Attribute Fills = Call->getParamAttr(Index, Attribute::Initializes);
  if ((Call->paramHasAttr(Index, Attribute::StructRet) &&
       IsWhole(I->getDataLayout().getTypeAllocSize(
           Call->getParamStructRetType(Index)))) ||
      (Fills.isValid() && Fills.getInitializes()[0].getLower().isZero() &&
       IsWhole(Fills.getInitializes()[0].getUpper().getZExtValue())))
    return Touch{false, true, true};
  return Touch{!Call->onlyWritesMemory(Index), !Call->onlyReadsMemory(Index)};
}

using Touches = DenseMap<const Instruction *, Touch>;

/// The task must reach the variable through offsets alone, which its copy of
/// the code can redo. Others may also choose among pointers.
std::optional<Touches> touchesOf(const RenamedLocal &Copy,
                                 const FlowItem &Task) {
  Touches All;
  SmallSetVector<PointerIntPair<const Value *, 1, bool>, 16> Pointers;
  Pointers.insert({Copy.Local, /*Chosen=*/false});
  for (size_t Next = 0; Next < Pointers.size(); ++Next) {
    auto [Pointer, Chosen] = Pointers[Next];
    for (const Use &U : Pointer->uses()) {
      const auto *I = cast<Instruction>(U.getUser());
      if (Chosen && is_contained(Task.Code, I))
        return std::nullopt;
      if (isa<GetElementPtrInst, PHINode, SelectInst>(I)) {
        Pointers.insert({I, Chosen || !isa<GetElementPtrInst>(I)});
        continue;
      }
      std::optional<Touch> One = touchOf(U, Copy);
      if (!One)
        return std::nullopt;
      auto [Known, New] = All.try_emplace(I, *One);
      if (Touch &Sum = Known->second; !New)
        Sum = {Sum.Reads || One->Reads, Sum.Writes || One->Writes, false};
    }
  }
  return All;
}

/// Whether some path from the end of the item reads what the variable holds.
bool isLiveAfter(const FlowItem &I, const Touches &All) {
  SmallPtrSet<const Instruction *, 16> Seen;
  SmallVector<const Instruction *, 16> Pending{I.Join ? &I.Join->front()
                                                      : I.First->getNextNode()};
  while (!Pending.empty()) {
    const Instruction *At = Pending.pop_back_val();
    if (!Seen.insert(At).second)
      continue;
    while (!All.lookup(At).Reads && !All.lookup(At).Replaces &&
           !At->isTerminator())
      At = At->getNextNode();
    if (All.lookup(At).Reads)
      return true;
    if (!All.lookup(At).Replaces)
      for (const BasicBlock *BB : successors(At))
        Pending.push_back(&BB->front());
  }
  return false;
}

/// Has no Bytes unless the object is a variable of F's, of a fixed size.
RenamedLocal asLocal(Value *Object, const Function &F) {
  RenamedLocal Copy{Object, 0, Object->getPointerAlignment(F.getDataLayout()),
                    false, false};
  if (auto *Local = dyn_cast<AllocaInst>(Object);
      Local && Local->isStaticAlloca() && Local->getFunction() == &F)
    Copy.Bytes = bytesOf(*Local);
  if (auto *Formal = dyn_cast<Argument>(Object);
      Formal && Formal->hasByValAttr() && Formal->getParent() == &F)
    Copy.Bytes = Formal->getPassPointeeByValueCopySize(F.getDataLayout());
  return Copy;
}

std::optional<RenamedLocal> asRenamed(Value *Object, unsigned Index,
                                      const FlowBody &Body) {
  RenamedLocal Copy = asLocal(Object, *Body.F);
  const FlowItem &I = Body.Items[Index];
  if (Copy.Bytes == 0 || Copy.Bytes > MaxRenamedBytes || Copy.Alignment > 64)
    return std::nullopt;
  Touches All = touchesOf(Copy, I).value_or(Touches());
  bool Writes = false, IsReused = false;
  for (auto [User, Does] : All) {
    Writes |= Body.itemOf(User) == &I && Does.Writes;
    IsReused |= Does.Writes && Body.itemOf(User) &&
                Body.Reaches[Index][Body.ItemOf.lookup(User)];
  }
  Copy.In = I.Join || !All.lookup(I.First).Replaces;
  Copy.Out = Writes && isLiveAfter(I, All);
  return IsReused && !(Copy.In && Copy.Out) ? std::optional(Copy)
                                            : std::nullopt;
}

FlowSpan wholeOf(const RenamedLocal &Copy, const Access &Sample,
                 ExprContext &Context) {
  FlowSpan S;
  S.Begin = Context.value(Copy.Local, Interval::ofType(64, true));
  S.End = S.Begin + int64_t(Copy.Bytes);
  S.Writes = S.Late = true;
  S.Samples = {Sample};
  S.Samples[0].Writes = true;
  return S;
}
} // namespace

void renameLocals(FlowBody &Body, ExprContext &Context) {
  for (auto [Index, I] : enumerate(Body.Items)) {
    if (I.Runs != FlowItem::Task)
      continue;
    MapVector<Value *, Access> Used;
    for (const FlowSpan &S : I.Spans)
      Used.try_emplace(S.Samples[0].Object, S.Samples[0]);
    for (auto &[Local, Sample] : Used)
      if (std::optional<RenamedLocal> Copy = asRenamed(Local, Index, Body)) {
        I.Renamed.push_back(*Copy);
        erase_if(I.Spans, [&](const FlowSpan &S) {
          return S.Samples[0].Object == Copy->Local;
        });
        if (Copy->Out)
          I.Spans.push_back(wholeOf(*Copy, Sample, Context));
      }
  }
}

} // namespace heddle
