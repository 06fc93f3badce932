#include "heddle/LLVM/Planning/Upkeep.h"
#include "heddle/LLVM/Analysis/Containers.h"
#include "heddle/LLVM/Analysis/Library.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace heddle {

namespace {
StringRef calleeName(const Value *V) {
  const auto *Call = dyn_cast<CallBase>(V);
  return Call ? Call->getCalledOperand()->getName() : "";
}

bool mayComeFrom(const Value *Pointer, function_ref<bool(const Value *)> Test) {
  SmallVector<const Value *, 4> Objects;
  getUnderlyingObjects(Pointer, Objects);
  return any_of(Objects, Test);
}

/// What std::allocator calls.
bool isNewBuffer(const Value *V) { return calleeName(V).starts_with("_Znwm"); }

bool isText(const Value *V) {
  const auto *Load = dyn_cast<LoadInst>(V);
  std::optional<OwningField> Field = Load ? owningField(*Load) : std::nullopt;
  return Field ? Field->IsString : calleeName(V).contains("basic_string");
}

/// Whether it allocates, frees or changes a string.
bool managesMemory(const Value *V) {
  const auto *Call = dyn_cast<CallBase>(V);
  std::optional<LibraryModel> Model = Call ? libraryModel(*Call) : std::nullopt;
  return Model &&
         (Model->Allocates || Model->Frees ||
          any_of(Model->Strings, [](auto &String) { return String.Changes; }));
}

bool isFreed(const Value *V) {
  return isa<Instruction>(V) && any_of(V->users(), managesMemory);
}

bool isIncidental(const CallBase &Call) {
  return isa<MemIntrinsic, MinMaxIntrinsic>(Call) ||
         isAssumeLikeIntrinsic(&Call) || Call.doesNotReturn() ||
         calleeName(&Call).starts_with("__cxa_") || managesMemory(&Call);
}

/// The pointer through which it writes, if it plainly does.
const Value *destinationOf(const Instruction &I) {
  if (const auto *Bulk = dyn_cast<MemIntrinsic>(&I))
    return Bulk->getDest();
  return isa<StoreInst>(I) ? I.getOperand(1) : nullptr;
}

/// Whether it does more than move data, or find a size or an address.
bool computes(const Instruction &I, const Loop &L) {
  auto IsMade = [&](const Value *V) {
    const auto *Made = dyn_cast<Instruction>(V);
    return Made && L.contains(Made) && !isa<LoadInst>(V) &&
           !V->getType()->isPointerTy();
  };
  if (const auto *Call = dyn_cast<CallBase>(&I))
    return !isIncidental(*Call);
  if (isa<StoreInst>(I))
    return IsMade(I.getOperand(0));
  if (isa<ZExtInst, SExtInst>(I))
    return isa<LoadInst>(I.getOperand(0));
  return isa<FPMathOperator>(I) || I.isIntDivRem() ||
         I.getOpcode() == Instruction::Mul;
}
} // namespace

bool Upkeep::covers(const Loop &L) const {
  if (!Enabled)
    return false;
  bool Manages = false, Writes = false, FillsBuffer = false;
  for (const BasicBlock *BB : L.blocks())
    for (const Instruction &I : *BB) {
      if (computes(I, L))
        return false;
      Manages |= managesMemory(&I);
      if (const Value *To = destinationOf(I)) {
        Writes = true;
        FillsBuffer |= mayComeFrom(To, isNewBuffer);
      }
    }
  return (Manages || FillsBuffer) && (L.isInnermost() || !Writes);
}

bool Upkeep::covers(const Instruction &I) {
  if (!Enabled)
    return false;
  if (const auto *Copy = dyn_cast<MemTransferInst>(&I))
    return mayComeFrom(Copy->getDest(), isText) ||
           mayComeFrom(Copy->getSource(), isText) ||
           (mayComeFrom(Copy->getDest(), isNewBuffer) &&
            mayComeFrom(Copy->getSource(), isFreed));
  const auto *Call = dyn_cast<CallBase>(&I);
  Function *Callee = Call ? knownCallee(*Call) : nullptr;
  return Callee && covers(*Callee);
}

bool Upkeep::covers(Function &F) {
  // A recursion meets this first verdict, and so is never upkeep.
  if (auto [Known, New] = Verdicts.try_emplace(&F, false); !New)
    return Known->second;
  bool Manages = false;
  for (const Instruction &I : instructions(F)) {
    const auto *Call = dyn_cast<CallBase>(&I);
    bool Delegates = Call && !isIncidental(*Call);
    if (isa<FPMathOperator>(I) || (Delegates && !covers(I)))
      return false;
    Manages |= Delegates || managesMemory(&I);
  }
  return Verdicts[&F] =
             Manages && !Callees.view(F).Irreducible &&
             all_of(Callees.view(F).LI, [&](Loop *L) { return covers(*L); });
}

} // namespace heddle
