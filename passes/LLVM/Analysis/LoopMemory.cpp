#include "heddle/LLVM/Analysis/LoopMemory.h"
#include "heddle/LLVM/Analysis/Inspection.h"
#include <deque>

using namespace llvm;

namespace heddle {

namespace {
/// Past this many pairs, two arrays are tested only as wholes.
constexpr size_t MaxInPlacePairs = 8;

using Pair = std::pair<const Access *, const Access *>;

/// The accesses with one base, or the accumulators or sunk stores among them.
struct Group {
  SmallVector<const Access *, 4> Accesses;
  bool Private = false;
  /// Its iterations can be told apart only by inspection.
  bool Irregular = false;
  bool Inspected = false;
};

SmallVector<Pair, 8> pairsOf(const Group &X, const Group &Y) {
  SmallVector<Pair, 8> Pairs;
  for (auto [I, A] : enumerate(X.Accesses))
    for (const Access *B : ArrayRef(Y.Accesses).drop_front(&X == &Y ? I : 0))
      if (mayConflict(*A, *B))
        Pairs.emplace_back(A, B);
  return Pairs;
}

class Checker {
public:
  Checker(const LoopQuestion &Loop, Dependences &Tests, Summaries &Callees)
      : Loop(Loop), Tests(Tests), Callees(Callees), Steering(Loop.Steering),
        Inspector(Tests, Loop.Counter, Loop.Last),
        Guard(Loop.Last.context().constant(0)) {}
  LoopMemory run();

private:
  bool steers(const Access &A) const {
    return !A.Writes && Steering.contains(A.Inst);
  }
  void formGroups();
  void checkWithin(size_t Index);
  Expr independent(const Access &A, const Access &B);
  bool privatize(size_t Index);
  void checkBetween(size_t First, size_t Second);
  Expr inPlace(ArrayRef<Pair> Pairs);
  Expr byInspectingHeaders(const Access &A, const Access &B);
  bool listByAllocation();
  bool listByRange();
  void inspect();
  void fail(const Access &A, const Access &B);
  void describeAliases();

  const LoopQuestion &Loop;
  Dependences &Tests;
  Summaries &Callees;
  LoadSet Steering;
  Inspection Inspector;
  std::vector<Group> Groups;
  std::optional<Pair> FirstInspected;
  /// Listed in the place of their buffers, and as written if those are.
  MapVector<const Access *, bool> Headers;
  std::deque<Access> Listings;
  bool InspectsSteering = false;
  Expr Guard;
  LoopMemory Result;
};

void Checker::fail(const Access &A, const Access &B) {
  for (const Access *Each : {&A, &B})
    if (steers(*Each))
      Result.Unstable.insert(Each->Inst);
  Result.WantsCallers |= !haveSameBase(A, B);
  if (!Result.Refused)
    Result.Refused = conflictBetween(A, B, "in another iteration");
}

void Checker::formGroups() {
  Groups.resize(Loop.Sunk.size(), {{}, /*Private=*/true});
  for (const Access &A : Loop.Print.Accesses) {
    Steering.insert_range(A.Steering);
    auto Same = find_if(Groups, [&](const Group &G) {
      if (G.Private)
        return is_contained(Loop.Sunk[&G - Groups.data()].Stores, A.Inst);
      return haveSameBase(*G.Accesses[0], A) && haveSameBase(A, *G.Accesses[0]);
    });
    (Same == Groups.end() ? Groups.emplace_back() : *Same)
        .Accesses.push_back(&A);
  }
  for (const Instruction *Load : Loop.Print.Hidden)
    if (Steering.contains(Load))
      Result.Unstable.insert(Load);
  for (const Access &A : Loop.Print.Accesses) {
    if (Guard && Loop.Print.Does.SetsErrno)
      Guard = allOf(Guard, missesErrno(A, Guard.context()));
    if (!steers(A))
      continue;
    // Finding these first saves comparing ranges that rest on them.
    for (const Access &Write : Loop.Print.Accesses)
      if (Write.Writes && Write.Base == A.Base && meetInOneIteration(Write, A))
        fail(Write, A);
    if (Expr Both = allOf(Guard, isAsExpected(A)))
      Guard = Both;
    else
      Result.Unstable.insert(A.Inst);
  }
}

/// For containers that are members of objects in a table.
Expr Checker::byInspectingHeaders(const Access &A, const Access &B) {
  if (!Loop.MayInspect || steers(A) || steers(B) || Tests.isOverBudget())
    return {};
  return Tests.ownedApart(
      A, B, Loop.Counter, Loop.Last,
      [&](const Access &X, const Access &Y) -> Expr {
        Access First = X, Second = Y;
        First.Writes = Second.Writes = true;
        if (!Inspector.couldSeparate(First, Second))
          return {};
        // A header comes in the place of either.
        for (const Access *Listed : {&X, &Y})
          for (const Access *Owner : {&A, &B})
            for (const Access *Part = Owner; Part; Part = Part->Holder.get())
              if (Part == Listed)
                Headers[Listed] |= Owner->Writes;
        FirstInspected = FirstInspected.value_or(Pair(&A, &B));
        return Guard * 0;
      });
}

Expr Checker::independent(const Access &A, const Access &B) {
  if (Tests.isOverBudget())
    return {};
  // A load that steers must not be overwritten even by its own iteration.
  bool Whole = steers(A) || steers(B);
  auto Across = [&](Scanning Scans) {
    return Whole ? Expr()
                 : Tests.apartAcross(A, B, Loop.Counter, Loop.Last, Scans);
  };
  Expr Condition = Across(Scanning::Never);
  if (!alwaysHolds(Condition) && &A != &B)
    Condition = anyOf(Condition, Tests.neverMeet(A, B, Scanning::Never));
  if (!Whole && !alwaysHolds(Condition))
    Condition =
        anyOf(Condition, Tests.ownedApart(A, B, Loop.Counter, Loop.Last));
  // a[i] = a[i + 3] is parallel, but only for three iterations.
  Expr Last = stripWraps(Loop.Last, 32);
  if (const Atom *Bound = (Last - Last.constantTerm()).asAtom();
      Bound && Condition &&
      !isPlausible(substitute(
          Condition, Bound, Guard.context().of(Bound) + Loop.FewestIterations)))
    return {};
  Condition = Condition ? Condition : Across(Scanning::Allowed);
  return Condition ? Condition : byInspectingHeaders(A, B);
}

bool Checker::privatize(size_t Index) {
  Group &G = Groups[Index];
  std::optional<heddle_buffer_kind> Kind;
  Group Sums{{}, true}, Others;
  for (const Access *A : G.Accesses) {
    std::optional<heddle_buffer_kind> Own = accumulatorKind(*A);
    Kind = Kind ? Kind : Own;
    (Own && Own == Kind ? Sums : Others).Accesses.push_back(A);
  }
  std::optional<PrivateBuffer> Buffer;
  // Scratch moves the whole object, and would take other groups along.
  bool Alone = count_if(Groups, [&](const Group &Other) {
                 return haveSameBase(*Other.Accesses[0], *G.Accesses[0]);
               }) == 1;
  if (Alone && none_of(G.Accesses, [&](const Access *A) { return steers(*A); }))
    Buffer = asScratch(G.Accesses, Loop.Where, Tests, Callees);
  if (Buffer) {
    G.Private = true;
  } else {
    Buffer = Kind ? asAccumulators(Sums.Accesses, Loop.Where, Tests) : Buffer;
    if (!Buffer)
      return false;
    G = std::move(Sums);
    if (!Others.Accesses.empty())
      Groups.push_back(std::move(Others));
  }
  Guard = allOf(Guard, Buffer->Range.Valid);
  Result.Buffers.push_back(std::move(*Buffer));
  return true;
}

void Checker::checkWithin(size_t Index) {
  Expr Needed = Guard;
  SmallVector<Pair, 4> Open;
  bool Steers =
      any_of(Groups[Index].Accesses, [&](auto *A) { return steers(*A); });
  for (auto [A, B] : pairsOf(Groups[Index], Groups[Index])) {
    if (Expr Both = allOf(Needed, independent(*A, *B)))
      Needed = Both;
    else
      Open.emplace_back(A, B);
    // One is enough to know that formulas will not do.
    if (!Open.empty() && !Steers)
      break;
  }
  if (Open.empty()) {
    Result.Doubtful |= Needed != Guard;
    Guard = Needed;
    return;
  }
  // With an unstable load the ranges mean nothing yet.
  bool Unstable = any_of(
      Open, [&](Pair P) { return steers(*P.first) || steers(*P.second); });
  if (!Unstable && privatize(Index))
    return;
  for (auto [A, B] : Open) {
    if (Unstable || !Loop.MayInspect || !Inspector.couldSeparate(*A, *B))
      fail(*A, *B);
    FirstInspected = FirstInspected.value_or(Pair(A, B));
  }
  Groups[Index].Irregular = Groups[Index].Inspected = true;
}

/// The two may also be one array that is updated in place, as in add(a, a, b).
Expr Checker::inPlace(ArrayRef<Pair> Pairs) {
  Expr All = Pairs.size() <= MaxInPlacePairs ? Guard * 0 : Expr();
  for (auto [A, B] : Pairs) {
    if (!All || steers(*A) || steers(*B) ||
        (A->Address - A->Base) != (B->Address - B->Base))
      return {};
    All = allOf(All, Tests.apartAcross(*A, *B, Loop.Counter, Loop.Last,
                                       Scanning::Never));
  }
  return All;
}

void Checker::checkBetween(size_t First, size_t Second) {
  Group &X = Groups[First], &Y = Groups[Second];
  SmallVector<Pair, 8> Pairs = pairsOf(X, Y);
  erase_if(Pairs, [&](Pair P) {
    auto [A, B] = P;
    return Tests.areDistinct(*A, *B) ||
           ((A->Holder || B->Holder) && !Tests.isOverBudget() &&
            alwaysHolds(Tests.neverMeet(*A, *B, Scanning::Never)));
  });
  bool Disjoint = true, AnyPrivate = X.Private || Y.Private;

  SmallSetVector<const Access *, 4> Left, Right;
  Left.insert_range(make_first_range(Pairs));
  Right.insert_range(make_second_range(Pairs));
  Expr Apart;
  if (!Pairs.empty() && Left[0]->Base.isInvariant() &&
      Right[0]->Base.isInvariant() && !haveSameBase(*Left[0], *Right[0]))
    Apart = areApart(Tests.hull(Left.getArrayRef(), Scanning::Never),
                     Tests.hull(Right.getArrayRef(), Scanning::Never));
  if (Apart) {
    Expr Either = anyOf(Apart, AnyPrivate ? Expr() : inPlace(Pairs));
    Disjoint = Either == Apart;
    Guard = allOf(Guard, Either);
    Pairs.clear();
  }
  for (auto [A, B] : Pairs) {
    Expr Condition = Tests.isOverBudget()
                         ? Expr()
                         : Tests.neverMeet(*A, *B, Scanning::Allowed);
    // Both may be in one container that is this iteration's alone.
    if (!AnyPrivate && !steers(*A) && !steers(*B) && !Tests.isOverBudget() &&
        (!Condition || !A->Base.isInvariant() || !B->Base.isInvariant()))
      if (Expr Owned = Tests.ownedApart(*A, *B, Loop.Counter, Loop.Last);
          Owned && !alwaysHolds(Condition) && Owned != Condition) {
        Condition = anyOf(Owned, Condition);
        Disjoint = false;
      }
    Result.WantsCallers |= !Condition || Condition.has(ExprNode::Scans);
    if (!Condition && !AnyPrivate && (Condition = byInspectingHeaders(*A, *B)))
      Disjoint = false;
    if (Expr Both = allOf(Guard, Condition)) {
      Guard = Both;
    } else if (Loop.MayInspect && !AnyPrivate &&
               Inspector.couldSeparate(*A, *B)) {
      X.Inspected = Y.Inspected = true;
      InspectsSteering |= steers(*A) || steers(*B);
      Disjoint = false;
      FirstInspected = FirstInspected.value_or(Pair(A, B));
    } else {
      fail(*A, *B);
    }
  }
  if (Disjoint)
    Result.Aliases.Disjoint.emplace_back(First, Second);
}

/// Objects of several classes differ in size, so the fields of the largest
/// would reach into a small one's neighbour. It is enough that they are
/// different allocations.
bool Checker::listByAllocation() {
  SmallVector<std::pair<const Access *, bool>, 16> All(Headers.begin(),
                                                       Headers.end());
  for (const Group &G : Groups)
    for (const Access *A : G.Accesses)
      if (G.Inspected)
        All.emplace_back(A, A->Writes);
  auto IsOfOneClass = [](const Access *A) {
    const auto *Call = dyn_cast<CallBase>(A->Site);
    return Call && Call->hasFnAttr(Dispatcher);
  };
  if (InspectsSteering || none_of(make_first_range(All), IsOfOneClass) ||
      !all_of(make_first_range(All), [&](const Access *A) {
        return A->Base.innermost() == Loop.Counter &&
               Tests.isStartOfAllocation(*A);
      }))
    return false;
  return all_of(All, [&](auto Entry) {
    Access Start;
    Start.Base = Start.Address = Entry.first->Base;
    Start.Size = Guard.context().constant(1);
    Start.Writes = Entry.second;
    return Inspector.addByIteration(Start);
  });
}

bool Checker::listByRange() {
  bool Listed = true;
  for (auto [Index, G] : enumerate(Groups)) {
    if (!G.Inspected)
      continue;
    // A group that is sound in itself needs only to be apart from the others.
    for (const Access *A : G.Accesses) {
      bool Rows = !A->Base.isInvariant() && A->Base.innermost() == Loop.Counter;
      if (steers(*A) && G.Irregular)
        Listed &= Inspector.addWhole(*A, -1);
      else if (G.Irregular || (Rows && !steers(*A)))
        Listed &= Inspector.addByIteration(*A);
      else
        Listed &= Inspector.addWhole(*A, -2 - int64_t(Index));
    }
  }
  for (auto [Header, Writes] : Headers) {
    Access &Own = Listings.emplace_back(*Header);
    Own.Writes = Writes;
    Listed &= Inspector.addByIteration(Own);
  }
  return Listed;
}

void Checker::inspect() {
  bool Listed = listByAllocation() || listByRange();
  Expr Both = Listed ? allOf(Guard, Inspector.condition()) : Expr();
  if (!Both)
    fail(*FirstInspected->first, *FirstInspected->second);
  Guard = Both;
  Result.Doubtful = true;
}

void Checker::describeAliases() {
  for (const Group &G : Groups) {
    auto &Members = Result.Aliases.Members.emplace_back();
    for (const Access *A : G.Accesses)
      if (Value *Pointer = getLoadStorePointerOperand(A->Site);
          Pointer && Loop.Where.origins(Pointer).size() == 1)
        Members.push_back(A->Site);
  }
}

LoopMemory Checker::run() {
  formGroups();
  if (Result.Refused)
    return std::move(Result);
  auto IsOpen = [&] {
    return Guard && (!Result.Refused || !Result.Unstable.empty());
  };
  for (size_t I = Loop.Sunk.size(); I < Groups.size() && IsOpen(); ++I)
    checkWithin(I);
  for (size_t I = 0; I < Groups.size(); ++I)
    for (size_t J = I + 1; J < Groups.size() && IsOpen(); ++J)
      checkBetween(I, J);
  if (FirstInspected && !Result.Refused && Guard)
    inspect();
  if (Result.Refused ? Tests.isOverBudget() : !Guard) {
    Result.Refused = {"Budget", "its accesses are too many to compare"};
    Result.Unstable.clear();
    Result.WantsCallers = false;
  }
  if (!Result.Refused && Result.Unstable.empty()) {
    Result.Guard = Guard;
    describeAliases();
  }
  return std::move(Result);
}
} // namespace

Refusal conflictBetween(const Access &A, const Access &B, StringRef When) {
  const Access &Write = A.Writes ? A : B, &Other = A.Writes ? B : A;
  std::string Reason = describe(Write) + " may touch the same memory as " +
                       (&A == &B ? "itself" : describe(Other));
  if (!When.empty())
    Reason += " " + When.str();
  if (!haveSameBase(A, B))
    return {"Alias", Reason,
            "if they are separate arrays, pass them as 'restrict' parameters"};
  if (When.empty())
    return {"Dependence", Reason};
  if (Write.Address.isInvariant() && isa<StoreInst>(Write.Inst))
    return {"Dependence", Reason, "keep the value in a local variable"};
  return {"Dependence", Reason, "write the results to a second array"};
}

LoopMemory checkLoopMemory(const LoopQuestion &Loop, Dependences &Tests,
                           Summaries &Callees) {
  return Checker(Loop, Tests, Callees).run();
}

} // namespace heddle
