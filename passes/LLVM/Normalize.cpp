#include "heddle/LLVM/Normalize.h"
#include "heddle/LLVM/ByValue.h"
#include "heddle/LLVM/Fortran.h"
#include "heddle/LLVM/Lifetimes.h"
#include "heddle/LLVM/LinkTime.h"
#include "heddle/LLVM/Planning/Planner.h"
#include "heddle/LLVM/RarePaths.h"
#include "heddle/LLVM/Reloads.h"
#include "llvm/Analysis/AliasAnalysis.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/TimeProfiler.h"
#include "llvm/Transforms/InstCombine/InstCombine.h"
#include "llvm/Transforms/Scalar/ADCE.h"
#include "llvm/Transforms/Scalar/EarlyCSE.h"
#include "llvm/Transforms/Scalar/GVN.h"
#include "llvm/Transforms/Scalar/IndVarSimplify.h"
#include "llvm/Transforms/Scalar/LICM.h"
#include "llvm/Transforms/Scalar/LoopPassManager.h"
#include "llvm/Transforms/Scalar/MemCpyOptimizer.h"
#include "llvm/Transforms/Scalar/SCCP.h"
#include "llvm/Transforms/Scalar/SROA.h"

using namespace llvm;

namespace heddle {

namespace {
void simplify(const Rewritten &Functions, FunctionAnalysisManager &FAM) {
  FunctionPassManager Passes;
  Passes.addPass(SROAPass(SROAOptions::ModifyCFG));
  // This folds branches. Unlike SimplifyCFG it copies no block, which would
  // make one write that is certain into two that are not.
  Passes.addPass(SCCPPass());
  Passes.addPass(EarlyCSEPass(/*UseMemorySSA=*/true));
  Passes.addPass(InstCombinePass());
  Passes.addPass(createFunctionToLoopPassAdaptor(LICMPass(LICMOptions()),
                                                 /*UseMemorySSA=*/true));
  Passes.addPass(GVNPass());
  Passes.addPass(MemCpyOptPass());
  Passes.addPass(createFunctionToLoopPassAdaptor(IndVarSimplifyPass()));
  Passes.addPass(InstCombinePass());
  for (Function *F : Functions) {
    FAM.invalidate(*F, PreservedAnalyses::none());
    Passes.run(*F, FAM);
  }
}

/// Such as the stride of 8 bytes in each descriptor that F is given.
bool takeConstantArguments(Function &F) {
  if (!F.hasLocalLinkage() || F.hasAddressTaken() || F.use_empty())
    return false;
  bool Changed = false;
  for (Argument &A : F.args()) {
    auto Passed = [&](User *Call) { return Call->getOperand(A.getArgNo()); };
    Value *First = Passed(F.user_back());
    if (!A.use_empty() && isa<ConstantInt>(First) &&
        all_of(F.users(), [&](User *Call) { return Passed(Call) == First; })) {
      A.replaceAllUsesWith(First);
      Changed = true;
    }
  }
  return Changed;
}

/// Withdraws the leave to fuse multiplications where the processor cannot. The
/// code then rounds in only one way, which regions can rely on.
void dropIdleContraction(Function &F) {
  auto Setting = [&](StringRef Name) {
    return F.getFnAttribute(Name).getValueAsString();
  };
  if (!is_contained({"x86-64", "x86-64-v2"}, Setting("target-cpu")) ||
      Setting("target-features").contains("+fma") ||
      Setting("target-features").contains("+avx512") ||
      Setting("target-features").contains("+xop"))
    return;
  for (Instruction &I : instructions(F))
    if (isa<FPMathOperator>(I) && I.hasAllowContract() && !I.hasAllowReassoc())
      I.setHasAllowContract(false);
}
} // namespace

Normalized::Normalized(Module &M, FunctionAnalysisManager &FAM,
                       const Options &Chosen)
    : Procedures(unmarkedLocalProcedures(M)) {
  TimeTraceScope Timed("HeddleNormalize");
  for (Function *F : Procedures)
    F->setDSOLocal(true);

  Rewritten Changed;
  passLocalsByValue(M, FAM, Chosen, Changed);
  simplify(Changed, FAM);
  Changed.remove_if([](Function *F) { return !takeConstantArguments(*F); });
  simplify(Changed, FAM);

  Changed.clear();
  prepare(M, FAM, Chosen);
  for (Function &F : M)
    if (F.size() > 1 && isEligible(F, Chosen) && !isImported(F) &&
        separateRarePaths(F, FAM))
      Changed.insert(&F);
  simplify(Changed, FAM);

  for (Function &F : M) {
    dropIdleContraction(F);
    if (F.size() < 2 || !isEligible(F, Chosen))
      continue;
    if (narrowLifetimes(F, FAM.getResult<LoopAnalysis>(F)))
      FAM.invalidate(F, PreservedAnalyses::none());
    // After simplifying, which would save the loads again.
    if (restoreLoads(FAM.getResult<LoopAnalysis>(F),
                     FAM.getResult<AAManager>(F))) {
      FAM.invalidate(F, PreservedAnalyses::none());
      FAM.invalidate(F, ADCEPass().run(F, FAM));
    }
  }
  Declared.emplace(M, FAM);
  Calls.emplace(M, FAM);
}

Normalized::~Normalized() {
  for (Function *F : Procedures)
    F->setDSOLocal(false);
}

} // namespace heddle
