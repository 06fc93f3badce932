#include "heddle/LLVM/LinkTime.h"
#include "heddle/LLVM/Planning/Planner.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/OptimizationRemarkEmitter.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace heddle {

namespace {
/// On each function that the compile step defined: "odr" if all its definitions
/// must agree, which ThinLTO's linkages no longer show.
constexpr const char *Deferred = "heddle-deferred";
constexpr const char *WasNoInline = "heddle-noinline";
constexpr const char *InlineCost = "function-inline-cost";
constexpr const char *Linked = "heddle.linked";

/// No body from another file could make this instruction parallel.
bool isHopeless(const Instruction &I) {
  const auto *Call = dyn_cast<CallBase>(&I);
  return I.isVolatile() || (Call && Call->isInlineAsm());
}

/// ThinLTO imports only small functions, unless a profile lists them: then its
/// limit is a hundred times higher, and still shrinks with each level of calls.
void requestCallees(Function &F) {
  DenseSet<GlobalValue::GUID> Wanted = F.getImportGUIDs();
  for (const Instruction &I : instructions(F))
    if (const auto *Call = dyn_cast<CallBase>(&I))
      for (const Value *Operand : Call->operands())
        if (const auto *Callee = dyn_cast<Function>(Operand);
            Callee && Callee->hasName() && !Callee->isIntrinsic() &&
            !Call->hasFnAttr(Attribute::Cold))
          Wanted.insert(Callee->getGUID());
  constexpr uint64_t NoCount = UINT64_MAX;
  if (!Wanted.empty())
    F.setEntryCount(
        F.getEntryCount(/*AllowSynthetic=*/true)
            .value_or(Function::ProfileCount(NoCount, Function::PCT_Real)),
        &Wanted);
}

/// ThinLTO never imports a noinline function. A cost that no caller accepts
/// keeps it out of line as well, also in a link without Heddle.
void allowImport(Function &F) {
  if (!F.hasFnAttribute(Attribute::NoInline))
    return;
  F.removeFnAttr(Attribute::NoInline);
  F.addFnAttr(InlineCost, "1000000000");
  F.addFnAttr(WasNoInline);
}

void remarkOnDeferral(Module &M, FunctionAnalysisManager &FAM) {
  for (Function &F : M) {
    if (F.isDeclarationForLinker() ||
        !OptimizationRemarkEmitter::allowExtraAnalysis(F, "heddle"))
      continue;
    if (const LoopInfo &LI = FAM.getResult<LoopAnalysis>(F); !LI.empty()) {
      const Loop &First = **LI.rbegin();
      OptimizationRemarkEmitter(&F, nullptr)
          .emit(OptimizationRemarkAnalysis("heddle", "LinkTime",
                                           First.getStartLoc(),
                                           First.getHeader())
                << "this file is parallelized when lld links it");
      return;
    }
  }
}

/// Shows the analyses each imported function that nothing can replace as an
/// inline function, which is also what it is like: another file's copy runs,
/// unless this one is made local. Other bodies of that linkage, such as C's
/// inline definitions, may differ from the ones that run.
void adoptImports(Module &M) {
  for (Function &F : M) {
    if (!F.hasAvailableExternallyLinkage())
      continue;
    bool Defined =
        F.hasFnAttribute(Deferred) || F.hasMetadata("thinlto_src_module");
    if ((Defined && F.isDSOLocal()) ||
        F.getFnAttribute(Deferred).getValueAsString() == "odr") {
      F.addFnAttr(Imported);
      F.setLinkage(GlobalValue::LinkOnceODRLinkage);
    } else {
      F.deleteBody();
    }
  }
}
} // namespace

bool deferToLink(Module &M, FunctionAnalysisManager &FAM,
                 const Options &Chosen) {
  // The checks that a sanitizer is about to add would hide everything.
  bool Now = any_of(M, [](const Function &F) {
    return F.hasFnAttribute(Attribute::SanitizeThread) ||
           F.hasFnAttribute(Attribute::SanitizeAddress);
  });
  if (Now)
    parallelize(M, FAM, Chosen);
  else
    remarkOnDeferral(M, FAM);
  Chosen.record(M);
  for (Function &F : M) {
    if (F.isDeclarationForLinker())
      continue;
    F.addFnAttr(Deferred, F.hasLinkOnceODRLinkage() || F.hasWeakODRLinkage()
                              ? "odr"
                              : "");
    if (Now || !Chosen.selects(F))
      F.addFnAttr(AlreadyDone);
  }
  return true;
}

bool deferToThinLink(Module &M, FunctionAnalysisManager &FAM,
                     const Options &Chosen) {
  deferToLink(M, FAM, Chosen);
  for (Function &F : M) {
    if (F.isDeclarationForLinker() || F.hasOptNone() ||
        F.hasFnAttribute(Attribute::Naked))
      continue;
    if (none_of(instructions(F), isHopeless))
      allowImport(F);
    requestCallees(F);
  }
  return true;
}

bool parallelizeLinked(Module &M, FunctionAnalysisManager &FAM,
                       const Options &Given) {
  // The linker may have been told twice to load the plugin.
  if (M.getNamedMetadata(Linked))
    return false;
  M.getOrInsertNamedMetadata(Linked);
  FAM.clear();
  adoptImports(M);

  bool AllDeferred = true;
  for (Function &F : M) {
    if (F.isDeclaration())
      continue;
    if (F.hasFnAttribute(WasNoInline))
      F.addFnAttr(Attribute::NoInline);
    AllDeferred &= F.hasFnAttribute(Deferred);
    // Freestanding code may run before, or instead of, the C library.
    if (!F.hasFnAttribute(Deferred) && F.hasFnAttribute("no-builtins"))
      F.addFnAttr(AlreadyDone);
  }
  parallelize(M, FAM, Given.withRecorded(M, AllDeferred));

  for (Function &F : M)
    if (isImported(F))
      F.setLinkage(GlobalValue::AvailableExternallyLinkage);
  return true;
}

} // namespace heddle
