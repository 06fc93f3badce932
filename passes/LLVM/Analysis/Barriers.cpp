#include "heddle/LLVM/Analysis/Barriers.h"
#include "heddle/LLVM/Analysis/Library.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace heddle {

namespace {
Effects barrier(StringRef Kind, const Twine &Reason, const Instruction &I,
                bool DisturbsTeam, StringRef Advice = "") {
  return {.Barrier = Refusal{Kind, Reason.str() + placeOf(I), Advice.str()},
          .DisturbsTeam = DisturbsTeam};
}

Effects intrinsicEffects(const IntrinsicInst &Call) {
  switch (Call.getIntrinsicID()) {
  case Intrinsic::assume:
  case Intrinsic::eh_typeid_for:
  case Intrinsic::experimental_noalias_scope_decl:
  case Intrinsic::lifetime_start:
  case Intrinsic::lifetime_end:
  case Intrinsic::prefetch:
  case Intrinsic::pseudoprobe:
  case Intrinsic::sideeffect:
  case Intrinsic::stacksave:
  case Intrinsic::stackrestore:
    return {};
  case Intrinsic::threadlocal_address:
  case Intrinsic::thread_pointer:
    return barrier("ThreadLocal", "it uses a thread-local variable", Call,
                   false, "take the variable's address before the loop");
  case Intrinsic::returnaddress:
  case Intrinsic::addressofreturnaddress:
  case Intrinsic::frameaddress:
  case Intrinsic::sponentry:
    break;
  default:
    if (Call.doesNotAccessMemory() && !Call.mayHaveSideEffects() &&
        !Call.isConvergent())
      return {};
  }
  if (Call.doesNotReturn())
    return barrier("EarlyExit", "it may trap", Call, true);
  return barrier("UnknownCall",
                 "it uses " + Call.getCalledFunction()->getName(), Call, true);
}

Effects callEffects(const CallBase &Call) {
  if (const auto *Intrinsic = dyn_cast<IntrinsicInst>(&Call))
    return intrinsicEffects(*Intrinsic);
  if (Call.isInlineAsm())
    return barrier("InlineAssembly", "it has inline assembly", Call, true);
  const Function *Callee = Call.getCalledFunction();
  if (!Callee)
    return barrier("UnknownCall", "it calls through a pointer", Call, true,
                   "call the function by name");

  static const StringSet<> Stateful = {"rand",    "random",  "drand48",
                                       "lrand48", "mrand48", "strtok"};
  std::string Calls = "it calls '" + sourceName(*Callee) + "'";
  bool Disturbs = !isHarmlessToTeam(Call);
  if (isErrno(Call))
    return errnoEffects(Call);
  if (Stateful.contains(Callee->getName()))
    return barrier("HiddenState", Calls + ", which keeps hidden state,", Call,
                   Disturbs, "give each iteration its own state");
  if (Call.doesNotReturn())
    return barrier("EarlyExit", Calls + ", which does not return,", Call, true,
                   "check for the error outside this code");
  if (!Callee->isDeclaration())
    return barrier("Interposable",
                   Calls + ", which another library may replace,", Call, true,
                   "make it static or hidden");
  return barrier("UnknownCall", Calls + ", whose effects are unknown,", Call,
                 Disturbs, "build with -flto, or declare its footprint");
}
} // namespace

bool isErrno(const Value &Pointer) {
  const auto *Call = dyn_cast<CallBase>(&Pointer);
  return Call && Call->getCalledOperand()->getName() == "__errno_location";
}

Effects errnoEffects(const Instruction &I) {
  return barrier("ThreadLocal", "it uses errno", I, false);
}

Effects ownEffects(const Instruction &I) {
  if (const Value *Pointer = getLoadStorePointerOperand(&I);
      Pointer && isErrno(*Pointer))
    return errnoEffects(I);
  if (I.isVolatile())
    return barrier("Volatile", "it has a volatile access", I, true);
  if (I.isAtomic())
    return barrier("Atomic", "it has an atomic operation", I, true);
  if (const auto *Call = dyn_cast<CallBase>(&I))
    return callEffects(*Call);
  if (const auto *Local = dyn_cast<AllocaInst>(&I))
    return {.StackBytes = Local->isStaticAlloca() ? 0 : UINT64_MAX};
  if (I.isEHPad() || isa<ResumeInst>(I))
    return barrier("Exception", "it handles exceptions", I, true);
  if (isa<IndirectBrInst, VAArgInst>(I))
    return barrier("Unsupported", Twine("it uses ") + I.getOpcodeName(), I,
                   true);
  return {};
}

bool hasLooseRounding(const Instruction &I) {
  return isa<FPMathOperator>(I) &&
         (I.hasAllowReassoc() || I.hasAllowContract() ||
          I.hasAllowReciprocal() || I.hasApproxFunc() || I.hasNoSignedZeros());
}

bool changesFrame(const Instruction *I) {
  const auto *Call = dyn_cast<IntrinsicInst>(I);
  return isa<AllocaInst>(I) || I->getType()->isTokenTy() ||
         (isa<CallInst>(I) && cast<CallInst>(I)->isMustTailCall()) ||
         (Call && (Call->getIntrinsicID() == Intrinsic::stacksave ||
                   Call->getIntrinsicID() == Intrinsic::stackrestore));
}

} // namespace heddle
