#include "heddle/LLVM/Analysis/CostModel.h"
#include "heddle/LLVM/Planning/Planner.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ScalarEvolution.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace heddle {

StringRef BulkRegion::noun() const {
  return isa<MemSetInst>(Call) ? "fill" : "copy";
}

void planBulks(Planner &Module, FunctionPlan &Plan) {
  constexpr int64_t BytesPerCycle = 16;
  const FunctionView &View = Module.Callees.view(*Plan.F);
  ExprContext &Context = Module.Callees.context();
  for (BasicBlock *BB : View.Blocks) {
    auto Holds = [&](const Loop *L) { return L->contains(BB); };
    // What main does once is not worth the code.
    if (any_of(Plan.Loops, [&](auto &R) { return Holds(R.TheLoop); }) ||
        (none_of(Plan.Holds, Holds) &&
         (Plan.Loops.empty() || Plan.F->getName() == "main")))
      continue;
    for (Instruction &I : *BB) {
      auto *Call = dyn_cast<MemIntrinsic>(&I);
      if (!Call || Call->isVolatile() || Module.Chores.covers(I) ||
          !Call->getLength()->getType()->isIntegerTy(64) ||
          !is_contained(
              {Intrinsic::memcpy, Intrinsic::memmove, Intrinsic::memset},
              Call->getIntrinsicID()) ||
          View.SE.getUnsignedRangeMax(View.SE.getSCEV(Call->getLength()))
              .ult(WorthwhileCycles * BytesPerCycle))
        continue;
      Expr Bytes = Context.value(Call->getLength(), Interval::ofType(64, true));
      Expr Apart = Context.constant(0);
      if (auto *Move = dyn_cast<MemMoveInst>(Call)) {
        if (stripOffsets(Move->getDest()) == stripOffsets(Move->getSource()))
          continue;
        Expr Gap = Context.value(Move->getDest(), Interval::ofType(64, true)) -
                   Context.value(Move->getSource(), Interval::ofType(64, true));
        Apart = maxOf(Gap, -Gap) - Bytes;
      }
      BulkRegion &R = Plan.Bulks.emplace_back();
      R.Place = Call->getDebugLoc();
      R.Guard = Apart;
      R.Work.Cycles = floorDiv(Bytes, Context.constant(BytesPerCycle));
      R.Call = Call;
      R.Pieces = floorDiv(Bytes + (BulkRegion::PieceBytes - 1),
                          Context.constant(BulkRegion::PieceBytes));
    }
  }
}

} // namespace heddle
