// Cuts the code of a flow into items, and finds which can follow which.
#include "heddle/LLVM/Planning/Flows.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/PostDominators.h"

using namespace llvm;

namespace heddle {

namespace {
class Cutter {
public:
  Cutter(const Scope &Where, function_ref<bool(const BasicBlock &)> IsOwn)
      : Where(Where), View(Where.View), IsOwn(IsOwn) {}
  FlowBody run();

private:
  bool enclose(FlowItem &I, BasicBlock *Join) const;
  bool encloseBranch(FlowItem &I) const;
  void encloseLoop(FlowItem &I) const;
  void findReaches();

  const Scope &Where;
  const FunctionView &View;
  function_ref<bool(const BasicBlock &)> IsOwn;
  FlowBody Body;
};

/// Takes in the blocks up to Join, if the branch is the only way into them.
bool Cutter::enclose(FlowItem &I, BasicBlock *Join) const {
  BasicBlock *Fork = I.First->getParent();
  SmallSetVector<BasicBlock *, 16> Found;
  Found.insert(Fork);
  for (size_t Next = 0; Next < Found.size(); ++Next)
    for (BasicBlock *BB : successors(Found[Next])) {
      if (BB == Join)
        continue;
      if (!View.DT.properlyDominates(Fork, BB) || IsOwn(*BB) ||
          !Where.contains(BB->getTerminator()))
        return false;
      Found.insert(BB);
    }
  I.Inside.assign(Found.begin() + 1, Found.end());
  I.Join = I.Inside.empty() ? nullptr : Join;
  return I.Join != nullptr;
}

bool Cutter::encloseBranch(FlowItem &I) const {
  BasicBlock *Fork = I.First->getParent();
  const Loop *L = View.LI.getLoopFor(Fork);
  const DomTreeNode *Node = View.PDT.getNode(Fork)->getIDom();
  while (Node && Node->getBlock() && View.LI.getLoopFor(Node->getBlock()) != L)
    Node = Node->getIDom();
  BasicBlock *Join = Node ? Node->getBlock() : nullptr;
  return Join && !Join->isEHPad() && isa<BranchInst, SwitchInst>(I.First) &&
         enclose(I, Join);
}

/// A loop with several ways out cannot be deferred, but needs only one touch.
void Cutter::encloseLoop(FlowItem &I) const {
  BasicBlock *Next = I.First->getParent()->getSingleSuccessor();
  const Loop *L = Next ? View.LI.getLoopFor(Next) : nullptr;
  if (L && L->getLoopPreheader() == I.First->getParent() &&
      none_of(L->blocks(), [&](BasicBlock *BB) { return IsOwn(*BB); }))
    I.Inside.assign(L->block_begin(), L->block_end());
}

void Cutter::findReaches() {
  size_t Count = Body.Items.size();
  Body.Reaches.assign(Count, BitVector(Count));
  for (bool Changed = true; std::exchange(Changed, false);)
    for (unsigned From = Count; From-- > 0;)
      for (unsigned To : Body.successors(From))
        if (BitVector &Known = Body.Reaches[From];
            !Known[To] || Body.Reaches[To].test(Known)) {
          Known.set(To);
          Known |= Body.Reaches[To];
          Changed = true;
        }
}

FlowBody Cutter::run() {
  Body.F = &View.F;
  Body.TheLoop =
      Where.loop() ? View.LI.getLoopFor(Where.loop()->getHeader()) : nullptr;
  for (BasicBlock *BB : View.Blocks) {
    if (!Where.contains(BB->getTerminator()) ||
        Body.ItemOf.contains(BB->getTerminator()))
      continue;
    unsigned First = Body.Items.size();
    for (Instruction &Each : make_range(BB->getFirstNonPHIIt(), BB->end())) {
      FlowItem &I = Body.Items.emplace_back();
      I.First = &Each;
      I.Code = {&Each};
      if (Each.isTerminator() && !encloseBranch(I))
        encloseLoop(I);
      sort(I.Inside,
           [&](auto *A, auto *B) { return View.rank(A) < View.rank(B); });
      for (BasicBlock *Part : I.Inside)
        append_range(I.Code, make_pointer_range(*Part));
      for (Instruction *Part : I.Code)
        Body.ItemOf[Part] = Body.Items.size() - 1;
    }
    Body.Blocks[BB] = {First, Body.Items.size()};
  }
  findReaches();
  return std::move(Body);
}
} // namespace

SmallVector<unsigned, 2> FlowBody::successors(unsigned Index) const {
  const FlowItem &I = Items[Index];
  if (!I.First->isTerminator())
    return {Index + 1};
  SmallVector<unsigned, 2> Next;
  for (Instruction *Part : I.Code)
    if (Part->isTerminator())
      for (BasicBlock *BB : llvm::successors(Part))
        if (const auto *Own = Blocks.find(BB); Own != Blocks.end())
          Next.push_back(Own->second.first);
  return Next;
}

FlowBody cutIntoItems(const Scope &Where,
                      function_ref<bool(const BasicBlock &)> IsOwn) {
  return Cutter(Where, IsOwn).run();
}

} // namespace heddle
