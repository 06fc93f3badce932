// What planning decides and emission carries out. Planning only reads the IR.
#ifndef HEDDLE_LLVM_PLANNING_REGIONS_H
#define HEDDLE_LLVM_PLANNING_REGIONS_H

#include "heddle/LLVM/Analysis/CarriedValues.h"
#include "heddle/LLVM/Planning/Flows.h"
#include "heddle/LLVM/Planning/NestRegion.h"
#include "heddle/Schedule/Lowering.h"

namespace llvm {
class MemIntrinsic;
} // namespace llvm

namespace heddle {

struct LoopRegion : Region {
  static constexpr llvm::StringLiteral Kind = "loop";
  llvm::Loop *TheLoop = nullptr;
  Expr Iterations;
  CarriedValues Carried;
  std::vector<PrivateBuffer> Buffers;
  std::vector<SunkStores> Sunk;
  llvm::SmallVector<llvm::Instruction *, 4> Locals;
  bool Doubtful = false;
  bool HasInner = false;

  /// Whether the nest lies in the loop, and is the same in the loop's copy.
  [[nodiscard]] bool keepsIntact(const NestRegion &Nest) const;
};

struct StagePlan;

/// A loop with a serial part.
struct PipelineRegion : Region {
  static constexpr llvm::StringLiteral Kind = "pipeline";
  llvm::Loop *TheLoop = nullptr;
  std::shared_ptr<StagePlan> Stages;
};

/// A memcpy or memset, which is what the optimizer makes of the simplest loops.
struct BulkRegion : Region {
  static constexpr llvm::StringLiteral Kind = "bulk";
  static constexpr int64_t PieceBytes = 4096;
  llvm::MemIntrinsic *Call = nullptr;
  Expr Pieces;

  /// "copy" or "fill".
  [[nodiscard]] llvm::StringRef noun() const;
};

struct GraphRegion : Region {
  static constexpr llvm::StringLiteral Kind = "graph";
  /// Consecutive, in program order.
  std::vector<Item> Items;
  std::vector<llvm::Instruction *> Code;
  struct TaskCode {
    llvm::SmallVector<unsigned, 4> Items;
    llvm::SmallVector<llvm::Instruction *, 2> Locals;
  };
  /// Numbered as in Graph.
  std::vector<TaskCode> Tasks;
  unsigned HeavyTasks = 0;
  std::optional<TaskGraph> Graph;
  Machine Processors;
  Plan Schedule;
  StepTables Steps;
};

struct Declined {
  llvm::DebugLoc Place;
  const llvm::BasicBlock *Block;
  /// "loop", "nest", "call", "calls", "copy", "fill", "recursion" or
  /// "function".
  llvm::StringRef What;
  Refusal Why;
  llvm::Instruction *Call = nullptr;
};

struct FunctionPlan {
  llvm::Function *F = nullptr;
  /// Outer regions come before those within them.
  std::vector<LoopRegion> Loops;
  std::vector<PipelineRegion> Pipelines;
  std::vector<BulkRegion> Bulks;
  std::vector<GraphRegion> Graphs;
  std::vector<FlowRegion> Flows;
  std::vector<NestRegion> Nests;
  /// Serial loops that keep the team open for the regions they enter.
  std::vector<llvm::Loop *> Holds;
  /// The outermost of those that could.
  std::vector<llvm::Loop *> MayHold;
  std::vector<Declined> Refusals;
  /// Why nests are not tiled.
  std::vector<Declined> Untiled;
  /// How many refusals and inspections are over pointers that the function's
  /// callers might tell apart.
  unsigned AliasDoubts = 0;
  /// It or a callee has a region.
  bool EntersRegions = false;
  /// The part of its typical time that is spent in parallel loops.
  double DivisibleShare = 0;

  /// Calls Visit on each list of regions, in the order that they are numbered.
  template <typename Self> static void forEachList(Self &Plan, auto Visit) {
    Visit(Plan.Graphs);
    Visit(Plan.Loops);
    Visit(Plan.Pipelines);
    Visit(Plan.Bulks);
    Visit(Plan.Flows);
    Visit(Plan.Nests);
  }
  /// The region that takes the place of this very loop, if any does.
  const Region *regionFor(const llvm::Loop &L) const {
    for (const LoopRegion &R : Loops)
      if (R.TheLoop == &L)
        return &R;
    for (const PipelineRegion &R : Pipelines)
      if (R.TheLoop == &L)
        return &R;
    for (const FlowRegion &R : Flows)
      if (R.Bodies[0].TheLoop == &L)
        return &R;
    return nullptr;
  }
  bool isTiled(const llvm::BasicBlock *BB) const {
    return llvm::any_of(Nests, [&](auto &R) { return R.contains(BB); });
  }
  bool hasRegions() const {
    bool Any = false;
    forEachList(*this, [&](const auto &List) { Any |= !List.empty(); });
    return Any;
  }
};

} // namespace heddle

#endif
