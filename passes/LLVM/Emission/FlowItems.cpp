// The functions and tables of a flow's items.
#include "FlowDriver.h"
#include "llvm/IR/InstIterator.h"

using namespace llvm;

namespace heddle {

Field LateSlots::of(Value *V) {
  Field &Known = Values[V];
  return Known.Type ? Known : Known = Layout.add(V->getType());
}

Field LateSlots::offerTo(PHINode *Phi) {
  Field &Known = Offers[Phi];
  return Known.Type ? Known : Known = Layout.add(Phi->getType());
}

void ItemWriter::addSpans(const FlowItem &I) {
  ExprContext &Context = I.Guard.context();
  Expr Undefined = Context.atom(Atom::Div, {I.Guard * 0, I.Guard * 0});
  auto Node = [&](Expr E) { return Record.node(E ? E : Undefined); };
  Guard = Node(I.Spans.empty() ? Context.constant(0) : I.Guard);
  for (const FlowSpan &S : I.Spans) {
    heddle_flow_span &New = Spans.emplace_back();
    New.group = S.Group;
    New.conflicts = S.Conflicts;
    New.begin = Node(S.Begin);
    New.end = Node(S.End);
    New.object = Node(S.Object);
    for (unsigned D = 0; D < HEDDLE_SPAN_PITCHES; ++D) {
      FlowSpan::Column Part =
          D < S.Columns.size() ? S.Columns[D] : FlowSpan::Column();
      New.pitch[D] = Node(Part.Pitch);
      New.first[D] = Node(Part.First);
      New.last[D] = Node(Part.Last);
    }
    New.flags = (S.Writes ? HEDDLE_SPAN_WRITES : 0) |
                (S.Steers ? HEDDLE_SPAN_STEERS : 0) |
                (S.Late ? HEDDLE_SPAN_LATE : 0);
  }
}

ItemWriter::ItemWriter(FlowOutput &Out, const FlowBody &Body, LateSlots &Slots,
                       const FlowItem &Touching)
    : Out(Out), Body(Body), Slots(Slots), Record(Body.F->getDataLayout()) {
  addSpans(Touching);
}

ItemWriter::ItemWriter(FlowOutput &Out, const FlowBody &Body, LateSlots &Slots,
                       Deferred Given)
    : Out(Out), Body(Body), Slots(Slots), What(std::move(Given)),
      Record(Body.F->getDataLayout()) {
  for (const FlowItem *I : What.Items)
    addSpans(*I);
  LLVMContext &C = Body.F->getContext();
  SlotsAt = Record.add(PointerType::getUnqual(C));
  Retire = create(".retire");
  if (What.Items.size() != 1 || What.Items[0]->Runs != FlowItem::Task) {
    Copies.push_back(copyItems(*Retire));
    return;
  }

  Task = What.Items[0];
  IRBuilder<> B(ReturnInst::Create(C, &Retire->getEntryBlock()));
  for (const RenamedLocal &Local : Task->Renamed) {
    Record.add(ArrayType::get(
        B.getInt8Ty(), offsetToAlignment(Record.bytes(), Local.Alignment)));
    RenamedAt.push_back(Record.add(ArrayType::get(B.getInt8Ty(), Local.Bytes)));
    if (Local.Out)
      B.CreateMemCpy(Record.fieldFor(Local.Local).load(B, Retire->getArg(0)),
                     Align(1), renamed(B, Retire->getArg(0), Local), Align(1),
                     Local.Bytes);
  }
  Copies.push_back(copyItems(*(Run = create(".task"))));
  for (Instruction &I : instructions(*Run))
    if (auto *Call = dyn_cast<CallBase>(&I))
      if (Function *To = Out.Callees.lookup(Call->getCalledFunction()))
        redirect(*Call, *To);
  if (Task->Recursive)
    Copies.push_back(copyItems(*(Expand = create(".expand", 2))));
}

Function *ItemWriter::create(const Twine &Suffix, unsigned Pointers) {
  return createHelper(
      *Body.F, ".heddle." + Twine(Out.R.Number) + Suffix,
      SmallVector<Type *, 2>(Pointers,
                             PointerType::getUnqual(Body.F->getContext())));
}

Value *ItemWriter::renamed(IRBuilderBase &B, Value *In,
                           const RenamedLocal &Local) const {
  return B.CreateConstInBoundsGEP1_64(
      B.getInt8Ty(), In, RenamedAt[&Local - Task->Renamed.data()].Offset);
}

ItemWriter::Copy ItemWriter::copyItems(Function &Target) {
  const FlowItem *Last = What.Items.empty() ? nullptr : What.Items.back();
  Copy New{std::make_unique<Outliner>(Target, Record,
                                      Last ? ArrayRef(Last->Locals)
                                           : ArrayRef<Instruction *>())};
  Outliner &Code = *New.Code;
  Value *Memory = Task ? nullptr : SlotsAt.load(Code.Entry, Target.getArg(0));
  if (Task)
    for (const RenamedLocal &Local : Task->Renamed)
      Code.map(Local.Local, renamed(Code.Entry, Target.getArg(0), Local));
  for (PHINode *Phi : What.Entering)
    Code.map(Phi, Slots.offerTo(Phi).load(Code.Entry, Memory));
  // A task gets its late inputs from the driver, which has waited for them.
  auto Fetch = [&](Value *V) {
    if (!Task && Body.isLate(V) && !is_contained(What.Items, Body.itemOf(V)) &&
        !Code.copyOf(V))
      Code.map(V, Slots.of(V).load(Code.Entry, Memory));
  };
  auto Take = [&](Instruction &I, BasicBlock &To) {
    if (I.isLifetimeStartOrEnd() &&
        !is_contained(Last->Locals, I.getOperand(0)))
      return;
    Instruction *Copy = copyWithoutPad(Code, I, To);
    // Other items may lead to the same failure path.
    if (auto *Phi = dyn_cast<PHINode>(Copy))
      Phi->removeIncomingValueIf(
          [&](unsigned In) { return !Code.copyOf(Phi->getIncomingBlock(In)); },
          /*DeletePHIIfEmpty=*/false);
    for_each(Copy->operands(), Fetch);
    if (auto *Invoke = dyn_cast<InvokeInst>(&I))
      BranchInst::Create(Code.copyOf(Invoke->getNormalDest()), &To);
  };

  BasicBlock *Open = Code.Start;
  for (const FlowItem *I : What.Items) {
    if (!I->Join) {
      Take(*I->First, *Open);
      continue;
    }
    Code.map(I->First->getParent(), Open);
    auto Blocks = to_vector(concat<BasicBlock *const>(I->Inside, I->Failing));
    for (BasicBlock *BB : Blocks)
      Code.newBlockFor(BB);
    Take(*I->First, *std::exchange(Open, Code.newBlockFor(I->Join)));
    for (BasicBlock *BB : Blocks) {
      BasicBlock &To = *Code.copyOf(BB);
      for (Instruction &Part : *BB)
        Take(Part, To);
      if (IRBuilder<> B(&To, To.getFirstInsertionPt()); Body.Held.contains(BB))
        callRuntime(B, AwaitTurn, B.getVoidTy(), {});
    }
  }
  New.End = ReturnInst::Create(Target.getContext(), Open);
  SmallVector<std::pair<PHINode *, PHINode *>, 2> Merged;
  if (Last && Last->Join)
    for (PHINode &Phi : Last->Join->phis())
      if (Body.isLate(&Phi))
        Merged.emplace_back(
            &Phi, PHINode::Create(Phi.getType(), 2, "", Open->begin()));
  for (auto [Phi, Own] : Merged)
    for (auto [From, V] : zip(Phi->blocks(), Phi->incoming_values()))
      if (Body.itemOf(From->getTerminator()) == Last) {
        Fetch(V);
        Own->addIncoming(Code.get(V), Code.copyOf(From));
      }
  append_range(New.Offers, Merged);
  for (auto [Phi, From] : What.Leaving) {
    Value *V = Phi->getIncomingValueForBlock(From);
    Fetch(V);
    New.Offers.emplace_back(Phi, Code.get(V));
  }
  Code.finish({}, Out.R.Place);
  return New;
}

void ItemWriter::fill(IRBuilderBase &B, Value *To, Value *SlotMemory,
                      function_ref<Value *(Value *)> Get) {
  for (auto &[V, Where] : Record.Passed)
    Where.store(B, To, Get(V));
  for (auto &[V, Where] : Record.GuardInputs)
    Where.store(B, To,
                V->getType()->isPointerTy() ? Get(V) : asWord(B, Get(V)));
  if (SlotsAt.Type)
    SlotsAt.store(B, To, SlotMemory);
  if (Task)
    for (const RenamedLocal &Local : Task->Renamed)
      if (Local.In)
        B.CreateMemCpy(renamed(B, To, Local), Align(1), Get(Local.Local),
                       Align(1), Local.Bytes);
}

/// Turns the copy of a recursive call into a call of its driver.
void ItemWriter::expandCall(CallBase &Call, const DriverEntry &Driver) {
  IRBuilder<> B(&Expand->getEntryBlock().front());
  Value *Context = B.CreateAlloca(
      ArrayType::get(B.getInt64Ty(), (Driver.Context->bytes() / 8) + 1));
  B.SetInsertPoint(&Call);
  for (Argument &Formal : Call.getCalledFunction()->args())
    Driver.Context->fieldFor(&Formal).store(
        B, Context, Call.getArgOperand(Formal.getArgNo()));
  B.CreateCall(Driver.Code, {Context, Expand->getArg(1)});
  if (Driver.Result.Type)
    Call.replaceAllUsesWith(Driver.Result.load(B, Context));
  Call.eraseFromParent();
}

/// Brings a value of the items' code to a slot, by way of a task's record.
void ItemWriter::handOver(Value *V, Field Slot,
                          function_ref<Value *(Copy &)> Get) {
  IRBuilder<> B(Task ? &Retire->back().back() : Copies[0].End);
  Value *Result = Get(Copies[0]);
  if (Task) {
    Field Kept = Record.add(V->getType());
    for (Copy &Each : Copies) {
      IRBuilder<> Ending(Each.End);
      Kept.store(Ending, Each.End->getFunction()->getArg(0), Get(Each));
    }
    Result = Kept.load(B, Retire->getArg(0));
  }
  Slot.store(B, SlotsAt.load(B, Retire->getArg(0)), Result);
}

Constant *ItemWriter::finish() {
  for (auto &[V, Slot] : Slots.Values)
    if (is_contained(What.Items, Body.itemOf(V)) ||
        is_contained(What.Entering, V))
      handOver(V, Slot, [V = V](Copy &Each) { return Each.Code->get(V); });
  for (size_t I = 0; !Copies.empty() && I < Copies[0].Offers.size(); ++I)
    handOver(Copies[0].Offers[I].first,
             Slots.offerTo(Copies[0].Offers[I].first),
             [&](Copy &Each) { return Each.Offers[I].second; });
  if (Expand) {
    auto &Call = cast<CallBase>(*Copies[1].Code->copyOf(Task->First));
    expandCall(Call, Out.Drivers.at(Call.getCalledFunction()));
  }

  if (Run && Out.R.Failing.unwinds())
    stopExceptions(*Run);

  Out.RecordBytes = std::max(Out.RecordBytes, Record.bytes());
  Out.SpanCount = std::max(Out.SpanCount, Spans.size());
  IRBuilder<> B(Body.F->getContext());
  auto OrNull = [&](Constant *C) {
    return C ? C : ConstantPointerNull::get(B.getPtrTy());
  };
  if (Spans.empty())
    Record.Nodes.clear();
  return Out.Tables.global(
      ConstantStruct::getAnon({OrNull(Run), OrNull(Expand), OrNull(Retire),
                               Out.Tables.table(Record.Nodes, "nodes"),
                               Out.Tables.table(Spans, "spans"),
                               B.getInt32(Record.Nodes.size()),
                               B.getInt32(Spans.size()), B.getInt32(Guard),
                               B.getInt32(Record.bytes())}),
      "item");
}

} // namespace heddle
