#include "FlowFailures.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;

namespace heddle {

Instruction *copyWithoutPad(Outliner &Code, Instruction &I, BasicBlock &To) {
  auto *Invoke = dyn_cast<InvokeInst>(&I);
  if (!Invoke)
    return Code.copy(I, To);
  CallInst *Plain = createCallMatchingInvoke(Invoke);
  Instruction *Copy = Code.copy(*Plain, To);
  Code.map(Invoke, Copy);
  Code.map(Plain, nullptr);
  Plain->deleteValue();
  return Copy;
}

void stopExceptions(Function &F) {
  SmallVector<CallInst *, 8> Throwing;
  for (Instruction &I : instructions(F))
    if (auto *Call = dyn_cast<CallInst>(&I); Call && !Call->doesNotThrow())
      Throwing.push_back(Call);
  if (Throwing.empty())
    return;
  BasicBlock *Pad = BasicBlock::Create(F.getContext(), "unwind", &F);
  addLandingPad(*Pad);
  IRBuilder<> B(Pad);
  Value *Exception = B.CreateExtractValue(Pad->getLandingPadInst(), 0);
  countInFlight(B, -1);
  callRuntime(B, "heddle_flow_fail", B.getVoidTy(), Exception)
      ->addFnAttr(Attribute::Cold);
  B.CreateRetVoid();
  for (CallInst *Call : Throwing)
    changeToInvokeAndSplitBasicBlock(Call, Pad);
}

void insertRethrow(const Launch &Way) {
  IRBuilder<> B(Way.Done, Way.Done->begin());
  B.SetInsertPoint(SplitBlockAndInsertIfThen(
      B.CreateICmpEQ(Way.Call, B.getInt32(2)), B.GetInsertPoint(), true));
  B.CreateCall(rethrower(*Way.Done->getModule()),
               callRuntime(B, "heddle_flow_exception", B.getPtrTy(), {}));
}

} // namespace heddle
