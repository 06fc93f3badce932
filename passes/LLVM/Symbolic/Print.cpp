// Expressions as text, for the analysis printers.
#include "heddle/LLVM/Symbolic/Expr.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/IR/Value.h"
#include "llvm/Support/raw_ostream.h"

using namespace llvm;

namespace heddle {

static void print(raw_ostream &OS, const Atom &A) {
  static constexpr const char *Names[] = {
      "",        "",       "index", "errno", "load", "scanmin",
      "scanmax", "wrap",   "div",   "mod",   "min",  "max",
      "select",  "assume", "all",   "any",   "apart"};
  if (A.Is == Atom::Value) {
    A.Source->printAsOperand(OS, /*PrintType=*/false);
    return;
  }
  if (A.Is == Atom::Variable) {
    OS << (A.IsCounter ? "i" : "x") << A.Id;
    return;
  }
  OS << Names[A.Is];
  if (A.Bits)
    OS << (A.Signed ? ".s" : ".u") << unsigned(A.Bits);
  OS << '(';
  interleaveComma(A.Operands, OS);
  OS << ')';
}

raw_ostream &operator<<(raw_ostream &OS, Expr E) {
  if (!E || E.terms().empty())
    return OS << (E ? "0" : "?");
  for (const Term &T : reverse(E.terms())) {
    bool Negative = T.Coefficient < 0;
    if (&T != &E.terms().back())
      OS << (Negative ? " - " : " + ");
    else if (Negative)
      OS << '-';
    int64_t Size = std::abs(T.Coefficient);
    if (Size != 1 || T.Factors.empty())
      OS << Size << (T.Factors.empty() ? "" : "*");
    interleave(T.Factors, OS, [&](const Atom *A) { print(OS, *A); }, "*");
  }
  return OS;
}

} // namespace heddle
