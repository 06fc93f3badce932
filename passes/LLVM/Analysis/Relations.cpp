#include "heddle/LLVM/Analysis/Relations.h"
#include "llvm/Analysis/LoopInfo.h"

using namespace llvm;

namespace heddle {

namespace {
/// Stepping through a map reads only its links, which no other store changes.
bool passesBy(const Access &Walk, const Access &Write) {
  const auto *Call = dyn_cast<CallBase>(Walk.Inst);
  std::optional<LibraryModel> Model = Call ? libraryModel(*Call) : std::nullopt;
  StringRef Stored = accessedType(Write.tag());
  return Model && Model->Links && !Model->Links->Changes &&
         isa<StoreInst>(Write.Inst) && !Stored.empty() &&
         !Stored.contains("_Rb_tree") && !accessesLink(*Write.Inst);
}
} // namespace

Relations::Relations(const LoopSteps &Loop)
    : Loop(Loop), Counter(Loop.Values.counter(*Loop.Where.loop())) {
  Loop.Values.takeSteering();
  for (const llvm::Loop *L : Loop.Where.loop()->getLoopsInPreorder())
    Loop.Values.lastIteration(*L);
  Last = Loop.Values.lastIteration(*Loop.Where.loop());
  LoadSet Steering = Loop.Values.takeSteering();
  for (const Step &S : Loop.Steps) {
    for (const Access &A : S.Shared) {
      Accesses.push_back(&A);
      Steering.insert_range(A.Steering);
    }
    for (const StreamUse &Stream : S.Streams)
      Steering.insert_range(Stream.Steering);
  }
  for (const Instruction *Load : Steering)
    checkStability(Load);
  if (!Unstable.empty())
    return;
  for (auto [Index, A] : enumerate(Accesses))
    for (const Access *B : ArrayRef(Accesses).drop_front(Index))
      if (mayConflict(*A, *B) && !Loop.Tests.areDistinct(*A, *B))
        Pairs.push_back(relate(*A, *B));
}

Expr Relations::neverMeet(const Access &A, const Access &B) const {
  if (Loop.Tests.areDistinct(A, B) || passesBy(A, B) || passesBy(B, A))
    return Loop.Callees.context().constant(0);
  Expr Apart = Loop.Tests.isOverBudget()
                   ? Expr()
                   : Loop.Tests.neverMeet(A, B, Scanning::Allowed);
  // A false hope loses the whole loop, where an order may lose nothing.
  return Apart && haveSameBase(A, B) && typicalValue(Apart) < 0 ? Expr()
                                                                : Apart;
}

void Relations::checkStability(const Instruction *Load) {
  Stability Result{Loop.Callees.context().constant(0), {}};
  const Value *Pointer = getLoadStorePointerOperand(Load);
  // Reads of memory that nothing writes are left out.
  bool IsListed = isa_and_nonnull<Constant>(Pointer);
  if (const auto *Global = dyn_cast_if_present<GlobalVariable>(
          Pointer ? stripOffsets(const_cast<Value *>(Pointer)) : nullptr))
    IsListed |= Global->isConstant();
  for (const Access *Read : Accesses) {
    if (Read->Inst != Load || !Result.Needs)
      continue;
    IsListed = true;
    Result.Relied.insert_range(Read->Steering);
    if (Read->Surprise)
      Result.Needs = allOf(Result.Needs, isAsExpected(*Read));
    else if (Read->Site == Load)
      Result.Needs = {};
    for (const Access *Write : Accesses)
      if (Result.Needs && Write->Writes && !isDeallocation(*Write->Site) &&
          !Loop.Tests.areDistinct(*Write, *Read)) {
        Result.Needs = allOf(Result.Needs, neverMeet(*Write, *Read));
        Result.Relied.insert_range(Write->Steering);
      }
  }
  bool IsPrivate = any_of(Loop.Steps, [&](const Step &S) {
    return any_of(S.Private, [&](const Access &A) { return A.Inst == Load; });
  });
  if (Result.Needs && IsListed && !IsPrivate)
    Stable[Load] = std::move(Result);
  else
    Unstable.insert(Load);
}

Relation Relations::relate(const Access &A, const Access &B) const {
  Dependences &Tests = Loop.Tests;
  Expr Never = &A == &B ? Expr() : neverMeet(A, B);
  if (alwaysHolds(Never) || (Never && !haveSameBase(A, B)))
    return {&A, &B, Relation::Apart, Never};
  Expr Across;
  if (!Tests.isOverBudget())
    Across = Tests.apartAcross(A, B, Counter, Last, Scanning::Never);
  // Two unrelated pointers seldom name one array.
  if (Across && !alwaysHolds(Across) &&
      (!haveSameBase(A, B) || typicalValue(Across) < 0))
    Across = {};
  if (!Across && !Tests.isOverBudget())
    Across = Tests.ownedApart(A, B, Counter, Last);
  if (Across)
    return {&A, &B, Relation::SameIteration, anyOf(Across, Never)};
  return {&A, &B, Never ? Relation::Apart : Relation::Carried, Never};
}

Expr Relations::relyingOn(Expr Guard, LoadSet Loads) const {
  for (size_t Next = 0; Next < Loads.size() && Guard; ++Next) {
    auto Known = Stable.find(Loads[Next]);
    if (Known == Stable.end())
      return {};
    Guard = allOf(Guard, Known->second.Needs);
    Loads.insert_range(Known->second.Relied);
  }
  return Guard;
}

} // namespace heddle
