// Memory that an iteration makes for itself. No other iteration sees it, unless
// a pointer to it is carried on, but several stages may.
#include "StageMemory.h"
#include "heddle/LLVM/Analysis/Holders.h"
#include "heddle/LLVM/Analysis/Provenance.h"
#include "llvm/Analysis/AliasAnalysis.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace heddle {

namespace {
constexpr uint64_t MostStackBytes = 32 << 10;

/// Whether a pointer operand may come from an earlier iteration.
bool usesCarriedPointer(const Instruction &I, const Scope &Where) {
  SmallSetVector<const Value *, 8> Seen;
  Seen.insert_range(I.operands());
  for (size_t Next = 0; Next < Seen.size(); ++Next) {
    const Value *V = Seen[Next];
    if (!V->getType()->isPointerTy() || !Where.contains(V) ||
        isa<LoadInst>(V) || isNoAliasCall(V))
      continue;
    if (isa<PHINode>(V) &&
        cast<PHINode>(V)->getParent() == Where.loop()->getHeader())
      return true;
    Seen.insert_range(cast<Instruction>(V)->operands());
  }
  return false;
}

class PrivateOrders {
public:
  PrivateOrders(const LoopSteps &Loop, StageGraph &Graph)
      : Loop(Loop), Where(Loop.Where), Graph(Graph) {
    for (const Step &S : Loop.Steps)
      append_range(Private, make_pointer_range(S.Private));
  }

  void orderAccesses();
  void orderAfter(const LoopExit &Exit);
  void keepStackTogether();

private:
  bool mayMeet(const Access &A, const Access &B) const {
    return mayConflict(A, B) && !Loop.Tests.areDistinct(A.Object, B.Object);
  }
  bool mayBeOwn(const Access &Shared) const;
  bool publishes() const;
  void orderFresh(const Access &Fresh, const Access &Old);

  const LoopSteps &Loop;
  const Scope &Where;
  StageGraph &Graph;
  std::vector<const Access *> Private;
};

bool PrivateOrders::mayBeOwn(const Access &Shared) const {
  const auto *Pointer = dyn_cast<Instruction>(Shared.Object);
  if (!Pointer ||
      (Pointer->getFunction() == &Where.View.F && !Where.contains(Pointer)))
    return false;
  std::optional<Provenance::Sources> From = Where.provenance().of(Shared);
  return !From || From->Own || isa<PHINode>(Pointer) ||
         usesCarriedPointer(*Shared.Site, Where) ||
         any_of(From->Others,
                [&](auto &Source) { return isRenewed(Source.Name, Where); });
}

/// Whether a later iteration may come across this one's memory.
bool PrivateOrders::publishes() const {
  return any_of(
             Loop.Steps,
             [](const Step &S) { return any_of(S.Shared, mayMovePointers); }) ||
         any_of(Where.loop()->getHeader()->phis(), [&](PHINode &Phi) {
           return Phi.getType()->isPointerTy() &&
                  any_of(Where.origins(&Phi),
                         [&](Value *V) { return Where.contains(V); });
         });
}

/// Old may be to this iteration's memory or to an earlier one's. So it waits
/// for Fresh, but Fresh waits for no earlier iteration.
void PrivateOrders::orderFresh(const Access &Fresh, const Access &Old) {
  Graph.order(Fresh.Site, Old.Site);
  Graph.serialize(Old.Site);
  const auto *Made = dyn_cast<Instruction>(Fresh.Object);
  bool ExistsByThen = !isNoAliasCall(Fresh.Object) || !Where.contains(Made) ||
                      Loop.Flow.mayPrecede(*Made, *Old.Site);
  if (ExistsByThen && Loop.Flow.mayPrecede(*Old.Site, *Fresh.Site))
    Graph.order(Old.Site, Fresh.Site);
}

void PrivateOrders::orderAccesses() {
  if (Private.empty())
    return;
  bool Publishes = publishes();
  SmallPtrSet<const Access *, 16> Old;
  std::vector<const Access *> All = Private;
  for (const Access *A : Private)
    if (usesCarriedPointer(*A->Site, Where) && !isa<AllocaInst>(A->Object) &&
        (A->Site == A->Inst || Publishes))
      Old.insert(A);
  for (const Step &S : Loop.Steps)
    for (const Access &A : S.Shared)
      if (mayBeOwn(A)) {
        All.push_back(&A);
        if (Publishes)
          Old.insert(&A);
      }
  for (auto [Index, A] : enumerate(Private))
    for (const Access *B : ArrayRef(All).drop_front(Index)) {
      if (!mayMeet(*A, *B))
        continue;
      bool IsOldA = Old.contains(A) && !isa<AllocaInst>(B->Object);
      bool IsOldB = Old.contains(B) && !isa<AllocaInst>(A->Object);
      if (IsOldA && IsOldB)
        Graph.bind(A->Site, B->Site);
      else if (IsOldA || IsOldB)
        IsOldB ? orderFresh(*A, *B) : orderFresh(*B, *A);
      else
        Graph.keepOrder(A->Site, B->Site);
    }
}

/// What follows the exit may use the iteration's memory, if only to free it. So
/// no earlier stage may have got any further with that.
void PrivateOrders::orderAfter(const LoopExit &Exit) {
  if (!Exit.To)
    return;
  bool PassesOwn = any_of(Exit.To->phis(), [&](PHINode &Phi) {
    Value *V = Phi.getIncomingValueForBlock(Exit.At->getParent());
    return V->getType()->isPointerTy() && Where.contains(V);
  });
  auto IsAlive = [&](const Value *Object) {
    if (!isa<AllocaInst>(Object))
      return !isNoAliasCall(Object) || !Where.contains(Object) ||
             Loop.Flow.mayPrecede(*cast<Instruction>(Object), *Exit.At);
    return any_of(Object->users(), [&](const User *U) {
      const auto *I = cast<Instruction>(U);
      return I->isLifetimeStartOrEnd() && Where.contains(I) &&
             Where.View.DT.dominates(I, Exit.At);
    });
  };
  auto IsUsedLater = [&](const Access *A) {
    return isa<AllocaInst>(A->Object) && IsAlive(A->Object) &&
           any_of(usersThroughOffsets(*A->Object), [&](const Instruction *I) {
             return !Where.contains(I) && !I->isLifetimeStartOrEnd();
           });
  };
  if (!PassesOwn && none_of(Private, IsUsedLater))
    return;
  for (const Access *A : Private)
    if (A->Writes && (!Exit.IsSoft || mayMovePointers(*A)) &&
        (isa<AllocaInst>(A->Object) ? IsUsedLater(A) : IsAlive(A->Object)) &&
        Loop.Flow.mayPrecede(*Exit.At, *A->Site))
      Graph.order(Exit.At, A->Site);
}

/// An array of variable length lives on the stack of one stage.
void PrivateOrders::keepStackTogether() {
  const Instruction *First = nullptr;
  auto Join = [&](const Instruction *I) {
    First = First ? First : I;
    Graph.order(First, I);
    Graph.order(I, First);
  };
  for (const Instruction *I : Where.code()) {
    const auto *Call = dyn_cast<IntrinsicInst>(I);
    if (Call && (Call->getIntrinsicID() == Intrinsic::stacksave ||
                 Call->getIntrinsicID() == Intrinsic::stackrestore))
      Join(I);
    if (!isa<AllocaInst>(I))
      continue;
    Join(I);
    for (const Access *A : Private)
      if (!Loop.Tests.areDistinct(A->Object, I))
        Join(A->Site);
  }
}

/// Its nodes point back to it, which a copy would not change.
bool holdsList(Type *T) {
  auto *Record = dyn_cast<StructType>(T);
  return (Record && Record->hasName() &&
          Record->getName().contains("_List_node")) ||
         any_of(T->subtypes(), holdsList);
}

bool isInStd(const CallBase &Call) {
  StringRef Name = Call.getCalledOperand()->getName();
  return Name.starts_with("_ZSt") || Name.starts_with("_ZNSt") ||
         Name.starts_with("_ZNKSt");
}

/// Whether pointers to it may be left where a move would not change them. The
/// library leaves those to a string or a vector only in the object itself.
bool mayLeavePointers(const AllocaInst &Local, const LoopSteps &Loop) {
  auto *Record = dyn_cast<StructType>(Local.getAllocatedType());
  StringRef Name = Record && Record->hasName() ? Record->getName() : "";
  bool IsString =
      Name.rtrim(".0123456789") == "class.std::__cxx11::basic_string";
  bool IsContainer = IsString || Name.starts_with("class.std::vector");
  // A short string's characters lie within it.
  auto Points = [&](Value *V) {
    return V->getType()->isPointerTy() &&
           any_of(Loop.Pointers.rootsOf(V), [&](Value *Root) {
             auto *Load = dyn_cast<LoadInst>(Root);
             return Root == &Local ||
                    (IsString && Load && Load->getPointerOperand() == &Local);
           });
  };
  return any_of(Loop.Where.code(), [&](Instruction *I) {
    if (auto *Store = dyn_cast<StoreInst>(I))
      return Points(Store->getValueOperand()) &&
             !(IsString && Points(Store->getPointerOperand()));
    auto *Call = dyn_cast<CallBase>(I);
    if (!Call || isDeallocation(*I) || (IsContainer && isInStd(*Call)))
      return false;
    return any_of(Call->args(), [&](const Use &Given) {
      CaptureInfo Kept = Call->getCaptureInfo(Given.getOperandNo());
      return Points(Given) &&
             capturesFullProvenance(Points(Call) ? Kept.getOtherComponents()
                                                 : CaptureComponents(Kept));
    });
  });
}

/// Whether the program may use memory after the exit, while the variable lives.
bool outlastsExit(const AllocaInst &Local, const LoopExit &Exit,
                  const Scope &Where) {
  auto Marks = [&](const Value *V, Intrinsic::ID Kind) {
    const auto *Marker = dyn_cast<IntrinsicInst>(V);
    return Marker && Marker->getIntrinsicID() == Kind &&
           Marker->getOperand(0) == &Local;
  };
  auto HasPassed = [&](Intrinsic::ID Kind) {
    return any_of(Local.users(), [&](const User *U) {
      return Marks(U, Kind) && Where.contains(U) &&
             Where.View.DT.dominates(cast<Instruction>(U), Exit.At);
    });
  };
  if (!HasPassed(Intrinsic::lifetime_start) ||
      HasPassed(Intrinsic::lifetime_end))
    return false;
  SmallSetVector<const BasicBlock *, 8> Reached;
  Reached.insert(Exit.To);
  for (size_t Next = 0; Next < Reached.size(); ++Next) {
    const auto Stop = find_if(*Reached[Next], [&](const Instruction &I) {
      return I.isLifetimeStartOrEnd() ? Marks(&I, Intrinsic::lifetime_end)
                                      : I.mayReadOrWriteMemory();
    });
    if (Stop == Reached[Next]->end())
      Reached.insert_range(successors(Reached[Next]));
    else if (!Stop->isLifetimeStartOrEnd())
      return true;
  }
  return false;
}

unsigned stagesUsing(AllocaInst &Local, const LoopSteps &Loop,
                     const StagePlan &Plan) {
  auto Reaches = [&](const Access &A) {
    return !Loop.Tests.areDistinct(A.Object, &Local);
  };
  unsigned Stages = 0;
  for (auto [Position, I] : enumerate(Plan.Code)) {
    const Step &Does = Loop.Steps[Position];
    if (none_of(Does.Private, Reaches) && none_of(Does.Shared, Reaches) &&
        none_of(I->operands(), [&](Value *V) {
          return V->getType()->isPointerTy() &&
                 is_contained(Loop.Pointers.rootsOf(V), &Local);
        }))
      continue;
    for (StageName Stage : AllStages)
      Stages |= unsigned(Plan.Slices[Stage].Runs[Position]) << Stage;
  }
  return Stages;
}
} // namespace

void constrainPrivate(const LoopSteps &Loop, ArrayRef<LoopExit> Exits,
                      StageGraph &Graph) {
  PrivateOrders Orders(Loop, Graph);
  Orders.orderAccesses();
  Orders.keepStackTogether();
  for (const LoopExit &Exit : Exits)
    Orders.orderAfter(Exit);
}

std::optional<Refusal> settleLocals(const LoopSteps &Loop, StagePlan &Plan) {
  const Scope &Where = Loop.Where;
  SmallSetVector<AllocaInst *, 4> Locals;
  for (Instruction *I : Plan.Code)
    if (I->isLifetimeStartOrEnd())
      if (auto *Local = dyn_cast<AllocaInst>(I->getOperand(0));
          Local && !Where.contains(Local) &&
          (Where.creates(Local) || isRenewed(Local, Where)))
        Locals.insert(Local);
  auto IsUsedOutside = [&](const AllocaInst *Local) {
    return any_of(usersThroughOffsets(*Local), [&](const Instruction *I) {
      return !Where.contains(I) && !I->isLifetimeStartOrEnd();
    });
  };
  // One of those may point to any of the others.
  bool Rescues = any_of(Locals, IsUsedOutside);
  for (AllocaInst *Local : Locals) {
    unsigned Stages = stagesUsing(*Local, Loop, Plan);
    bool Fits = !Rescues && bytesOf(*Local) <= MostStackBytes;
    bool StaysPut = Stages == 0 || Stages == 1 << Finish;
    // After a failure, only destructors run.
    if ((Fits || !StaysPut) &&
        any_of(Plan.Exits,
               [&](const LoopExit &Exit) {
                 return !Exit.IsSoft && outlastsExit(*Local, Exit, Where);
               }) &&
        mayLeavePointers(*Local, Loop))
      return Refusal{"EarlyExit", "a pointer to " + describe(*Local) +
                                      " may be used after it leaves"};
    if (Fits)
      Plan.Locals.push_back(Local);
    if (Fits && has_single_bit(Stages)) {
      Plan.Slices[countr_zero(Stages)].Locals.push_back(Local);
      continue;
    }
    if (StaysPut)
      continue;
    if (Rescues && holdsList(Local->getAllocatedType()))
      return Refusal{"Unsupported", describe(*Local) + " holds a std::list"};
    Expr Base = Loop.Values.signedValue(Local);
    Plan.Areas.push_back(
        {Local, Base, Base, Base + int64_t(bytesOf(*Local)),
         !Rescues && has_single_bit(Stages) ? HEDDLE_AREA_BATCH
                                            : HEDDLE_AREA_ITERATION,
         Rescues ? HEDDLE_AREA_RESCUED : 0U,
         unsigned(std::max<uint64_t>(Local->getAlign().value(), 8))});
  }
  return std::nullopt;
}

} // namespace heddle
