// Regions whose task graph is found at run time. A driver, which is a copy of a
// loop nest or of a recursive function, follows the original's control flow and
// hands the heavy items to the runtime, each with the memory that it touches:
//
//   for (j = k + 1; j < n; j++)        // the driver
//     if (block[k][j])                 // immediate, once earlier writers are
//     done
//       sum += solve(block[k][j], d);  // a task, and a late addition
#ifndef HEDDLE_LLVM_PLANNING_FLOWS_H
#define HEDDLE_LLVM_PLANNING_FLOWS_H

#include "heddle/LLVM/Analysis/SearchState.h"
#include "heddle/LLVM/Planning/Region.h"
#include "llvm/ADT/BitVector.h"

namespace heddle {

class Planner;
struct FunctionPlan;

/// See heddle_flow_span. The expressions name values from outside the item.
struct FlowSpan {
  struct Column {
    Expr Pitch, First, Last;
  };
  Expr Begin, End, Object;
  llvm::SmallVector<Column, 2> Columns;
  bool Writes = false, Steers = false, Late = false;
  /// It holds only if memory stays as it is until the item runs.
  bool RestsOnLoads = false;
  uint64_t Group = 0, Conflicts = 0;
  /// One access of each type that it stands for. All have the same object.
  llvm::SmallVector<Access, 1> Samples;
};

/// A local variable of which a task gets its own copy.
struct RenamedLocal {
  /// An alloca, or an argument that is passed by value.
  llvm::Value *Local;
  uint64_t Bytes;
  llvm::Align Alignment;
  /// Copied to the task when it is deferred; copied back when it retires.
  bool In, Out;
};

/// An instruction; or a branch and the blocks that it leads through, up to Join
/// or, if it has none, out of the loop that it enters. Join's phis are not part
/// of it. The Join of an invoke is where it returns to.
struct FlowItem : Item {
  enum Timing : uint8_t {
    Immediate, ///< The driver runs it, once what it meets is done.
    Task,      ///< Any thread runs it.
    Late       ///< The driver's thread runs it, after all items before it.
  };
  Timing Runs = Immediate;
  /// In program order.
  std::vector<llvm::Instruction *> Code;
  llvm::SmallVector<llvm::BasicBlock *, 4> Inside;
  /// The paths that it may fail on, unless by unwinding. Other items may share
  /// them.
  llvm::SmallSetVector<llvm::BasicBlock *, 2> Failing;

  Effects Does;
  Cost Takes;
  bool Movable = false, Recursive = false, Frees = false;
  /// Everything pending must retire first.
  bool Drains = false;
  std::vector<FlowSpan> Spans;
  /// Under which the spans are right.
  Expr Guard;
  /// Those that live within it.
  llvm::SmallVector<llvm::Instruction *, 2> Locals;
  llvm::SmallVector<RenamedLocal, 2> Renamed;

  bool mayFail() const { return Does.Fails || !Failing.empty(); }
  bool isDeferred() const { return Runs != Immediate; }
};

/// What one driver is made from.
struct FlowBody {
  llvm::Function *F = nullptr;
  /// Null for the whole function.
  llvm::Loop *TheLoop = nullptr;
  std::vector<FlowItem> Items;
  /// The driver's own blocks in program order, each with its items
  /// [first, second). The last of them starts at its terminator.
  llvm::MapVector<llvm::BasicBlock *, std::pair<unsigned, unsigned>> Blocks;
  llvm::DenseMap<const llvm::Value *, unsigned> ItemOf;
  /// The phis of those blocks and of the loop's exits that get their value only
  /// when pending items retire.
  llvm::SmallPtrSet<const llvm::Value *, 8> LatePhis;
  /// Where the paths begin that must wait for their turn.
  llvm::SmallPtrSet<const llvm::BasicBlock *, 2> Held;
  /// For each item, those that can come after it.
  std::vector<llvm::BitVector> Reaches;

  const FlowItem *itemOf(const llvm::Value *V) const {
    auto Known = ItemOf.find(V);
    return Known == ItemOf.end() ? nullptr : &Items[Known->second];
  }
  bool isLate(const llvm::Value *V) const {
    const FlowItem *Owner = itemOf(V);
    return Owner ? Owner->isDeferred() : LatePhis.contains(V);
  }
  /// The items that can come right after this one.
  llvm::SmallVector<unsigned, 2> successors(unsigned Index) const;
};

struct FlowRegion : Region {
  static constexpr llvm::StringLiteral Kind = "flow";
  /// One loop nest, or the functions of one recursion, starting with its entry.
  std::vector<FlowBody> Bodies;
  SearchState State;
  /// The loop that it replaces holds parallel ones.
  bool HasInner = false;

  bool isRecursive() const { return !Bodies.front().TheLoop; }
};

/// These two add flows to the plan, and take back the refusals that they
/// answer. The plan's loops must have been planned.
void planNestFlows(Planner &Module, unsigned For, FunctionPlan &Plan);
void planRecursion(Planner &Module, unsigned For, FunctionPlan &Plan);

/// Adds the code's failures to the flow's. Returns why no driver can be made of
/// it, whatever memory it touches.
std::optional<Refusal> admitCode(FlowRegion &R, const Scope &Where,
                                 const Effects &Does, Planner &Module,
                                 unsigned For);

/// Cuts a loop or a function into items. The blocks that are `Own` stay the
/// driver's, as do those that nothing else can hold.
FlowBody cutIntoItems(const Scope &Where,
                      llvm::function_ref<bool(const llvm::BasicBlock &)> IsOwn);

/// Fills in the item's effects, cost, locals and spans.
void describeItem(FlowItem &I, const FunctionView &View, Planner &Module,
                  unsigned For, const FlowRegion &R);

/// Chooses the locals that each task copies, and drops their spans.
void renameLocals(FlowBody &Body, ExprContext &Context);

/// Settles when each item runs and what it must wait for. The heavy items come
/// marked as tasks. Returns why no two tasks could overlap, if that is so.
std::optional<Refusal> orderItems(FlowBody &Body, const Scope &Where,
                                  Planner &Module, unsigned For);

/// "parallelized recursion (region 3) ..."
std::string describe(const FlowRegion &R);
/// Those that are deferred or wait, with their spans.
void printItems(llvm::raw_ostream &OS, const FlowRegion &R);

} // namespace heddle

#endif
