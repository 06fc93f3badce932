// States an item's footprint as spans, which the driver can evaluate just
// before the item.
#include "heddle/LLVM/Analysis/Barriers.h"
#include "heddle/LLVM/Analysis/Library.h"
#include "heddle/LLVM/Analysis/Ranges.h"
#include "heddle/LLVM/Planning/Flows.h"
#include "heddle/LLVM/Planning/Planner.h"
#include "heddle/runtime.h"
#include "llvm/Analysis/AliasAnalysis.h"
#include "llvm/IR/IntrinsicInst.h"
#include <deque>

using namespace llvm;

namespace heddle {

namespace {
constexpr unsigned MaxRounds = 4, MaxFailingBlocks = 16;
/// Past this many, the spans of one object become one.
constexpr size_t ManySpans = 12;
/// Accesses this close, in bytes and in rows, are taken as one block.
constexpr int64_t NearBytes = 256, NearRows = 4;

bool isFree(const Instruction *I) {
  const auto *Call = dyn_cast<CallBase>(I);
  std::optional<LibraryModel> Model = Call ? libraryModel(*Call) : std::nullopt;
  return Model && Model->Frees;
}

/// What the address moves by as its variables step, largest first.
SmallVector<Expr, 4> stridesOf(Expr Address, Expr Size) {
  SmallVector<Expr, 4> Strides;
  for (const Term &T : Address.terms())
    for (const Atom *A : T.Factors) {
      Expr Stride = A->Innermost ? Address.split(A).first : Expr();
      if (!Stride.isInvariant())
        continue;
      Stride = leansNegative(Stride) ? -Stride : Stride;
      // A triangle's rows start n + 1 apart, in a matrix whose pitch is n.
      if (!Stride.asConstant() && Stride.constantTerm() != 0)
        Strides.push_back(Stride - Stride.constantTerm());
      if (Stride != Size)
        Strides.push_back(Stride);
    }
  sort(Strides, [](Expr A, Expr B) {
    return std::pair(typicalValue(A), A.id()) >
           std::pair(typicalValue(B), B.id());
  });
  return Strides;
}

void addColumns(FlowSpan &S, const Access &A) {
  Bounds Range(A.Address.context(), A.Facts, Scanning::Never);
  Expr Address = Range.unwrap(A.Address);
  if (!Address)
    return;
  for (Expr Pitch : stridesOf(Address, A.Size)) {
    if (S.Columns.size() == HEDDLE_SPAN_PITCHES ||
        any_of(S.Columns, [&](auto &C) { return C.Pitch == Pitch; }))
      continue;
    // The base stays whole, so that an array's columns keep their order.
    Expr Within = A.Base + (Address - A.Base).divide(Pitch).second;
    Expr First = Range.lower(Within), Last = Range.upper(Within + A.Size);
    if (First.isInvariant() && Last.isInvariant() &&
        isPlausible(Pitch - (Last - First) - 1))
      S.Columns.push_back({assuming(Range.assumptions(), Pitch), First, Last});
  }
}

bool areNear(const FlowSpan &A, const FlowSpan &B) {
  if (!A.Begin || !B.Begin)
    return !A.Begin && !B.Begin;
  auto IsSmall = [](Expr E, int64_t Limit) {
    return E && E.range().Lo >= -Limit && E.range().Hi <= Limit;
  };
  if (A.Columns.size() != B.Columns.size())
    return false;
  Expr Distance = withoutAssumptions(A.Begin - B.Begin);
  for (auto [X, Y] : zip(A.Columns, B.Columns)) {
    if (withoutAssumptions(X.Pitch) != withoutAssumptions(Y.Pitch) ||
        !IsSmall(withoutAssumptions(X.First - Y.First), NearBytes))
      return false;
    if (auto [Rows, Rest] = Distance.divide(withoutAssumptions(X.Pitch));
        IsSmall(Rows, NearRows))
      Distance = Rest;
  }
  return IsSmall(Distance, NearBytes);
}

void merge(FlowSpan &Into, const FlowSpan &From, bool Near) {
  Into.Begin = minOf(Into.Begin, From.Begin);
  Into.End = maxOf(Into.End, From.End);
  if (!Into.Begin || !Into.End)
    Into.Begin = Into.End = {};
  if (Into.Object != From.Object)
    Into.Object = {};
  if (!Near || !Into.Begin)
    Into.Columns.clear();
  for (auto [X, Y] : zip(Into.Columns, From.Columns))
    X = {minOf(X.Pitch, Y.Pitch), minOf(X.First, Y.First),
         maxOf(X.Last, Y.Last)};
  Into.RestsOnLoads |= From.RestsOnLoads;
  auto OwnerOf = [](const Access &A) {
    return A.Holder ? std::pair(A.Holder->Object, A.Holder->Holder.get())
                    : std::pair<Value *, const Access *>();
  };
  for (const Access &A : From.Samples)
    if (none_of(Into.Samples, [&](auto &B) {
          return A.tag() == B.tag() && OwnerOf(A) == OwnerOf(B);
        }))
      Into.Samples.push_back(A);
}

void add(std::vector<FlowSpan> &Spans, FlowSpan S, bool OnlyNear) {
  for (FlowSpan &Other : Spans)
    if (Other.Samples[0].Object == S.Samples[0].Object &&
        Other.Writes == S.Writes && Other.Steers == S.Steers)
      if (bool Near = areNear(Other, S); Near || !OnlyNear)
        return merge(Other, S, Near);
  Spans.push_back(std::move(S));
}

class Describer {
public:
  Describer(FlowItem &I, const Scope &Where, Planner &Module, unsigned For,
            const SearchState &State, LoadSet &Opaque)
      : I(I), Where(Where), Module(Module), For(For), State(State),
        Context(Module.Callees.context()), Opaque(Opaque),
        Values(Context, Where, Opaque),
        Print(footprintOf(I.Code, Where, Values, Module.Callees, Opaque)) {}

  /// Adds to Opaque if the spans rest on a load that the item may overwrite.
  void run(bool WithRanges);

private:
  bool isOwn(const Access &A) const;
  Expr keepsItsLoads(Dependences &Tests);
  void coverByInduction();
  void checkSteering(Dependences &Tests);
  FlowSpan spanOf(const Access &A, const Hull &Range);

  FlowItem &I;
  const Scope &Where;
  Planner &Module;
  unsigned For;
  const SearchState &State;
  ExprContext &Context;
  LoadSet &Opaque;
  Translator Values;
  Footprint Print;
  LoadSet Steering;
};

/// What the item allocates reaches later items only through what it stores or
/// returns, which orders them after it.
bool Describer::isOwn(const Access &A) const {
  return isa<ConstantPointerNull>(A.Object) ||
         is_contained(I.Locals, A.Object) || State.Objects.contains(A.Object) ||
         (Where.contains(A.Object) && isNoAliasCall(A.Object));
}

/// That no call of the function overwrites what its summary rests on. This is
/// tested in the middle of the call, so the ranges in it cannot rest on those
/// loads.
Expr Describer::keepsItsLoads(Dependences &Tests) {
  const Summary &Whole = Module.Callees.of(Where.View.F);
  std::deque<Access> Vague;
  Expr Guard = Context.constant(0);
  for (const Access &Read : Whole.Accesses)
    for (const Access &Write : Whole.Accesses) {
      if (Read.Writes || !Whole.Steering.contains(Read.Inst) || !Write.Writes)
        continue;
      Expr Apart = Tests.neverMeet(Read, Write, Scanning::Never);
      if (withoutAssumptions(Apart).has(ExprNode::Loads)) {
        Access &Anywhere = Vague.emplace_back(Write);
        Anywhere.Address = Anywhere.Size = {};
        Apart = Tests.neverMeet(Read, Anywhere, Scanning::Never);
      }
      Guard = allOf(Guard, Apart);
    }
  return Guard;
}

/// A partition's scans have no bounds of their own, but stay within the range
/// of the call that they are in.
void Describer::coverByInduction() {
  if (!Module.Callees.isRecursive(Where.View.F))
    return;
  Dependences Tests(Context, Where, Values, Module.Pointers, For);
  Expr Guard = keepsItsLoads(Tests);
  std::vector<Access> All;
  bool Covered = false;
  for (const Access &A : Print.Accesses) {
    SmallVector<Access, 2> Cover;
    if (Guard && !isOwn(A) && !Tests.hull(A, Scanning::Never))
      Cover = Module.Callees.ranges().cover(A, Where, Values);
    Covered |= !Cover.empty();
    append_range(All, Cover.empty() ? ArrayRef(A) : ArrayRef(Cover));
  }
  Print.Accesses = std::move(All);
  if (Covered)
    I.Guard = Guard;
}

void Describer::checkSteering(Dependences &Tests) {
  for (size_t Next = 0; Next < Steering.size(); ++Next)
    for (const Access &Read : Print.Accesses) {
      if (Read.Inst != Steering[Next] || Read.Writes)
        continue;
      Expr Guard = isOwn(Read) ? Expr() : allOf(I.Guard, isAsExpected(Read));
      Steering.insert_range(Read.Steering);
      for (const Access &Write : Print.Accesses)
        if (Guard && Write.Writes && !Tests.areDistinct(Read, Write)) {
          Guard = allOf(Guard, Tests.neverMeet(Read, Write, Scanning::Never));
          Steering.insert_range(Write.Steering);
        }
      if (Guard)
        I.Guard = Guard;
      else
        Opaque.insert(Read.Inst);
    }
}

FlowSpan Describer::spanOf(const Access &A, const Hull &Range) {
  FlowSpan S;
  S.Writes = A.Writes;
  S.Steers = !A.Writes && Steering.contains(A.Inst);
  S.RestsOnLoads = !A.Steering.empty();
  S.Samples = {A};
  if (Range) {
    S.Begin = assuming(Range.Valid, Range.Begin);
    S.End = Range.End;
    if (S.Begin && A.Address && A.Base.isInvariant())
      addColumns(S, A);
  }
  if (!S.Begin.isInvariant() || !S.End.isInvariant())
    S.Begin = S.End = {};
  if (A.Base.isInvariant() && (A.Steering.empty() || Range) &&
      (isIdentifiedObject(A.Object) && !isa<Argument>(A.Object)
           ? !isa<GlobalValue>(A.Object)
           : Module.Pointers.isStartOfAllocation(A.Object, For)))
    S.Object = A.Base;
  return S;
}

void Describer::run(bool WithRanges) {
  I.Does = Print.Does;
  I.Takes = Print.Takes;
  I.Guard = Context.constant(0);
  I.Spans.clear();
  if (Print.Does.Barrier || Print.Accesses.empty() || I.Frees)
    return;
  if (WithRanges)
    coverByInduction();
  Dependences Tests(Context, Where, Values, Module.Pointers, For);
  std::vector<Hull> Ranges;
  for (const Access &A : Print.Accesses)
    if (Ranges.emplace_back(
            WithRanges && !isOwn(A) ? Tests.hull(A, Scanning::Never) : Hull()))
      Steering.insert_range(A.Steering);
  Steering.insert_range(Values.takeSteering());
  checkSteering(Tests);
  for (auto [A, Range] : zip(Print.Accesses, Ranges))
    if (!isOwn(A))
      add(I.Spans, spanOf(A, Range), /*OnlyNear=*/true);
  if (I.Spans.size() > ManySpans)
    for (FlowSpan &S : std::exchange(I.Spans, {}))
      add(I.Spans, std::move(S), /*OnlyNear=*/false);
  // A read of what the item writes anyway says nothing new.
  for (FlowSpan &S : I.Spans)
    for (FlowSpan &W : I.Spans)
      if (!S.Samples.empty() && !S.Writes && !S.Steers && S.Begin && W.Writes &&
          W.Begin == S.Begin && W.End == S.End && W.Columns.empty() &&
          W.Samples[0].Object == S.Samples[0].Object) {
        merge(W, S, /*Near=*/false);
        S.Samples.clear();
      }
  erase_if(I.Spans, [](const FlowSpan &S) { return S.Samples.empty(); });
}
} // namespace

void describeItem(FlowItem &I, const FunctionView &View, Planner &Module,
                  unsigned For, const FlowRegion &R) {
  const SearchState &State = R.State;
  I.Recursive = Module.Callees.isRecursiveCall(*I.First);
  I.Frees = any_of(I.Code, isFree) && all_of(I.Code, [](Instruction *Part) {
              return isFree(Part) || !Part->mayReadOrWriteMemory();
            });
  I.Guard = Module.Callees.context().constant(0);
  I.Takes = {I.Guard};
  if (I.Code.size() > 1 || I.First->mayReadOrWriteMemory() ||
      isa<CallBase>(I.First)) {
    Scope Where(View, I.Code);
    I.Locals = Where.confinedLocals(Scope::Small);
    LoadSet Opaque;
    for (unsigned Round = 1;; ++Round) {
      size_t Before = Opaque.size();
      Describer(I, Where, Module, For, State, Opaque).run(Round < MaxRounds);
      if (Opaque.size() == Before)
        break;
    }
  }
  // Nothing after a failure that must be exact may have begun.
  FailurePlan Own = R.Failing;
  Own.Does.Fails = I.Does.Fails;
  for (auto [From, To] : View.Failures.heldEdges())
    if (I.Failing.contains(const_cast<BasicBlock *>(To)))
      Own.Does.Fails |= View.Failures.waysOf(From, To);
  Own.Does.Fails &= R.Failing.Does.Fails;
  auto UsesState = [&](Instruction *Part) {
    auto *Call = dyn_cast<CallBase>(Part);
    return (Call && State.Users.contains(Call->getCalledFunction())) ||
           any_of(Part->operands(),
                  [&](Use &U) { return State.Operands.contains(&U); });
  };
  I.Movable = (I.Join || !I.First->isTerminator()) && !I.Does.Barrier &&
              !Own.mustBeExact() && I.Failing.size() <= MaxFailingBlocks &&
              !I.First->isLifetimeStartOrEnd() &&
              none_of(I.Code, changesFrame) &&
              (I.Recursive || none_of(I.Code, UsesState));
  const auto *Call = dyn_cast<IntrinsicInst>(I.First);
  I.Drains = I.Does.Barrier || (I.Does.Prints && R.Failing) ||
             isa<ReturnInst>(I.First) ||
             (Call && Call->getIntrinsicID() == Intrinsic::stackrestore);
}

} // namespace heddle
