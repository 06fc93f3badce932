#include "heddle/LLVM/Analysis/Refusal.h"
#include "heddle/LLVM/Analysis/Library.h"
#include "heddle/LLVM/Analysis/PointsTo.h"
#include "llvm/Analysis/AliasAnalysis.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/IR/DebugInfo.h"
#include "llvm/IR/Instructions.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace heddle {

std::string placeOf(const Instruction &I) {
  const Function &F = *I.getFunction();
  if (F.hasFnAttribute(Dispatcher) && !F.use_empty())
    return placeOf(*cast<Instruction>(F.user_back()));
  const DILocation *At = I.getDebugLoc();
  if (!At || At->getLine() == 0)
    return "";
  return formatv(" at {0}:{1}:{2}", sys::path::filename(At->getFilename()),
                 At->getLine(), At->getColumn());
}

std::string sourceName(const Function &F) {
  if (F.hasFnAttribute(Dispatcher))
    return "call";
  std::string Name = F.getName().split('.').first.str();
  if (std::string Fortran = fortranName(Name); !Fortran.empty())
    return Fortran;
  ItaniumPartialDemangler Demangler;
  if (Demangler.partialDemangle(Name.c_str()))
    return Name;
  std::unique_ptr<char, decltype(&std::free)> Short(
      Demangler.getFunctionName(nullptr, nullptr), std::free);
  return Short ? Short.get() : Name;
}

std::string describe(const Value &V) {
  if (isa<GlobalValue>(V)) {
    std::string Fortran = fortranName(V.getName().split('.').first);
    return "'" + (Fortran.empty() ? demangle(V.getName()) : Fortran) + "'";
  }
  SmallVector<DbgVariableRecord *, 4> Records;
  if (isa<Instruction, Argument>(V))
    findDbgUsers(const_cast<Value *>(&V), Records);
  for (const DbgVariableRecord *Record : Records)
    if (StringRef Name = Record->getVariable()->getName();
        !Name.empty() && !Record->getExpression()->isComplex())
      return "'" + Name.str() + "'";
  if (const auto *Parameter = dyn_cast<Argument>(&V))
    return formatv("argument {0}", Parameter->getArgNo() + 1);
  const auto *I = dyn_cast<Instruction>(&V);
  if (!V.getType()->isPointerTy())
    return "a variable";
  if (isa<AllocaInst>(V))
    return "a local array";
  if (I && isNoAliasCall(I))
    return "allocated memory";
  if (const auto *Load = dyn_cast<LoadInst>(&V);
      Load && isa<GlobalValue>(Load->getPointerOperand()))
    return describe(*Load->getPointerOperand());
  return "memory behind a pointer";
}

} // namespace heddle
