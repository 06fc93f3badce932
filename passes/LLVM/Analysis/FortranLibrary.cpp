// Flang's names and its runtime library.
#include "heddle/LLVM/Analysis/Library.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/Function.h"
#include "llvm/IR/InstrTypes.h"
#include "llvm/Support/Regex.h"

using namespace llvm;

namespace heddle {

std::string fortranName(StringRef Symbol) {
  if (Symbol.consume_front("_FortranAio"))
    return "input or output";
  if (Symbol.consume_front("_FortranA"))
    return Symbol.str();
  if (Symbol == "_QQmain")
    return "main";
  if (!Symbol.consume_front("_Q"))
    return "";
  // Capitals say what each scope is; the names themselves are in lower case.
  std::string Name;
  auto IsTag = [](char C) { return isUpper(C); };
  while (!(Symbol = Symbol.drop_while(IsTag)).empty()) {
    Name += (Name.empty() ? "" : "::") + Symbol.take_until(IsTag).str();
    Symbol = Symbol.drop_until(IsTag);
  }
  return Name;
}

std::optional<LibraryModel> fortranLibraryModel(const CallBase &Call) {
  const Function *Callee = Call.getCalledFunction();
  StringRef Name = Callee ? Callee->getName() : "";
  LibraryModel Model;
  if (Name.starts_with(VectorWrapperPrefix)) {
    Model.Touches.push_back({0, true, false, 1, {1}});
    return Model;
  }
  if (!Name.consume_front("_FortranA") || !Callee->isDeclaration())
    return std::nullopt;
  // The only pointer that any of these takes is a file name, for the message
  // about a divisor of zero, which the standard forbids.
  static const Regex Elemental(
      "^((Mod|Modulo)(Real|Integer)|Exponent|Fraction|Spacing|RRSpacing|Scale|"
      "SetExponent|Nearest|ErfcScaled|Ceiling|Floor)[0-9_]+$|"
      "^([cz]pow[ik]|FPow[0-9]+[ik])$");
  if (!Elemental.match(Name))
    return std::nullopt;
  Model.SetsErrno = true;
  return Model;
}

} // namespace heddle
