#include "GraphOutlining.h"
#include "LoopOutlining.h"
#include "heddle/LLVM/Planning/Planner.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/IntrinsicInst.h"
#include <list>

using namespace llvm;

namespace heddle {

namespace {
/// The ways into and out of a loop, which stay valid while blocks are split.
struct LoopEdges {
  explicit LoopEdges(const Loop &L)
      : In(L.getLoopPreheader()->getTerminator()) {
    L.getUniqueExitBlocks(Exits);
  }
  Instruction *In;
  SmallVector<BasicBlock *, 2> Exits;
};

class LoopEmitter {
public:
  LoopEmitter(Function &F, const LoopRegion &R, const Options &Chosen)
      : R(R), Edges(*R.TheLoop), Context(F.getDataLayout()),
        Tables(F, R, Chosen, Context), Outlined(outlineLoop(R, Context)) {
    Tables.addLoopNodes(R.Iterations, R.Buffers);
  }

  void insertLaunch() {
    Way = Tables.insertLaunch(*Edges.In, /*IsLoop=*/true);
    IRBuilder<> B(Way.Call);

    for (auto &[Where, V] : Outlined.Initial)
      Where.store(B, Way.Record, V);
    Tables.describeLoop(Way, Outlined.Code, R.HasInner);
    BasicBlock *Exit = Edges.Exits[0];
    After = Exit->splitBasicBlock(Exit->getFirstNonPHIIt(), "heddle.after");
    BranchInst::Create(After, Way.Done);
  }

  /// Must follow the launches of all regions, which may use the results.
  void mergeResults() {
    IRBuilder<> B(Way.Done->getTerminator());
    for (auto [Serial, Where] : Outlined.Results) {
      PHINode *Either = PHINode::Create(Serial->getType(), 2, Serial->getName(),
                                        After->begin());
      Serial->replaceAllUsesWith(Either);
      for (BasicBlock *From : predecessors(After))
        Either->addIncoming(
            From == Way.Done ? Where.load(B, Way.Record) : Serial, From);
    }
    Context.eraseLifetimeMarkers();
  }

private:
  const LoopRegion &R;
  LoopEdges Edges;
  RegionContext Context;
  RegionTables Tables;
  OutlinedLoop Outlined;
  Launch Way;
  BasicBlock *After = nullptr;
};

void emitBulk(Function &F, const BulkRegion &R, const Options &Chosen) {
  RegionContext Context(F.getDataLayout());
  RegionTables Tables(F, R, Chosen, Context);
  Tables.addLoopNodes(R.Pieces);
  LoopFunctions Code = outlineBulk(R, Context);
  Launch Way = Tables.insertLaunch(*R.Call, /*IsLoop=*/true);
  Tables.describeLoop(Way, Code);
  BranchInst::Create(Way.Serial->splitBasicBlock(R.Call->getNextNode()),
                     Way.Done);
}

/// The runtime uses memory and threads that these attributes rule out.
void forgetEffects(Function &F) {
  for (auto Kind : {Attribute::Memory, Attribute::NoSync, Attribute::NoFree,
                    Attribute::Speculatable})
    F.removeFnAttr(Kind);
}
} // namespace

void emit(const FunctionPlan &Plan, const Options &Chosen) {

  if (Plan.EntersRegions)
    forgetEffects(*Plan.F);
  if (Plan.Loops.empty() && Plan.Bulks.empty() && Plan.Graphs.empty() &&
      Plan.Holds.empty())
    return;
  // Loops are copied first, while they hold no other region.
  std::list<LoopEmitter> Loops;
  for (const LoopRegion &R : Plan.Loops)
    Loops.emplace_back(*Plan.F, R, Chosen);
  std::list<LoopEdges> Holds;
  for (const Loop *L : Plan.Holds)
    Holds.emplace_back(*L);
  std::list<GraphEmitter> Graphs;
  for (const GraphRegion &R : Plan.Graphs)
    Graphs.emplace_back(R, Chosen);

  for (LoopEmitter &Each : Loops)
    Each.insertLaunch();
  for (const BulkRegion &R : Plan.Bulks)
    emitBulk(*Plan.F, R, Chosen);
  // After the launches, so that a hold lies on the serial path alone.
  for (LoopEdges &Each : Holds)
    insertHold(*Each.In, Each.Exits);
  for (LoopEmitter &Each : Loops)
    Each.mergeResults();
  // Tasks are copied last, inner ones first, with the regions that they hold.
  for (GraphEmitter &Each : reverse(Graphs))
    Each.outline();
  Plan.F->addFnAttr(AlreadyDone);
}

} // namespace heddle
