#include "heddle/LLVM/DeclaredFootprints.h"
#include "heddle/LLVM/Analysis/Library.h"
#include "heddle/LLVM/Analysis/Refusal.h"
#include "heddle/LLVM/Planning/Planner.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;

namespace heddle {

namespace {
/// The stack that a library function is taken to need.
constexpr uint64_t FrameBytes = 256 << 10;
/// As the cost of a library call is estimated from the bytes that it touches.
constexpr uint64_t BytesPerCycle = 16;

struct Declaration {
  /// Null if the user named something that is not a function.
  Function *Target;
  /// Null for a pure function.
  Function *Model;
  std::string Place;
};

std::vector<Declaration> declarationsIn(const Module &M) {
  std::vector<Declaration> Found;
  const GlobalVariable *All = M.getNamedGlobal("llvm.global.annotations");
  if (!All || !All->hasInitializer())
    return Found;
  for (const Use &Operand : All->getInitializer()->operands()) {
    const auto *Entry = dyn_cast<ConstantStruct>(Operand);
    StringRef Name, File;
    if (!Entry || Entry->getNumOperands() != 5 ||
        !getConstantStringInfo(Entry->getOperand(1), Name) ||
        Name != "heddle.footprint")
      continue;
    getConstantStringInfo(Entry->getOperand(2), File);
    const auto *Arguments = dyn_cast<GlobalVariable>(Entry->getOperand(4));
    Found.push_back(
        {Arguments ? dyn_cast_if_present<Function>(
                         Arguments->getInitializer()->getAggregateElement(0U))
                   : nullptr,
         dyn_cast<Function>(Entry->getOperand(0)),
         formatv("{0}:{1}", File,
                 Entry->getOperand(3)->getUniqueInteger().getZExtValue())});
  }
  return Found;
}

/// "reads", "writes", "fills" or "cost", if I is a mark.
StringRef kindOf(const Instruction &I) {
  const auto *Call = dyn_cast<CallInst>(&I);
  const auto *Asm =
      Call ? dyn_cast<InlineAsm>(Call->getCalledOperand()) : nullptr;
  StringRef Text = Asm ? Asm->getAsmString() : "";
  return Text.consume_front("/* heddle ") && Text.consume_back(" */") ? Text
                                                                      : "";
}

/// Without the hidden pointer to a large result, which a model does not have.
auto parametersOf(Function &F) {
  return drop_begin(F.args(), F.hasParamAttribute(0, Attribute::StructRet));
}

bool haveSameParameters(Function &Target, Function &Model) {
  return equal(parametersOf(Target), Model.args(),
               [](const Argument &A, const Argument &B) {
                 return A.getType() == B.getType() &&
                        A.hasByValAttr() == B.hasByValAttr();
               });
}

std::string mistakeIn(const Declaration &D) {
  if (D.Target->isVarArg())
    return "it has no prototype, or takes a variable number of arguments";
  if (D.Target->doesNotReturn() ||
      D.Target->hasFnAttribute(Attribute::ReturnsTwice))
    return "it does not return exactly once";
  if (!D.Model)
    return any_of(parametersOf(*D.Target),
                  [](const Argument &A) {
                    return A.getType()->isPointerTy() && !A.hasByValAttr();
                  })
               ? "it takes a pointer, so HEDDLE_FOOTPRINT must say what it "
                 "reads there"
               : "";
  if (!haveSameParameters(*D.Target, *D.Model))
    return "the parameters differ from the function's";
  for (const Instruction &I : instructions(*D.Model)) {
    const auto *Call = dyn_cast<CallBase>(&I);
    const Function *Callee = Call ? Call->getCalledFunction() : nullptr;
    if (const auto *Store = dyn_cast<StoreInst>(&I);
        Store && !isa<AllocaInst>(getUnderlyingObject(Store->getOperand(1))))
      return "it assigns to memory; name the range with HEDDLE_WRITES";
    if (Callee && Callee->isDeclaration() && !Callee->isIntrinsic() &&
        !Callee->onlyReadsMemory() && !libraryModel(*Call))
      return "it calls '" + sourceName(*Callee) +
             "', whose effects are unknown";
  }
  return "";
}

/// Replaces a mark with a call that libraryModel knows.
CallInst *createMark(IRBuilderBase &B, StringRef Kind, Value *Start,
                     Value *Bytes) {
  return B.CreateCall(B.GetInsertBlock()->getModule()->getOrInsertFunction(
                          ("heddle.mark." + Kind).str(), B.getVoidTy(),
                          B.getPtrTy(), Bytes->getType()),
                      {Start, Bytes});
}

/// Reading constant memory conflicts with nothing, but takes time.
void createCost(IRBuilderBase &B, Value *Cycles) {
  Module &M = *B.GetInsertBlock()->getModule();
  Constant *Nothing = M.getOrInsertGlobal("heddle.nothing", B.getInt8Ty(), [&] {
    return new GlobalVariable(M, B.getInt8Ty(), /*isConstant=*/true,
                              GlobalValue::PrivateLinkage, B.getInt8(0),
                              "heddle.nothing");
  });
  createMark(B, "reads", Nothing,
             B.CreateMul(Cycles, B.getInt64(BytesPerCycle), "", true, true));
}

void copyModel(Function &Target, Function *Model,
               SmallVectorImpl<ReturnInst *> &Returns) {
  if (!Model) {
    IRBuilder<> B(BasicBlock::Create(Target.getContext(), "", &Target));
    Returns.push_back(B.CreateRetVoid());
    return;
  }
  ValueToValueMapTy Map;
  for (auto [Own, Real] : zip(Model->args(), parametersOf(Target)))
    Map[&Own] = &Real;
  AttributeList Own = Target.getAttributes();
  CloneFunctionBodyInto(Target, *Model, Map, RF_NoModuleLevelChanges, Returns);
  Target.setAttributes(Own);
}

void buildBody(Function &Target, Function *Model) {
  SmallVector<ReturnInst *, 2> Returns;
  copyModel(Target, Model, Returns);
  IRBuilder<> B(Target.getEntryBlock().begin()->getParent(),
                Target.getEntryBlock().begin());
  const DataLayout &Layout = Target.getDataLayout();

  // The function may copy pointers between its ranges, or return one. Turning
  // them into integers tells the analysis of pointers to lose track of them.
  Value *Frame = B.CreateAlloca(ArrayType::get(B.getInt8Ty(), FrameBytes));
  B.CreateStore(B.CreatePtrToInt(Frame, B.getInt64Ty()), Frame);
  Type *Returned = Target.getReturnType();
  bool MayReturnPointer = Returned->isPointerTy() ||
                          Returned->isAggregateType() ||
                          Target.hasStructRetAttr();
  for (Argument &A : Target.args()) {
    if (!A.getType()->isPointerTy())
      continue;
    B.CreateStore(B.CreatePtrToInt(&A, B.getInt64Ty()), Frame);
    if (!MayReturnPointer)
      A.addAttr(
          Attribute::getWithCaptureInfo(A.getContext(), CaptureInfo::none()));
  }
  if (Type *Result = Target.getParamStructRetType(0))
    createMark(B, "fills", Target.getArg(0),
               B.getInt64(Layout.getTypeStoreSize(Result)));
  // A number that is not known makes the cost a guess. The mark also stands for
  // setting errno, so every body has one.
  bool HasCost = any_of(instructions(Target), [](const Instruction &I) {
    return kindOf(I) == "cost";
  });
  createCost(B, HasCost ? static_cast<Value *>(B.getInt64(0))
                        : B.CreateZExt(B.CreateLoad(B.getInt32Ty(), Frame),
                                       B.getInt64Ty()));

  for (Instruction &I : make_early_inc_range(instructions(Target)))
    if (StringRef Kind = kindOf(I); !Kind.empty()) {
      B.SetInsertPoint(&I);
      if (Kind == "cost")
        createCost(B, I.getOperand(0));
      else
        createMark(B, Kind, I.getOperand(0), I.getOperand(1));
      I.eraseFromParent();
    }
  for (ReturnInst *Return : Returns) {
    if (Target.getReturnType()->isVoidTy())
      break;
    B.SetInsertPoint(Return);
    B.CreateRet(B.CreateLoad(Target.getReturnType(), Frame));
    Return->eraseFromParent();
  }
}
} // namespace

bool checkFootprints(Module &M, FunctionAnalysisManager &, const Options &) {
  auto Report = [&](const Twine &Place, const Twine &Problem) {
    M.getContext().emitError("heddle: " + Place + ": " + Problem);
  };
  SmallPtrSet<const Function *, 8> Targets, Models;
  for (const Declaration &D : declarationsIn(M)) {
    Models.insert(D.Model);
    if (!D.Target) {
      Report(D.Place, "only a function can have a footprint");
      continue;
    }
    std::string Mistake =
        Targets.insert(D.Target).second ? mistakeIn(D) : "it has one already";
    if (!Mistake.empty())
      Report(D.Place,
             "bad footprint for '" + sourceName(*D.Target) + "': " + Mistake);
    D.Target->setDoesNotThrow();
  }
  for (const Function &F : M)
    if (!Models.contains(&F) &&
        any_of(instructions(F), [](auto &I) { return !kindOf(I).empty(); }))
      Report(M.getSourceFileName(),
             "'" + sourceName(F) +
                 "' uses HEDDLE_READS or the like outside a HEDDLE_FOOTPRINT");
  return !Targets.empty();
}

LentBodies::LentBodies(Module &M, FunctionAnalysisManager &FAM) : FAM(FAM) {
  for (const Declaration &D : declarationsIn(M)) {
    if (D.Model)
      D.Model->addFnAttr(AlreadyDone); // Its own loops never run.
    Function *F = D.Target;
    if (!F || !F->isDeclaration() || F->isVarArg() ||
        (D.Model && !haveSameParameters(*F, *D.Model)))
      continue;
    Loans.push_back(
        {F, F->getAttributes(), F->getLinkage(), F->isDSOLocal(), {}});
    F->getAllMetadata(Loans.back().Metadata);
    F->clearMetadata();
    FAM.clear(*F, F->getName());
    buildBody(*F, D.Model);
    F->setLinkage(GlobalValue::AvailableExternallyLinkage);
    F->setDSOLocal(true);
    F->addFnAttr(Attribute::NoInline);
  }
}

LentBodies::~LentBodies() {
  for (const Loan &L : Loans) {
    FAM.clear(*L.F, L.F->getName());
    L.F->deleteBody();
    L.F->setLinkage(L.Linkage);
    L.F->setDSOLocal(L.DsoLocal);
    L.F->setAttributes(L.Attributes);
    for (auto [Kind, Node] : L.Metadata)
      L.F->addMetadata(Kind, *Node);
  }
}

} // namespace heddle
