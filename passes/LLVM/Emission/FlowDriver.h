// Writes the driver of a flow, and the functions and tables of its items.
#ifndef HEDDLE_PASSES_LLVM_EMISSION_FLOWDRIVER_H
#define HEDDLE_PASSES_LLVM_EMISSION_FLOWDRIVER_H

#include "FlowFailures.h"
#include "LoopLaunch.h"
#include "heddle/LLVM/Planning/Flows.h"
#include "heddle/runtime.h"

namespace heddle {

/// How a driver is called: (context, frame).
struct DriverEntry {
  llvm::Function *Code = nullptr;
  RegionContext *Context = nullptr;
  /// For a function that returns a value.
  Field Result;
};

/// What the drivers of one flow share.
struct FlowOutput {
  const FlowRegion &R;
  RegionTables &Tables;
  /// By the function that each is a copy of.
  llvm::DenseMap<const llvm::Function *, DriverEntry> Drivers{0};
  /// What a task calls in place of each of these functions.
  llvm::DenseMap<const llvm::Function *, llvm::Function *> Callees{0};
  uint64_t RecordBytes = 0;
  size_t SpanCount = 0;
};

/// Code that is deferred as one heddle_item: a task, or a run of late items.
struct Deferred {
  /// Late phis that take their values, at the start of their block.
  llvm::SmallVector<llvm::PHINode *, 2> Entering;
  llvm::SmallVector<const FlowItem *, 4> Items;
  /// Late phis that are offered a value, along the edge from this block.
  llvm::SmallVector<std::pair<llvm::PHINode *, llvm::BasicBlock *>, 2> Leaving;

  bool empty() const {
    return Entering.empty() && Items.empty() && Leaving.empty();
  }
};

/// Where late values are kept between the retirements that make and use them.
class LateSlots {
public:
  explicit LateSlots(const llvm::DataLayout &Layout) : Layout(Layout) {}
  Field of(llvm::Value *V);
  /// What the phi will be when its block is next entered.
  Field offerTo(llvm::PHINode *Phi);
  uint64_t bytes() const { return Layout.bytes(); }

  llvm::MapVector<llvm::Value *, Field> Values;

private:
  RecordLayout Layout;
  llvm::DenseMap<llvm::PHINode *, Field> Offers;
};

/// One heddle_item in the making.
class ItemWriter {
public:
  ItemWriter(FlowOutput &Out, const FlowBody &Body, LateSlots &Slots,
             Deferred What);
  /// Only the tables, for an item that the driver runs itself.
  ItemWriter(FlowOutput &Out, const FlowBody &Body, LateSlots &Slots,
             const FlowItem &Touching);

  /// Stores the inputs, which Get finds in the driver.
  void fill(llvm::IRBuilderBase &B, llvm::Value *Record,
            llvm::Value *SlotMemory,
            llvm::function_ref<llvm::Value *(llvm::Value *)> Get);
  /// Call once it is known which late values are wanted.
  llvm::Constant *finish();

  llvm::Function *Run = nullptr, *Retire = nullptr;

private:
  /// A copy of the items in a function of its own.
  struct Copy {
    std::unique_ptr<Outliner> Code;
    llvm::Instruction *End = nullptr;
    /// What the last item offers to the late phis of its Join.
    llvm::SmallVector<std::pair<llvm::PHINode *, llvm::Value *>, 2> Offers = {};
  };

  void addSpans(const FlowItem &I);
  llvm::Function *create(const llvm::Twine &Suffix, unsigned Pointers = 1);
  Copy copyItems(llvm::Function &Target);
  void expandCall(llvm::CallBase &Call, const DriverEntry &Driver);
  void handOver(llvm::Value *V, Field Slot,
                llvm::function_ref<llvm::Value *(Copy &)> Get);
  llvm::Value *renamed(llvm::IRBuilderBase &B, llvm::Value *Record,
                       const RenamedLocal &Local) const;

  FlowOutput &Out;
  const FlowBody &Body;
  LateSlots &Slots;
  Deferred What;
  RegionContext Record;
  const FlowItem *Task = nullptr;
  llvm::Function *Expand = nullptr;
  std::vector<Copy> Copies;
  std::vector<heddle_flow_span> Spans;
  uint32_t Guard = 0;
  Field SlotsAt;
  llvm::SmallVector<Field, 2> RenamedAt;
};

/// Fills in Driver.Code. For a loop, Launch gets its results and what it may
/// resume from.
void writeDriver(FlowOutput &Out, const FlowBody &Body,
                 const DriverEntry &Driver, LoopLaunch *Launch);

/// Makes the copies of the state's operands reach the running task's copy.
void shiftState(
    const SearchState &State, llvm::Function &Target,
    llvm::function_ref<llvm::Instruction *(llvm::Instruction *)> CopyOf);
/// The attributes of a copy of F that has been through shiftState.
llvm::AttributeList withoutMemoryClaims(const llvm::Function &F);
/// Makes the call one of such a copy.
void redirect(llvm::CallBase &Call, llvm::Function &To);

} // namespace heddle

#endif
