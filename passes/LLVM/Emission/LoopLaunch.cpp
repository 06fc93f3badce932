#include "LoopLaunch.h"
#include "llvm/Analysis/LoopInfo.h"

using namespace llvm;

namespace heddle {

LoopLaunch::LoopLaunch(const Region &R, const Loop &L, const Options &Chosen)
    : Context(L.getHeader()->getDataLayout()),
      Tables(*L.getHeader()->getParent(), R, Chosen, Context),
      In(L.getLoopPreheader()->getTerminator()) {
  L.getUniqueExitBlocks(Exits);
}

Field LoopLaunch::exitTaken() {
  if (!Taken.Type)
    Taken = Context.add(Type::getInt32Ty(In->getContext()));
  return Taken;
}

void LoopLaunch::resume(PHINode &Phi, Field From) {
  Initial.emplace_back(From, Phi.getIncomingValueForBlock(In->getParent()));
  Resumed.emplace_back(&Phi, From);
}

void LoopLaunch::insert() {
  Way = Tables.insertLaunch(*In, Entry);
  IRBuilder<> B(Way.Call);
  for (auto &[Where, V] : Initial)
    Where.store(B, Way.Record, V);
  Tables.describe(Way, Tail);
  B.SetInsertPoint(Way.Call->getNextNode());
  for (auto [Phi, From] : Resumed) {
    PHINode *Start =
        PHINode::Create(Phi->getType(), 2, "", Way.Serial->begin());
    for (BasicBlock *Before : predecessors(Way.Serial))
      Start->addIncoming(Before == B.GetInsertBlock()
                             ? From.load(B, Way.Record)
                             : Phi->getIncomingValueForBlock(Way.Serial),
                         Before);
    Phi->setIncomingValueForBlock(Way.Serial, Start);
  }

  for (BasicBlock *Exit : Exits) {
    BasicBlock *After =
        Exit->splitBasicBlock(Exit->getFirstNonPHIIt(), "heddle.after");
    BasicBlock *From = BasicBlock::Create(B.getContext(), "heddle.left",
                                          After->getParent(), After);
    BranchInst::Create(After, From);
    Joins.emplace_back(From, After);
  }
  B.SetInsertPoint(Way.Done);
  SwitchInst *Choice = B.CreateSwitch(
      Taken.Type ? Taken.load(B, Way.Record) : B.getInt32(0), Joins[0].first);
  for (unsigned Index = 1; Index < Joins.size(); ++Index)
    Choice->addCase(B.getInt32(Index), Joins[Index].first);
}

void LoopLaunch::mergeResults() {
  for (auto [Serial, Where] : Results) {
    auto [Parallel, After] =
        Joins[find(Exits, Serial->getParent()) - Exits.begin()];
    IRBuilder<> B(Parallel->getTerminator());
    PHINode *Either = PHINode::Create(Serial->getType(), 2, Serial->getName(),
                                      After->begin());
    Serial->replaceAllUsesWith(Either);
    for (BasicBlock *From : predecessors(After))
      Either->addIncoming(From == Parallel ? Where.load(B, Way.Record) : Serial,
                          From);
  }
  Context.eraseLifetimeMarkers();
  if (Merged)
    Merged(Way);
}

} // namespace heddle
