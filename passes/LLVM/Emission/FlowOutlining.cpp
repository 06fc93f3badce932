#include "FlowOutlining.h"
#include "FlowDriver.h"
#include "heddle/LLVM/Planning/Planner.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include <list>

using namespace llvm;

namespace heddle {

namespace {
Function *createDriver(Function &F, const Region &R) {
  Type *Pointer = PointerType::getUnqual(F.getContext());
  return createHelper(F, ".heddle." + Twine(R.Number), {Pointer, Pointer});
}

void makeLocal(Function &F) {
  F.setLinkage(GlobalValue::InternalLinkage);
  F.setComdat(nullptr);
  F.addFnAttr(AlreadyDone);
}

/// Copies the functions that use the state, to use each task's copy of it.
void copyStateUsers(FlowOutput &Out) {
  const SearchState &State = Out.R.State;
  for (Function *F : State.Users) {
    ValueToValueMapTy Map;
    Function *Copy = Out.Callees[F] = CloneFunction(F, Map);
    Copy->setName(F->getName() + ".private");
    makeLocal(*Copy);
    Copy->setAttributes(withoutMemoryClaims(*F));
    Copy->addFnAttr(AlreadyDone);
    shiftState(State, *Copy, [&](Instruction *I) {
      return cast_if_present<Instruction>(Map.lookup(I));
    });
  }
  for (Function *F : State.Users)
    for (Instruction &I : instructions(*Out.Callees[F]))
      if (auto *Call = dyn_cast<CallBase>(&I))
        if (Function *To = Out.Callees.lookup(Call->getCalledFunction()))
          redirect(*Call, *To);
}

/// The fields of a heddle_flow, from `states` to `accumulator_count`.
SmallVector<Constant *, 4> stateTables(const SearchState &State,
                                       RegionContext &Context,
                                       RegionTables &Tables, IRBuilderBase &B) {
  std::vector<heddle_state> Ranges;
  std::vector<heddle_accumulator> Sums;
  Ranges.reserve(State.Ranges.size());
  Sums.reserve(State.Accumulators.size());
  for (const Hull &Range : State.Ranges)
    Ranges.push_back({Context.node(Range.Begin), Context.node(Range.End)});
  for (const SearchState::Accumulator &Sum : State.Accumulators)
    Sums.push_back({Sum.State, Context.node(Sum.Range.Begin),
                    Context.node(Sum.Range.End), uint16_t(Sum.Kind),
                    uint16_t(Sum.ElementBytes)});
  return {Tables.table(Ranges, "states"), Tables.table(Sums, "accumulators"),
          B.getInt32(Ranges.size()), B.getInt32(Sums.size())};
}

Descriptor describe(const FlowOutput &Out, Function &Driver,
                    ArrayRef<Constant *> StateTables) {
  IRBuilder<> B(Driver.getContext());
  uint32_t Flags = Out.R.isRecursive() ? HEDDLE_FLOW_RECURSIVE : 0;
  Flags |= Out.R.Failing.Does.Fails & HeldBack ? HEDDLE_FLOW_AWAITS_TURNS : 0;
  for (const FlowBody &Body : Out.R.Bodies)
    if (any_of(Body.Items, [](const FlowItem &I) { return I.Frees; }))
      Flags |= HEDDLE_FLOW_ALLOCATES;
  Descriptor Tail{Out.R.HasInner ? HEDDLE_REGION_HAS_INNER : 0U, {&Driver}};
  Tail.Flags |= Out.R.Failing ? HEDDLE_REGION_MAY_FAIL : 0;
  append_range(Tail.Fields, StateTables);
  Tail.Fields.append({B.getInt32(Out.RecordBytes), B.getInt32(Out.SpanCount),
                      B.getInt32(Flags)});
  return Tail;
}
} // namespace

void outlineNestFlow(const FlowRegion &R, LoopLaunch &Launch) {
  const FlowBody &Body = R.Bodies.front();
  IRBuilder<> B(Body.F->getContext());
  FlowOutput Out{R, Launch.Tables};
  DriverEntry Driver{createDriver(*Body.F, R), &Launch.Context, {}};
  holdBack(R.Failing);
  if (R.Failing.unwinds())
    Launch.Merged = insertRethrow;
  writeDriver(Out, Body, Driver, &Launch);
  // The driver lets these outlive an iteration, which the caller must allow.
  for (const FlowItem &I : Body.Items)
    for (Instruction *Part : I.Code)
      if (Part->isLifetimeStartOrEnd())
        Launch.Context.Unmarked.insert(Part->getOperand(0));
  Launch.Entry = "heddle_run_flow";
  Launch.Tail = describe(Out, *Driver.Code,
                         stateTables({}, Launch.Context, Launch.Tables, B));
}

RecursionEmitter::RecursionEmitter(const FlowRegion &R, const Options &Chosen)
    : R(R), F(*R.Bodies.front().F), Context(F.getDataLayout()),
      Tables(F, R, Chosen, Context),
      Serial(Function::Create(F.getFunctionType(), GlobalValue::InternalLinkage,
                              F.getName() + ".serial", F.getParent())) {
  IRBuilder<> B(F.getContext());
  Serial->copyAttributesFrom(&F);
  SmallVector<Constant *, 4> State = stateTables(R.State, Context, Tables, B);
  FlowOutput Out{R, Tables};
  Out.Callees[&F] = Serial;
  holdBack(R.Failing);
  copyStateUsers(Out);
  std::list<RegionContext> Others;
  for (const FlowBody &Body : R.Bodies) {
    DriverEntry &Driver = Out.Drivers[Body.F];
    Driver.Code = createDriver(*Body.F, R);
    Driver.Context =
        Body.F == &F ? &Context : &Others.emplace_back(F.getDataLayout());
    for (Argument &Formal : Body.F->args())
      Driver.Context->fieldFor(&Formal);
    if (!Body.F->getReturnType()->isVoidTy())
      Driver.Result = Driver.Context->add(Body.F->getReturnType());
  }
  for (const FlowBody &Body : R.Bodies)
    writeDriver(Out, Body, Out.Drivers.at(Body.F), nullptr);
  Result = Out.Drivers.at(&F).Result;
  Tail = describe(Out, *Out.Drivers.at(&F).Code, State);
}

void RecursionEmitter::moveBodyToClone() {
  Serial->copyAttributesFrom(&F);
  makeLocal(*Serial);
  Serial->splice(Serial->begin(), &F);
  for (auto [Old, New] : zip(F.args(), Serial->args()))
    Old.replaceAllUsesWith(&New);
  Serial->setSubprogram(F.getSubprogram());
  F.setSubprogram(nullptr);
  if (std::optional<Function::ProfileCount> Count = F.getEntryCount())
    Serial->setEntryCount(*Count);
  for (const FlowBody &Body : R.Bodies)
    for (Instruction &I : instructions(Body.F == &F ? *Serial : *Body.F))
      if (auto *Call = dyn_cast<CallBase>(&I);
          Call && Call->getCalledFunction() == &F)
        Call->setCalledFunction(Serial);
}

void RecursionEmitter::insert() {
  moveBodyToClone();
  IRBuilder<> B(BasicBlock::Create(F.getContext(), "entry", &F));
  CallInst *Fallback = B.CreateCall(
      Serial, SmallVector<Value *, 8>(make_pointer_range(F.args())));
  Fallback->setCallingConv(F.getCallingConv());
  Fallback->setAttributes(F.getAttributes().removeFnAttributes(F.getContext()));
  Fallback->setTailCall(
      none_of(F.args(), [](auto &A) { return A.hasByValAttr(); }));
  Result.Type ? B.CreateRet(Fallback) : B.CreateRetVoid();
  Launch Way = Tables.insertLaunch(*Fallback, "heddle_run_flow");
  Tables.describe(Way, Tail);
  B.SetInsertPoint(Way.Done);
  Result.Type ? B.CreateRet(Result.load(B, Way.Record)) : B.CreateRetVoid();
  if (R.Failing.unwinds())
    insertRethrow(Way);
  for (Instruction &I : instructions(F))
    I.setDebugLoc({});
  F.addFnAttr(AlreadyDone);
}

} // namespace heddle
