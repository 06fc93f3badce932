#include "heddle/LLVM/Planning/Failures.h"
#include "heddle/LLVM/Analysis/Library.h"
#include "heddle/LLVM/Planning/Planner.h"
#include "llvm/Analysis/AliasAnalysis.h"
#include "llvm/Analysis/CaptureTracking.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace heddle {

namespace {
constexpr size_t MaxSpans = 32;

Function *calleeOf(const Instruction &I) {
  const auto *Call = dyn_cast<CallBase>(&I);
  if (!Call)
    return nullptr;
  return knownCallee(*Call) ? knownCallee(*Call) : comparatorOf(*Call);
}

/// The functions that Code calls, at any depth, as far as Wanted accepts them.
SetVector<Function *> calleesOf(ArrayRef<Instruction *> Code,
                                Summaries &Callees,
                                function_ref<bool(Function &)> Wanted) {
  SetVector<Function *> Found;
  auto Visit = [&](const Instruction &I) {
    if (Function *Callee = calleeOf(I); Callee && Wanted(*Callee))
      Found.insert(Callee);
  };
  for_each(make_pointee_range(Code), Visit);
  for (size_t Next = 0; Next < Found.size(); ++Next)
    for (const BasicBlock &BB : *Found[Next])
      if (!Callees.view(*Found[Next]).Failures.isHeldBack(&BB))
        for_each(BB, Visit);
  return Found;
}

/// Whether every call of F comes from main, by calls that are all in view.
bool isOnlyUnderMain(const Function &F) {
  SmallSetVector<const Function *, 8> Callers;
  Callers.insert(&F);
  for (size_t Next = 0; Next < Callers.size(); ++Next) {
    const Function &Each = *Callers[Next];
    if (Each.getName() != "main" &&
        (!Each.hasLocalLinkage() || Each.hasAddressTaken()))
      return false;
    for (const User *U : Each.users())
      if (const auto *Call = dyn_cast<CallBase>(U))
        Callers.insert(Call->getFunction());
  }
  return true;
}

/// Whether the code that runs is sure to be this copy, if need be by making it
/// local.
bool canBeMadeFinal(const Function &F) {
  return !F.isDeclarationForLinker() &&
         (!F.hasLinkOnceLinkage() || F.hasGlobalUnnamedAddr() ||
          !F.hasAddressTaken());
}

/// Whether all uses of a variable or table are accesses that stay within it.
bool staysWithin(Value &Pointer, uint64_t Bytes, const Instruction &User,
                 ScalarEvolution &SE) {
  if (User.isLifetimeStartOrEnd() || isa<GetElementPtrInst>(User))
    return true;
  if (getLoadStorePointerOperand(&User) != &Pointer)
    return false;
  const SCEV *Offset = SE.removePointerBase(SE.getSCEV(&Pointer));
  uint64_t Size = User.getDataLayout()
                      .getTypeStoreSize(getLoadStoreType(&User))
                      .getKnownMinValue();
  return Size <= Bytes && SE.getUnsignedRangeMax(Offset).ule(Bytes - Size);
}

bool cannotTrap(Instruction &Division, const FunctionView &View) {
  Value *Dividend = Division.getOperand(0), *Divisor = Division.getOperand(1);
  if (!isKnownNonZero(Divisor, SimplifyQuery(Division.getDataLayout(), &View.DT,
                                             nullptr, &Division)))
    return false;
  if (Division.getOpcode() == Instruction::UDiv ||
      Division.getOpcode() == Instruction::URem)
    return true;
  auto RangeOf = [&](Value *V) {
    return View.SE.getSignedRange(View.SE.getSCEV(V));
  };
  unsigned Bits = Division.getType()->getScalarSizeInBits();
  return Division.getType()->isIntegerTy() &&
         (!RangeOf(Divisor).contains(APInt::getAllOnes(Bits)) ||
          !RangeOf(Dividend).contains(APInt::getSignedMinValue(Bits)));
}

/// A count that each iteration reads may be anything. If the loop walks through
/// memory, the check of that memory limits it.
bool endsSoon(const Loop &Inner, const Scope &Where) {
  ScalarEvolution &SE = Where.View.SE;
  const SCEV *Count = SE.getSymbolicMaxBackedgeTakenCount(&Inner);
  if (isa<SCEVCouldNotCompute>(Count))
    return false;
  auto IsData = [&](const SCEV *Part) {
    const auto *Opaque = dyn_cast<SCEVUnknown>(Part);
    auto *Load = Opaque ? dyn_cast<LoadInst>(Opaque->getValue()) : nullptr;
    return Load && !Where.loop()->isLoopInvariant(Load->getPointerOperand());
  };
  return !Where.loop() || SE.getUnsignedRangeMax(Count).isIntN(16) ||
         !SCEVExprContains(Count, IsData) ||
         any_of(Inner.blocks(), [](BasicBlock *BB) {
           return any_of(*BB, IsaPred<LoadInst, StoreInst>);
         });
}

/// Whether I is safe on data that the plain build would never have got to. The
/// accesses that a footprint lists are checked when the loop starts.
bool isHarmless(Instruction &I, const Scope &Where, Summaries &Callees) {
  const FunctionView &View = Where.View;
  if (I.isIntDivRem())
    return cannotTrap(I, View);
  if (isNoAliasCall(&I) || Callees.isRecursiveCall(I))
    return false;
  if (const Loop *L = View.LI.getLoopFor(I.getParent());
      I.isTerminator() && L && L != Where.loop() &&
      L->getHeader() == I.getParent() && !endsSoon(*L, Where))
    return false;
  return all_of(I.operands(), [&](Value *Pointer) {
    Value *Object = stripOffsets(Pointer);
    if (auto *Local = dyn_cast<AllocaInst>(Object);
        Local && Where.creates(Local))
      return staysWithin(*Pointer, bytesOf(*Local), I, View.SE);
    auto *Table = dyn_cast<GlobalVariable>(Object);
    return !Table || !Table->isConstant() ||
           staysWithin(
               *Pointer,
               I.getDataLayout().getTypeAllocSize(Table->getValueType()), I,
               View.SE);
  });
}

bool mayRunAhead(const Scope &Where, Summaries &Callees) {
  auto AllHarmless = [&](const Scope &Part) {
    return all_of(Part.code(), [&](Instruction *I) {
      return (Part.isFunction() &&
              Part.View.Failures.isHeldBack(I->getParent())) ||
             isHarmless(*I, Part, Callees);
    });
  };
  return AllHarmless(Where) &&
         all_of(
             calleesOf(Where.code(), Callees, [](Function &) { return true; }),
             [&](Function *F) { return AllHarmless(Scope(Callees.view(*F))); });
}

bool addSpan(FailurePlan &Plan, const Access &A, Dependences &Tests,
             bool Speculates) {
  // What has been freed cannot be put back.
  if (!A.Base.isInvariant() || (A.Writes && !A.Size && !A.tag()))
    return false;
  Hull Range =
      Speculates ? Tests.provenHull(A) : Tests.hull(A, Scanning::Allowed);
  Expr Begin = assuming(Range.Valid, Range.Begin);
  if (!Range || !Begin)
    return false;
  for (FailurePlan::Span &Old : Plan.Spans)
    if (Old.Writes == A.Writes && (Old.Begin - Begin).asConstant() &&
        std::abs((Old.Begin - Begin).constantTerm()) <= 64) {
      Old = {minOf(Old.Begin, Begin), maxOf(Old.End, Range.End), A.Writes};
      return Old.Begin && Old.End;
    }
  Plan.Spans.push_back({Begin, Range.End, A.Writes});
  return Plan.Spans.size() <= MaxSpans;
}
} // namespace

void FailurePlan::add(const FailurePlan &Other) {
  Does.add(Other.Does);
  Targets.insert_range(Other.Targets);
  HeldPaths.insert_range(Other.HeldPaths);
  Through.insert_range(Other.Through);
  MayBeCaught |= Other.MayBeCaught;
}

bool hasHandlers(Planner &Module, const llvm::Module &M) {
  Function *Begin = M.getFunction("__cxa_begin_catch");
  return Begin && any_of(Begin->users(), [&](User *U) {
           auto *Call = dyn_cast<CallBase>(U);
           if (!Call ||
               Call->getFunction()->getName() == "__clang_call_terminate")
             return !Call;
           const FailurePaths &Paths =
               Module.Callees.view(*Call->getFunction()).Failures;
           const auto *End =
               dyn_cast_if_present<CallBase>(Paths.causeOf(Call->getParent()));
           return !End || End->getCalledOperand()->getName() != "__cxa_rethrow";
         });
}

FailurePlan findFailures(const Scope &Where, const Effects &Does,
                         Planner &Module, unsigned For) {
  FailurePlan Plan;
  if (Does.Throws)
    Plan.Does = Effects::ofFailure(Does.Fails & ~HeldBack, *Does.Throws);
  const FailurePaths &Own = Where.View.Failures;
  for (Instruction *I :
       Own.hasEdges() ? Where.code() : ArrayRef<Instruction *>())
    for (unsigned Index = 0; I->isTerminator() && Index < I->getNumSuccessors();
         ++Index) {
      BasicBlock *To = I->getSuccessor(Index);
      if (!Where.failsAt(I->getParent(), To) ||
          Where.contains(To->getTerminator()))
        continue;
      Plan.Targets.insert(To);
      if (!To->isEHPad())
        Plan.Does.add(Effects::ofFailure(Own.waysOf(I->getParent(), To),
                                         *Own.causeOf(To)));
    }

  auto Aborts = [&](Function &F) { return Module.Callees.of(F).Does.Aborts; };
  for (Function *F : Does.Aborts
                         ? calleesOf(Where.code(), Module.Callees, Aborts)
                         : SetVector<Function *>()) {
    const FailurePaths &Paths = Module.Callees.view(*F).Failures;
    for (auto [From, To] : Paths.heldEdges()) {
      unsigned Ways = Paths.waysOf(From, To) & HeldBack;
      const Instruction &Cause = *Paths.causeOf(To);
      if (Ways == Unforeseen &&
          !Module.Pointers.mayRun(cast<CallBase>(Cause), For))
        continue;
      Plan.Does.add(Effects::ofFailure(Ways, Cause));
      Plan.HeldPaths.insert(
          &*find_if(const_cast<BasicBlock &>(*To), [](const Instruction &I) {
            return !isa<PHINode, LandingPadInst>(I) &&
                   !I.isLifetimeStartOrEnd();
          }));
    }
    Plan.Through.insert(F);
  }
  if (Plan.HeldPaths.empty())
    Plan.Through.clear();
  Plan.MayBeCaught =
      Plan.unwinds() && (!isOnlyUnderMain(Where.View.F) ||
                         hasHandlers(Module, *Where.View.F.getParent()));
  return Plan;
}

bool planUndo(FailurePlan &Plan, const Scope &Where, const Footprint &Print,
              Dependences &Tests, Planner &Module) {
  bool Exact = Plan.mustBeExact();
  // An unforeseen call does not end the loop, so all iterations are real.
  bool Speculates = Exact && (Plan.Does.Fails & (Jump | OwnThrow));
  if (Exact || (Plan.MayBeCaught && (Plan.Does.Fails & LibraryCheck))) {
    if (all_of(Print.Accesses, [&](const Access &A) {
          return (!A.Writes && !Speculates) ||
                 addSpan(Plan, A, Tests, Speculates);
        }))
      Plan.Undo = Exact ? HEDDLE_UNDO_ALWAYS : HEDDLE_UNDO_IF_CHEAP;
    else
      Plan.Spans.clear();
  }
  if (Exact)
    return Plan.Undo == HEDDLE_UNDO_ALWAYS &&
           all_of(make_pointee_range(Plan.Through), canBeMadeFinal) &&
           (!Speculates || mayRunAhead(Where, Module.Callees));

  // A thread's copy of a large variable is used again by its next block.
  for (Instruction *Local : Where.confinedLocals(Scope::Large))
    if (any_of(usersThroughOffsets(*Local), [&](const Instruction *I) {
          return Where.isInTail(*I) && !I->isLifetimeStartOrEnd();
        }))
      return false;
  auto Locals = Where.confinedLocals(Scope::Small);
  for (BasicBlock *BB : Where.View.Blocks)
    for (Instruction &I : *BB) {
      if (!Where.isInTail(I))
        break;
      for (Value *Operand : I.operands())
        if (auto *Local = dyn_cast<AllocaInst>(stripOffsets(Operand));
            is_contained(Locals, Local) && !I.isLifetimeStartOrEnd()) {
          Plan.Kept.insert(Local);
          Plan.KeptUsers.push_back(&I);
        }
    }
  // A pointer to any of them may leave the loop in another guise.
  if (any_of(Plan.Targets,
             [](BasicBlock *Target) {
               return any_of(Target->phis(), [](PHINode &Phi) {
                 return Phi.getType()->isPointerTy();
               });
             }) ||
      !Plan.Kept.empty())
    for (Instruction *Local : Locals)
      if (PointerMayBeCaptured(Local, /*ReturnCaptures=*/true) ||
          any_of(usersThroughOffsets(*Local), [](const Instruction *I) {
            return I->getType()->isPointerTy() && !isa<LoadInst>(I);
          }))
        Plan.Kept.insert(Local);
  return true;
}

} // namespace heddle
