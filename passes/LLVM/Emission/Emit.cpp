#include "FlowOutlining.h"
#include "GraphOutlining.h"
#include "LoopOutlining.h"
#include "NestLaunch.h"
#include "PipelineLaunch.h"
#include "Probes.h"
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

void emitBulk(Function &F, const BulkRegion &R, const Options &Chosen) {
  RegionContext Context(F.getDataLayout());
  RegionTables Tables(F, R, Chosen, Context);
  Tables.addLoopNodes(R.Pieces);
  LoopFunctions Code = outlineBulk(R, Context);
  Launch Way = Tables.insertLaunch(*R.Call, "heddle_run_loop");
  Tables.describe(Way, Tables.loop(Code));
  BranchInst::Create(Way.Serial->splitBasicBlock(R.Call->getNextNode()),
                     Way.Done);
}

void emit(const FunctionPlan &Plan, const Planner &Module) {
  const Options &Chosen = Module.Chosen;
  if (Plan.EntersRegions)
    forgetEffects(*Plan.F);
  if (!Plan.hasRegions() && Plan.Holds.empty())
    return;
  // Loops are copied first, while they hold no other region.
  std::list<PipelineLaunch> Pipelines;
  for (const PipelineRegion &R : Plan.Pipelines)
    Pipelines.emplace_back(R, Chosen);
  std::list<NestLaunch> Nests;
  for (const NestRegion &R : Plan.Nests)
    Nests.emplace_back(R, Chosen, Module.FAM);
  std::list<LoopLaunch> Loops;
  for (const LoopRegion &R : Plan.Loops)
    outlineLoop(R, Loops.emplace_back(R, *R.TheLoop, Chosen),
                [&](Outliner &Copy) {
                  SmallVector<NestLaunch *, 2> Within;
                  for (auto [Nest, Each] : zip(Plan.Nests, Nests))
                    if (R.keepsIntact(Nest))
                      Within.emplace_back(&Each)->insert(&Copy);
                  for (NestLaunch *Each : Within)
                    Each->mergeResults();
                });
  for (const FlowRegion &R : Plan.Flows)
    if (!R.isRecursive())
      outlineNestFlow(R, Loops.emplace_back(R, *R.Bodies[0].TheLoop, Chosen));
  std::list<LoopEdges> Holds;
  for (const Loop *L : Plan.Holds)
    Holds.emplace_back(*L);
  std::list<GraphEmitter> Graphs;
  for (const GraphRegion &R : Plan.Graphs)
    Graphs.emplace_back(R, Chosen);

  // A nest's way round comes first and ends last, since it passes the others.
  for (NestLaunch &Each : Nests)
    Each.insert();
  for (LoopLaunch &Each : Loops)
    Each.insert();
  for (const BulkRegion &R : Plan.Bulks)
    emitBulk(*Plan.F, R, Chosen);
  // After the launches, so that a hold lies on the serial path alone.
  for (LoopEdges &Each : Holds)
    insertHold(*Each.In, Each.Exits);
  for (PipelineLaunch &Each : Pipelines)
    Each.insert();
  for (LoopLaunch &Each : Loops)
    Each.mergeResults();
  for (NestLaunch &Each : Nests)
    Each.mergeResults();
  // Tasks are copied last, inner ones first, with the regions that they hold.
  for (GraphEmitter &Each : reverse(Graphs))
    Each.outline();
  Plan.F->addFnAttr(AlreadyDone);
}
} // namespace

void emit(Planner &Module) {
  std::optional<Probes> Timers;
  if (Module.Chosen.Measure)
    Timers.emplace(Module);
  std::list<RecursionEmitter> Recursions;
  for (const auto &[_, Plan] : Module.Plans)
    for (const FlowRegion &R : Plan.Flows)
      if (R.isRecursive())
        Recursions.emplace_back(R, Module.Chosen);
  // Callers first: a speculative stage inlines its callees as they were
  // planned.
  for (const auto &[_, Plan] : reverse(Module.Plans))
    emit(Plan, Module);
  for (RecursionEmitter &Each : Recursions)
    Each.insert();
  if (Timers)
    Timers->insert();
}

} // namespace heddle
