#include "StageMemory.h"
#include "llvm/Analysis/AliasAnalysis.h"
#include "llvm/Analysis/LoopInfo.h"

using namespace llvm;

namespace heddle {

namespace {
constexpr size_t MaxMovedObjects = 12, MaxAliasSets = 48;
/// It is copied before each batch.
constexpr int64_t MostUndoneBytes = 64 << 10;

bool mayOverlapInTime(const Relation &R, const StagePlan &Plan) {
  StageName A = Plan.ownerOf(R.A->Site), B = Plan.ownerOf(R.B->Site);
  return A != B || A == Middle;
}

bool isUsedOnlyHere(const Value &Object, const Scope &Where) {
  return (isa<AllocaInst>(Object) || isNoAliasCall(&Object)) &&
         all_of(usersThroughOffsets(Object), [&](const Instruction *I) {
           return Where.contains(I) || I->isLifetimeStartOrEnd() ||
                  isa<ICmpInst>(I) || isDeallocation(*I);
         });
}

/// It is run again for errno and the floating-point flags, if the last stage
/// finds that it has gone too far.
bool mayRerunMiddle(const StagePlan &Plan) {
  auto IsReal = [](const Value *V) { return V->getType()->isFPOrFPVectorTy(); };
  return (Plan.Flags & HEDDLE_PIPELINE_LEAVES_LATE) &&
         any_of(Plan.Code, [&](const Instruction *I) {
           return Plan.ownerOf(I) == Middle &&
                  (isa<CallBase>(I) || any_of(I->operands(), IsReal) ||
                   IsReal(I));
         });
}

/// Fields that lie apart are restored apart, since what is between them may be
/// another thread's.
std::vector<SmallVector<const Access *, 4>>
withoutGaps(SmallVector<const Access *, 4> Writes) {
  auto Offset = [](const Access *A) {
    return (A->Address - A->Base).asConstant();
  };
  if (!all_of(Writes, [&](const Access *A) {
        return Offset(A) && A->Size.asConstant();
      }))
    return {Writes};
  llvm::sort(Writes, [&](auto *A, auto *B) { return Offset(A) < Offset(B); });
  std::vector<SmallVector<const Access *, 4>> Runs;
  int64_t End = INT64_MIN;
  for (const Access *A : Writes) {
    int64_t Begin = Offset(A).value_or(0);
    if (Begin > End)
      Runs.emplace_back();
    Runs.back().push_back(A);
    End = std::max(End, Begin + A->Size.constantTerm());
  }
  return Runs;
}
} // namespace

StageMemory::StageMemory(const LoopSteps &Loop, const Relations &Known)
    : Loop(Loop), Known(Known), Claims(Loop) {
  SmallSetVector<Value *, 4> Contested;
  for (const Relation &R : Known.Pairs)
    if (R.Is == Relation::Carried && R.A->Object == R.B->Object &&
        R.A->Base.isInvariant() && Contested.size() < MaxMovedObjects &&
        !Loop.Where.contains(R.A->Object))
      Contested.insert(R.A->Object);
  for (Value *Object : Contested) {
    findScratch(*Object);
    if (Snapshot Copy(Loop, Known, *Object); Copy.isUseful())
      Snapshots.push_back(std::move(Copy));
  }
}

void StageMemory::findScratch(Value &Object) {
  SmallVector<const Access *, 8> Own;
  for (const Access *A : Known.Accesses)
    if (A->Object == &Object)
      Own.push_back(A);
  // Nothing else may reach the original.
  if (!Own[0]->Writes ||
      any_of(Known.Pairs,
             [&](const Relation &R) {
               return R.Is != Relation::Apart &&
                      (R.A->Object == &Object) != (R.B->Object == &Object);
             }) ||
      any_of(Own, [&](const Access *A) { return A->Loops.empty(); }))
    return;
  if (std::optional<PrivateBuffer> Buffer =
          asScratch(Own, Loop.Where, Loop.Tests, Loop.Callees))
    Scratch.push_back(std::move(*Buffer));
}

StageMemory::Remedy StageMemory::remedyFor(const Relation &R,
                                           const MemoryChoices &Chosen) {
  auto IsScratch = [&](const Value *Object) {
    return !Chosen.Pinned.contains(Object) &&
           any_of(Scratch, [&](auto &B) { return B.Object == Object; });
  };
  if (R.A->Object == R.B->Object && IsScratch(R.A->Object))
    return Remedy::Scratch;
  if (R.Is != Relation::Carried)
    return Remedy::None;
  if (any_of(Snapshots, [&](const Snapshot &S) {
        return !Chosen.Pinned.contains(&S.Object) && S.lifts(R);
      }))
    return Remedy::Snapshot;
  return Chosen.Claims && Claims.couldSeparate(R) ? Remedy::Claim
                                                  : Remedy::None;
}

void StageMemory::constrain(StageGraph &Graph, const MemoryChoices &Chosen) {
  Remedies.clear();
  SmallPtrSet<const Value *, 4> Moved;
  for (const Relation &R : Known.Pairs) {
    Remedy Way = Remedies.emplace_back(remedyFor(R, Chosen));
    Instruction *A = R.A->Site, *B = R.B->Site;
    if (Way == Remedy::Scratch)
      Moved.insert(R.A->Object);
    if (isDeallocation(*A))
      std::swap(A, B);
    if (R.Is == Relation::Apart || Way == Remedy::Snapshot ||
        (Way == Remedy::Claim && Claims.areApartWithinIteration(R)))
      continue;
    if (R.Is == Relation::SameIteration || Way != Remedy::None) {
      Graph.keepOrder(A, B);
    } else if (isDeallocation(*B)) {
      // No later iteration touches what is freed.
      Graph.order(A, B);
      Graph.serialize(B);
    } else {
      Graph.bind(A, B);
    }
  }
  for (const Snapshot &S : Snapshots)
    if (!Chosen.Pinned.contains(&S.Object) && !Moved.contains(&S.Object))
      S.constrain(Graph);
  for (const Access *A : Known.Accesses)
    if (Chosen.Pure && A->Writes && !Moved.contains(A->Object))
      Graph.serialize(A->Site);
}

/// A range that is written back as a whole must hold no other writes.
bool StageMemory::keepsWritesOut(const Hull &Range, const Access &Sample,
                                 function_ref<bool(const Access &)> IsOther,
                                 Conditions &Needs) const {
  for (const Access *Write : Known.Accesses)
    if (Write->Writes && IsOther(*Write) && Needs.Guard &&
        !Loop.Tests.areDistinct(Sample, *Write))
      Needs.add(areApart(Range, Loop.Tests.hull(*Write, Scanning::Never)),
                *Write);
  return bool(Needs.Guard);
}

bool StageMemory::settleScratch(const PrivateBuffer &Buffer, StagePlan &Plan,
                                Conditions &Needs) const {
  const Access *Sample = nullptr;
  unsigned Stages = 0;
  for (const Access *A : Known.Accesses)
    if (A->Object == Buffer.Object) {
      Sample = A;
      Stages |= 1 << Plan.ownerOf(A->Site);
      Needs.Relied.insert_range(A->Steering);
    }
  if (Stages == 1 << Ahead || Stages == 1 << Finish)
    return true;
  bool IsKept = !isUsedOnlyHere(*Buffer.Object, Loop.Where);
  const BasicBlock *Latch = Loop.Where.loop()->getLoopLatch();
  // Only a complete iteration leaves all that the program may read.
  if (IsKept &&
      (any_of(Plan.Exits,
              [&](const LoopExit &E) {
                return !E.IsSoft && E.At != Latch->getTerminator();
              }) ||
       !keepsWritesOut(
           Buffer.Range, *Sample,
           [&](const Access &A) { return A.Object != Buffer.Object; }, Needs)))
    return false;
  Needs.add(Buffer.Range.Valid);
  bool IsOvertaken = IsKept && (Plan.Flags & HEDDLE_PIPELINE_UNDOABLE);
  Plan.Areas.push_back(
      {Buffer.Object, Buffer.Base, Buffer.Range.Begin, Buffer.Range.End,
       Stages == 1 << Middle && !IsOvertaken ? HEDDLE_AREA_BATCH
                                             : HEDDLE_AREA_ITERATION,
       IsKept ? HEDDLE_AREA_KEPT | HEDDLE_AREA_PROBED : 0U, Buffer.Alignment});
  return true;
}

std::optional<Refusal>
StageMemory::settle(StagePlan &Plan, MemoryChoices &Chosen, Conditions &Needs) {
  SmallPtrSet<const Value *, 4> Seen(Chosen.Pinned);
  auto Pin = [&](const Value &Object) {
    Chosen.Pinned.insert(&Object);
    return Refusal{"Dependence", "its iterations share " + describe(Object)};
  };
  for (const PrivateBuffer &Buffer : Scratch)
    if (Seen.insert(Buffer.Object).second &&
        !settleScratch(Buffer, Plan, Needs))
      return Pin(*Buffer.Object);
  for (const Snapshot &Copy : Snapshots)
    if (Seen.insert(&Copy.Object).second && !Copy.settle(Plan, Needs))
      return Pin(Copy.Object);

  auto IsMoved = [&](const Access *A) {
    return any_of(Plan.Areas, [&](auto &R) { return R.Object == A->Object; });
  };
  SmallVector<const Relation *, 8> Claimed;
  for (auto [R, Way] : zip(Known.Pairs, Remedies)) {
    if (!mayOverlapInTime(R, Plan) &&
        (R.A->Object == R.B->Object || (!IsMoved(R.A) && !IsMoved(R.B))))
      continue;
    if (Way == Remedy::Claim && (IsMoved(R.A) || IsMoved(R.B)))
      return Pin(IsMoved(R.A) ? *R.A->Object : *R.B->Object);
    if (Way == Remedy::Claim)
      Claimed.push_back(&R);
    if (R.Is == Relation::Apart ||
        (R.Is == Relation::SameIteration && Way == Remedy::None)) {
      Needs.add(R.Needs, *R.A);
      Needs.Relied.insert_range(R.B->Steering);
    }
  }
  if (!Claims.settle(Claimed, Plan, Needs))
    return conflictBetween(*Claimed[0]->A, *Claimed[0]->B,
                           "in another iteration");
  if (Plan.SetsErrno.any())
    for (const Access *A : Known.Accesses)
      if (Expr Misses = missesErrno(*A, Loop.Callees.context());
          !alwaysHolds(Misses))
        Needs.add(Misses, *A);
  return std::nullopt;
}

std::optional<Refusal> StageMemory::checkReruns(const StagePlan &Plan) {
  StageName Latest = mayRerunMiddle(Plan) ? Middle : Ahead;
  for (auto [R, Way] : zip(Known.Pairs, Remedies)) {
    if (R.Is == Relation::Apart ||
        (Way == Remedy::Claim && Claims.areApartWithinIteration(R)) ||
        Way == Remedy::Scratch)
      continue;
    for (auto [Read, Write] : {std::pair(R.A, R.B), std::pair(R.B, R.A)})
      if (Read->Reads && Plan.ownerOf(Read->Site) <= Latest && Write->Writes &&
          Plan.ownerOf(Write->Site) == Finish)
        return Refusal{"EarlyExit",
                       "it may leave early, and " + describe(*Read) +
                           " could not be done again after " + describe(*Write),
                       "write the results to a second array"};
  }
  return std::nullopt;
}

std::optional<Refusal> StageMemory::addUndone(StagePlan &Plan,
                                              Conditions &Needs) const {
  MapVector<Value *, SmallVector<const Access *, 4>> Writes;
  for (const Access *A : Known.Accesses)
    if (A->Writes && Plan.ownerOf(A->Site) == Ahead &&
        none_of(Plan.Areas, [&](const StageArea &R) {
          return R.Object == A->Object && R.movesIn(Ahead);
        }))
      Writes[A->Object].push_back(A);
  std::vector<SmallVector<const Access *, 4>> Runs;
  for (auto &[_, Own] : Writes)
    append_range(Runs, withoutGaps(Own));
  for (const auto &Own : Runs) {
    Value *Object = Own[0]->Object;
    Expr Base = Own[0]->Base;
    Hull Range = Loop.Tests.hull(Own, Scanning::Never);
    // The stage's writes are checked against the range, so a guess will do.
    bool MayBeNull = false, MayBeFreed = false;
    if (!Range && Base.isInvariant())
      if (uint64_t Bytes = Object->getPointerDereferenceableBytes(
              Loop.Where.View.F.getDataLayout(), MayBeNull, MayBeFreed))
        Range = {Base, Base + int64_t(Bytes), Base * 0};
    if (Range && Base.isInvariant())
      Needs.add(allOf(Range.Valid, Range.Begin - Range.End + MostUndoneBytes));
    if (!Range || !Base.isInvariant() || !Needs.Guard ||
        !keepsWritesOut(
            Range, *Own[0],
            [&](const Access &A) { return Plan.ownerOf(A.Site) == Finish; },
            Needs))
      return Refusal{"EarlyExit", "it may leave early, and " +
                                      describe(*Own[0]) +
                                      " could not be taken back"};
    Plan.Areas.push_back({Object, Base, Range.Begin, Range.End,
                          HEDDLE_AREA_UNDONE, HEDDLE_AREA_PROBED});
  }
  return std::nullopt;
}

AliasSets StageMemory::aliases(const StagePlan &Plan) const {
  MapVector<Value *, SmallVector<Instruction *, 4>> Sets;
  for (auto [I, Does] : zip(Plan.Code, Loop.Steps))
    if (isa<LoadInst, StoreInst>(I) && Does.Shared.size() == 1 &&
        Does.Private.empty() && Does.Channels == 0 &&
        Loop.Pointers.rootsOf(getLoadStorePointerOperand(I)).size() == 1 &&
        (Sets.size() < MaxAliasSets || Sets.contains(Does.Shared[0].Object)))
      Sets[Does.Shared[0].Object].push_back(I);
  DenseSet<std::pair<Value *, Value *>> MayMeet;
  for (const Relation &R : Known.Pairs)
    if (R.Is != Relation::Apart || !mayOverlapInTime(R, Plan))
      MayMeet.insert_range(std::array{std::pair(R.A->Object, R.B->Object),
                                      std::pair(R.B->Object, R.A->Object)});
  AliasSets Result;
  for (auto [Index, Set] : enumerate(Sets)) {
    Result.Members.push_back(Set.second);
    for (size_t Other = 0; Other < Index; ++Other)
      if (!MayMeet.contains({Sets.begin()[Other].first, Set.first}))
        Result.Disjoint.emplace_back(Other, Index);
  }
  return Result;
}

const Relation *StageMemory::carriedBy(const Instruction &I) const {
  for (auto [R, Way] : zip(Known.Pairs, Remedies))
    if (R.Is == Relation::Carried && Way == Remedy::None &&
        (R.A->Site == &I || R.B->Site == &I))
      return &R;
  return nullptr;
}

} // namespace heddle
