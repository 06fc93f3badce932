// Cuts the code of a flow into items, and finds which can follow which.
#include "heddle/LLVM/Planning/Flows.h"
#include "llvm/Analysis/LoopInfo.h"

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
  void addFailures(FlowItem &I) const;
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
      if (BB == Join || Where.failsAt(Found[Next], BB))
        continue;
      if (!View.DT.properlyDominates(Fork, BB) || IsOwn(*BB) ||
          !Where.contains(BB->getTerminator()))
        return false;
      Found.insert(BB);
    }
  I.Inside.assign(Found.begin() + 1, Found.end());
  I.Join = I.Inside.empty() && !isa<InvokeInst>(I.First) ? nullptr : Join;
  return I.Join != nullptr;
}

bool Cutter::encloseBranch(FlowItem &I) const {
  BasicBlock *Fork = I.First->getParent();
  const Loop *L = View.LI.getLoopFor(Fork);
  const BasicBlock *Join = View.Failures.joinOf(Fork);
  while (Join && View.LI.getLoopFor(Join) != L)
    Join = View.Failures.joinOf(Join);
  return Join && enclose(I, const_cast<BasicBlock *>(Join));
}

/// A loop with several ways out cannot be deferred, but needs only one touch.
void Cutter::encloseLoop(FlowItem &I) const {
  BasicBlock *Next = I.First->getParent()->getSingleSuccessor();
  const Loop *L = Next ? View.LI.getLoopFor(Next) : nullptr;
  if (L && L->getLoopPreheader() == I.First->getParent() &&
      none_of(L->blocks(), [&](BasicBlock *BB) { return IsOwn(*BB); }))
    I.Inside.assign(L->block_begin(), L->block_end());
}

void Cutter::addFailures(FlowItem &I) const {
  auto Follow = [&](BasicBlock *From) {
    for (BasicBlock *To : successors(From))
      if (!To->isEHPad() &&
          (I.Failing.contains(From) || Where.failsAt(From, To)))
        I.Failing.insert(To);
  };
  if (I.First->isTerminator())
    Follow(I.First->getParent());
  for_each(I.Inside, Follow);
  for (size_t Next = 0; Next < I.Failing.size(); ++Next)
    Follow(I.Failing[Next]);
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
        (!Where.loop() && View.Failures.isCold(BB)) ||
        Body.ItemOf.contains(BB->getTerminator()))
      continue;
    unsigned First = Body.Items.size();
    for (Instruction &Each : make_range(BB->getFirstNonPHIIt(), BB->end())) {
      FlowItem &I = Body.Items.emplace_back();
      I.First = &Each;
      I.Code = {&Each};
      if (Each.isTerminator() && !encloseBranch(I))
        encloseLoop(I);
      addFailures(I);
      sort(I.Inside,
           [&](auto *A, auto *B) { return View.rank(A) < View.rank(B); });
      for (BasicBlock *Part : I.Inside)
        append_range(I.Code, make_pointer_range(*Part));
      for (Instruction *Part : I.Code)
        Body.ItemOf[Part] = Body.Items.size() - 1;
    }
    Body.Blocks[BB] = {First, Body.Items.size()};
  }
  Body.Held.insert_range(make_second_range(View.Failures.heldEdges()));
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
