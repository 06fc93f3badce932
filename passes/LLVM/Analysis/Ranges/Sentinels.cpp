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
#include "Walker.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace heddle::ranges {

namespace {
constexpr size_t MaxSentinels = 2, MaxWays = 32, MaxEvents = 24;
constexpr int64_t MaxStride = 1024;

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

} // namespace

/// Whether a store is to the other fields of an element, or to a temporary.
bool Walker::missesKeys(const Sentinel &S, const Path &Store) const {
  if (isTemporary(Store.Address))
    return M.Roots.at(M.rootOf(S.Array)).Is == Root::Given;
  Expr Offset = Store.Address - S.Array;
  if (!Offset || !isElement(S, Store.Address - Offset.constantTerm()))
    return false;
  int64_t After = remainderOf(Offset.constantTerm(), S.Size);
  return After >= bytesOf(P.Sorts, *P.F) && After + Store.Bytes <= S.Size;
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
  int64_t KeyBytes = bytesOf(Load->getType(), *P.F);
  int64_t Step = WhileBelow ? KeyBytes : -KeyBytes;
  ScalarEvolution &SE = Now->View.SE;
  if (const auto *Moves =
          dyn_cast<SCEVAddRecExpr>(SE.getSCEV(Load->getPointerOperand())))
    if (const auto *By = dyn_cast<SCEVConstant>(Moves->getStepRecurrence(SE)))
      Step = By->getAPInt().getSExtValue();
  if (Step > MaxStride || Step < -MaxStride || std::abs(Step) < KeyBytes)
    return;
  if (!P.Sorts) {
    M.learn(P.Sorts, Load->getType());
    P.SortsUnsigned = Unsigned;
    P.Stride = std::abs(Step);
    // What this walk has seen so far was not recorded.
    return;
  }
  if (P.Sorts != Load->getType() || P.SortsUnsigned != Unsigned ||
      P.Stride != std::abs(Step))
    return;

  Sentinel New{Context.of(M.rootOf(valueOf(Arrays[0]).Value)) +
                   P.KeyOffset.value_or(0),
               P.Stride, contentOf(Pivot), WhileBelow, Step > 0};
  if (!L.isLoopInvariant(Pivot)) {
    New.PivotAddress =
        exactAddress(cast<LoadInst>(Pivot)->getPointerOperand(), *Pivot);
    if (!isElement(New, New.PivotAddress) && P.KeyOffset)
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
    bool IsElement = Step->Content && isElement(S, Step->Address);
    if (Step->Writes ||
        (Step->Does == Path::Store && !IsElement && !missesKeys(S, *Step)))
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
          Load->getType() != P.Sorts || Is.Unsigned != P.SortsUnsigned ||
          contentOf(S.WhileBelow ? Is.Greater : Is.Less) != S.Pivot)
        continue;
      Expr Gap = S.Array + S.Position * S.Size -
                 valueOf(Load->getPointerOperand()).Value;
      if (M.hasRoots(Gap))
        continue;
      if (!P.KeyOffset) {
        int64_t Offset =
            Gap ? remainderOf(-Gap.constantTerm(), S.Size) : S.Size;
        if (Offset + bytesOf(P.Sorts, *P.F) <= S.Size)
          M.learn(P.KeyOffset, std::optional(Offset));
        continue;
      }
      assume(Terms.nonZero(Gap));
      Loops.back().Is->Margins.push_back(S.Upwards ? Gap : -Gap);
    }
  });
}

} // namespace heddle::ranges
