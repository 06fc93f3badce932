#include "heddle/LLVM/ByValue.h"
#include "heddle/LLVM/LinkTime.h"
#include "heddle/LLVM/Planning/Planner.h"
#include "llvm/Analysis/AliasAnalysis.h"
#include "llvm/Analysis/CaptureTracking.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include <map>

using namespace llvm;

namespace heddle {

namespace {
constexpr size_t MaxFields = 24, MaxCopiedInstructions = 20000;
constexpr unsigned MaxDepth = 4, CopyAlignment = 64;

/// What a function reads through one argument: the type at each offset.
using Fields = std::map<int64_t, Type *>;

class ValuePasser {
public:
  ValuePasser(FunctionAnalysisManager &FAM, Rewritten &Changed)
      : FAM(FAM), Changed(Changed) {}
  void visitLoopsOf(Function &F);

private:
  bool addFields(const Value &Pointer, int64_t Offset, Fields &Found,
                 unsigned Depth);
  bool isPassable(CallBase &Call, unsigned Index, Fields &Found);
  void rewrite(CallBase &Call, unsigned Depth);
  Function *copyOf(Function &F, const std::map<unsigned, Fields> &Passed,
                   unsigned Depth);

  FunctionAnalysisManager &FAM;
  Rewritten &Changed;
  std::map<std::pair<Function *, std::vector<unsigned>>, Function *> Copies;
  size_t Copied = 0;
};

Function *copyableCallee(const CallBase &Call) {
  Function *F = knownCallee(Call);
  bool Plain = F && !F->isVarArg() && !F->hasOptNone() &&
               !F->hasFnAttribute(Attribute::PresplitCoroutine) &&
               !Call.isMustTailCall() && !Call.hasOperandBundles() &&
               isa<CallInst, InvokeInst>(Call);
  // Nothing promises that such a body is the one that would have run.
  return Plain && !F->hasAvailableExternallyLinkage() ? F : nullptr;
}

/// False if the pointer serves for anything but reading fixed fields.
bool ValuePasser::addFields(const Value &Pointer, int64_t Offset, Fields &Found,
                            unsigned Depth) {
  return all_of(Pointer.uses(), [&](const Use &U) {
    const auto *I = cast<Instruction>(U.getUser());
    auto Add = [&](int64_t At, Type *T) {
      return At >= 0 && Found.try_emplace(At, T).first->second == T &&
             Found.size() <= MaxFields;
    };
    APInt By(64, 0);
    if (const auto *Load = dyn_cast<LoadInst>(I))
      return Load->isSimple() && Load->getType()->isSingleValueType() &&
             Load->getAlign() <=
                 commonAlignment(Align(CopyAlignment), Offset) &&
             Add(Offset, Load->getType());
    if (const auto *Step = dyn_cast<GetElementPtrInst>(I))
      return Step->getType()->isPointerTy() &&
             Step->accumulateConstantOffset(I->getDataLayout(), By) &&
             By.isSignedIntN(16) &&
             addFields(*I, Offset + By.getSExtValue(), Found, Depth);
    const auto *Call = dyn_cast<CallBase>(I);
    const Function *Callee = Call ? copyableCallee(*Call) : nullptr;
    return Callee && Depth < MaxDepth && Call->isArgOperand(&U) &&
           !Call->isPassPointeeByValueArgument(U.getOperandNo()) &&
           addFields(*Callee->getArg(U.getOperandNo()), Offset, Found,
                     Depth + 1);
  });
}

/// The variable must hold all the fields, and not change during the call.
bool ValuePasser::isPassable(CallBase &Call, unsigned Index, Fields &Found) {
  const DataLayout &Layout = Call.getDataLayout();
  Argument &Formal = *Call.getCalledFunction()->getArg(Index);
  int64_t Offset = 0;
  const auto *Local =
      Formal.getType()->isPointerTy()
          ? dyn_cast<AllocaInst>(GetPointerBaseWithConstantOffset(
                Call.getArgOperand(Index), Offset, Layout))
          : nullptr;
  if (!Local || Offset < 0 || Formal.hasPassPointeeByValueCopyAttr() ||
      !addFields(Formal, 0, Found, 0) || Found.empty())
    return false;
  uint64_t End = 0;
  for (auto [At, T] : Found) {
    if (uint64_t(At) < End || Layout.getTypeStoreSize(T).isScalable())
      return false;
    End = At + Layout.getTypeStoreSize(T);
  }
  if (Offset + End > bytesOf(*Local))
    return false;
  if (Formal.hasNoAliasAttr())
    return true;
  return !PointerMayBeCaptured(Local, /*ReturnCaptures=*/true) &&
         count_if(Call.args(), [&](const Use &Other) {
           SmallVector<const Value *, 2> Objects;
           if (Other->getType()->isPointerTy())
             getUnderlyingObjects(Other, Objects, nullptr, /*MaxLookup=*/0);
           return is_contained(Objects, Local);
         }) == 1;
}

/// Each passed argument becomes unused, and its fields follow the last one. The
/// copy puts them into a variable of its own, which then dissolves.
Function *ValuePasser::copyOf(Function &F,
                              const std::map<unsigned, Fields> &Passed,
                              unsigned Depth) {
  std::vector<unsigned> Indices;
  append_range(Indices, make_first_range(Passed));
  auto [Known, New] = Copies.try_emplace({&F, Indices});
  if (!New || Copied + F.getInstructionCount() > MaxCopiedInstructions ||
      any_of(F, [](BasicBlock &BB) {
        return BB.hasAddressTaken() || BB.getTerminatingMustTailCall();
      }))
    return Known->second;
  Copied += F.getInstructionCount();

  SmallVector<Type *, 16> Types(F.getFunctionType()->params());
  for (auto &[_, Each] : Passed)
    append_range(Types, make_second_range(Each));
  Function *Copy = Function::Create(
      FunctionType::get(F.getReturnType(), Types, false),
      GlobalValue::ExternalLinkage, F.getName() + ".byvalue", F.getParent());
  ValueToValueMapTy Map;
  for (Argument &A : F.args())
    Map[&A] = Copy->getArg(A.getArgNo());
  SmallVector<ReturnInst *, 4> Returns;
  CloneFunctionInto(Copy, &F, Map, CloneFunctionChangeType::LocalChangesOnly,
                    Returns);
  Copy->setLinkage(GlobalValue::InternalLinkage);
  Copy->setDSOLocal(true);
  Copy->removeFnAttr(Attribute::Memory);

  IRBuilder<> B(&Copy->getEntryBlock(), Copy->getEntryBlock().begin());
  Argument *Next = Copy->arg_begin() + F.arg_size();
  for (auto &[Index, Each] : Passed) {
    auto [Last, LastType] = *Each.rbegin();
    uint64_t Bytes =
        std::max<uint64_t>(Last + F.getDataLayout().getTypeStoreSize(LastType),
                           F.getParamDereferenceableBytes(Index));
    AllocaInst *Own = B.CreateAlloca(ArrayType::get(B.getInt8Ty(), Bytes));
    Own->setAlignment(Align(CopyAlignment));
    for (auto [At, T] : Each)
      B.CreateAlignedStore(Next++,
                           B.CreateConstInBoundsGEP1_64(B.getInt8Ty(), Own, At),
                           Align(1));
    Copy->getArg(Index)->replaceAllUsesWith(Own);
    Copy->setAttributes(
        Copy->getAttributes().removeParamAttributes(F.getContext(), Index));
  }
  Known->second = Copy;
  Changed.insert(Copy);

  SmallVector<CallBase *, 8> Calls;
  for (Instruction &I : instructions(*Copy))
    if (auto *Call = dyn_cast<CallBase>(&I))
      Calls.push_back(Call);
  for (CallBase *Call : Calls) {
    if (auto *Plain = dyn_cast<CallInst>(Call); Plain && Plain->isTailCall())
      Plain->setTailCall(false); // It may now be given a local variable.
    if (Depth < MaxDepth)
      rewrite(*Call, Depth + 1);
  }
  return Copy;
}

void ValuePasser::rewrite(CallBase &Call, unsigned Depth) {
  Function *Callee = copyableCallee(Call);
  std::map<unsigned, Fields> Passed;
  bool Steers = false;
  for (unsigned Index = 0; Callee && Index < Call.arg_size(); ++Index)
    if (Fields Found; isPassable(Call, Index, Found)) {
      Steers |= any_of(Found, [](auto &F) { return F.second->isIntOrPtrTy(); });
      Passed[Index] = std::move(Found);
    }
  // A recursion is left for the analysis of recursions.
  if (!Steers || any_of(Callee->users(), [&](User *U) {
        return isa<Instruction>(U) &&
               cast<Instruction>(U)->getFunction() == Callee;
      }))
    return;
  Function *Copy = copyOf(*Callee, Passed, Depth);
  if (!Copy)
    return;

  IRBuilder<> B(&Call);
  SmallVector<Value *, 16> Arguments(Call.args());
  AttributeList Attributes = Call.getAttributes().removeFnAttribute(
      Call.getContext(), Attribute::Memory);
  for (auto &[Index, Each] : Passed) {
    for (auto [At, T] : Each)
      Arguments.push_back(B.CreateAlignedLoad(
          T, B.CreateConstInBoundsGEP1_64(B.getInt8Ty(), Arguments[Index], At),
          Align(1)));
    Arguments[Index] = Constant::getNullValue(Arguments[Index]->getType());
    Attributes = Attributes.removeParamAttributes(Call.getContext(), Index);
  }
  CallBase *Direct = nullptr;
  if (auto *Invoke = dyn_cast<InvokeInst>(&Call))
    Direct = B.CreateInvoke(Copy, Invoke->getNormalDest(),
                            Invoke->getUnwindDest(), Arguments);
  else
    Direct = B.CreateCall(Copy, Arguments);
  Direct->setAttributes(Attributes);
  Direct->setCallingConv(Call.getCallingConv());
  Direct->copyMetadata(Call);
  Changed.insert(Call.getFunction());
  Call.replaceAllUsesWith(Direct);
  Call.eraseFromParent();
}

void ValuePasser::visitLoopsOf(Function &F) {
  SmallVector<CallBase *, 8> Calls;
  for (Instruction &I : instructions(F))
    if (auto *Call = dyn_cast<CallBase>(&I);
        Call && copyableCallee(*Call) &&
        FAM.getResult<LoopAnalysis>(F).getLoopFor(I.getParent()))
      Calls.push_back(Call);
  for (CallBase *Call : Calls)
    rewrite(*Call, 0);
}
} // namespace

void passLocalsByValue(Module &M, FunctionAnalysisManager &FAM,
                       const Options &Chosen, Rewritten &Changed) {
  ValuePasser Passer(FAM, Changed);
  for (Function *F : SmallVector<Function *, 32>(make_pointer_range(M)))
    if (F->size() > 1 && isEligible(*F, Chosen) && !isImported(*F))
      Passer.visitLoopsOf(*F);
}

} // namespace heddle
