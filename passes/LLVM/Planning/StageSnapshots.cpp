// The first stage works on the original, so whatever one iteration leaves there
// for the next is as in the plain build. Later stages only need to see what it
// held at their point of their iteration, and not to notice where.
#include "StageMemory.h"
#include "heddle/LLVM/Analysis/Holders.h"
#include "llvm/Analysis/AliasAnalysis.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace heddle {

namespace {
/// A call that takes less may as well run ahead.
constexpr double BulkCycles = 16;
constexpr int64_t MostBytes = 4 << 20;
} // namespace

Snapshot::Snapshot(const LoopSteps &Loop, const Relations &Known, Value &Object)
    : Object(Object), Loop(Loop) {
  for (const Access *A : Known.Accesses)
    if (A->Object == &Object && A->Writes)
      Writers.insert(A->Site);
  for (Instruction *I : Loop.Where.code())
    if (any_of(I->operands(), [&](Value *V) {
          return V->getType()->isPointerTy() &&
                 is_contained(Loop.Pointers.rootsOf(V), &Object);
        }))
      Users.insert(I);
  // Only the object and its offsets can be moved, of the values from outside.
  for (Instruction *I : Users)
    for (Value *V : I->operands())
      if (isOnlyRoot(V) && !Loop.Where.contains(V) && !isa<PHINode>(I) &&
          stripOffsets(V) != &Object)
        return;
  bool Sealed = isSealed();
  SmallVector<Instruction *, 4> Bulk;
  for (Instruction *I : Users) {
    if (Writers.contains(I) || !I->mayReadFromMemory() || !canRead(*I, Sealed))
      continue;
    Readers.insert(I);
    const llvm::Loop *Nest = Loop.Flow.nestOf(I->getParent());
    if (Nest ? none_of(Writers, [&](auto *W) { return Nest->contains(W); })
             : isa<CallBase>(I) && Loop.of(I).Cycles >= BulkCycles)
      Bulk.push_back(I);
  }
  // One that needs an earlier state than the others runs ahead.
  auto Overtaken = [&](Instruction *Reader) {
    return any_of(Writers, [&](Instruction *Writer) {
      return Loop.Flow.mayPrecede(*Reader, *Writer) &&
             any_of(Bulk, [&](Instruction *Later) {
               return Loop.Flow.mayPrecede(*Writer, *Later);
             });
    });
  };
  Readers.remove_if(Overtaken);
  Useful = any_of(Bulk, [&](Instruction *I) { return Readers.contains(I); });
}

bool Snapshot::isOnlyRoot(Value *V) const {
  return V->getType()->isPointerTy() &&
         equal(Loop.Pointers.rootsOf(V), std::array{&Object});
}

/// Whether the instruction does the same wherever the object lies.
bool Snapshot::isBlind(Instruction &I) const {
  if (isa<LoadInst>(I) || I.isLifetimeStartOrEnd())
    return true;
  if (isa<GetElementPtrInst, SelectInst, PHINode>(I))
    return isOnlyRoot(&I);
  if (isa<ICmpInst>(I))
    return all_of(I.operands(), [&](Value *V) {
      return isa<ConstantPointerNull>(V) || isOnlyRoot(V);
    });
  auto *Call = dyn_cast<CallBase>(&I);
  if (!Call || (I.getType()->isPointerTy() && !isOnlyRoot(&I) &&
                !Loop.of(&I).Channels && !isNoAliasCall(&I)))
    return false;
  const Step &Does = Loop.of(&I);
  std::optional<SerialCall> Model = serialCall(*Call);
  bool Keeps = Model ? Model->End && !isa<ConstantPointerNull>(
                                         Call->getArgOperand(*Model->End))
                     : any_of(Does.Shared, mayMovePointers) ||
                           any_of(Does.Private, mayMovePointers) ||
                           I.getType()->isAggregateType();
  return all_of(Call->args(), [&](Use &U) {
    if (!U->getType()->isPointerTy() ||
        !is_contained(Loop.Pointers.rootsOf(U), &Object))
      return true;
    bool IsCopied = Call->doesNotCapture(U.getOperandNo()) ||
                    (!Model && !knownCallee(*Call));
    return isOnlyRoot(U) && (!Keeps || IsCopied);
  });
}

/// Whether the only way to the object is through the values that name it.
bool Snapshot::isSealed() const {
  const auto *Global = dyn_cast<GlobalVariable>(&Object);
  if (Global
          ? !Global->hasLocalLinkage() ||
                any_of(Global->users(), IsaPred<ConstantAggregate, GlobalValue>)
          : !isa<AllocaInst>(Object) && !isNoAliasCall(&Object))
    return false;
  return all_of(usersThroughOffsets(Object), [&](const Instruction *I) {
    const auto *Call = dyn_cast<CallBase>(I);
    if (const auto *Store = dyn_cast<StoreInst>(I))
      return stripOffsets(Store->getOperand(0)) != &Object ||
             stripOffsets(Store->getOperand(1)) == &Object;
    if (Loop.Where.contains(I) && isBlind(const_cast<Instruction &>(*I)))
      return true;
    return isa<LoadInst, ICmpInst>(I) ||
           (Call && (serialCall(*Call) || libraryModel(*Call) ||
                     all_of(Call->args(), [&](const Use &U) {
                       return stripOffsets(U) != &Object ||
                              Call->doesNotCapture(U.getOperandNo());
                     })));
  });
}

/// Whether all that it reads of the object, it reaches through its operands.
bool Snapshot::canRead(Instruction &I, bool Sealed) const {
  if (isa<LoadInst>(I))
    return isOnlyRoot(I.getOperand(0));
  Function *Callee =
      isa<CallBase>(I) ? knownCallee(cast<CallBase>(I)) : nullptr;
  bool IsNamed = Callee && isa<GlobalValue>(Object) &&
                 any_of(usersThroughOffsets(Object), [&](auto *User) {
                   return User->getFunction() != I.getFunction();
                 });
  // A callee may compare the moved address with one that it finds in memory.
  bool MayLook = Callee && any_of(cast<CallBase>(I).args(), [&](Use &U) {
                   return isOnlyRoot(U) &&
                          !cast<CallBase>(I).doesNotCapture(U.getOperandNo());
                 });
  auto StoresAddress = [&](const Instruction *User) {
    return isa<StoreInst>(User) && stripOffsets(User->getOperand(0)) == &Object;
  };
  if (MayLook &&
      (!Sealed || any_of(usersThroughOffsets(Object), StoresAddress)))
    return false;
  return !IsNamed && isBlind(I) &&
         (Sealed || all_of(Loop.of(&I).Shared, [&](const Access &A) {
            return A.Object == &Object || isIdentifiedObject(A.Object) ||
                   isa<Argument>(A.Object) ||
                   Loop.Tests.areDistinct(A.Object, &Object);
          }));
}

bool Snapshot::lifts(const Relation &R) const {
  auto Lifts = [&](const Access *Write, const Access *Read) {
    const auto *Inside = dyn_cast<Instruction>(Read->Object);
    // A pointer that the reader loads may be the one that it was given.
    bool IsThrough = Read->Object == &Object ||
                     (Inside && (Inside == Read->Site ||
                                 Inside->getFunction() != &Loop.Where.View.F));
    return Write->Object == &Object && Write->Writes && !Read->Writes &&
           IsThrough && Readers.contains(Read->Site);
  };
  return Lifts(R.A, R.B) || Lifts(R.B, R.A);
}

void Snapshot::constrain(StageGraph &Graph) const {
  for (Instruction *Writer : Writers)
    Graph.bind(Writers[0], Writer);
  for (Instruction *User : Users) {
    if (Readers.contains(User))
      Graph.order(Writers[0], User);
    else if (User->mayReadOrWriteMemory() || !isBlind(*User))
      Graph.bind(Writers[0], User);
  }
}

/// A place that the first stage passes on its way to each of the readers.
Instruction *Snapshot::findPlace(const StagePlan &Plan,
                                 ArrayRef<Instruction *> Later) const {
  const DominatorTree &DT = Loop.Where.View.DT;
  Instruction *Place = Later[0];
  for (Instruction *Reader : Later)
    Place = DT.findNearestCommonDominator(Place, Reader);
  auto IsPassed = [&](const BasicBlock *BB) {
    return !Loop.Flow.nestOf(BB) &&
           all_of(Loop.Flow.controllersOf(BB), [&](const BasicBlock *Fork) {
             return Plan.ownerOf(Fork->getTerminator()) == Ahead;
           });
  };
  while (!IsPassed(Place->getParent()))
    Place =
        DT.getNode(Place->getParent())->getIDom()->getBlock()->getTerminator();
  bool IsStale = any_of(Writers, [&](Instruction *Writer) {
    return (Writer == Place || Loop.Flow.mayPrecede(*Place, *Writer)) &&
           any_of(Later, [&](Instruction *Reader) {
             return Loop.Flow.mayPrecede(*Writer, *Reader);
           });
  });
  return IsStale ? nullptr : Place;
}

bool Snapshot::settle(StagePlan &Plan, Conditions &Needs) const {
  SmallVector<Instruction *, 4> Later;
  for (Instruction *Reader : Readers)
    if (Plan.ownerOf(Reader) != Plan.ownerOf(Writers[0]))
      Later.push_back(Reader);
  if (Later.empty())
    return true;
  // A callee that names the object would find the original.
  SmallVector<const Access *, 8> Read;
  for (auto [I, Does] : zip(Plan.Code, Loop.Steps))
    for (const Access &A : Does.Shared)
      if (A.Object == &Object && Plan.ownerOf(I) != Ahead) {
        if (!Readers.contains(I))
          return false;
        Read.push_back(&A);
        Needs.Relied.insert_range(A.Steering);
      }
  Instruction *Place = Read.empty() ? nullptr : findPlace(Plan, Later);
  if (!Place)
    return false;

  Access Whole = *Read[0];
  Whole.Address = Whole.Size = {};
  Hull Range = Loop.Tests.hull(Whole, Scanning::Never);
  CallBase *Refiller = Loop.Pointers.refillerOf(&Object);
  bool IsWhole = Refiller || any_of(Later, [&](Instruction *I) {
                   return any_of(Loop.of(I).Shared, [&](const Access &A) {
                     return A.Object != &Object &&
                            !Loop.Tests.areDistinct(A.Object, &Object);
                   });
                 });
  if (!IsWhole || !Range)
    Range = Loop.Tests.hull(Read, Scanning::Never);
  if (!Range || !Whole.Base.isInvariant())
    return false;
  Needs.add(allOf(Range.Valid, Range.Begin - Range.End + MostBytes));
  Plan.Areas.push_back(
      {&Object, Whole.Base, Range.Begin, Range.End + (Refiller ? 16 : 0),
       HEDDLE_AREA_ITERATION, Refiller ? 0U : HEDDLE_AREA_PROBED,
       unsigned(std::max<uint64_t>(
           Object.getPointerAlignment(Place->getDataLayout()).value(),
           isIdentifiedObject(&Object) ? 16 : 64)),
       Place, Refiller});
  return bool(Needs.Guard);
}

} // namespace heddle
