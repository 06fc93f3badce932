#include "BlockLoop.h"

using namespace llvm;

namespace heddle {

void BlockLoop::copyLoop(
    function_ref<bool(Instruction &)> Keep, Value *Begin,
    ArrayRef<std::pair<BasicBlock *, BasicBlock *>> Shortcuts) {
  map(L.getLoopPreheader(), Start);
  SmallVector<BasicBlock *, 16> Blocks;
  for (BasicBlock &BB : *L.getHeader()->getParent())
    if (L.contains(&BB)) {
      Blocks.push_back(&BB);
      newBlockFor(&BB);
    }
  for (BasicBlock *BB : Blocks) {
    for (Instruction &I : drop_end(*BB))
      if (Keep(I))
        copy(I, *copyOf(BB));
    const auto *Shortcut =
        find_if(Shortcuts, [&](auto &S) { return S.first == BB; });
    if (Shortcut != Shortcuts.end())
      BranchInst::Create(copyOf(Shortcut->second), copyOf(BB));
    else if (BB != L.getLoopLatch())
      copy(*BB->getTerminator(), *copyOf(BB));
  }

  BasicBlock *Header = copyOf(L.getHeader()), *Latch = copyOf(L.getLoopLatch());
  BasicBlock *End = BasicBlock::Create(Target.getContext(), "end", &Target);
  BranchInst::Create(Header, Start);
  IRBuilder<> B(Header, Header->begin());
  Iteration = B.CreatePHI(B.getInt64Ty(), 2, "iteration");
  B.SetInsertPoint(Latch);
  Instruction *OldBranch = L.getLoopLatch()->getTerminator();
  B.SetCurrentDebugLocation(OldBranch->getDebugLoc());
  Value *Next = B.CreateAdd(Iteration, B.getInt64(1), "", true, true);
  B.CreateCondBr(B.CreateICmpEQ(Next, Target.getArg(2)), End, Header)
      ->copyMetadata(*OldBranch, LLVMContext::MD_loop);
  Iteration->addIncoming(Begin, Start);
  Iteration->addIncoming(Next, Latch);
  Exit.SetInsertPoint(ReturnInst::Create(Target.getContext(), End));
  if (Failing)
    Failing->addStandIns(*this);
  finish(R.Aliases, R.Place);

  for (const Induction &I : R.Carried.Inductions) {
    if (!copyOf(I.Phi))
      continue;
    Value *Distance = Entry.CreateMul(
        Begin, expand(Entry, I.Step, [&](Value *V) { return original(V); }));
    Type *T = I.Phi->getType();
    Value *From = startOf(I.Phi);
    startAt(I.Phi, T->isPointerTy()
                       ? Entry.CreatePtrAdd(From, Distance)
                       : Entry.CreateAdd(From, Entry.CreateTrunc(Distance, T)));
  }
}

} // namespace heddle
