// Scans that stop only because of what an array holds, as in Hoare's partition:
//
//   for (;;) {
//     while (a[i] < pivot) i++;
//     ...swap(a[i], a[j]);
//   }
//
// On each edge into the outer loop, the sentinel is defined as the farthest of
// the elements just read or written that would stop the scan. It becomes one of
// that loop's values, so where it lies is found by induction, like the rest.
//
// A content is a symbol that stands for a value's place in the order. That of a
// floating-point number is an interval, which for a NaN covers all the others.
#include "Walker.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace heddle::ranges {

namespace {
constexpr size_t MaxSentinels = 2, MaxWays = 32, MaxEvents = 24;

/// A comparison that has the value Truth exactly when Less < Greater.
struct Order {
  Value *Less, *Greater;
  bool Truth, Unsigned;
};

std::optional<Order> orderOf(Value *Condition) {
  auto *Compare = dyn_cast<CmpInst>(Condition);
  if (!Compare || Compare->getOperand(0)->getType()->isPtrOrPtrVectorTy())
    return std::nullopt;
  Value *A = Compare->getOperand(0), *B = Compare->getOperand(1);
  for (bool Truth : {true, false}) {
    CmpInst::Predicate Is =
        Truth ? Compare->getPredicate() : Compare->getInversePredicate();
    if (isa<FCmpInst>(Compare) && Compare->hasNoNaNs())
      Is = FCmpInst::getOrderedPredicate(Is);
    if (is_contained({CmpInst::ICMP_SLT, CmpInst::ICMP_ULT, CmpInst::FCMP_OLT},
                     Is))
      return Order{A, B, Truth, Is == CmpInst::ICMP_ULT};
    if (is_contained({CmpInst::ICMP_SGT, CmpInst::ICMP_UGT, CmpInst::FCMP_OGT},
                     Is))
      return Order{B, A, Truth, Is == CmpInst::ICMP_UGT};
  }
  return std::nullopt;
}

/// Calls Visit on the orders that hold when the condition has that truth.
void forEachOrder(Value *Condition, bool Truth,
                  function_ref<void(const Order &)> Visit, unsigned Depth = 0) {
  Value *A = nullptr, *B = nullptr;
  if (Depth < 2 &&
      (Truth ? match(Condition, m_LogicalAnd(m_Value(A), m_Value(B)))
             : match(Condition, m_LogicalOr(m_Value(A), m_Value(B))))) {
    forEachOrder(A, Truth, Visit, Depth + 1);
    forEachOrder(B, Truth, Visit, Depth + 1);
  } else if (std::optional<Order> Found = orderOf(Condition);
             Found && Found->Truth == Truth) {
    Visit(*Found);
  }
}

bool writes(const Loop &L) {
  return any_of(L.blocks(), [](const BasicBlock *BB) {
    return any_of(*BB, [](auto &I) { return I.mayWriteToMemory(); });
  });
}

/// Whether the load reads one place, as it is when each iteration starts.
bool isReloaded(const Value *V, const Loop &L) {
  const auto *Load = dyn_cast<LoadInst>(V);
  return Load && Load->isSimple() && Load->getParent() == L.getHeader() &&
         L.isLoopInvariant(Load->getPointerOperand()) &&
         std::none_of(Load->getParent()->begin(), Load->getIterator(),
                      [](auto &I) { return I.mayWriteToMemory(); });
}

int64_t bytesOf(const Instruction &Access) {
  return int64_t(Access.getDataLayout()
                     .getTypeStoreSize(getLoadStoreType(&Access))
                     .getKnownMinValue());
}
} // namespace

Expr Walker::newContent(const Type *Of) {
  Expr Least = fresh();
  if (Of->isFloatingPointTy()) {
    Expr Most = Tops[Least.id()] = fresh();
    Terms.define(Most.asAtom(), Terms.nonNegative(Most - Least));
  }
  return Least;
}

Walker::Test Walker::isBelow(Expr A, Expr B) {
  return less(Tops.lookup_or(A.id(), A), B, true);
}

const Formula *Walker::isSame(Expr A, Expr B) {
  return Terms.all({Terms.zero(A - B), Terms.zero(Tops.lookup_or(A.id(), A) -
                                                  Tops.lookup_or(B.id(), B))});
}

Expr Walker::contentOf(Value *V) {
  if (V->getType() != P.Sorts || isa<UndefValue>(V))
    return {};
  if (Expr Known = Now->Contents.lookup(V))
    return Known;
  Expr Own = Now->Contents[V] = newContent(V->getType());
  auto Choose = [&](Test Which, Expr Then, Expr Else) {
    Terms.define(Own.asAtom(),
                 Terms.any({Terms.all({Which.True, isSame(Own, Then)}),
                            Terms.all({Which.False, isSame(Own, Else)})}));
  };
  if (auto *Select = dyn_cast<SelectInst>(V)) {
    Choose(contentTest(Select->getCondition()),
           contentOf(Select->getTrueValue()),
           contentOf(Select->getFalseValue()));
  } else if (auto *Extreme = dyn_cast<MinMaxIntrinsic>(V);
             Extreme && Extreme->isSigned() != P.SortsUnsigned) {
    Expr A = contentOf(Extreme->getLHS()), B = contentOf(Extreme->getRHS());
    Choose(Extreme->isMin() ? isBelow(A, B) : isBelow(B, A), A, B);
  }
  return Own;
}

Walker::Test Walker::contentTest(Value *Condition) {
  std::optional<Order> Is = P.Sorts ? orderOf(Condition) : std::nullopt;
  if (!Is || Is->Unsigned != P.SortsUnsigned)
    return {Terms.truth(), Terms.truth()};
  Expr Less = contentOf(Is->Less);
  Test Below = isBelow(Less, contentOf(Is->Greater));
  return Is->Truth ? Below : Test{Below.False, Below.True};
}

Expr Walker::joinContents(ArrayRef<Expr> Choices, MutableArrayRef<Facts> Then) {
  if (all_equal(Choices))
    return Choices[0];
  Expr Joined = newContent(P.Sorts);
  for (auto [Each, Says] : zip(Choices, Then))
    Says.push_back(isSame(Joined, Each));
  return Joined;
}

void Walker::assumeOfContents(const Formula *Fact) {
  if (Fact != Terms.truth())
    addEvent(Path::None).ContentFact = Fact;
}

Path &Walker::addEvent(Path::Event Does) {
  Path &Step = Paths.append(Here, Terms.truth(), Terms);
  Step.Does = Does;
  Here = &Step;
  return Step;
}

void Walker::forgetMemory() {
  if (P.Sorts)
    addEvent(Path::Unknown);
}

/// The address, if it is sure to equal another only where the real ones do.
Expr Walker::exactAddress(Value *Pointer, const Value &By) {
  Ideal Address = valueOf(Pointer);
  Expr Base = Context.of(M.rootOf(Address.Value));
  return Base + read({Address.Value - Base, Address.Exact}, 64, true, By);
}

void Walker::record(Instruction &Access) {
  if (!P.Sorts)
    return;
  auto *Store = dyn_cast<StoreInst>(&Access);
  Expr Content = contentOf(Store ? Store->getValueOperand() : &Access);
  if (!Content || Access.isVolatile() || Access.isAtomic())
    return Store ? forgetMemory() : void();
  Expr Address = exactAddress(getLoadStorePointerOperand(&Access), Access);
  Path &Step = addEvent(Store ? Path::Store : Path::Load);
  Step.Address = Address;
  Step.Content = Content;
}

bool Walker::isElement(const Sentinel &S, Expr Address) const {
  Expr Offset = Address - S.Array;
  return !M.hasRoots(Offset) && divideExactly(Offset, S.Size);
}

void Walker::addSentinel(OpenLoop &Outer, const Loop &Scan, Value *Element,
                         Value *Pivot, bool WhileBelow, bool Unsigned) {
  auto *Load = dyn_cast<LoadInst>(Element);
  const Loop &L = *Outer.L;
  if (!Load || !Load->isSimple() || !Scan.contains(Load) ||
      Outer.Sentinels.size() == MaxSentinels ||
      !(L.isLoopInvariant(Pivot) || isReloaded(Pivot, L)) ||
      !(Load->getType()->isFloatingPointTy() || symbolicWidth(Load->getType())))
    return;
  SmallVector<Value *, 2> Arrays =
      Scope(Now->View, L).origins(Load->getPointerOperand());
  if (!L.isLoopInvariant(Arrays[0]))
    return;
  if (!P.Sorts) {
    M.learn(P.Sorts, Load->getType());
    P.SortsUnsigned = Unsigned;
  }
  if (P.Sorts != Load->getType() || P.SortsUnsigned != Unsigned)
    return;

  Sentinel New{Context.of(M.rootOf(valueOf(Arrays[0]).Value)), bytesOf(*Load),
               contentOf(Pivot), WhileBelow, WhileBelow};
  ScalarEvolution &SE = Now->View.SE;
  if (const auto *Moves =
          dyn_cast<SCEVAddRecExpr>(SE.getSCEV(Load->getPointerOperand())))
    New.Upwards = !SE.isKnownNegative(Moves->getStepRecurrence(SE));
  if (!L.isLoopInvariant(Pivot)) {
    New.PivotAddress =
        exactAddress(cast<LoadInst>(Pivot)->getPointerOperand(), *Pivot);
    if (!isElement(New, New.PivotAddress))
      return;
  }
  if (New.Pivot)
    Outer.Sentinels.push_back(New);
}

void Walker::findSentinels(OpenLoop &Outer) {
  Outer.Writes = writes(*Outer.L);
  for (const Loop *Scan : Outer.L->getSubLoops()) {
    if (!Outer.Writes || !Scan->isInnermost() || writes(*Scan))
      continue;
    for (BasicBlock *BB : Scan->blocks())
      if (auto *Branch = dyn_cast<BranchInst>(BB->getTerminator());
          Branch && Scan->isLoopExiting(BB))
        forEachOrder(
            Branch->getCondition(), Scan->contains(Branch->getSuccessor(0)),
            [&](const Order &Is) {
              addSentinel(Outer, *Scan, Is.Less, Is.Greater, true, Is.Unsigned);
              addSentinel(Outer, *Scan, Is.Greater, Is.Less, false,
                          Is.Unsigned);
            });
  }
}

/// What the accesses on one way say of the sentinel at its end. The latest
/// comes first.
const Formula *Walker::sentinelAfter(const Sentinel &S, Expr Position,
                                     Expr Pivot,
                                     ArrayRef<const Path *> Events) {
  Facts Known, Among;
  for (auto [Index, Event] : enumerate(Events)) {
    Facts Overwritten;
    auto Unless = [&](const Formula *A, const Formula *B) {
      Known.push_back(Terms.any({Terms.any(Overwritten), A, B}));
    };
    for (const Path *Later : reverse(Events.take_front(Index))) {
      Expr Gap = Later->Address - Event->Address;
      if (Later->Does == Path::Store)
        Overwritten.push_back(Terms.zero(Gap));
      else
        Unless(Terms.nonZero(Gap), isSame(Later->Content, Event->Content));
    }
    if (S.PivotAddress)
      Unless(Terms.nonZero(Event->Address - S.PivotAddress),
             isSame(Event->Content, Pivot));
    Expr Beyond =
        (S.Array + Position * S.Size - Event->Address) * (S.Upwards ? 1 : -1);
    Unless(S.WhileBelow ? isBelow(Event->Content, Pivot).True
                        : isBelow(Pivot, Event->Content).True,
           Terms.nonNegative(Beyond));
    Among.push_back(Terms.nonNegative(-Beyond));
  }
  // With no sentinel, it is taken to lie far on the other side.
  if (!Among.empty())
    Known.push_back(Terms.any(Among));
  return Terms.all(Known);
}

/// Follows each way back from a step, for as long as the array's stores are
/// known, and gives what Conclude makes of its accesses.
const Formula *Walker::lookBack(
    const Path *Step, const Sentinel &S, SmallVector<const Path *, 8> Events,
    size_t Ways,
    function_ref<const Formula *(ArrayRef<const Path *>)> Conclude) {
  Facts Known;
  for (; Step && Step->Does != Path::Unknown && Events.size() < MaxEvents;
       Step = Step->Before) {
    if (Step->Eventful && Ways * Step->Ways.size() <= MaxWays) {
      Facts Cases;
      for (const Path *Way : Step->Ways)
        Cases.push_back(
            lookBack(Way, S, Events, Ways * Step->Ways.size(), Conclude));
      Known.push_back(Terms.any(Cases));
      return Terms.all(Known);
    }
    bool IsElement = isElement(S, Step->Address);
    if (Step->Writes || (Step->Does == Path::Store && !IsElement))
      break;
    if (IsElement)
      Events.push_back(Step);
    if (Ways > 1)
      Known.push_back(Step->Fact);
    if (Step->ContentFact)
      Known.push_back(Step->ContentFact);
  }
  Known.push_back(Conclude(Events));
  return Terms.all(Known);
}

/// Defines the sentinels for an edge from here to the loop's header.
const Formula *Walker::carrySentinels(const OpenLoop &Outer, Binding &Values) {
  Facts Known{Here->Known};
  for (const Sentinel &S : Outer.Sentinels) {
    Expr Position = Values[S.Position.asAtom()] = fresh();
    Expr Pivot = S.PivotAddress ? newContent(P.Sorts) : S.Pivot;
    Known.push_back(
        lookBack(Here, S, {}, 1, [&](ArrayRef<const Path *> Events) {
          return sentinelAfter(S, Position, Pivot, Events);
        }));
  }
  return Terms.all(Known);
}

/// An element that lets a scan go on is not its sentinel.
void Walker::passOver(Value *Condition, bool Truth) {
  if (!P.Sorts)
    return;
  Test Contents = contentTest(Condition);
  assumeOfContents(Truth ? Contents.True : Contents.False);
  const Path *Unchanged = Here;
  while (Unchanged && Unchanged->Does < Path::Store && !Unchanged->Writes)
    Unchanged = Unchanged->Before;
  auto Outer = find_if(Loops, [&](const OpenLoop &Each) {
    return Each.Header == Unchanged && Each.In == Now;
  });
  if (Outer == Loops.end())
    return;
  forEachOrder(Condition, Truth, [&](const Order &Is) {
    for (const Sentinel &S : Outer->Sentinels) {
      auto *Load = dyn_cast<LoadInst>(S.WhileBelow ? Is.Less : Is.Greater);
      if (!Load || !Load->isSimple() || !Outer->L->contains(Load) ||
          Is.Unsigned != P.SortsUnsigned ||
          contentOf(S.WhileBelow ? Is.Greater : Is.Less) != S.Pivot)
        continue;
      Expr Gap = S.Array + S.Position * S.Size -
                 valueOf(Load->getPointerOperand()).Value;
      if (M.hasRoots(Gap))
        continue;
      assume(Terms.nonZero(Gap));
      Loops.back().Is->Margins.push_back(S.Upwards ? Gap : -Gap);
    }
  });
}

} // namespace heddle::ranges
