// Decides when each item of a flow runs, and which spans it must compare.
#include "heddle/LLVM/Analysis/Summaries.h"
#include "heddle/LLVM/Planning/Flows.h"
#include "heddle/LLVM/Planning/Planner.h"
#include "llvm/Analysis/AliasAnalysis.h"
#include "llvm/Analysis/LoopInfo.h"
#include <list>

using namespace llvm;

namespace heddle {

namespace {
bool mayBeLate(const FlowItem &I) {
  return I.Movable && !I.Drains && !I.mayFail();
}

/// What stays true of the access from one run of its item to another.
Access withoutPlace(const Access &A) {
  Access Whole;
  Whole.Inst = Whole.Site = A.Inst;
  Whole.Object = A.Object;
  Whole.Owns = A.Owns;
  if (A.Holder)
    Whole.Holder = std::make_shared<Access>(withoutPlace(*A.Holder));
  return Whole;
}

class Orderer {
public:
  Orderer(FlowBody &Body, const Scope &Where, Planner &Module, unsigned For)
      : Body(Body), Items(Body.Items), Where(Where),
        Context(Module.Callees.context()), Values(Context, Where, None),
        Tests(Context, Where, Values, Module.Pointers, For),
        Needed(Items.size()) {}
  std::optional<Refusal> run();

private:
  bool mayMeet(const FlowSpan &A, const FlowSpan &B);
  bool mustMeet(const FlowSpan &A, const FlowSpan &B);
  bool isFresh(const FlowSpan &S, unsigned Index) const;
  bool meetsPending(unsigned Index);
  bool feedsTask(unsigned Index);
  bool isOf(const FlowSpan &S, const RenamedLocal &Copy) const;
  bool isCopiedOut(const FlowSpan &S) const;
  const Value *lateOperand(const FlowItem &I) const;
  bool isLatePhi(const PHINode &Phi) const;
  void spreadLateness();
  void need(const Value *V);
  void needOperands(unsigned Index);
  void keepSteeringEarly();
  void delayReads();
  void settleSpans();
  void connectSpans();
  std::optional<Refusal> obstacle(ArrayRef<unsigned> Pending, unsigned Index);
  std::optional<Refusal> findOverlap();

  FlowBody &Body;
  std::vector<FlowItem> &Items;
  const Scope &Where;
  ExprContext &Context;
  LoadSet None;
  Translator Values;
  Dependences Tests;
  /// The driver needs it before it can defer some later task.
  BitVector Needed;
  SmallPtrSet<const Value *, 16> NeededPhis;
  std::list<Access> Compared;
};

/// In any two runs of their items, so no value of the scope can be relied on.
bool Orderer::mayMeet(const FlowSpan &A, const FlowSpan &B) {
  if (!A.Writes && !B.Writes)
    return false;
  bool Distinct = true;
  for (Value *X : Where.origins(A.Samples[0].Object))
    for (Value *Y : Where.origins(B.Samples[0].Object))
      Distinct = Distinct && Tests.areDistinct(X, Y);
  if (Distinct || (A.Begin && B.Begin))
    return !Distinct;
  auto Anywhere = [&](const Access &Sample) -> const Access & {
    return Compared.emplace_back(withoutPlace(Sample));
  };
  for (const Access &X : A.Samples)
    for (const Access &Y : B.Samples)
      if (!alwaysHolds(
              Tests.neverMeet(Anywhere(X), Anywhere(Y), Scanning::Never)))
        return true;
  return false;
}

/// A guess, for two spans that may meet: the runtime will always find they do.
bool Orderer::mustMeet(const FlowSpan &A, const FlowSpan &B) {
  auto IsFixed = [&](Expr E) {
    return !E.anyAtom([&](const Atom &Part) {
      return Part.Is == Atom::Value && Where.contains(Part.Source);
    });
  };
  if (A.Object && B.Object && !(A.Object == B.Object && IsFixed(A.Object)))
    return false;
  return !A.Begin || !B.Begin || (A.Begin == B.Begin && IsFixed(A.Begin)) ||
         (Body.TheLoop && IsFixed(A.Begin) && IsFixed(B.Begin) &&
          A.Samples[0].Object == B.Samples[0].Object &&
          !isPlausible(anyOf(A.Begin - B.End, B.Begin - A.End)));
}

/// No item has been deferred since the span's object was allocated.
bool Orderer::isFresh(const FlowSpan &S, unsigned Index) const {
  const Value *Object = S.Samples[0].Object;
  if (!Body.ItemOf.contains(Object) ||
      !(isNoAliasCall(Object) || isa<AllocaInst>(Object)))
    return false;
  unsigned Birth = Body.ItemOf.lookup(Object);
  // By whether the path so far has passed a deferred item.
  BitVector Seen[2] = {BitVector(Items.size()), BitVector(Items.size())};
  SmallVector<std::pair<unsigned, bool>, 16> Pending{{Birth, false}};
  while (!Pending.empty()) {
    auto [At, Passed] = Pending.pop_back_val();
    Passed |= Items[At].isDeferred();
    for (unsigned Next : Body.successors(At))
      if (Next != Birth && !Seen[Passed][Next]) {
        Seen[Passed].set(Next);
        Pending.emplace_back(Next, Passed);
      }
  }
  return !Seen[true][Index];
}

/// The variable's address is in no memory, so only a choice can hide it.
bool Orderer::isOf(const FlowSpan &S, const RenamedLocal &Copy) const {
  return any_of(Where.origins(S.Samples[0].Object), [&](const Value *Object) {
    return Object == Copy.Local || isa<PHINode, SelectInst>(Object);
  });
}

bool Orderer::isCopiedOut(const FlowSpan &S) const {
  return any_of(Items, [&](const FlowItem &I) {
    return any_of(I.Renamed, [&](const RenamedLocal &Copy) {
      return Copy.Out && isOf(S, Copy);
    });
  });
}

bool Orderer::meetsPending(unsigned Index) {
  for (const FlowSpan &Own : Items[Index].Spans)
    for (auto [Earlier, I] : enumerate(Items))
      if (I.isDeferred() && Body.Reaches[Earlier][Index])
        for (const FlowSpan &S : I.Spans)
          if (mayMeet(Own, S) && !isFresh(Own, Index))
            return true;
  return false;
}

const Value *Orderer::lateOperand(const FlowItem &I) const {
  for (const Instruction *Part : I.Code)
    for (const Value *Operand : Part->operands())
      if (Body.itemOf(Operand) != &I && Body.isLate(Operand))
        return Operand;
  // A task is also given the values that it chooses among for its Join.
  if (I.Runs == FlowItem::Task && I.Join)
    for (const PHINode &Phi : I.Join->phis())
      for (auto [From, V] : zip(Phi.blocks(), Phi.incoming_values()))
        if (Body.itemOf(From->getTerminator()) == &I && Body.itemOf(V) != &I &&
            Body.isLate(V))
          return V;
  // The driver drains when it takes such a path itself, but phis come first.
  for (const BasicBlock *BB : I.Failing)
    for (const Instruction &Part : *BB)
      for (const Use &Operand : Part.operands())
        if ((I.isDeferred() || isa<PHINode>(Part)) &&
            Body.itemOf(Operand) != &I && Body.isLate(Operand))
          return Operand;
  return nullptr;
}

/// Its value is late, or a deferred item chooses among its values.
bool Orderer::isLatePhi(const PHINode &Phi) const {
  DenseMap<const FlowItem *, const Value *> Chosen;
  for (auto [From, V] : zip(Phi.blocks(), Phi.incoming_values())) {
    const FlowItem *Edge = Body.itemOf(From->getTerminator());
    if (Body.isLate(V) || (Edge && Edge->isDeferred() &&
                           Chosen.try_emplace(Edge, V).first->second != V))
      return true;
  }
  return false;
}

void Orderer::spreadLateness() {
  SmallVector<BasicBlock *, 16> Blocks(make_first_range(Body.Blocks));
  if (Body.TheLoop)
    Body.TheLoop->getUniqueExitBlocks(Blocks);
  for (bool Changed = true; std::exchange(Changed, false);) {
    for (BasicBlock *BB : Blocks)
      for (const PHINode &Phi : BB->phis())
        Changed |= isLatePhi(Phi) && Body.LatePhis.insert(&Phi).second;
    for (FlowItem &I : Items)
      if (!I.isDeferred() && mayBeLate(I) && lateOperand(I)) {
        I.Runs = FlowItem::Late;
        Changed = true;
      }
  }
}

void Orderer::need(const Value *V) {
  if (Body.ItemOf.contains(V)) {
    unsigned Index = Body.ItemOf.lookup(V);
    if (!Needed[Index] && !Items[Index].Recursive) {
      Needed.set(Index);
      needOperands(Index);
    }
    return;
  }
  const auto *Phi = dyn_cast<PHINode>(V);
  if (!Phi || !Where.contains(Phi) || !NeededPhis.insert(Phi).second)
    return;
  DenseMap<const FlowItem *, const Value *> Chosen;
  for (auto [From, In] : zip(Phi->blocks(), Phi->incoming_values())) {
    need(In);
    const FlowItem *Edge = Body.itemOf(From->getTerminator());
    if (Edge && Chosen.try_emplace(Edge, In).first->second != In)
      need(Edge->First);
  }
}

void Orderer::needOperands(unsigned Index) {
  for (const Instruction *Part : Items[Index].Code)
    for (const Value *Operand : Part->operands())
      if (Body.itemOf(Operand) != &Items[Index])
        need(Operand);
}

/// A heavy item whose result the driver would only wait for is no task.
void Orderer::keepSteeringEarly() {
  BitVector Tasks(Items.size());
  for (auto [Index, I] : enumerate(Items))
    Tasks[Index] = I.Runs == FlowItem::Task;
  for (auto [Index, I] : enumerate(Items))
    if (Tasks[Index] || (!I.Movable && Body.Reaches[Index].anyCommon(Tasks)))
      needOperands(Index);
  for (unsigned Index : Needed.set_bits())
    Items[Index].Runs = FlowItem::Immediate;
}

/// Whether the item stores something that a later task may start from.
bool Orderer::feedsTask(unsigned Index) {
  for (const FlowSpan &Own : Items[Index].Spans)
    for (unsigned Later : Body.Reaches[Index].set_bits()) {
      const FlowItem &I = Items[Later];
      if (Own.Writes && I.Runs == FlowItem::Task &&
          (any_of(I.Spans,
                  [&](auto &S) { return !S.Late && mayMeet(Own, S); }) ||
           any_of(I.Renamed, [&](const RenamedLocal &Copy) {
             return Copy.In && isOf(Own, Copy);
           })))
        return true;
    }
  return false;
}

/// Output, frees and reads of what tasks produce need not hold the driver up.
void Orderer::delayReads() {
  auto Delay = [&](function_ref<bool(unsigned)> ShouldWait) {
    bool Changed = false;
    for (auto [Index, I] : enumerate(Items))
      if (!I.isDeferred() && mayBeLate(I) && !Needed[Index] &&
          ShouldWait(Index)) {
        I.Runs = FlowItem::Late;
        Changed = true;
      }
    spreadLateness();
    return Changed;
  };
  Delay([&](unsigned Index) {
    const FlowItem &I = Items[Index];
    return I.Frees || I.Does.Prints ||
           any_of(I.Spans, [&](const FlowSpan &S) { return isCopiedOut(S); });
  });
  // Such a store is better made early, at the price of a touch.
  for (auto [Index, I] : enumerate(Items))
    if (!I.isDeferred() && feedsTask(Index))
      need(I.First);
  while (Delay([&](unsigned Index) { return meetsPending(Index); }))
    ;
}

void Orderer::settleSpans() {
  auto IsUnknown = [&](Expr E) {
    return E.anyAtom([&](const Atom &A) {
      return A.Is == Atom::Value && Body.isLate(A.Source);
    });
  };
  auto IsWrittenLater = [&](const RenamedLocal &Copy) {
    return Copy.In && any_of(Items, [&](const FlowItem &Other) {
             return Other.isDeferred() && any_of(Other.Spans, [&](auto &S) {
                      return S.Writes && isOf(S, Copy);
                    });
           });
  };
  for (FlowItem &I : Items) {
    if (I.Runs != FlowItem::Late) {
      I.Drains |= lateOperand(I) || any_of(I.Renamed, IsWrittenLater) ||
                  (I.Runs == FlowItem::Immediate && (I.Frees || I.Does.Prints));
      continue;
    }
    I.Guard = Context.constant(0);
    for (FlowSpan &S : I.Spans) {
      S.Late = true;
      S.Steers = false;
      if (S.RestsOnLoads || IsUnknown(S.Begin) || IsUnknown(S.End))
        S.Begin = S.End = {};
      if (S.RestsOnLoads || IsUnknown(S.Object))
        S.Object = {};
      erase_if(S.Columns, [&](const FlowSpan::Column &C) {
        return !S.Begin || IsUnknown(C.Pitch) || IsUnknown(C.First) ||
               IsUnknown(C.Last);
      });
    }
  }
}

/// Leaves only the spans that something must wait for, or that must wait.
void Orderer::connectSpans() {
  unsigned Groups = 0;
  for (auto [Earlier, First] : enumerate(Items))
    for (FlowSpan &Pending : First.Spans)
      for (unsigned Index : Body.Reaches[Earlier].set_bits())
        for (FlowSpan &S : Items[Index].Spans) {
          if (!First.isDeferred() || S.Late || Items[Index].Drains ||
              !mayMeet(Pending, S) || isFresh(S, Index))
            continue;
          if (!Pending.Group)
            Pending.Group = uint64_t(1) << (Groups++ % 64);
          S.Conflicts |= Pending.Group;
        }
  for (FlowItem &I : Items)
    erase_if(I.Spans, [](auto &S) { return !S.Group && !S.Conflicts; });
}

/// Why the item would wait for one of those pending.
std::optional<Refusal> Orderer::obstacle(ArrayRef<unsigned> Pending,
                                         unsigned Index) {
  const FlowItem &I = Items[Index];
  if (I.Does.Barrier)
    return I.Does.Barrier;
  if (I.Drains && lateOperand(I) && !isa<ReturnInst>(I.First))
    return Refusal{"Dependence", "what it does next" + placeOf(*I.First) +
                                     " depends on the result of a call"};
  if (I.Drains)
    return Refusal{"", ""};
  for (unsigned Earlier : Pending)
    for (const FlowSpan &A : Items[Earlier].Spans)
      for (const FlowSpan &B : I.Spans)
        if ((A.Group & B.Conflicts) && mayMeet(A, B) && mustMeet(A, B)) {
          Refusal Why = conflictBetween(A.Samples[0], B.Samples[0], "");
          if (A.Samples[0].Inst == B.Samples[0].Inst)
            Why.Reason = describe(A.Samples[0]) +
                         " may touch the same memory in another call";
          return Why;
        }
  return std::nullopt;
}

std::optional<Refusal> Orderer::findOverlap() {
  Refusal Why{"", ""};
  for (auto [Start, Task] : enumerate(Items)) {
    if (Task.Runs != FlowItem::Task || Task.Recursive == bool(Body.TheLoop))
      continue;
    SmallVector<unsigned, 8> Pending{unsigned(Start)};
    SmallSetVector<unsigned, 32> Open;
    Open.insert_range(Body.successors(Start));
    for (size_t Next = 0; Next < Open.size(); ++Next) {
      const FlowItem &I = Items[Open[Next]];
      if (std::optional<Refusal> Stop = obstacle(Pending, Open[Next])) {
        Why = Why.Kind.empty() ? *Stop : Why;
        if (I.Drains || I.Runs != FlowItem::Task)
          continue;
        Pending.push_back(Open[Next]);
      } else if (I.Runs == FlowItem::Task && I.Recursive == Task.Recursive) {
        return std::nullopt;
      } else if (I.Runs == FlowItem::Late) {
        Pending.push_back(Open[Next]);
      }
      Open.insert_range(Body.successors(Open[Next]));
    }
  }
  return Why;
}

std::optional<Refusal> Orderer::run() {
  keepSteeringEarly();
  renameLocals(Body, Context);
  spreadLateness();
  delayReads();
  settleSpans();
  connectSpans();
  return findOverlap();
}
} // namespace

std::optional<Refusal> orderItems(FlowBody &Body, const Scope &Where,
                                  Planner &Module, unsigned For) {
  return Orderer(Body, Where, Module, For).run();
}

} // namespace heddle
