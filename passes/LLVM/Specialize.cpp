#include "heddle/LLVM/Specialize.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Support/TimeProfiler.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;

namespace heddle {

namespace {
constexpr size_t MaxCopiedInstructions = 4000;

bool isShared(const Planner &Module, const Function &F) {
  return Module.Pointers.callersOf(F) == (Inside | Outside);
}

/// F, and the shared functions through which the module's own calls reach it.
SetVector<Function *> pathsTo(const Planner &Module, Function &F) {
  SetVector<Function *> Paths;
  Paths.insert(&F);
  for (size_t Next = 0; Next < Paths.size(); ++Next)
    for (User *U : Paths[Next]->users())
      if (auto *Call = dyn_cast<CallBase>(U);
          Call && knownCallee(*Call) == Paths[Next] &&
          isShared(Module, *Call->getFunction()))
        Paths.insert(Call->getFunction());
  return Paths;
}
} // namespace

bool specializeForCallers(Planner &Module) {
  TimeTraceScope Timed("HeddleSpecialize");
  SetVector<Function *> Chosen;
  size_t Copied = 0;
  for (auto &[_, Plan] : Module.Plans) {
    if (!Plan.AliasDoubts || !isShared(Module, *Plan.F))
      continue;
    SetVector<Function *> Paths = pathsTo(Module, *Plan.F);
    size_t Size = Copied;
    for (Function *F : Paths)
      if (Size <= MaxCopiedInstructions && !Chosen.contains(F))
        Size += F->getInstructionCount();
    if (Size > MaxCopiedInstructions)
      continue;
    FunctionPlan Trial = Module.plan(*Plan.F, Inside);
    if (Trial.AliasDoubts < Plan.AliasDoubts && Trial.EntersRegions) {
      Chosen.insert_range(Paths);
      Copied = Size;
    }
  }

  SmallVector<Function *, 16> Insiders;
  for (auto &[_, Plan] : Module.Plans)
    if (Module.Pointers.callersOf(*Plan.F) == Inside)
      Insiders.push_back(Plan.F);
  DenseMap<Function *, Function *> Copies;
  for (Function *F : Chosen) {
    ValueToValueMapTy Map;
    Function *Copy = Copies[F] = CloneFunction(F, Map);
    Copy->setName(F->getName() + ".specialized");
    Copy->setLinkage(GlobalValue::InternalLinkage);
    Copy->setComdat(nullptr);
    F->addFnAttr(LeftToOutsiders);
    Insiders.push_back(Copy);
  }
  for (Function *F : Insiders)
    for (Instruction &I : instructions(*F))
      if (auto *Call = dyn_cast<CallBase>(&I))
        if (Function *Copy = Copies.lookup(knownCallee(*Call)))
          Call->setCalledFunction(Copy);
  return !Chosen.empty();
}

} // namespace heddle
