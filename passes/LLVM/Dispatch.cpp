#include "heddle/LLVM/Dispatch.h"
#include "heddle/LLVM/Planning/Planner.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;

namespace heddle {

namespace {
/// Before and after those that cannot be meant are left out.
constexpr size_t MaxCandidates = 48, MaxTargets = 24;
constexpr size_t MaxDispatchers = 400;

using Targets = SmallSetVector<Function *, 4>;

/// The functions whose addresses the module takes.
class Candidates {
public:
  explicit Candidates(Module &M) {
    for (GlobalVariable &Global : M.globals())
      if (Global.getName().starts_with("_ZTV") && Global.hasInitializer())
        for (const Use &Table : Global.getInitializer()->operands())
          addTable(*cast<Constant>(Table));
    for (Function &F : M)
      if (hasFinalBody(F) && !Virtual.contains(&F) && F.hasAddressTaken())
        Functions[{F.getFunctionType(), NoSlot}].insert(&F);
  }

  Targets of(const CallBase &Call) const {
    Targets Found = Functions.lookup({Call.getFunctionType(), slotOf(Call)});
    if (Found.empty() && slotOf(Call) == NoSlot)
      Found = Functions.lookup({Call.getFunctionType(), AnySlot});
    Found.remove_if([&](Function *F) {
      return F->getCallingConv() != Call.getCallingConv() ||
             any_of(F->args(), [&](const Argument &Formal) {
               return Formal.getParamByValType() !=
                      Call.getParamByValType(Formal.getArgNo());
             });
    });
    return Found;
  }

private:
  static constexpr int64_t NoSlot = -1, AnySlot = -2;

  void addTable(const Constant &Table) {
    int64_t Slot = 0;
    for (const Use &Entry : Table.operands()) {
      auto *F = dyn_cast<Function>(Entry);
      if (F && hasFinalBody(*F))
        for (int64_t At : {Slot, AnySlot})
          Functions[{F->getFunctionType(), At}].insert(F);
      if (F)
        Virtual.insert(F);
      // Offsets and type information come before the functions.
      if (F || Slot > 0 || isa<GlobalAlias>(Entry))
        Slot += 8;
    }
  }

  /// Whether the pointer is to a virtual table, on some of the paths to it.
  static bool isTable(const Value *Pointer, unsigned Depth = 0) {
    if (const auto *Load = dyn_cast<LoadInst>(Pointer))
      return accessedType(Load->getMetadata(LLVMContext::MD_tbaa)) ==
             "vtable pointer";
    if (isa<PHINode, SelectInst>(Pointer))
      return Depth < 2 &&
             any_of(
                 cast<User>(Pointer)->operands(),
                 [&](const Use &In) { return isTable(In, Depth + 1); });
    return Pointer->stripInBoundsOffsets()->getName().starts_with("_ZTV");
  }

  /// The offset in the virtual table, for a call through one.
  static int64_t slotOf(const CallBase &Call) {
    const auto *Entry = dyn_cast<LoadInst>(Call.getCalledOperand());
    APInt Offset(64, 0);
    return Entry && isTable(
                        Entry->getOperand(0)->stripAndAccumulateConstantOffsets(
                            Call.getDataLayout(), Offset, true))
               ? Offset.getSExtValue()
               : NoSlot;
  }

  DenseMap<std::pair<FunctionType *, int64_t>, Targets> Functions;
  DenseSet<const Function *> Virtual;
};

bool canRedirect(const CallBase &Call) {
  return Call.isIndirectCall() && !Call.hasOperandBundles() &&
         !Call.isMustTailCall() && !Call.getFunctionType()->isVarArg() &&
         !Call.doesNotReturn() && !Call.hasFnAttr(UnforeseenCall);
}

/// Replaces the call by one of the same kind.
void redirect(CallBase &Call, FunctionCallee Callee,
              ArrayRef<Value *> Arguments) {
  IRBuilder<> B(&Call);
  CallBase *New = nullptr;
  if (auto *Invoke = dyn_cast<InvokeInst>(&Call)) {
    New = B.CreateInvoke(Callee, Invoke->getNormalDest(),
                         Invoke->getUnwindDest(), Arguments);
  } else {
    New = B.CreateCall(Callee, Arguments);
    cast<CallInst>(New)->setTailCallKind(
        cast<CallInst>(Call).getTailCallKind());
  }
  New->setAttributes(Call.getAttributes());
  New->setCallingConv(Call.getCallingConv());
  New->copyMetadata(Call);
  New->copyIRFlags(&Call);
  New->takeName(&Call);
  Call.replaceAllUsesWith(New);
  Call.eraseFromParent();
}

void fill(Function &F, const CallBase &Like, FunctionType *Type,
          const Targets &Known) {
  SmallVector<Value *, 8> Arguments(make_pointer_range(F.args()));
  Value *Pointer = Arguments.pop_back_val();
  IRBuilder<> B(BasicBlock::Create(F.getContext(), "", &F));
  auto Forward = [&](Value *Callee) {
    CallInst *Call = B.CreateCall(Type, Callee, Arguments);
    Call->setAttributes(Like.getAttributes());
    Call->setCallingConv(Like.getCallingConv());
    Type->getReturnType()->isVoidTy() ? B.CreateRetVoid() : B.CreateRet(Call);
    return Call;
  };
  for (Function *Target : Known) {
    BasicBlock *Then = BasicBlock::Create(F.getContext(), "", &F),
               *Else = BasicBlock::Create(F.getContext(), "", &F);
    B.CreateCondBr(B.CreateICmpEQ(Pointer, Target), Then, Else);
    B.SetInsertPoint(Then);
    Forward(Target);
    B.SetInsertPoint(Else);
  }
  Forward(Pointer)->addFnAttr(Attribute::get(F.getContext(), UnforeseenCall));
}

Function *dispatch(CallBase &Call, const Targets &Known) {
  FunctionType *Called = Call.getFunctionType();
  SmallVector<Value *, 8> Arguments(Call.args());
  Arguments.push_back(Call.getCalledOperand());
  SmallVector<Type *, 8> Parameters(Called->params());
  Parameters.push_back(Arguments.back()->getType());
  Function *F = Function::Create(
      FunctionType::get(Called->getReturnType(), Parameters, false),
      GlobalValue::InternalLinkage, "heddle.dispatch", Call.getModule());
  F->setCallingConv(Call.getCallingConv());
  F->setAttributes(Call.getAttributes().removeFnAttributes(F->getContext()));
  for (Attribute A : Call.getFunction()->getAttributes().getFnAttrs())
    if (A.isStringAttribute() ? A.getKindAsString().starts_with("target-")
                              : A.hasAttribute(Attribute::UWTable))
      F->addFnAttr(A);
  F->addFnAttr(Dispatcher);
  F->addFnAttr(AlreadyDone);
  fill(*F, Call, Called, Known);
  redirect(Call, F, Arguments);
  return F;
}

CallBase *callIn(BasicBlock &BB) { return dyn_cast<CallBase>(&BB.front()); }

/// Whether it still does just what the call through the pointer would.
bool isAsMade(Function &F) {
  return all_of(F, [&](BasicBlock &BB) {
    CallBase *Call = callIn(BB);
    return BB.size() == 2 &&
           (!Call || (Call->arg_size() + 1 == F.arg_size() &&
                      (Call->hasFnAttr(UnforeseenCall) ||
                       Call->getCalledOperand() == expectedBy(*Call))));
  });
}
} // namespace

Dispatchers::Dispatchers(Module &M, FunctionAnalysisManager &FAM)
    : M(M), FAM(FAM) {
  SmallVector<CallBase *, 16> Calls;
  for (Function &F : M)
    for (Instruction &I : instructions(F))
      if (auto *Call = dyn_cast<CallBase>(&I);
          Call && canRedirect(*Call) && !F.hasOptNone())
        Calls.push_back(Call);
  if (Calls.empty())
    return;
  Candidates All(M);
  SmallVector<Function *, 16> Made;
  bool HasChoice = false;
  for (CallBase *Call : Calls) {
    Targets Known = All.of(*Call);
    if (Known.empty() || Known.size() > MaxCandidates ||
        Made.size() == MaxDispatchers)
      continue;
    HasChoice |= Known.size() > 1;
    FAM.invalidate(*Call->getFunction(), PreservedAnalyses::none());
    Made.push_back(dispatch(*Call, Known));
  }
  if (!HasChoice)
    return;

  // Unrelated classes share slots and types, and would bring their effects in.
  PointsTo Pointers(M);
  SmallVector<Targets, 16> Meant;
  for (Function *F : Made) {
    Targets &Own = Meant.emplace_back();
    for (BasicBlock &BB : *F)
      if (CallBase *Call = callIn(BB);
          Call && Call->getCalledFunction() &&
          Pointers.mayRun(*Call, Pointers.callersOf(*F) & Inside))
        Own.insert(Call->getCalledFunction());
  }
  for (auto [F, Own] : zip(Made, Meant)) {
    if (Own.size() > MaxTargets) {
      remove(*F);
    } else if (2 * Own.size() + 1 < F->size()) {
      FunctionType *Called = callIn(F->back())->getFunctionType();
      F->dropAllReferences();
      fill(*F, *cast<CallBase>(F->user_back()), Called, Own);
    }
  }
}

void Dispatchers::remove(Function &F) {
  bool AsMade = isAsMade(F);
  for (User *U : make_early_inc_range(F.users())) {
    auto *Call = dyn_cast<CallBase>(U);
    if (!Call || Call->getCalledFunction() != &F)
      continue;
    FAM.invalidate(*Call->getFunction(), PreservedAnalyses::none());
    if (InlineFunctionInfo Info; !AsMade) {
      InlineFunction(*Call, Info);
      continue;
    }
    SmallVector<Value *, 8> Arguments(Call->args());
    Value *Pointer = Arguments.pop_back_val();
    redirect(
        *Call,
        {FunctionType::get(F.getReturnType(),
                           F.getFunctionType()->params().drop_back(), false),
         Pointer},
        Arguments);
  }
  if (!F.use_empty())
    return;
  FAM.clear(F, F.getName());
  F.eraseFromParent();
}

Dispatchers::~Dispatchers() {
  for (Function &F : make_early_inc_range(M))
    if (F.hasFnAttribute(Dispatcher))
      remove(F);
}

} // namespace heddle
